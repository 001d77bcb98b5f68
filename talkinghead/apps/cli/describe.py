"""`talk describe TAKE`."""

import dataclasses
import json
from collections.abc import Sequence
from contextlib import closing

from talkinghead.apps.cli.arguments import Parser
from talkinghead.apps.cli.console import Console
from talkinghead.core.progress import Progress
from talkinghead.motion.direct.describe import describe, timeline_text
from talkinghead.pipeline.drive import read_drive


def run(arguments: Sequence[str]) -> None:
    parser = Parser("talk describe", "talk describe TAKE [options]", "Tell in words what a face does, and when.")
    parser.add_argument("take", metavar="TAKE", help="a take, a Live Link Face CSV or a video of a face")
    parser.add_printing_flags()
    args = parser.parse(arguments)
    notices = list[str]()
    with closing(Console()) as console:
        progress = Progress() if args.quiet else console
        motion = read_drive(args.take, notices, progress=progress).motion
    for notice in (notices := [*notices, *motion.notices]):
        progress.notice(notice)
    events = describe(motion)
    if args.json:
        print(json.dumps({"seconds": motion.seconds, "events": [*map(dataclasses.asdict, events)], "notices": notices}))
    else:
        print(timeline_text(events))
