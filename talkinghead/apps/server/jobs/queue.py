"""Keeps the API's jobs in SQLite, hands them to the runner, and removes them when they expire."""

import json
import logging
import os
import re
import secrets
import shutil
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import filelock

from talkinghead.apps.runner import Runner, Task
from talkinghead.apps.server.jobs.database import migrate
from talkinghead.apps.server.jobs.envelope import Webhook, fingerprint
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.order import Order, Upload
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import naming
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model

Status = Literal["created", "started", "done", "error"]

MAX_ATTEMPTS = 3
_SWEEP_SECONDS = 60
_RETRY_SECONDS = 10
_OUR_FAULT = "The server could not finish this job. Its log says why."
_ID = re.compile(r"[0-9a-f]{32}")

_log = logging.getLogger(__name__)


class QueueFullError(Exception):
    pass


@dataclass(frozen=True)
class Record:
    status: Status
    outcome: dict[str, Any]
    created: float  # Unix time
    finished: float | None
    expires: float | None
    webhook: Webhook | None


class Queue:
    """Holds the folder `data` from now until `close`. Jobs run after `start`, in `runner`, which the studio shares."""

    def __init__(self, model: Model, data: Path, limits: Limits) -> None:
        self.limits, self.talks, self._model = limits, data.absolute() / "talks", model
        self.tasks: dict[str, Task[None]] = {}  # of the unfinished jobs, by id
        self.on_end: Callable[[str], object] | None = None  # is told a job's id, on the runner's thread
        self._turn, self._closed, self._arriving = threading.RLock(), threading.Event(), set[str]()
        database = data / "jobs.sqlite"
        try:
            with ExitStack() as opened:
                data.mkdir(0o700, parents=True, exist_ok=True)
                opened.enter_context(filelock.FileLock(data / "jobs.lock", timeout=0, thread_local=False))
                self._database = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
                opened.enter_context(closing(self._database))
                self._set_up(database)
                self._opened = opened.pop_all()
        except filelock.Timeout:
            raise InputError(f"{data}: another server is using this folder. Stop it, or give another --data.") from None
        except OSError as error:
            raise InputError(f"{data}: cannot hold the jobs ({error.strerror}). Give another --data.") from None
        except sqlite3.Error as error:
            raise InputError(f"{database}: cannot be used ({error}). Move it away, or give another --data.") from None
        self.runner = Runner()
        self.interrupt = self.runner.interrupt

    def _set_up(self, database: Path) -> None:
        with naming(database):
            migrate(self._database)
        self.talks.mkdir(0o700, exist_ok=True)
        # A crash can come between a job's files and its record.
        known = {name for (name,) in self._run("SELECT id FROM jobs")}
        for folder in self.talks.iterdir():
            if _ID.fullmatch(folder.name) and folder.name not in known:
                shutil.rmtree(folder, ignore_errors=True)

    def start(self) -> None:
        for (job_id,) in self._run("SELECT id FROM jobs WHERE finished IS NULL ORDER BY number"):
            self._hand_over(job_id)
        threading.Thread(target=self._keep_sweeping, daemon=True).start()

    def close(self) -> None:
        """The running job is put back, to be made after the next start. Only starts that end in a crash count."""
        with self._turn:
            self.interrupt()
            if self.tasks:
                self._run("UPDATE jobs SET status = 'created', attempts = attempts - 1 WHERE status = 'started'")
                self.tasks.clear()
            self._closed.set()
        self.runner.close()
        with self._turn:
            self._opened.close()

    @contextmanager
    def place(self, key: str | None = None) -> Iterator[str]:
        """Holds a place and an id while a job arrives, so that a full queue refuses it before its upload is read.

        One that repeats an idempotency `key` needs no room.
        """
        job_id = secrets.token_hex(16)
        with self._turn:
            if len(self._arriving.union(self.tasks)) >= self.limits.queue and not self._known(key):
                raise QueueFullError
            self._arriving.add(job_id)
        try:
            yield job_id
        finally:
            self._arriving.discard(job_id)

    def submit(
        self, job_id: str, form: Sequence[tuple[str, str | Upload]], key: str | None, webhook: Webhook | None
    ) -> str:
        """Fills a place, and gives the id of the job that is now safely on disk: an earlier one's, if it had `key`."""
        mark = key and fingerprint([*form, ("webhook", webhook.url if webhook else "")])
        if first := self._repeated(key, mark):
            return first
        try:
            request = json.dumps(asdict(Order.receive(form, self.talks / job_id)))
            with self._turn:
                if not (first := self._repeated(key, mark)):  # the two may have arrived side by side
                    columns = "id, request, created, idempotency_key, fingerprint, webhook"
                    values = job_id, request, time.time(), key, mark, webhook and json.dumps(asdict(webhook))
                    self._run(f"INSERT INTO jobs ({columns}) VALUES (?, ?, ?, ?, ?, ?)", *values)
                    self._hand_over(job_id)
                    return job_id
        except BaseException:
            shutil.rmtree(self.talks / job_id, ignore_errors=True)
            raise
        shutil.rmtree(self.talks / job_id, ignore_errors=True)
        return first

    def _known(self, key: str | None) -> tuple[str, str] | None:
        """The id and the fingerprint of the job that holds this key. One that has expired lets go of it."""
        change = "UPDATE jobs SET idempotency_key = NULL WHERE idempotency_key = ? AND finished <= ?"
        self._run(change, key, time.time() - self.limits.keep_hours * 3600)
        return next(iter(self._run("SELECT id, fingerprint FROM jobs WHERE idempotency_key = ?", key)), None)

    def _repeated(self, key: str | None, mark: str | None) -> str | None:
        known = self._known(key)
        if known and known[1] != mark:
            raise InputError("this Idempotency-Key came with other fields or files before. Give a new job a new key.")
        return known[0] if known else None

    def get(self, job_id: str) -> Record | None:
        query = "SELECT status, outcome, created, finished, finished + ?, webhook FROM jobs WHERE id = ?"
        rows = self._run(query, self.limits.keep_hours * 3600, job_id)
        for status, outcome, created, finished, expires, hook in rows:
            if expires is None or expires > time.time():
                webhook = Webhook(**json.loads(hook)) if hook else None
                return Record(status, json.loads(outcome), created, finished, expires, webhook)
        return None

    def undelivered(self) -> list[str]:
        """The ended jobs whose webhooks are still to be called."""
        query = "SELECT id FROM jobs WHERE finished IS NOT NULL AND json_extract(webhook, '$.delivery') = 'pending'"
        return [job_id for (job_id,) in self._run(query)]

    def set_webhook(self, job_id: str, webhook: Webhook) -> None:
        self._run("UPDATE jobs SET webhook = ? WHERE id = ?", json.dumps(asdict(webhook)), job_id)

    def remove(self, job_id: str) -> None:
        with self._turn:
            self._run("DELETE FROM jobs WHERE id = ?", job_id)
            task = self.tasks.pop(job_id, None)
        if task:
            task.cancel()
            task.future.add_done_callback(lambda _: shutil.rmtree(self.talks / job_id, ignore_errors=True))
        else:
            shutil.rmtree(self.talks / job_id, ignore_errors=True)

    def _keep_sweeping(self) -> None:
        seconds = self.limits.keep_hours * 3600
        while not self._closed.wait(min(_SWEEP_SECONDS, seconds)):
            try:
                for (job_id,) in self._run("SELECT id FROM jobs WHERE finished < ?", time.time() - seconds):
                    self.remove(job_id)
            except sqlite3.Error:  # such as a full disk, which may pass
                if not self._closed.is_set():
                    _log.exception("Expired jobs could not be removed.")

    def _hand_over(self, job_id: str) -> None:
        with self._turn:
            self.tasks[job_id] = self.runner.submit(partial(self._work, job_id))

    def _work(self, job_id: str, progress: Progress) -> None:
        try:
            with self._turn:
                if self.runner.stopping or job_id not in self.tasks:
                    return
                [(attempts, request)] = self._run("SELECT attempts, request FROM jobs WHERE id = ?", job_id)
                self._run("UPDATE jobs SET status = 'started', attempts = attempts + 1 WHERE id = ?", job_id)
            status, outcome = self._attempt(job_id, Order(**json.loads(request)), attempts, progress)
            with self._turn:
                if self.runner.stopping:
                    return
                change = "UPDATE jobs SET status = ?, outcome = ?, finished = ?, request = '{}' WHERE id = ?"
                self._run(change, status, json.dumps(outcome), time.time(), job_id)
                self.tasks.pop(job_id, None)
            shutil.rmtree(self.talks / job_id / ("in" if status == "done" else ""), ignore_errors=True)
            if tell := self.on_end:
                tell(job_id)
        except sqlite3.Error:  # such as a full disk, which may pass
            _log.exception("Job %s could not be recorded, and will be tried again.", job_id)
            if not self._closed.wait(_RETRY_SECONDS) and job_id in self.tasks:
                self._hand_over(job_id)

    def _attempt(self, job_id: str, order: Order, attempts: int, progress: Progress) -> tuple[Status, dict[str, Any]]:
        if attempts >= MAX_ATTEMPTS:
            cause = f"The server died {MAX_ATTEMPTS} times while making this job, perhaps for lack of memory."
            return "error", {"error": f"{cause} Try a smaller size or a shorter recording."}
        folder = self.talks / job_id
        try:
            return "done", order.make(self._model, folder, progress)
        except Exception as error:
            message = str(error)
            # A message begins with the file that it is about. Damaged weights are not the client's business.
            if isinstance(error, InputError) and (message.startswith(str(folder)) or not os.path.isabs(message)):
                return "error", {"error": order.reworded(message, folder)}
            if job_id in self.tasks and not self.runner.stopping:
                _log.exception("Job %s failed.", job_id)
            return "error", {"error": _OUR_FAULT}

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._turn:
            return self._database.execute(statement, values).fetchall()
