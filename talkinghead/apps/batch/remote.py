"""What runs on a Dask worker. It shares no disk with the batch, so a row's files come and go as bytes."""

import tempfile
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from distributed import get_worker

from talkinghead.apps.batch.engine import Engine, Outcome, Settings, cause
from talkinghead.apps.batch.fingerprints import Identity
from talkinghead.apps.batch.job import SETTINGS, RowJob
from talkinghead.core.errors import InputError
from talkinghead.core.progress import Progress

MAX_BYTES = 1_000_000_000  # of a row's inputs, and of its outputs. The batch, scheduler and worker each hold them


@lru_cache(1)
def engine_for(settings: Settings, wanted: Identity) -> Engine:
    """It outlives a batch. It is refused if it would make other videos than the batch's own machine."""
    found = settings.identity()
    if found.version != wanted.version:
        raise InputError(f"it has talkinghead {found.version}, and this is {wanted.version}. Install the same on both.")
    if found.code != wanted.code:
        raise InputError("its code differs from this machine's. Install the same copy of talkinghead on both.")
    if found.weights != wanted.weights:
        raise InputError("its weights differ from this machine's. Copy the same checkpoints and encoder to both.")
    if found.certificate != wanted.certificate:
        raise InputError("its certificate differs from this machine's. Copy the same --sign files to both.")
    return Engine(settings)


def packed(paths: dict[str, Path], what: str) -> dict[str, bytes]:
    if sum(path.stat().st_size for path in paths.values()) > MAX_BYTES:
        raise InputError(f"its {what} pass the limit of {MAX_BYTES / 1e9:g} GB for a cluster. Make this row locally.")
    return {name: path.read_bytes() for name, path in paths.items()}


def make(settings: Settings, identity: Identity, job: RowJob, files: dict[str, bytes]) -> Outcome:
    """`files` are the inputs, by the names of `job.paths`. It raises only if this worker can make no row."""
    worker, copies = get_worker(), {}
    engine = engine_for(replace(settings, threads=settings.threads or worker.state.nthreads), identity)
    # Dask clears this folder of a worker that was killed, when the next one starts.
    with tempfile.TemporaryDirectory(dir=worker.local_directory) as scratch:
        made = Path(scratch, "made")
        try:
            for name, path in job.paths.items():
                copy = copies[name] = Path(scratch, name.removesuffix(SETTINGS), path.name)
                copy.parent.mkdir(exist_ok=True)
                copy.write_bytes(files[name])
            outcome = engine.make(job, made, Progress(), copies)
            paths = [] if outcome.error else [path for path in made.rglob("*") if path.is_file()]
            return replace(
                outcome, files=packed({path.relative_to(made).as_posix(): path for path in paths}, "outputs")
            )
        except (InputError, OSError, MemoryError) as error:
            return Outcome(cause(error))
