"""Rows on a Dask cluster. Each worker is examined first, and then given one row at a time.

A row is tied to its worker and retried here. Dask's own retries could take it to a worker that was refused, and would
let one row kill four.
"""

from __future__ import annotations

import asyncio
import logging
import operator
import queue
import re
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talkinghead.apps.batch import remote
from talkinghead.apps.batch.engine import ATTEMPTS, Outcome, Runner, Settings, cause, folder_of
from talkinghead.apps.batch.job import RowJob
from talkinghead.apps.batch.names import output_name
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown

if TYPE_CHECKING:
    from distributed import Client, Future

CONNECT_SECONDS = 10
PATIENCE_SECONDS = 120  # for a cluster with no usable worker, and for a worker that has paused
MAX_IN_FLIGHT = 64
_POLL_SECONDS = 0.5


def on_cluster(settings: Settings, address: str, notice: Callable[[str], None]) -> Runner:
    match = re.fullmatch(r"(?:(?:tcp|tls)://)?(?:[\w.-]+|\[[\da-fA-F:.]+\]):(\d{1,5})", address)
    if not match or not 0 < int(match[1]) < 65536:
        raise InputError(f"cluster must be a Dask scheduler's address, tcp://HOST:PORT, not {shown(address)}.")
    if not find_spec("distributed"):
        raise InputError("--cluster needs Dask. Run pip install '.[cluster]' in the project's folder.")

    def run(jobs: Sequence[RowJob], work: Path) -> Generator[tuple[RowJob, Outcome]]:
        with _connected(address, notice) as client:
            yield from _Dispatcher(client, address, settings, notice).outcomes(jobs, work)

    return run


@contextmanager
def _connected(address: str, notice: Callable[[str], None]) -> Iterator[Client]:
    from distributed import Client
    from distributed.versions import VersionMismatchWarning

    # Dask logs a traceback for each loss that is handled here.
    logged = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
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
        try:
            yield client
        finally:
            with suppress(OSError):
                client.close(timeout=CONNECT_SECONDS)
    finally:
        logging.disable(logged)


async def _greet(address: str) -> None:
    """The client's own timeout leaves out the handshake, so it waits for ever at a port that accepts and is silent."""
    from distributed import Security
    from distributed.comm import connect

    connection = await connect(address, **Security().get_connection_args("client"))
    await connection.close()


@dataclass(eq=False)
class _Errand:
    """What a worker is doing for us: a row, or with no row its examination."""

    worker: str
    job: RowJob | None
    future: Future | None = None
    answer: Any = None
    error: BaseException | None = None


class _Dispatcher:
    def __init__(self, client: Client, address: str, settings: Settings, notice: Callable[[str], None]) -> None:
        self._client, self._address, self._notice = client, address, notice
        self._settings, self._identity = settings, settings.identity()
        self._running: dict[str, float] = {}  # when each worker was last seen fit for work
        self._errands: dict[str, _Errand] = {}
        self._verdicts: dict[str, str | None] = {}  # why a worker is refused, or None if it is not
        self._ended = queue.SimpleQueue[_Errand]()
        self._waiting, self._losses = deque[RowJob](), Counter[int]()
        self._polled_at, self._served_at, self._was_served = 0.0, time.monotonic(), False

    def outcomes(self, jobs: Sequence[RowJob], work: Path) -> Iterator[tuple[RowJob, Outcome]]:
        self._waiting += jobs
        self._poll()
        if not self._running:
            self._notice(f"{self._address} has no workers yet. Waiting up to {PATIENCE_SECONDS} s for one.")
        while self._waiting or any(errand.job for errand in self._errands.values()):
            if time.monotonic() - self._polled_at > _POLL_SECONDS:
                self._poll()
            self._hand_out()
            try:
                errand = self._ended.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if self._errands.get(errand.worker) is errand:
                del self._errands[errand.worker]
                if errand.job is None:
                    self._judge(errand)
                elif outcome := self._conclude(errand, errand.job, work):
                    yield errand.job, outcome

    def _poll(self) -> None:
        """Learns who has come and gone. Dask would keep a lost worker's row waiting for its return."""
        try:
            workers = self._client.scheduler_info(n_workers=-1)["workers"] if self._is_connected() else {}
        except (OSError, KeyError):
            workers = {}
        if not self._is_connected():
            raise OSError(f"{self._address}: the scheduler was lost. Run the batch again to make the remaining rows.")
        now = self._polled_at = time.monotonic()
        self._running |= {address: now for address, info in workers.items() if info["status"] == "running"}
        for address, seen_at in list(self._running.items()):
            if address not in workers or now - seen_at > PATIENCE_SECONDS:
                del self._running[address]
                self._verdicts.pop(address, None)
                if errand := self._errands.get(address):
                    self._abandon(errand)
        if any(reason is None for reason in self._verdicts.values()):
            self._served_at, self._was_served = now, True
        elif self._running and self._running.keys() == self._verdicts.keys() and not self._was_served:
            address, reason = next(iter(self._verdicts.items()))
            raise InputError(f"no worker of {self._address} can be used. {address}: {reason}")
        elif now - self._served_at > PATIENCE_SECONDS:
            raise OSError(f"{self._address}: no usable worker for {PATIENCE_SECONDS} s. Start one, and run this again.")

    def _is_connected(self) -> bool:
        return self._client.status == "running"

    def _abandon(self, errand: _Errand) -> None:
        lost = self._errands[errand.worker] = _Errand(errand.worker, errand.job, error=OSError("it left or stalled"))
        self._ended.put(lost)
        if errand.future is not None:
            errand.future.cancel()

    def _hand_out(self) -> None:
        for address, seen_at in self._running.items():
            if address in self._errands or seen_at < self._polled_at or len(self._errands) >= MAX_IN_FLIGHT:
                continue
            if address not in self._verdicts:
                errand = _Errand(address, None)
            elif self._verdicts[address] is None and self._waiting:
                errand = _Errand(address, self._waiting.popleft())
            else:
                continue
            self._errands[address] = errand
            threading.Thread(target=self._attend, args=(errand,), daemon=True).start()

    def _attend(self, errand: _Errand) -> None:
        """Runs in a thread of its own, since any call to a worker that has just died may wait for long."""
        try:
            errand.answer = self._make(errand, errand.job) if errand.job else self._examine(errand.worker)
        except BaseException as error:  # a cancelled future may raise what is no `Exception`
            errand.error = error
        errand.future = None
        self._ended.put(errand)

    def _examine(self, worker: str) -> str | None:
        return self._client.run(remote.refusal, self._settings, self._identity, workers=[worker])[worker]

    def _make(self, errand: _Errand, job: RowJob) -> tuple[Outcome, dict[str, bytes]]:
        try:
            remote.check_size([path.stat().st_size for path in job.paths.values()], "inputs")
            files = {name: path.read_bytes() for name, path in job.paths.items()}
        except (InputError, OSError) as error:
            return Outcome(cause(error)), {}
        # Scattered bytes only pass through the scheduler, which would unpickle and keep a task's own arguments.
        parcel = remote.Parcel(self._settings, self._identity, job, files)
        [sent] = self._client.scatter([parcel], workers=[errand.worker], hash=False, timeout=CONNECT_SECONDS)
        del parcel, files
        future = errand.future = self._client.submit(operator.call, sent, workers=[errand.worker], pure=False)
        return future.result()

    def _judge(self, errand: _Errand) -> None:
        reason = errand.answer
        if isinstance(errand.error, OSError | KeyError):
            # It is dying, or out of reach for now. If the next poll still lists it, it is asked again.
            self._running.pop(errand.worker, None)
            return
        if errand.error:
            version = self._identity.version
            reason = f"it cannot run batches ({errand.error!r}). Install talkinghead {version} there, as it is here."
        self._verdicts[errand.worker] = reason
        if reason:
            self._notice(f"worker {errand.worker} is refused: {reason}")
        else:
            self._was_served = True

    def _conclude(self, errand: _Errand, job: RowJob, work: Path) -> Outcome | None:
        """None if the row is to be tried again."""
        if errand.error is None:
            outcome, files = errand.answer
            try:
                for name, content in files.items():
                    path = folder_of(job, work) / output_name(name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
            except (InputError, OSError) as error:
                return Outcome(cause(error))
            return outcome
        self._poll()
        self._verdicts.pop(errand.worker, None)
        self._losses[job.row] += 1
        if self._losses[job.row] < ATTEMPTS:
            self._notice(f"worker {errand.worker} was lost with row {job.row}, which will be tried again.")
            self._waiting.appendleft(job)
            return None
        return Outcome(
            f"{ATTEMPTS} workers were lost with this row, the last {errand.worker} ({type(errand.error).__name__}). "
            "See its log. If memory ran out, raise its --memory-limit or try a smaller size."
        )
