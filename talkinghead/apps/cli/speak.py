"""`talk --image face.png --audio line.wav`."""

from collections.abc import Sequence
from contextlib import closing

from talkinghead import __version__
from talkinghead.apps.cli.arguments import Parser, files_of, options_of, runtime_of
from talkinghead.apps.cli.console import Console, print_json, say
from talkinghead.apps.loading import part
from talkinghead.core.files.paths import check_input
from talkinghead.core.job import Job
from talkinghead.core.progress import Progress

_EPILOG = """\
examples:
  talk --image face.png --audio line.wav
  talk --image team.jpg --face 2 --audio memo.m4a --size 1080x1920 -o reel.mp4
  talk --image face.png --audio line.wav --background transparent -o overlay.webm
  talk --image face.png --text "Good news! [smile] It works." --emotion happy:0.5
  talk --image face.png --text "Good news!" --preset reel --music tune.mp3 --logo logo.png
  talk --video clip.mp4 --audio new.wav
  talk --image hosts.jpg --speaker 1=left.wav --speaker 2=right.wav
  talk --image face.png --drive me.mp4
  talk --audio line.wav --direction "nod at 2s" --export take.json --export face.glb

other commands, each with its own --help:
  talk prepare     keep a portrait, its face and its options as an .avatar
  talk describe    tell in words what a take or a video does
  talk batch       make a video for each row of a CSV or JSON Lines file
  talk serve       serve the job API, the studio and live streaming
  talk live        send a speaking face to Unreal Engine, over Live Link
  talk train       fine-tune the weights on your own videos, or train new ones
  talk evaluate    score weights on videos of people talking

exit status: 0 done, 2 bad input, 1 anything else, 130 interrupted"""


def parser() -> Parser:
    parser = Parser(
        "talk",
        "talk --image FILE --audio FILE [-o FILE] [options]",
        "Make a portrait speak a recording or a text, as a lip-synced video. Or dub a video.",
        _EPILOG,
    )
    parser.add_argument("--version", action="version", version=f"talkinghead {__version__}")
    add = parser.add_input_flags("the speech: any audio file, or a video with sound").add_argument
    add(
        "--export",
        metavar="FILE",
        action="append",
        help="also write .json, .csv, .tsv, .rhubarb.json, .glb, .bvh, .srt, .vtt, .ass, .words.json or .wav",
    )
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=".mp4, .webm, .mov, .gif, or folder/ for PNG frames (default: IMAGE_AUDIO.mp4, numbered if taken)",
    )
    add("--thumbnail", metavar="FILE", help="also write a .jpg or .png of a frame with open eyes")
    parser.add_option_flags()
    parser.add_sign_flag()
    parser.add_runtime_flags()
    parser.add_printing_flags()
    return parser


def run(arguments: Sequence[str]) -> None:
    command = parser()
    args = command.parse(arguments)
    options = options_of(args)
    # argparse would report these before a misspelt flag, which is the likelier mistake.
    if not args.image and not args.video and not args.export:
        performs = any(value is not None for value in (args.audio, args.text, args.drive, args.idle, args.speaker))
        command.error("give --image FILE" if performs else "give --image FILE and --audio FILE")
    job = Job(files_of(args), options, args.output, tuple(args.export or ()), args.thumbnail)
    # A mistyped path is refused before the stages are imported.
    for path in (args.image, args.video, args.audio, args.music, args.drive, args.cues):
        if path is not None:
            check_input(path)

    pipeline = part("pipeline")
    model = pipeline.load(**runtime_of(args))
    with closing(Console()) as console:
        result = pipeline.run_job(model, job, Progress() if args.quiet else console)
    if not args.quiet:
        for path in filter(None, (*result.exports, result.thumbnail)):
            say(f"Wrote {path}")
        if result.output:
            say(f"Wrote {result.output} ({result.width}x{result.height}, {result.seconds:.1f} s)")
    if args.json:
        print_json(result)
