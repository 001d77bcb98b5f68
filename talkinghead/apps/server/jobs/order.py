"""What a remote client asks for. Its files are uploads under names of ours, and none of its text becomes a path."""

import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import IO, Any

from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.options import FLAGS, Options
from talkinghead.core.progress import Progress
from talkinghead.core.voice_names import VOICES
from talkinghead.formats.export import SUFFIXES
from talkinghead.pipeline import Model, run_job
from talkinghead.pipeline.job import check_job, video_suffix

FORMATS = ("mp4", "webm", "mov", "gif")
EXPORTS = tuple(sorted(suffix[1:] for suffix in SUFFIXES))
UPLOADS = tuple(field.name for field in fields(Files) if field.name != "voice")  # a voice's file is a program
FIELDS = tuple(dict.fromkeys([*UPLOADS, *FLAGS, "format", "export"]))

_STEM = "talk"
_LONGEST_NAME = 120


@dataclass(frozen=True)
class Upload:
    name: str  # as the client gave it
    content: IO[bytes]


@dataclass(frozen=True)
class Order:
    """It is stored as JSON. Its files are in a folder, which each method is given."""

    options: dict[str, str]
    uploads: dict[str, str]  # each field's file, by the name that the client knows
    format: str | None
    exports: list[str]

    @classmethod
    def receive(cls, form: Iterable[tuple[str, str | Upload]], folder: Path) -> "Order":
        """Checks the fields, and keeps the uploads in a new folder."""
        texts, uploads, exports = _sorted(form)
        kind = texts.pop("format", None)
        names = {field: _shown(upload.name) or field for field, upload in uploads.items()}
        order = cls(texts, names, kind and _one_of("format", kind, FORMATS), exports)
        if "image" not in uploads and not exports:
            raise InputError("a video needs a portrait: upload one as image.")
        (folder / "in").mkdir(parents=True)
        for field, upload in uploads.items():
            with order._path(folder, field).open("wb") as file:
                shutil.copyfileobj(upload.content, file)
                file.flush()
                os.fsync(file.fileno())
        try:
            return order._checked(folder)
        except InputError as error:
            raise InputError(order.reworded(str(error), folder)) from None

    def _checked(self, folder: Path) -> "Order":
        """Refuses all that can be refused without a network, and settles the format."""
        exports = tuple(folder / f"{_STEM}.{suffix}" for suffix in self.exports)
        job = Job(self._files(folder), Options.parse(**self.options), None, exports)
        options, _ = check_job(job)
        # An uploaded avatar can name a voice too, and any other name would have the server download it.
        if (job.options.text or job.options.voice) and options.voice not in (None, *VOICES.values()):
            raise InputError(f"this server has no voice {options.voice}. Set voice to one of {', '.join(VOICES)}.")
        return replace(self, format=self.format or video_suffix(options)[1:])

    def make(self, model: Model, folder: Path, progress: Progress) -> dict[str, Any]:
        """Runs the job afresh, and describes what it made."""
        out = folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(exist_ok=True)
        video = out / f"{_STEM}.{self.format or FORMATS[0]}" if "image" in self.uploads else None
        exports = {suffix: out / f"{_STEM}.{suffix}" for suffix in self.exports}
        made = run_job(
            model, Job(self._files(folder), Options.parse(**self.options), video, tuple(exports.values())), progress
        )
        return {
            "video": video and video.name,
            "exports": {suffix: path.name for suffix, path in exports.items()},
            "result": {name: getattr(made, name) for name in ("frames", "fps", "width", "height", "seconds", "seed")},
            "notices": [self.reworded(notice, folder) for notice in made.notices],
        }

    def reworded(self, message: str, folder: Path) -> str:
        """With the client's names for its files, and fields in place of flags."""
        names = {str(self._path(folder, field)): name for field, name in self.uploads.items()}
        names |= {f"{folder / 'out'}{os.sep}": "", f"{folder}{os.sep}": ""}
        for field in FIELDS:
            flag = f"--{field.replace('_', '-')}"
            names |= {flag: f"`{field}`", f"{flag} FILE": f"`{field}`"}
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(longest_first, lambda found: names[found[0]], message).encode(errors="replace").decode()

    def _files(self, folder: Path) -> Files:
        paths: dict[str, Any] = {field: self._path(folder, field) for field in self.uploads}
        return Files(**paths)

    def _path(self, folder: Path, field: str) -> Path:
        # Some readers go by the suffix.
        suffix = re.search(r"\.[a-z0-9]{1,8}\Z", self.uploads[field].lower())
        return folder / "in" / f"{field}{suffix[0] if suffix else ''}"


def _sorted(form: Iterable[tuple[str, str | Upload]]) -> tuple[dict[str, str], dict[str, Upload], list[str]]:
    texts, uploads, exports = dict[str, str](), dict[str, Upload](), list[str]()
    for field, value in form:
        if field not in FIELDS:
            raise InputError(f"{field[:60]!r} is not a field. The fields are {', '.join(FIELDS)}.")
        if value == "":  # as forms send what was left blank
            continue
        if field in texts or field in uploads:
            raise InputError(f"{field} is given twice. Keep one.")
        if isinstance(value, Upload):
            if field not in UPLOADS:
                raise InputError(f"{field} must be text, not a file.")
            uploads[field] = value
        elif field == "export":
            exports += [_one_of(field, word, EXPORTS) for word in value.split(",")]
        elif field in UPLOADS and field not in FLAGS:
            raise InputError(f"{field} must be an uploaded file. The server opens no path or URL.")
        else:
            texts[field] = value
    return texts, uploads, list(dict.fromkeys(exports))


def _one_of(field: str, value: str, choices: tuple[str, ...]) -> str:
    word = value.strip().lower().removeprefix(".")
    if word not in choices:
        raise InputError(f"{field} must be one of {', '.join(choices)}, not {value[:60]!r}.")
    return word


def _shown(name: str) -> str:
    """Without the client's folders, and on one line."""
    return "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-_LONGEST_NAME:]
