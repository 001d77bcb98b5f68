"""Digests of all that a row's outputs depend on, and of the outputs themselves."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import talkinghead
from talkinghead.apps.batch.job import RowJob
from talkinghead.core.files.paths import check_input
from talkinghead.core.speakers import speaker_face
from talkinghead.media.sequence import older_frames


@dataclass(frozen=True)
class Identity:
    """What decides a row's outputs besides the row."""

    version: str
    weights: str
    code: str  # which changes in a checkout while the version does not
    certificate: str = ""  # that signs


@cache
def code_digest() -> str:
    package = Path(talkinghead.__file__).parent
    # Read as text, so that Git's line endings on Windows do not count.
    sources = {path.relative_to(package).as_posix(): path.read_text("utf-8") for path in package.rglob("[!.]*.py")}
    return digest({name: text for name, text in sources.items() if not name.startswith(("apps/", "training/"))})


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_digest(paths: Iterable[Path]) -> str:
    return digest([(path.name, file_digest(path)) for path in paths])


def output_digests(folder: Path, names: Iterable[str]) -> dict[str, str]:
    """Of the files that are there. A folder of frames stands for each of its frames."""
    files = list[str]()
    for name in names:
        files += [name + frame.name for frame in older_frames(folder / name)] if name.endswith("/") else [name]
    return {name: file_digest(folder / name) for name in files if (folder / name).is_file()}


def speech_digest(job: RowJob) -> str:
    """The same for two jobs that say the same words at the same times."""
    voice = [job.options.seed, str(job.inputs.get("voice")), job.digests.get("voice"), job.digests.get("image")]
    speech = [job.options.text, *voice] if job.options.text else job.digests.get("audio", job.digests.get("drive"))
    # These count only where they are given, so that the digests in older ledgers hold.
    more = {name: repr(getattr(job.options, name)) for name in job.options.given & {"speed", "language", "start"}}
    for name, value in job.inputs.items():
        if speaker_face(name) or name == "lexicon" or (name in ("audio", "video") and job.options.text):
            more[name] = job.digests.get(name, str(value))
    return digest([speech, more] if more else speech)


def recipe(job: RowJob, identity: object) -> str:
    """The same for two jobs that make the same files, wherever their inputs lie and however options are spelt."""
    options = {name: repr(getattr(job.options, name)) for name in job.options.given}
    words = {name: value for name, value in job.inputs.items() if isinstance(value, str)}
    # A file's suffix can decide how it is read, and Rhubarb's JSON holds the recording's name.
    names_sound = any(name.lower().endswith(".rhubarb.json") for name in job.exports)
    names = {name: path.name if names_sound else path.suffix.lower() for name, path in job.paths.items()}
    return digest([identity, options, words, names, job.digests, job.outputs])


def with_digests(job: RowJob) -> RowJob:
    """An input is read once, however many rows name it, and again only if it was written to."""
    digests = {}
    for name, path in job.paths.items():
        status = check_input(path).stat()
        digests[name] = _input_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
    return replace(job, digests=digests)


@cache
def _input_digest(path: Path, *stamp: int) -> str:
    return file_digest(path)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
