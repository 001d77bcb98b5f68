"""The jobs' records in SQLite, and a folder for each job's files. One process holds them at a time."""

import json
import re
import secrets
import shutil
import sqlite3
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import filelock

from talkinghead.core.errors import InputError

VERSION = 1
Status = Literal["created", "started", "done", "error"]

_ID = re.compile(r"[0-9a-f]{32}")
_SCHEMA = f"""
BEGIN;
CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL DEFAULT 'created',
    attempts INTEGER NOT NULL DEFAULT 0,
    request TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT '{{}}',
    created REAL NOT NULL,
    finished REAL
);
CREATE INDEX by_end ON jobs (finished);
PRAGMA user_version = {VERSION};
COMMIT;
"""


@dataclass(frozen=True)
class Record:
    id: str
    status: Status
    attempts: int  # starts that did not end in an orderly stop of the server
    request: dict[str, Any]
    outcome: dict[str, Any]
    created: float  # Unix time
    finished: float | None


class Store:
    """Safe to share between threads."""

    def __init__(self, data: Path) -> None:
        self._talks, self._turn = data.absolute() / "talks", threading.Lock()
        database = data / "jobs.sqlite"
        try:
            with ExitStack() as opened:
                data.mkdir(0o700, parents=True, exist_ok=True)
                opened.enter_context(filelock.FileLock(data / "jobs.lock", timeout=0, thread_local=False))
                self._database = sqlite3.connect(database, isolation_level=None, check_same_thread=False)
                opened.callback(self._database.close)
                self._set_up(database)
                self._opened = opened.pop_all()
        except filelock.Timeout:
            raise InputError(f"{data}: another server is using this folder. Stop it, or give another --data.") from None
        except OSError as error:
            raise InputError(f"{data}: cannot hold the jobs ({error.strerror}). Give another --data.") from None
        except sqlite3.Error as error:
            raise InputError(f"{database}: cannot be used ({error}). Move it away, or give another --data.") from None

    def _set_up(self, database: Path) -> None:
        [(version,)] = self._run("PRAGMA user_version")
        if version > VERSION:
            raise InputError(
                f"{database}: this is version {version}, newer than the {VERSION} we read. Upgrade talkinghead."
            )
        if version == 0:
            self._database.executescript(_SCHEMA)
        self._talks.mkdir(0o700, exist_ok=True)
        # A crash can come between a job's files and its record.
        known = {name for (name,) in self._run("SELECT id FROM jobs")}
        for folder in self._talks.iterdir():
            if _ID.fullmatch(folder.name) and folder.name not in known:
                self.remove_files(folder.name)

    def close(self) -> None:
        with self._turn:
            self._opened.close()

    def new_id(self) -> str:
        return secrets.token_hex(16)

    def folder(self, job_id: str) -> Path:
        return self._talks / job_id

    def remove_files(self, job_id: str, part: str = "") -> None:
        shutil.rmtree(self.folder(job_id) / part, ignore_errors=True)

    def add(self, job_id: str, request: dict[str, Any]) -> None:
        self._run("INSERT INTO jobs (id, request, created) VALUES (?, ?, ?)", job_id, json.dumps(request), time.time())

    def get(self, job_id: str) -> Record | None:
        rows = self._run("SELECT status, attempts, request, outcome, created, finished FROM jobs WHERE id = ?", job_id)
        if not rows:
            return None
        [(status, attempts, request, outcome, created, finished)] = rows
        return Record(job_id, status, attempts, json.loads(request), json.loads(outcome), created, finished)

    def unfinished(self) -> list[str]:
        """Oldest first, so after a crash the first is the one that was running."""
        return [name for (name,) in self._run("SELECT id FROM jobs WHERE finished IS NULL ORDER BY number")]

    def finished_before(self, moment: float) -> list[str]:
        return [name for (name,) in self._run("SELECT id FROM jobs WHERE finished < ?", moment)]

    def start(self, job_id: str) -> None:
        self._run("UPDATE jobs SET status = 'started', attempts = attempts + 1 WHERE id = ?", job_id)

    def put_back(self, job_id: str) -> None:
        change = "status = 'created', attempts = attempts - 1"
        self._run(f"UPDATE jobs SET {change} WHERE id = ? AND status = 'started'", job_id)

    def finish(self, job_id: str, status: Status, outcome: dict[str, Any]) -> None:
        change = "status = ?, outcome = ?, finished = ?, request = '{}'"
        self._run(f"UPDATE jobs SET {change} WHERE id = ?", status, json.dumps(outcome), time.time(), job_id)

    def remove(self, job_id: str) -> None:
        self._run("DELETE FROM jobs WHERE id = ?", job_id)

    def _run(self, statement: str, *values: object) -> list[Any]:
        with self._turn:
            return self._database.execute(statement, values).fetchall()
