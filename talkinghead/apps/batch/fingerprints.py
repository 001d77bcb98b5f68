"""Digests of all that a row's outputs depend on, and of the outputs themselves."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from talkinghead.apps.batch.job import RowJob
from talkinghead.core.files.paths import check_input
from talkinghead.media.sequence import older_frames


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    return _digest([(path.name, file_digest(path)) for path in paths])


def output_digest(path: Path) -> str:
    return files_digest(older_frames(path)) if path.is_dir() else file_digest(check_input(path))


def recipe(job: RowJob, engine: object) -> str:
    """The same for two jobs that make the same files, wherever their inputs lie and however options are spelt."""
    options = {name: repr(getattr(job.options, name)) for name in job.options.given}
    words = {name: value for name, value in job.inputs.items() if isinstance(value, str)}
    # A file's suffix can decide how it is read, and Rhubarb's JSON holds the recording's name.
    names_sound = any(name.lower().endswith(".rhubarb.json") for name in job.exports)
    names = {name: path.name if names_sound else path.suffix.lower() for name, path in job.paths.items()}
    return _digest([engine, options, words, names, job.digests, job.outputs])


class Fingerprints:
    """Reads each input once, however many rows name it."""

    def __init__(self) -> None:
        self._seen: dict[Path, tuple[object, str]] = {}

    def taken(self, job: RowJob) -> RowJob:
        for path in job.paths.values():
            if path not in self._seen:
                self._seen[path] = _stamp(check_input(path)), file_digest(path)
        return replace(job, digests={name: self._seen[path][1] for name, path in job.paths.items()})

    def still_hold(self, job: RowJob) -> bool:
        """False if an input was written to since it was read, so that it is unknown which content the row saw."""
        try:
            return all(_stamp(path) == self._seen[path][0] for path in job.paths.values())
        except OSError:
            return False


def _stamp(path: Path) -> object:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ino


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
