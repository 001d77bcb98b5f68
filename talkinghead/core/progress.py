"""How a job tells its front end what it is doing."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Progress:
    """Ignores everything. Front ends override what they show."""

    def notice(self, text: str) -> None:
        """Something that the user should know, told as soon as it is known."""

    def set_up(self, text: str) -> None:
        """A step of the slow work that only a first run does. Any thread may call it."""

    def advance(self, stage: str, done: int, total: int) -> None:
        """`done` of the stage's `total` frames are finished."""


_WATCHER = ContextVar[Progress]("watcher")


@contextmanager
def watching(progress: Progress) -> Iterator[None]:
    """It hears what `setting_up` is told on this thread. Downloads happen far below the stages that report."""
    token = _WATCHER.set(progress)
    try:
        yield
    finally:
        _WATCHER.reset(token)


def setting_up(text: str) -> None:
    _WATCHER.get(Progress()).set_up(text)
