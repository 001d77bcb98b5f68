"""Tells of the renderer's loops as Numba compiles them, which it does on the first run after an install."""

from collections.abc import Iterator
from contextlib import contextmanager

from numba.core import event

from talkinghead.core.progress import Progress


class _Listener(event.Listener):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._count = progress, 0

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].targetoptions.get("nogil"):  # a kernel, and none of its helpers
            self._count += 1
            self._progress.set_up(f"Compiling the renderer, for this first run only: loop {self._count}")

    def on_end(self, ended: event.Event) -> None:
        pass


@contextmanager
def telling(progress: Progress) -> Iterator[None]:
    with event.install_listener("numba:compile", _Listener(progress)):
        yield
