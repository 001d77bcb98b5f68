"""What runs on a Dask worker. It shares no disk with the batch, so a row's files come and go as bytes."""

import asyncio
import tempfile
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from distributed import get_worker

from talkinghead.apps.batch.engine import Engine, Outcome, Settings, cause
from talkinghead.apps.batch.fingerprints import Identity
from talkinghead.apps.batch.job import VOICE_SETTINGS, RowJob
from talkinghead.core.errors import InputError
from talkinghead.core.progress import Progress

MAX_BYTES = 1_000_000_000  # of a row's inputs, and of its outputs. The batch, scheduler and worker each hold them


async def refusal(settings: Settings, wanted: Identity) -> str | None:
    """Why this worker would make other videos than the batch's own machine, if it would."""
    # Dask calls this on the loop that sends the worker's heartbeats.
    return await asyncio.to_thread(_refusal, settings, wanted)


def _refusal(settings: Settings, wanted: Identity) -> str | None:
    try:
        found = settings.identity()
    except (InputError, OSError) as error:
        return cause(error)
    if found.version != wanted.version:
        return f"it has talkinghead {found.version}, and this is {wanted.version}. Install the same version on both."
    if found.code != wanted.code:
        return "its code differs from this machine's. Install the same copy of talkinghead on both."
    if found.weights != wanted.weights:
        return "its weights differ from this machine's. Copy the same checkpoints and encoder to both."
    return None


@lru_cache(1)
def engine_for(settings: Settings, identity: Identity) -> Engine:
    """It outlives a batch."""
    # Another process may have taken the address of the worker that was examined.
    if reason := _refusal(settings, identity):
        raise InputError(reason)
    return Engine(settings)


def check_size(sizes: list[int], what: str) -> None:
    if sum(sizes) > MAX_BYTES:
        raise InputError(f"its {what} pass the limit of {MAX_BYTES / 1e9:g} GB for a cluster. Make this row locally.")


@dataclass(frozen=True, eq=False)
class Parcel:
    """A row with its input files. Calling it gives the outcome, with the output files."""

    settings: Settings
    identity: Identity
    job: RowJob
    files: dict[str, bytes]  # by the names of `job.paths`

    def __call__(self) -> Outcome:
        worker = get_worker()
        engine = engine_for(
            replace(self.settings, threads=self.settings.threads or worker.state.nthreads), self.identity
        )
        # Dask clears this folder of a worker that was killed, when the next one starts.
        with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
            made = Path(scratch, "made")
            try:
                outcome = engine.make(self.job, made, Progress(), self._unpacked(Path(scratch)))
                paths = [] if outcome.error else [path for path in made.rglob("*") if path.is_file()]
                check_size([path.stat().st_size for path in paths], "outputs")
                return replace(outcome, files={path.relative_to(made).as_posix(): path.read_bytes() for path in paths})
            except (InputError, OSError) as error:
                return Outcome(cause(error))

    def _unpacked(self, scratch: Path) -> dict[str, Path]:
        copies = {}
        for name, path in self.job.paths.items():
            copy = copies[name] = scratch / ("voice" if name == VOICE_SETTINGS else name) / path.name
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(self.files[name])
        return copies
