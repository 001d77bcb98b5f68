"""Runs stored jobs one at a time, oldest first, and removes them when they expire."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.order import Order, Upload, discard_uploads, made_file
from talkinghead.apps.server.jobs.store import Job, Status, Store
from talkinghead.core.errors import InputError
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model

MAX_ATTEMPTS = 3
_SWEEP_SECONDS = 60
_STOP_SECONDS = 10
_SIGNAL_SECONDS = 0.25
# Where each stage begins and ends in a job's progress.
_SHARES = {"Tracking": (0.0, 0.1), "Listening": (0.1, 0.2), "Rendering": (0.2, 0.99)}
_OUR_FAULT = "The server could not finish this job. Its log says why."

_log = logging.getLogger(__name__)


class QueueFullError(Exception):
    pass


class _CancelledError(Exception):
    pass


class Run(Progress):
    """The job that is being made. Once it is cancelled, its next report ends it."""

    def __init__(self, job_id: str) -> None:
        self.job_id, self.stage, self.share, self.cancelled = job_id, "preparing", 0.0, False

    def advance(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise _CancelledError
        start, end = _SHARES.get(stage, (0, 0))
        self.stage, self.share = stage.lower(), max(self.share, start + (end - start) * done / max(total, 1))


class Queue:
    """Holds the folder `data` from now until `close`. Jobs run after `start`."""

    def __init__(self, model: Model, data: Path, limits: Limits) -> None:
        self.limits, self._model, self._store = limits, model, Store(data)
        self.running: Run | None = None
        self._changed, self._stopping = threading.Condition(), threading.Event()
        self._arriving: set[str] = set()
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        for step in (self._work, self._sweep):
            self._threads.append(threading.Thread(target=self._repeat, args=(step,), daemon=True))
            self._threads[-1].start()

    def interrupt(self) -> None:
        """Lets no more work be done. It does not wait, so a signal's handler may call it."""
        self._stopping.set()
        if run := self.running:
            run.cancelled = True

    def close(self) -> None:
        """The running job is put back, to be made after the next start."""
        with self._changed:
            self.interrupt()
            if self.running:
                self._store.put_back(self.running.job_id)
                self.running = None
            self._changed.notify_all()
        for thread in self._threads:
            thread.join(_STOP_SECONDS)
        self._store.close()

    @contextmanager
    def place(self) -> Iterator[str]:
        """Holds a place and an id while a job arrives, so that a full queue refuses it before its upload is read."""
        job_id = self._store.new_id()
        with self._changed:
            if len(self._arriving) + self._store.unfinished() >= self.limits.queue:
                raise QueueFullError
            self._arriving.add(job_id)
        try:
            yield job_id
        finally:
            with self._changed:
                self._arriving.discard(job_id)

    def submit(self, job_id: str, form: Iterable[tuple[str, str | Upload]]) -> None:
        """Fills a place. On return, the job is safely on disk."""
        folder = self._store.folder(job_id)
        try:
            order = Order.receive(form, folder)
            try:
                order.check(folder)
            except InputError as error:
                raise InputError(order.reworded(str(error), folder)) from None
            with self._changed:
                self._store.add(job_id, asdict(order))
                self._arriving.discard(job_id)
                self._changed.notify_all()
        except BaseException:
            self._store.remove_files(job_id)
            raise

    def get(self, job_id: str) -> Job | None:
        job = self._store.get(job_id)
        expiry = self.expiry(job) if job else None
        return None if expiry and expiry < time.time() else job

    def expiry(self, job: Job) -> float | None:
        return job.finished and job.finished + self.limits.keep_hours * 3600

    def file(self, job: Job, name: str) -> Path | None:
        """One of the files that the job made."""
        names = (job.outcome.get("video"), *job.outcome.get("exports", {}).values())
        return made_file(self._store.folder(job.id), name) if name in names else None

    def remove(self, job: Job) -> None:
        with self._changed:
            self._store.remove(job.id)
            if self.running and self.running.job_id == job.id:
                self.running.cancelled = True  # its files go when it has stopped
                return
        self._store.remove_files(job.id)

    def _repeat(self, step: Callable[[], None]) -> None:
        while not self._stopping.is_set():
            try:
                step()
            except Exception:  # such as a full disk, which may pass
                _log.exception("The job queue failed, and will try again.")
                self._stopping.wait(_STOP_SECONDS)

    def _sweep(self) -> None:
        seconds = self.limits.keep_hours * 3600
        for job_id in self._store.finished_before(time.time() - seconds):
            self._store.remove(job_id)
            self._store.remove_files(job_id)
        self._stopping.wait(min(_SWEEP_SECONDS, seconds))

    def _work(self) -> None:
        with self._changed:
            if self._stopping.is_set():
                return
            if (job := self._store.next_up()) is None:
                self._changed.wait()
                return
            self._store.start(job.id)
            self.running = run = Run(job.id)
        status, outcome = self._attempt(job, run)
        # Ctrl-C reaches ffmpeg too, which may fail the job a moment before we hear of the signal.
        if self._stopping.wait(_SIGNAL_SECONDS if status == "error" and not run.cancelled else 0):
            return
        with self._changed:
            self.running = None
            self._store.finish(job.id, status, outcome)
        if status == "done" and not run.cancelled:
            discard_uploads(self._store.folder(job.id))
        else:
            self._store.remove_files(job.id)

    def _attempt(self, job: Job, run: Run) -> tuple[Status, dict[str, Any]]:
        if job.attempts >= MAX_ATTEMPTS:
            cause = f"The server died {MAX_ATTEMPTS} times while making this job, perhaps for lack of memory."
            return "error", {"error": f"{cause} Try a smaller size or a shorter recording."}
        order, folder = Order(**job.request), self._store.folder(job.id)
        try:
            return "done", order.make(self._model, folder, run)
        except Exception as error:
            message = str(error)
            # A message begins with the file that it is about. Damaged weights are not the client's business.
            if isinstance(error, InputError) and (message.startswith(str(folder)) or not os.path.isabs(message)):
                return "error", {"error": order.reworded(message, folder)}
            if not run.cancelled:
                _log.exception("Job %s failed.", job.id)
            return "error", {"error": _OUR_FAULT}
