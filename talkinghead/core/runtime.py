"""Run-time settings: the device, the number of threads and the encoder's folder."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import joblib

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.values import whole_number

Item = TypeVar("Item")
Made = TypeVar("Made")


def usable_cores() -> int:
    """Within the affinity and a container's quota."""
    return joblib.cpu_count()


def parse_threads(threads: int | str | None) -> int:
    return usable_cores() if threads is None else whole_number("threads", threads, 1, 256)


def parse_device(device: str | None) -> str:
    """Checks the spelling only, which needs no PyTorch. No GPU has been measured to win, so ours is the CPU."""
    if device is None or device == "auto":
        return "cpu"
    if not re.fullmatch(r"cpu|mps|cuda(:(0|[1-9]\d?))?", str(device)):
        raise InputError(f"device must be auto, cpu, cuda, cuda:N or mps, not {str(device)!r}.")
    return str(device)


def parse_encoder(folder: StrPath | None) -> Path | None:
    """None stands for the Hugging Face hub."""
    if folder is None:
        return None
    if not os.path.isdir(folder):
        raise InputError(f"{os.fspath(folder)}: no such folder. The encoder is a local copy of openai/whisper-tiny.")
    return Path(folder).absolute()


def in_order(make: Callable[[Item], Made], items: Iterable[Item], threads: int) -> Iterator[Made]:
    """As `map`, on that many threads. It reads only a few items ahead, and reads them on the caller's thread."""
    if threads == 1:
        yield from map(make, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Made]] = deque()
        for item in items:
            pending.append(pool.submit(make, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
