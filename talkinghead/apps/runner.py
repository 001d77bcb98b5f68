"""The job runner under batches, the API and the studio. Jobs wait their turn, report progress and can be cancelled.

A job belongs to the runner and not to whoever asked for it, so it goes on when a connection drops.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from typing import Any, Generic, TypeVar

from talkinghead.core.progress import Progress

Made = TypeVar("Made")

# Where each stage begins and ends in a job's progress.
_SHARES = {"Tracking": (0.0, 0.1), "Listening": (0.1, 0.2), "Rendering": (0.2, 0.99)}
_STOP_SECONDS = 10


class Task(Progress, Generic[Made]):
    """A job in a runner. `future` gives what it made, or raises its error, or `CancelledError`."""

    def __init__(self, work: Callable[[Progress], Made]) -> None:
        self.future = Future[Made]()
        self.state: tuple[str, int, int] | None = None  # the stage, and how many of how many frames are done
        self.share = 0.0  # of the whole job, by stages and not by time
        self.cancelled = False
        self.setting_up = ""  # what a first run is doing, until the next frame
        self._work = work

    def set_up(self, text: str) -> None:
        self.setting_up = text

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.setting_up = ""
        start, end = _SHARES.get(stage, (0, 0))
        self.state, self.share = (stage, done, total), max(self.share, start + (end - start) * done / max(total, 1))

    def cancel(self) -> None:
        """A waiting job never starts, and a running one ends at its next frame."""
        self.cancelled = True
        self.future.cancel()

    def run(self) -> None:
        if self.future.set_running_or_notify_cancel():
            try:
                self.future.set_result(self._work(self))
            except Exception as error:
                self.future.set_exception(CancelledError() if self.cancelled else error)


class Runner:
    """Runs jobs oldest first, `at_once` of them at a time. With 0, they run only in calls of `run_next`."""

    def __init__(self, at_once: int = 1) -> None:
        self.stopping = False
        self._waiting, self._running = deque[Task[Any]](), list[Task[Any]]()
        self._changed = threading.Condition()
        # Not a ThreadPoolExecutor, which has no places, and would keep Ctrl-C waiting for a long transcription.
        self._threads = [threading.Thread(target=self._serve, name="runner", daemon=True) for _ in range(at_once)]
        for thread in self._threads:
            thread.start()

    def submit(self, work: Callable[[Progress], Made]) -> Task[Made]:
        """`work` is `partial(run_job, model, job)`, or a function around that."""
        task = Task(work)
        with self._changed:
            if self.stopping:
                task.cancel()
            self._waiting.append(task)
            self._changed.notify()
        return task

    def ahead_of(self, task: Task[Any]) -> int | None:
        """How many jobs are running or waiting before this one. None unless it is waiting."""
        with self._changed:
            waiting = [other for other in self._waiting if not other.cancelled]
            return len(self._running) + waiting.index(task) if task in waiting else None

    def run_next(self) -> bool:
        """Waits for a job, and runs it on the caller's thread. False once the runner is stopping."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self.stopping)
            if self.stopping:
                return False
            self._running.append(task := self._waiting.popleft())
        try:
            task.run()
        finally:
            with self._changed:
                self._running.remove(task)
        return True

    def interrupt(self) -> None:
        """Lets no more work be done. It takes no lock, so a signal's handler may call it."""
        self.stopping = True
        for task in list(self._running):
            task.cancelled = True

    def close(self) -> None:
        """Cancels every job, and gives the running ones a while to end."""
        with self._changed:
            self.interrupt()
            waiting = list(self._waiting)
            self._changed.notify_all()
        for task in waiting:
            task.cancel()
        deadline = time.monotonic() + _STOP_SECONDS
        for thread in self._threads:
            thread.join(max(0, deadline - time.monotonic()))

    def _serve(self) -> None:
        while self.run_next():
            pass
