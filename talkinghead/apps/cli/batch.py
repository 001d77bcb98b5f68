"""`talk batch jobs.csv --out DIR`."""

from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from talkinghead.apps.batch.columns import COLUMNS
from talkinghead.apps.batch.engine import Settings
from talkinghead.apps.batch.names import REPORT
from talkinghead.apps.batch.placeholders import wanted_by
from talkinghead.apps.batch.run import Batch
from talkinghead.apps.batch.workers import Processes, Workers
from talkinghead.apps.cli.arguments import Parser, files_of, options_of, runtime_of
from talkinghead.apps.cli.console import say
from talkinghead.apps.loading import part
from talkinghead.core.files.paths import check_input
from talkinghead.core.values import whole_number

MAX_WORKERS = 256

_EPILOG = """\
JOBS is CSV or JSON Lines, with a row for each video. Its columns are the flags of talk without their dashes:

  image,audio,emotion,output,export
  face.png,line.wav,happy,hello.mp4,hello.srt|hello.json

Inputs are relative to JOBS, and outputs to DIR. Flags given here are the defaults for empty cells.
{column} in a text or a file name is filled from the row.
DIR/report.json gives each row's result. A second run skips the rows that have not changed,
and never replaces a file that you changed or that was made for another list.

examples:
  talk batch jobs.csv --out videos --dry-run
  talk batch jobs.csv --out videos --image face.png --aspect 9:16 --export .srt --workers 4
  talk batch people.csv --out videos --image face.png --text "Hello, {name}!" --output "{name}.mp4"
  talk batch jobs.jsonl --out videos --cluster tcp://10.0.0.5:8786

exit status: 0 done, 1 some rows failed, 2 nothing could start, 130 interrupted"""


def parser() -> Parser:
    parser = Parser(
        "talk batch", "talk batch JOBS --out DIR [options]", "Make a video for each row of a list.", _EPILOG
    )
    add = parser.add_argument_group("the batch").add_argument
    add("jobs", nargs="?", metavar="JOBS", help="the list")
    add("--out", metavar="DIR", help="the folder for the outputs and report.json")
    add("--dry-run", action="store_true", help="check every row, and write nothing")
    add("--workers", metavar="N", help="make rows in N processes at once (default: one by one, in this process)")
    add("--cluster", metavar="ADDRESS", help="make rows on the workers of a Dask scheduler, tcp://HOST:PORT")
    add = parser.add_input_flags("the speech, for rows that give none").add_argument
    add("--output", metavar="FILE", help="a suffix, such as .webm, for rows that name no output")
    add("--export", metavar="FILE", action="append", help="a suffix, such as .srt, to write beside each video")
    add("--thumbnail", metavar="FILE", help="a suffix, .jpg or .png, to write beside each video")
    parser.add_option_flags()
    parser.add_sign_flag()
    parser.add_runtime_flags()
    parser.add_printing_flags()
    return parser


def run(arguments: Sequence[str]) -> None:
    command = parser()
    args = command.parse(arguments)
    if not args.jobs or not args.out:
        command.error("give the list of jobs and --out DIR")
    if args.workers is not None and args.cluster is not None:
        command.error("--workers starts processes here, and --cluster uses others. Give only one")
    workers = None if args.workers is None else whole_number("workers", args.workers, 1, MAX_WORKERS)
    # What holds a {column} is checked with each row.
    fixed = Namespace(**{name: None if wanted_by({name: value}) else value for name, value in vars(args).items()})
    options_of(fixed), files_of(fixed)
    for path in (args.jobs, fixed.image, fixed.video, fixed.audio, fixed.music, fixed.drive, fixed.cues):
        if path is not None:
            check_input(path)

    def tell(text: str, is_failure: bool) -> None:
        if is_failure or not args.quiet:
            say(text)

    out = Path(args.out)
    flags = vars(args) | {name: "|".join(getattr(args, name) or ()) for name in ("export", "speaker")}
    defaults = {name: str(flags[name]) for name in COLUMNS if flags.get(name)}
    settings = Settings(**runtime_of(args))
    batch = Batch(Path(args.jobs), out, defaults, settings, tell)
    if args.cluster is not None:
        makers = part("apps.batch.cluster").Cluster(settings, args.cluster, batch.notice)
    else:
        makers = Processes(settings, workers) if workers else Workers(settings)

    if args.dry_run:
        batch.dry_run()
    else:
        batch.run(makers)
    counts = batch.report.counts
    if not args.dry_run and not args.quiet:
        say(f"{counts['done']} done, {counts['skipped']} skipped, {counts['failed']} failed. See {out / REPORT}")
    if args.json:
        print(batch.report.text(), end="")
    if counts["failed"]:
        raise SystemExit(1)
