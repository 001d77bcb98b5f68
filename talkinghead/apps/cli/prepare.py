"""`talk prepare --image face.png -o face.avatar`."""

from collections.abc import Sequence
from contextlib import closing

from talkinghead.apps.cli.arguments import Parser, files_of, options_of, runtime_of
from talkinghead.apps.cli.console import Console, print_json, say
from talkinghead.core.files.paths import check_input
from talkinghead.core.progress import Progress
from talkinghead.pipeline import load, run_prepare

_EPILOG = """\
The options are remembered as the avatar's defaults. Flags given to talk override them.

examples:
  talk prepare --image face.png -o face.avatar --preview points.png
  talk prepare --image cat.png --landmarks cat.json --aspect 9:16 --head 0.5
  talk --image face.avatar --audio line.wav
  talk prepare --video loop.mp4 -o host.avatar"""


def run(arguments: Sequence[str]) -> None:
    command = Parser(
        "talk prepare",
        "talk prepare (--image FILE | --video FILE) [-o FILE] [--preview FILE] [options]",
        "Keep a portrait and its face, or a video and its tracking, in one file with their options.",
        _EPILOG,
    )
    add = command.add_portrait_flags().add_argument
    add("-o", "--output", metavar="FILE", help="the .avatar to write (default: IMAGE.avatar here, numbered if taken)")
    add("--preview", metavar="FILE", help="also write a .png or .jpg that shows the points on the portrait")
    command.add_option_flags(for_avatar=True)
    command.add_runtime_flags()
    command.add_printing_flags()
    args = command.parse(arguments)
    options, files = options_of(args), files_of(args)
    if (args.image is None) == (args.video is None):
        command.error("give --image FILE, or else --video FILE")
    check_input(files.subject)

    model = load(**runtime_of(args))
    with closing(Console()) as console:
        made = run_prepare(model, files, options, args.output, args.preview, Progress() if args.quiet else console)
    if not args.quiet:
        for notice in made.notices:
            console.notice(notice)
        say(f"Wrote {' and '.join(str(path) for path in (made.output, made.preview) if path)}")
    if args.json:
        print_json(made)
