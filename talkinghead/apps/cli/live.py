"""`talk live`: sends a face's curves to Unreal Engine as the sound plays."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from talkinghead.apps.cli.arguments import Parser, runtime_of
from talkinghead.apps.cli.console import say
from talkinghead.core.clock import RATE
from talkinghead.core.errors import InputError
from talkinghead.core.options import FLAGS, Options
from talkinghead.formats.livelink_udp import LiveLink
from talkinghead.media.audio import open_audio
from talkinghead.pipeline.live.pacing import paced
from talkinghead.pipeline.live.samples import parse_rate
from talkinghead.pipeline.model import load

_OPTIONS = ("fps", "seed", "lips", "head", "blink", "emotion")
_PIECES = 50  # in a second of sound


def run(arguments: Sequence[str]) -> None:
    usage = "talk live --live-link HOST[:PORT] --audio FILE [options]"
    parser = Parser("talk live", usage, "Send a speaking face to Unreal Engine, as the Live Link Face app does.")
    add = parser.add_argument
    add("--live-link", metavar="HOST[:PORT]", required=True, help="where Unreal runs (default port: 11111)")
    add("--subject", metavar="TEXT", default="talkinghead", help="the name that Unreal lists (default: %(default)s)")
    add("--audio", metavar="FILE", help="a recording, or - for live 16-bit mono PCM on standard input")
    add("--rate", metavar="N", help="samples a second on standard input (default: 16000)")
    for name in _OPTIONS:
        add(f"--{name}", metavar=FLAGS[name].metavar, help=FLAGS[name].help)
    parser.add_runtime_flags()
    args = parser.parse(arguments, required=["audio"])
    chosen = {name: getattr(args, name) for name in _OPTIONS}
    fps = Options.parse(**chosen).fps
    if args.rate and args.audio != "-":
        raise InputError("--rate is for --audio -. A file states its own, so leave the flag out.")

    rate = parse_rate(args.rate or RATE)
    with LiveLink(args.live_link, subject=args.subject, fps=fps) as link:
        pieces = _piped(rate) if args.audio == "-" else _decoded(args.audio, rate)
        model = load(**runtime_of(args))
        stream = model.stream(None, rate=rate, **chosen)
        say(f"Sending {args.subject!r} to {args.live_link}.")

        def frames() -> Iterator[dict[str, float]]:
            for piece in pieces:
                yield from stream.feed(piece)
            yield from stream.close()

        with closing(paced(frames(), float(fps), catch_up=args.audio == "-")) as due:
            for curves in due:
                link.send(curves)


def _piped(rate: int) -> Iterator[bytes]:
    odd = b""
    # Unbuffered, since Python cannot exit while a thread waits in a buffered read.
    while data := os.read(sys.stdin.fileno(), 2 * (rate // _PIECES)):
        data = odd + data
        whole = len(data) // 2 * 2
        odd = data[whole:]
        yield data[:whole]


def _decoded(path: str, rate: int) -> Iterator[Any]:
    recording, step = open_audio(path), rate // _PIECES
    for notice in recording.notices:
        say(notice)
    return (chunk[start : start + step] for chunk in recording.chunks() for start in range(0, len(chunk), step))
