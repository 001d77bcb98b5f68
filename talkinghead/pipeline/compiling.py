"""Tells of the kernels as Numba compiles them, which it does on the first run after an install."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from talkinghead.core.progress import Progress


class _Listener(event.Listener):
    def __init__(self, progress: Progress, what: str) -> None:
        self._progress, self._what, self._count = progress, what, 0

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].targetoptions.get("nogil"):  # a kernel, and none of its helpers
            self._count += 1
            self._progress.set_up(f"Compiling {self._what}, for this first run only: loop {self._count}")

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def telling(progress: Progress, what: str) -> Iterator[None]:
    with event.install_listener("numba:compile", _Listener(progress, what)):
        yield
