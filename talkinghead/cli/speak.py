"""`talk --image face.png --audio line.wav`."""

from collections.abc import Sequence
from contextlib import closing

from talkinghead import __version__
from talkinghead.cli.arguments import Parser, read_options
from talkinghead.cli.console import Console, print_json, say
from talkinghead.media.files import check_input
from talkinghead.progress import Progress

_EPILOG = """\
examples:
  talk --image face.png --audio line.wav
  talk --image team.jpg --face 2 --audio memo.m4a --size 1080x1920 -o reel.mp4
  talk --image face.png --audio line.wav --background transparent -o overlay.webm

other commands, each with its own --help:
  talk prepare     keep a portrait, its face and its options as an .avatar
  talk train       train new weights
  talk evaluate    score weights on videos of people talking

exit status: 0 done, 2 bad input, 1 anything else, 130 interrupted"""


def parser() -> Parser:
    parser = Parser(
        "talk",
        "talk --image FILE --audio FILE [-o FILE] [options]",
        "Make a portrait speak a recording, as a lip-synced video.",
        _EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"talkinghead {__version__}")
    add = parser.add_portrait_flags().add_argument
    add("--audio", metavar="FILE", help="the speech: any audio file, or a video with sound")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".mp4, .webm, .mov, .gif, or folder/ for PNG frames (default: IMAGE_AUDIO.mp4 in this folder)",
    )
    parser.add_option_flags()
    parser.add_runtime_flags()
    parser.add_printing_flags()
    return parser


def run(arguments: Sequence[str]) -> None:
    args = parser().parse(arguments, required=["image", "audio"])
    options, files = read_options(args)
    # A mistyped path is refused before even NumPy is imported.
    check_input(args.image)
    check_input(args.audio)

    from talkinghead.pipeline import load, run_job

    model = load(device=args.device, threads=args.threads, checkpoints=args.checkpoints, encoder=args.encoder)
    with closing(Console()) as console:
        progress = Progress() if args.quiet else console
        result = run_job(model, args.image, args.audio, args.output, options, progress, **files)
    if not args.quiet:
        say(f"Wrote {result.output} ({result.width}x{result.height}, {result.seconds:.1f} s)")
    if args.json:
        print_json(result)
