"""Rows on a Dask cluster. Each worker is given one row at a time.

A row is tied to its worker and retried here. Dask's own retries could take it to a worker that was refused, and would
let one row kill four.
"""

import asyncio
import logging
import operator
import pickle
import re
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

from distributed import Client, KilledWorker, Security
from distributed.comm import connect
from distributed.versions import VersionMismatchWarning

from talkinghead.apps.batch import remote
from talkinghead.apps.batch.engine import Outcome, Settings, cause
from talkinghead.apps.batch.job import RowJob
from talkinghead.apps.batch.names import output_name
from talkinghead.apps.batch.workers import POLL_SECONDS, WorkerLostError, Workers, result_of
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.progress import Progress

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 120  # for a cluster with no usable worker, and for a worker that has paused
MAX_IN_FLIGHT = 64


class Cluster(Workers):
    def __init__(self, settings: Settings, address: str, notice: Callable[[str], None]) -> None:
        match = re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", address)
        if not match or not 0 < int(match[1]) < 65536:
            raise InputError(f"cluster must be a Dask scheduler's address, tcp://HOST:PORT, not {shown(address)}.")
        super().__init__(settings)
        self._address, self._notice, self._identity = address, notice, settings.identity()
        self._seen: dict[str, float] = {}  # when each worker was last fit for work
        self._refusals: dict[str, str] = {}  # why a worker cannot be used
        self._busy: set[str] = set()
        self._changed, self._first_in_line = threading.Condition(), threading.Lock()
        self._polled_at, self._served_at, self._was_served = 0.0, 0.0, False

    @contextmanager
    def started(self, rows: int) -> Iterator[int]:
        # Dask logs a traceback for each loss that is handled here. Batches run only in the command's own process.
        logging.disable(logging.CRITICAL)
        with ExitStack() as held:
            held.callback(logging.disable, logging.NOTSET)
            self._client = _connect(self._address, self._notice)
            held.callback(self._disconnect)
            self._served_at = time.monotonic()
            self._poll()
            if not self._seen:
                self._notice(f"{self._address} has no workers yet. Waiting up to {PATIENCE_SECONDS} s for one.")
            yield min(rows, MAX_IN_FLIGHT)

    def _disconnect(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=CONNECT_SECONDS)

    def _attempt(self, job: RowJob, folder: Path, progress: Progress, last: bool) -> Outcome:
        outcome = None
        while outcome is None:
            with self._borrowed(progress) as worker:
                outcome = self._send(job, worker, progress, last)
        try:
            for name, content in outcome.files.items():
                path = folder / output_name(name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
        except (InputError, OSError) as error:
            return Outcome(cause(error))
        return Outcome(outcome.error, outcome.result)

    @contextmanager
    def _borrowed(self, progress: Progress) -> Iterator[str]:
        """Waits for a worker that is idle and not refused."""
        with self._first_in_line, self._changed:
            while True:
                progress.advance("Rendering", 0, 0)
                self._poll()
                fit = (name for name, at in self._seen.items() if at == self._polled_at and name not in self._busy)
                if worker := next((name for name in fit if name not in self._refusals), None):
                    break
                self._changed.wait(POLL_SECONDS)
            self._busy.add(worker)
        try:
            yield worker
        finally:
            with self._changed:
                self._busy.remove(worker)
                self._changed.notify()

    def _poll(self) -> None:
        """Learns who has come and gone, and raises what ends the batch."""
        with self._changed:
            now = time.monotonic()
            if now - self._polled_at > POLL_SECONDS and self._client.status == "running":
                workers = {}
                with suppress(OSError, KeyError):
                    workers = self._client.scheduler_info(n_workers=-1)["workers"]
                self._polled_at = now
                self._seen |= {name: now for name, info in workers.items() if info["status"] == "running"}
                patient = {name for name, at in self._seen.items() if now - at < PATIENCE_SECONDS}
                self._seen = {name: at for name, at in self._seen.items() if name in patient and name in workers}
            if self._client.status != "running":
                raise OSError(f"{self._address}: the scheduler was lost. Run the batch again to make the other rows.")
            if self._seen.keys() - self._refusals:
                self._served_at = now
            elif self._seen and not self._was_served:
                name, reason = next(iter(self._refusals.items()))
                raise InputError(f"no worker of {self._address} can be used. {name}: {reason}")
            elif now - self._served_at > PATIENCE_SECONDS:
                raise OSError(f"{self._address}: no usable worker for {PATIENCE_SECONDS} s. Start one, and try again.")

    def _send(self, job: RowJob, worker: str, progress: Progress, last: bool) -> Outcome | None:
        """None if the worker is refused."""
        try:
            call = pickle.dumps(
                partial(remote.make, self._settings, self._identity, job, remote.packed(job.paths, "inputs"))
            )
        except (InputError, OSError) as error:
            return Outcome(cause(error))
        future, submit = None, partial(self._client.submit, workers=[worker], pure=False)
        try:
            # Scattered bytes only pass through the scheduler, which would unpickle and keep a task's own arguments.
            [sent] = self._client.scatter([call], workers=[worker], hash=False, timeout=CONNECT_SECONDS)
            future = submit(operator.call, submit(pickle.loads, sent))
            outcome = result_of(future.result, progress, partial(self._check_present, worker))
        except (Exception, asyncio.CancelledError) as error:
            progress.advance("Rendering", 0, 0)
            self._poll()
            with self._changed:
                if future is not None and future.status == "error" and not isinstance(error, KilledWorker):
                    self._refuse(worker, error)
                    return None
                self._seen.pop(worker, None)  # until a later poll lists it
                self._was_served = True  # so its successor is waited for
            if not last:
                self._notice(f"worker {worker} was lost with row {job.row}, which will be tried again.")
            raise WorkerLostError(
                f"were lost with this row, the last {worker} ({type(error).__name__}). "
                "See its log. If memory ran out, raise its --memory-limit or try a smaller size."
            ) from None
        self._was_served = True
        return outcome

    def _refuse(self, worker: str, error: BaseException) -> None:
        unfit = f"it cannot run batches ({error!r}). Install talkinghead {self._identity.version} there, as it is here."
        self._refusals[worker] = str(error) if isinstance(error, InputError) else unfit
        self._notice(f"worker {worker} is refused: {self._refusals[worker]}")

    def _check_present(self, worker: str) -> None:
        """Dask would keep a lost worker's row waiting for its return."""
        self._poll()
        if worker not in self._seen:
            raise OSError("it left or stalled")


def _connect(address: str, notice: Callable[[str], None]) -> Client:
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            asyncio.run(asyncio.wait_for(_greet(address), CONNECT_SECONDS))
            client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:  # what answers at a wrong port can break the handshake in any way
            reason = "none answered" if isinstance(error, OSError) else cause(error)
            raise InputError(
                f"{address}: cannot reach a Dask scheduler ({reason}). Check the address, and that it is running."
            ) from None
    if any(warning.category is VersionMismatchWarning for warning in warned):
        notice("Python, Dask or NumPy differ in version across the cluster. If rows fail, install the same on all.")
    return client


async def _greet(address: str) -> None:
    """The client's own timeout leaves out the handshake, so it waits for ever at a port that accepts and is silent."""
    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()
