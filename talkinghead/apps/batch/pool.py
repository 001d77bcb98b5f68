"""Rows in worker processes on this machine.

Not `ProcessPoolExecutor`: there one death fails every row, and the workers outlive a parent that is killed.
"""

import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import threading
from collections import Counter, deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from talkinghead.apps.batch.engine import ATTEMPTS, Outcome, Runner, Settings, folder_of
from talkinghead.apps.batch.job import RowJob
from talkinghead.core.runtime import usable_cores

_Answers = queue.SimpleQueue[tuple["_Worker", Outcome | None]]  # None tells that the worker is gone


class _Worker:
    """A process that runs `child.py`. It leads a process group, so that its ffmpeg ends with it."""

    def __init__(self, work: Path, answers: _Answers) -> None:
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(work)}
        command = [sys.executable, "-P", "-m", "talkinghead.apps.batch.child"]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
        )
        threading.Thread(target=self._listen, args=(answers,), daemon=True).start()

    def give(self, settings: Settings, job: RowJob, folder: Path) -> None:
        assert self._process.stdin
        with suppress(OSError):  # the listener tells of its death
            pickle.dump(pickle.dumps((settings, job, folder)), self._process.stdin)
            self._process.stdin.flush()

    def stop(self) -> str:
        """Gives how it ended."""
        assert self._process.stdin
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL) if hasattr(os, "killpg") else self._process.kill()
        status = self._process.wait()
        with suppress(OSError):
            self._process.stdin.close()
        return f"signal {-status}" if status < 0 else f"status {status}"

    def _listen(self, answers: _Answers) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe, suppress(EOFError, pickle.UnpicklingError):
            while True:
                answers.put((self, pickle.load(pipe)))
        answers.put((self, None))


def in_processes(settings: Settings, most: int) -> Runner:
    def run(jobs: Sequence[RowJob], work: Path) -> Generator[tuple[RowJob, Outcome]]:
        count = min(most, len(jobs))
        shared = replace(settings, threads=settings.threads or max(1, usable_cores() // count))
        answers: _Answers = queue.SimpleQueue()
        waiting, deaths, busy = deque(jobs), Counter[int](), dict[_Worker, RowJob]()

        def give_next(worker: _Worker) -> None:
            job = busy[worker] = waiting.popleft()
            worker.give(shared, job, folder_of(job, work))

        try:
            while waiting or busy:
                while waiting and len(busy) < count:
                    give_next(_Worker(work, answers))
                worker, outcome = answers.get()
                if worker not in busy:
                    continue
                job = busy[worker]
                if outcome and waiting:
                    give_next(worker)
                else:
                    ending = worker.stop()
                    del busy[worker]
                if outcome is None:
                    deaths[job.row] += 1
                    shutil.rmtree(folder_of(job, work), ignore_errors=True)
                    if deaths[job.row] < ATTEMPTS:
                        waiting.appendleft(job)
                        continue
                    outcome = Outcome(
                        f"{ATTEMPTS} workers died on this row, the last with {ending}. "
                        "If memory ran out, try fewer workers or a smaller size."
                    )
                yield job, outcome
        finally:
            for worker in busy:
                worker.stop()

    return run
