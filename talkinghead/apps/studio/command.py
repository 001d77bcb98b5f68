"""The command line that makes the same video."""

import shlex
from pathlib import Path, PurePath

from talkinghead.apps.studio.order import Order
from talkinghead.core.models import weights
from talkinghead.core.options import FLAGS

LANDMARKS = "landmarks.json"


def output_stem(order: Order) -> str:
    """As `talk` would name it."""
    source = order.audio or order.drive
    return f"{PurePath(order.choice.upload.name).stem}_{PurePath(source.name).stem if source else 'text'}"


def command_line(order: Order, suffix: str, checkpoints: Path) -> str:
    """For a POSIX shell, in a folder that holds the files."""
    values = {flag: upload.name for flag, upload in order.uploads.items()}
    values |= {"landmarks": LANDMARKS} if order.choice.marks else {}
    values |= order.words
    values |= {} if checkpoints == weights.packaged().absolute() else {"checkpoints": str(checkpoints)}
    words = ["talk"]
    for name, value in (values | {"output": output_stem(order) + suffix}).items():
        flag = f"--{name.replace('_', '-')}"
        if name in FLAGS and FLAGS[name].metavar is None:
            words += [flag]
        else:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join(words)
