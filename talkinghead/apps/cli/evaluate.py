"""`talk evaluate DIR`."""

import json
import math
import os
from collections.abc import Sequence
from pathlib import Path

from talkinghead.apps.cli.arguments import Parser, runtime_of
from talkinghead.apps.loading import part
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import check_input
from talkinghead.pipeline.model import load


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "talk evaluate",
        "talk evaluate DIR [options]",
        "Score the weights against a folder of videos of people talking.",
    )
    parser.add_argument("folder", metavar="DIR", type=Path, help="the videos")
    parser.add_argument(
        "--image",
        metavar="FILE",
        action="append",
        default=[],
        help="a portrait to animate with the videos' sound; several take turns",
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_runtime_flags()
    args = parser.parse(arguments)
    if not os.path.isdir(args.folder):
        raise InputError(f"{args.folder}: no such folder. Give a folder of videos of people talking.")
    images = [check_input(path) for path in args.image]
    figures = part("training.evaluate").evaluate(args.folder, load(**runtime_of(args)), images=images)
    if args.json:
        # JSON has no NaN, which stands for a figure that these videos could not give.
        print(json.dumps({name: float(value) if math.isfinite(value) else None for name, value in figures.items()}))
    else:
        width = max(map(len, figures))
        for name, value in figures.items():
            print(f"{name:<{width}}  {value:>8.4g}")
