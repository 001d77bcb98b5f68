"""Runs PyTorch without changing it for the rest of the program."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch
from threadpoolctl import ThreadpoolController

from talkinghead.core.errors import InputError

_OPENMP = ThreadpoolController().select(user_api="openmp")
_MPS = threading.RLock()  # its backend is not thread-safe


def check_device(device: str) -> str:
    if device == "cpu":
        return device
    present = [f"cuda:{index}" for index in range(torch.cuda.device_count() if torch.cuda.is_available() else 0)]
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if {"cuda": "cuda:0"}.get(device, device) not in present:
        raise InputError(f"device {device} is not available to this PyTorch. Use {' or '.join(present)}.")
    return device


def exclusive(device: str | torch.device) -> AbstractContextManager[object]:
    """Keeps other threads off a device that they cannot share."""
    return _MPS if torch.device(device).type == "mps" else nullcontext()


@contextmanager
def inference(device: str | torch.device) -> Iterator[None]:
    """For all work on a device, until its results are back on the CPU. Do not yield to a caller inside it.

    Our networks are small: threads within a step spin against each other, and collapse on a busy machine. OpenMP's
    limit belongs to the calling thread, so other threads keep theirs.
    """
    torch.get_num_threads()  # PyTorch sets a new thread's limit on first use, which would undo ours
    with exclusive(device), _OPENMP.limit(limits=1), torch.inference_mode():
        yield
