"""Renders one video at a time, in the order asked, and stops any of them on request."""

import threading
import weakref
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from talkinghead.core.progress import Progress

Outcome = TypeVar("Outcome")


class Task(Progress, Generic[Outcome]):
    """Once it is cancelled, its future ends in `CancelledError`."""

    def __init__(self, pool: ThreadPoolExecutor, work: Callable[[Progress], Outcome]) -> None:
        self.state: tuple[str, int, int] | None = None  # the stage, and how many of how many frames are done
        self.cancelled = threading.Event()
        self.future: Future[Outcome] = pool.submit(work, self)

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.state = stage, done, total

    def cancel(self) -> None:
        self.cancelled.set()
        self.future.cancel()


class Worker:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(1, "studio")
        self._tasks = weakref.WeakValueDictionary[str | None, Task]()

    def start(self, visitor: str | None, work: Callable[[Progress], Outcome]) -> Task[Outcome]:
        """It takes the place of what that visitor asked for before."""
        self.cancel(visitor)
        task = self._tasks[visitor] = Task(self._pool, work)
        return task

    def cancel(self, visitor: str | None) -> None:
        if task := self._tasks.get(visitor):
            task.cancel()

    def cancel_all(self) -> None:
        for task in list(self._tasks.values()):
            task.cancel()
