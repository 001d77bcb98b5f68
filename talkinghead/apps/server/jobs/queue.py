"""Keeps the API's jobs on disk, hands them to the runner, and removes them when they expire."""

import logging
import os
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from talkinghead.apps.runner import Runner, Task
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.order import Order, Upload
from talkinghead.apps.server.jobs.store import Record, Status, Store
from talkinghead.core.errors import InputError
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model

MAX_ATTEMPTS = 3
_SWEEP_SECONDS = 60
_RETRY_SECONDS = 10
_SIGNAL_SECONDS = 0.25
_OUR_FAULT = "The server could not finish this job. Its log says why."

_log = logging.getLogger(__name__)


class QueueFullError(Exception):
    pass


class Queue:
    """Holds the folder `data` from now until `close`. Jobs run after `start`, in `runner`, which the studio shares."""

    def __init__(self, model: Model, data: Path, limits: Limits) -> None:
        self.limits, self._model, self._store = limits, model, Store(data)
        self.runner = Runner()
        self.tasks: dict[str, Task[None]] = {}  # of the unfinished jobs, by id
        self._turn, self._closed = threading.RLock(), threading.Event()
        self._arriving: set[str] = set()

    def start(self) -> None:
        for job_id in self._store.unfinished():
            self._hand_over(job_id)
        threading.Thread(target=self._keep_sweeping, daemon=True).start()

    def interrupt(self) -> None:
        """Lets no more work be done. A signal's handler may call it."""
        self.runner.interrupt()

    def close(self) -> None:
        """The running job is put back, to be made after the next start."""
        with self._turn:
            self.interrupt()
            for job_id in self.tasks:
                self._store.put_back(job_id)
            self._closed.set()
        self.runner.close()
        self.tasks.clear()
        self._store.close()

    @contextmanager
    def place(self) -> Iterator[str]:
        """Holds a place and an id while a job arrives, so that a full queue refuses it before its upload is read."""
        job_id = self._store.new_id()
        with self._turn:
            if len(self._arriving | {*self._store.unfinished()}) >= self.limits.queue:
                raise QueueFullError
            self._arriving.add(job_id)
        try:
            yield job_id
        finally:
            with self._turn:
                self._arriving.discard(job_id)

    def submit(self, job_id: str, form: Iterable[tuple[str, str | Upload]]) -> None:
        """Fills a place. On return, the job is safely on disk."""
        try:
            order = Order.receive(form, self._store.folder(job_id))
            with self._turn:
                self._store.add(job_id, asdict(order))
                self._hand_over(job_id)
        except BaseException:
            self._store.remove_files(job_id)
            raise

    def get(self, job_id: str) -> Record | None:
        job = self._store.get(job_id)
        expiry = self.expiry(job) if job else None
        return None if expiry and expiry < time.time() else job

    def expiry(self, job: Record) -> float | None:
        return job.finished and job.finished + self.limits.keep_hours * 3600

    def file(self, job: Record, name: str) -> Path | None:
        """One of the files that the job made."""
        names = (job.outcome.get("video"), *job.outcome.get("exports", {}).values())
        return self._store.folder(job.id) / "out" / name if name in names else None

    def remove(self, job_id: str) -> None:
        with self._turn:
            self._store.remove(job_id)
            task = self.tasks.pop(job_id, None)
        if task:
            task.cancel()
            task.future.add_done_callback(lambda _: self._store.remove_files(job_id))
        else:
            self._store.remove_files(job_id)

    def _keep_sweeping(self) -> None:
        seconds = self.limits.keep_hours * 3600
        while not self._closed.wait(min(_SWEEP_SECONDS, seconds)):
            try:
                for job_id in self._store.finished_before(time.time() - seconds):
                    self.remove(job_id)
            except Exception:  # such as a full disk, which may pass
                if not self._closed.is_set():
                    _log.exception("Expired jobs could not be removed.")

    def _hand_over(self, job_id: str) -> None:
        with self._turn:
            self.tasks[job_id] = self.runner.submit(partial(self._work, job_id))

    def _work(self, job_id: str, progress: Progress) -> None:
        try:
            self._make(job_id, progress)
        except Exception:  # such as a full disk, which may pass
            _log.exception("Job %s could not be recorded, and will be tried again.", job_id)
            if not self._closed.wait(_RETRY_SECONDS):
                self._hand_over(job_id)

    def _make(self, job_id: str, progress: Progress) -> None:
        with self._turn:
            if self.runner.stopping or (job := self._store.get(job_id)) is None:
                return
            self._store.start(job_id)
        status, outcome = self._attempt(job, progress)
        if status == "error" and job_id in self.tasks:
            # Ctrl-C reaches ffmpeg too, which may fail the job a moment before we hear of the signal.
            self._closed.wait(_SIGNAL_SECONDS)
        with self._turn:
            if self.runner.stopping:
                return
            self._store.finish(job_id, status, outcome)
            self.tasks.pop(job_id, None)
        self._store.remove_files(job_id, "in" if status == "done" else "")

    def _attempt(self, job: Record, progress: Progress) -> tuple[Status, dict[str, Any]]:
        if job.attempts >= MAX_ATTEMPTS:
            cause = f"The server died {MAX_ATTEMPTS} times while making this job, perhaps for lack of memory."
            return "error", {"error": f"{cause} Try a smaller size or a shorter recording."}
        order, folder = Order(**job.request), self._store.folder(job.id)
        try:
            return "done", order.make(self._model, folder, progress)
        except Exception as error:
            message = str(error)
            # A message begins with the file that it is about. Damaged weights are not the client's business.
            if isinstance(error, InputError) and (message.startswith(str(folder)) or not os.path.isabs(message)):
                return "error", {"error": order.reworded(message, folder)}
            if job.id in self.tasks and not self.runner.stopping:
                _log.exception("Job %s failed.", job.id)
            return "error", {"error": _OUR_FAULT}
