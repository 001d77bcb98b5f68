"""Makes rows, in whichever process it lives: one model, and what rows share worked out once."""

import os
import threading
from collections.abc import Callable, Hashable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar

import talkinghead
from talkinghead.apps.batch.fingerprints import Identity, code_digest, file_digest, files_digest
from talkinghead.apps.batch.job import RowJob
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.pipeline import Model, load, run_job
from talkinghead.pipeline.dubbing import is_clip
from talkinghead.pipeline.sources import with_mannerisms

Shared = TypeVar("Shared")

_KEPT = 4  # faces and mannerisms. Rows come sorted by portrait, and one portrait may take 400 MB


@dataclass(frozen=True)
class Settings:
    """The run-time flags, as they were typed."""

    device: str | None = None
    threads: int | str | None = None
    checkpoints: str | None = None
    encoder: str | None = None
    sign: tuple[str, str] | None = None

    def load(self) -> Model:
        return load(**asdict(self))

    def identity(self) -> Identity:
        self.load()  # which checks the folders, and reads no network yet
        folder = Path(self.checkpoints or weights.packaged())
        encoder = sorted(Path(self.encoder).glob("*.safetensors")) if self.encoder else []
        files = [*(weights.located(folder, name) for name in weights.FILES), *encoder]
        certificate = file_digest(Path(self.sign[0])) if self.sign else ""
        return Identity(talkinghead.__version__, files_digest(files), code_digest(), certificate)


@dataclass(frozen=True)
class Outcome:
    error: str | None = None
    result: dict[str, Any] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)  # the outputs, on their way from another machine


def cause(error: Exception) -> str:
    """One line, whatever went wrong."""
    if isinstance(error, MemoryError):
        return "out of memory. Try a smaller picture or size, or fewer workers."
    text = " ".join(str(error).splitlines())
    return text if isinstance(error, InputError | OSError) else f"{type(error).__name__}: {text}"


class Memo:
    """Works each thing out once. A refusal is kept too, so that a picture with no face is searched once."""

    def __init__(self, most: int | None = None) -> None:
        self._most, self._kept, self._lock = most, dict[Hashable, Any](), threading.Lock()

    def get(self, key: Hashable, make: Callable[[], Shared], reword: Callable[[str], str] = str) -> Shared:
        with self._lock:
            try:
                value = self._kept.pop(key) if key in self._kept else make()
            except InputError as error:
                value = InputError(reword(str(error)))  # without the traceback, whose frames hold pixels
            self._kept[key] = value
            if self._most and len(self._kept) > self._most:
                del self._kept[next(iter(self._kept))]
        if isinstance(value, InputError):
            raise InputError(str(value))
        return value


class Engine:
    def __init__(self, settings: Settings) -> None:
        self._model, self._shared = settings.load(), Memo(_KEPT)

    def make(self, job: RowJob, folder: Path, progress: Progress, copies: Mapping[str, Path] | None = None) -> Outcome:
        """Writes the outputs under `folder`. On another machine, `copies` stand for the job's input files."""
        inputs = {name: (copies or {}).get(name, value) for name, value in job.inputs.items()}
        files, options, notices = Files.of(inputs), job.options, list[str]()

        def as_named(text: str) -> str:
            for name, copy in (copies or {}).items():
                text = text.replace(str(copy), str(job.paths[name]))
            return text.replace(f"{folder}{os.sep}", "")

        def face() -> talkinghead.Avatar:
            avatar = self._model.prepare(inputs["image"], face=options.face, landmarks=files.landmarks)
            return replace(avatar, notices=tuple(map(as_named, avatar.notices)))

        def mannerisms() -> tuple[object, list[str]]:
            told = list[str]()
            return with_mannerisms(Options(), files.mannerisms, told, progress).mannerisms, list(map(as_named, told))

        try:
            for name in job.outputs:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
            # Of a clip, only what a row shows is tracked.
            if "image" in inputs and not files.speaker and not is_clip(files.image):
                files = replace(files, image=self._shared.get(face_key(job), face, as_named), landmarks=None)
                options = replace(options, face=None, given=options.given - {"face"})
            if "mannerisms" in job.digests:
                key = job.inputs["mannerisms"], job.digests["mannerisms"]
                way, notices = self._shared.get(key, mannerisms, as_named)
                files, options = replace(files, mannerisms=None), options.giving(mannerisms=way)
            output, exports = job.output and f"{folder}/{job.output}", tuple(folder / name for name in job.exports)
            thumbnail = job.thumbnail and folder / job.thumbnail
            result = run_job(self._model, Job(files, options, output, exports, thumbnail), progress)
        except Exception as error:  # whatever befalls one row must not stop the others
            return Outcome(as_named(cause(error)))
        figures = {
            name: value for name, value in asdict(result).items() if name not in ("output", "exports", "thumbnail")
        }
        return Outcome(result=figures | {"notices": [*notices, *map(as_named, result.notices)]})


def face_key(job: RowJob) -> Hashable:
    """The same for jobs that show the same face."""
    return job.options.face, *(
        (job.inputs.get(name), job.digests.get(name)) for name in ("image", "video", "landmarks")
    )
