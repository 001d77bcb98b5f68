"""`talk train --data DIR --out DIR`."""

import os
from collections.abc import Sequence
from pathlib import Path

import torch

from talkinghead.apps.cli.arguments import Parser
from talkinghead.apps.cli.console import say
from talkinghead.apps.loading import part
from talkinghead.core import runtime
from talkinghead.core.errors import InputError
from talkinghead.core.models.inference import check_device
from talkinghead.core.options import number


def run(arguments: Sequence[str]) -> None:
    parser = Parser(
        "talk train",
        "talk train --data DIR --out DIR [options]",
        "Fine-tune the weights on one person's videos, or train them all on a whole data set.\n"
        "If it is stopped, the same command carries on. After a change to the data or the effort, it trains anew.",
    )
    parser.add_argument("--data", metavar="DIR", type=Path, required=True, help="the videos, or the data set")
    parser.add_argument("--out", metavar="DIR", type=Path, required=True, help="where the weights go")
    parser.add_argument("--effort", metavar="X", default=1, help="scales the number of training steps (default: 1)")
    parser.add_runtime_flags(checkpoints=False)
    args = parser.parse(arguments)
    effort = number("effort", args.effort, 0.0001, 100)
    device, threads = runtime.parse_device(args.device), runtime.parse_threads(args.threads)
    encoder = runtime.parse_encoder(args.encoder)
    if not os.path.isdir(args.data):
        raise InputError(f"{args.data}: no such folder. Give the folder that holds the training data.")
    nearest = next(folder for folder in (args.out, *args.out.absolute().parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{args.out}: cannot be written as a folder. Choose another place.")

    torch.set_num_threads(threads)
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")  # or it lists the blocks that the tutors leave out
    part("training.run").train(args.data, args.out, encoder=encoder, device=check_device(device), effort=effort)
    say(f"Wrote the weights to {args.out}. Use them with --checkpoints.")
