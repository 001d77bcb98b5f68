"""Run-time settings: the device, the number of threads and the encoder's folder."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from talkinghead.core.cores import usable_cores, visible_cores
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.options import whole_number

Item = TypeVar("Item")
Made = TypeVar("Made")


def parse_threads(threads: int | str | None) -> int:
    return usable_cores() if threads is None else whole_number("threads", threads, 1, 256)


def parse_device(device: str | None) -> str | None:
    """Checks the spelling only, which needs no PyTorch. None stands for the best device."""
    if device is None or device == "auto":
        return None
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


def start(device: str | None, threads: int) -> str:
    """Loads PyTorch, sets the process's thread counts, and names the device to use."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    import torch

    present = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if device is not None and {"cuda": "cuda:0"}.get(device, device) not in present:
        raise InputError(f"device {device} is not available to this PyTorch. Use {' or '.join(present)}.")
    torch.set_num_threads(threads)

    import cv2

    cv2.setNumThreads(threads)
    if (cores := usable_cores()) < visible_cores():
        _limit_blas(cores)
    return device or present[0]


def _limit_blas(cores: int) -> None:
    """NumPy and SciPy each bring a BLAS, which knows of the affinity but not of a quota."""
    import scipy.linalg  # noqa: F401
    from threadpoolctl import ThreadpoolController

    for library in ThreadpoolController().select(user_api="blas").lib_controllers:
        library.set_num_threads(min(library.num_threads, cores))


def in_order(make: Callable[[Item], Made], items: Iterable[Item], threads: int) -> Iterator[Made]:
    """As `map`, on that many threads. It reads only a few items ahead, and reads them on the caller's thread."""
    if threads == 1:
        yield from map(make, items)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Made]] = deque()
        for item in items:
            pending.append(pool.submit(make, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
