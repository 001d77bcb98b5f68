"""Where rows are made: in this process, or in others on this machine. `cluster.py` adds other machines."""

import multiprocessing
import os
import queue
import shutil
import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from pebble import ProcessExpired, ProcessPool

from talkinghead.apps.batch.engine import Engine, Outcome, Settings
from talkinghead.apps.batch.job import RowJob
from talkinghead.apps.cli.main import own_process
from talkinghead.core.progress import Progress
from talkinghead.core.runtime import usable_cores

ATTEMPTS = 2  # of a row whose worker is lost. It may be the row that kills it
POLL_SECONDS = 0.25


class WorkerLostError(Exception):
    """Its message completes "2 workers"."""


class Workers:
    """Makes rows one by one, on the batch's own thread."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings

    @contextmanager
    def started(self, rows: int) -> Iterator[int]:
        """Gives the number of threads that may call `make`."""
        self._engine = Engine(self._settings)
        yield 0

    def make(self, job: RowJob, folder: Path, progress: Progress) -> Outcome:
        """An error that is raised, and not returned, ends the batch."""
        for left in reversed(range(ATTEMPTS)):
            try:
                return self._attempt(job, folder, progress, last=not left)
            except WorkerLostError as error:
                shutil.rmtree(folder, ignore_errors=True)
                outcome = Outcome(f"{ATTEMPTS} workers {error}")
        return outcome

    def _attempt(self, job: RowJob, folder: Path, progress: Progress, last: bool) -> Outcome:
        return self._engine.make(job, folder, progress)


def result_of(wait: Callable[[float], Outcome], progress: Progress, look: Callable[[], None] = lambda: None) -> Outcome:
    """`wait` is a future's `result`. A cancelled row, or `look`, may end the wait with an error."""
    while True:
        with suppress(TimeoutError):
            return wait(POLL_SECONDS)
        progress.advance("Rendering", 0, 0)
        look()


class Processes(Workers):
    """Each process is a pool of its own. In a shared one, a worker that is killed while idle fails the others' rows."""

    def __init__(self, settings: Settings, most: int) -> None:
        super().__init__(settings)
        self._most, self._idle, self._pools = most, queue.LifoQueue[ProcessPool](), ExitStack()

    @contextmanager
    def started(self, rows: int) -> Iterator[int]:
        count = min(self._most, rows)
        self._settings = replace(self._settings, threads=self._settings.threads or max(1, usable_cores() // count))
        with self._pools:
            for _ in range(count):
                self._idle.put(self._new_pool())
            yield count

    def _new_pool(self) -> ProcessPool:
        # A forked copy would inherit the batch's lock, and the locks of its threads.
        pool = ProcessPool(1, initializer=_set_up, context=multiprocessing.get_context("spawn"))
        self._pools.callback(pool.join)
        self._pools.callback(pool.stop)
        return pool

    def _attempt(self, job: RowJob, folder: Path, progress: Progress, last: bool) -> Outcome:
        if hasattr(signal, "pthread_sigmask"):
            # A process inherits this from the thread that starts it, so Ctrl-C gives no traceback while it imports.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        pool = self._idle.get()
        try:
            return result_of(pool.schedule(_make, [self._settings, job, folder]).result, progress)
        except (ProcessExpired, BrokenExecutor, RuntimeError) as error:  # the last is from a pool that broke earlier
            status = getattr(error, "exitcode", 0)
            pool.stop()
            pool.join()
            pool = self._new_pool()
            ending = f", the last with signal {-status}" if status < 0 else f", the last with status {status}"
            raise WorkerLostError(
                f"died on this row{ending if status else ''}. If memory ran out, try fewer workers or a smaller size."
            ) from None
        finally:
            self._idle.put(pool)


def _set_up() -> None:
    """Runs in a worker, whose process is ours."""
    threading.Thread(target=_end_with_the_batch, daemon=True).start()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.dup2(2, 1)  # What a library prints must not mix with the report.
    own_process()


def _end_with_the_batch() -> None:
    """However it ends. On Windows, a thread that read standard input to learn that would hang NumPy's import."""
    batch = multiprocessing.parent_process()
    assert batch
    batch.join()
    os._exit(1)


_engine = cache(Engine)


def _make(settings: Settings, job: RowJob, folder: Path) -> Outcome:
    return _engine(settings).make(job, folder, Progress())
