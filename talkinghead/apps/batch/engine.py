"""Makes rows, in whichever process it lives: one model, and what rows share worked out once."""

import os
import threading
from collections.abc import Callable, Generator, Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

import talkinghead
from talkinghead.apps.batch.fingerprints import files_digest
from talkinghead.apps.batch.job import Inputs, RowJob, files_of
from talkinghead.core.errors import InputError
from talkinghead.core.job import Job
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model, load, run_job
from talkinghead.pipeline.sources import with_mannerisms

Shared = TypeVar("Shared")

ATTEMPTS = 2  # of a row whose worker dies. It may be the row that kills it
_KEPT = 4  # faces and mannerisms. Rows come sorted by portrait, and one portrait may take 400 MB


@dataclass(frozen=True)
class Identity:
    """What decides a row's outputs besides the row."""

    version: str
    weights: str


@dataclass(frozen=True)
class Settings:
    """The run-time flags, as they were typed."""

    device: str | None = None
    threads: int | str | None = None
    checkpoints: str | None = None
    encoder: str | None = None

    def load(self) -> Model:
        return load(**asdict(self))

    def identity(self) -> Identity:
        self.load()  # which checks the folders, and reads no network yet
        folder = Path(self.checkpoints or weights.packaged())
        encoder = sorted(Path(self.encoder).glob("*.safetensors")) if self.encoder else []
        return Identity(talkinghead.__version__, files_digest([*(folder / name for name in weights.FILES), *encoder]))


@dataclass(frozen=True)
class Outcome:
    """If there is no error, the outputs lie under `folder_of` the job."""

    error: str | None = None
    result: dict[str, Any] = field(default_factory=dict)


class Runner(Protocol):
    def __call__(self, jobs: Sequence[RowJob], work: Path) -> Generator[tuple[RowJob, Outcome]]:
        """Gives each job's outcome as it comes. Closing it stops all that it started."""


def folder_of(job: RowJob, work: Path) -> Path:
    return work / f"row-{job.row}"


def cause(error: Exception) -> str:
    """One line, whatever went wrong."""
    if isinstance(error, MemoryError):
        return "out of memory. Try a smaller picture or size, or fewer workers."
    text = " ".join(str(error).splitlines())
    return text if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {text}"


class Engine:
    def __init__(self, settings: Settings) -> None:
        self._model = settings.load()
        self._lock = threading.Lock()
        self._kept: dict[Hashable, Any] = {}

    def make(self, job: RowJob, folder: Path, copies: Mapping[str, Path] | None = None) -> Outcome:
        """Writes the outputs under `folder`. On another machine, `copies` stand for the job's input files."""
        inputs: Inputs = {name: (copies or {}).get(name, value) for name, value in job.inputs.items()}

        def as_named(text: str) -> str:
            for name, copy in (copies or {}).items():
                text = text.replace(str(copy), str(job.paths[name]))
            return text.replace(f"{folder}{os.sep}", "")

        try:
            return Outcome(result=self._make(job, inputs, folder, as_named))
        except Exception as error:  # whatever befalls one row must not stop the others
            return Outcome(error=as_named(cause(error)))

    def _make(self, job: RowJob, inputs: Inputs, folder: Path, as_named: Callable[[str], str]) -> dict[str, Any]:
        for name in job.outputs:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        files, options, notices = files_of(inputs), job.options, list[str]()

        def face() -> talkinghead.Avatar:
            avatar = self._model.prepare(inputs["image"], face=options.face, landmarks=files.landmarks)
            return replace(avatar, notices=tuple(map(as_named, avatar.notices)))

        def mannerisms() -> tuple[object, list[str]]:
            told = list[str]()
            return with_mannerisms(Options(), files.mannerisms, told, Progress()).mannerisms, list(map(as_named, told))

        if "image" in inputs:
            avatar = self._shared(face_key(job), face, as_named)
            files, options = replace(files, image=avatar, landmarks=None), replace(options, face=None)
            options = replace(options, given=options.given - {"face"})
        if "mannerisms" in job.digests:
            way, notices = self._shared((job.inputs["mannerisms"], job.digests["mannerisms"]), mannerisms, as_named)
            files, options = replace(files, mannerisms=None), options.giving(mannerisms=way)

        output = job.output and f"{folder}/{job.output}"
        result = run_job(
            self._model, Job(files, options, output, tuple(folder / name for name in job.exports)), Progress()
        )
        figures = {name: value for name, value in asdict(result).items() if name not in ("output", "exports")}
        return figures | {"notices": [*notices, *map(as_named, result.notices)]}

    def _shared(self, key: Hashable, make: Callable[[], Shared], as_named: Callable[[str], str]) -> Shared:
        """A refusal is kept too, so that a picture with no face is searched once."""
        with self._lock:
            try:
                value = self._kept.pop(key) if key in self._kept else make()
            except InputError as error:
                value = InputError(as_named(str(error)))
            self._kept[key] = value
            if len(self._kept) > _KEPT:
                del self._kept[next(iter(self._kept))]
        if isinstance(value, InputError):
            raise InputError(str(value))
        return value


def face_key(job: RowJob) -> Hashable:
    """The same for jobs that show the same face."""
    return job.options.face, *((job.inputs.get(name), job.digests.get(name)) for name in ("image", "landmarks"))


def in_this_process(settings: Settings) -> Runner:
    def run(jobs: Sequence[RowJob], work: Path) -> Generator[tuple[RowJob, Outcome]]:
        engine = Engine(settings)
        for job in jobs:
            yield job, engine.make(job, folder_of(job, work))

    return run
