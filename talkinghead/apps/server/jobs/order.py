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
from talkinghead.core.options import FLAGS, Options, spelt
from talkinghead.core.progress import Progress
from talkinghead.core.speakers import parse_speakers, speaker_face
from talkinghead.core.voice_names import KNOWN_VOICES, VOICES, parse_voice_name
from talkinghead.formats.export import SUFFIXES
from talkinghead.pipeline import Model, run_job
from talkinghead.pipeline.plan import check_job, video_suffix

FORMATS = ("mp4", "webm", "mov", "gif")
EXPORTS = tuple(sorted(suffix[1:] for suffix in SUFFIXES))
THUMBNAILS = ("jpg", "png")
# A voice's file is a program. Each speaker's recording has a field of its own, such as speaker_2.
UPLOADS = tuple(field.name for field in fields(Files) if field.name not in ("voice", "speaker"))
FIELDS = tuple(dict.fromkeys([*UPLOADS, *("from" if name == "start" else name for name in FLAGS)]))
FIELDS += ("speaker", "speaker_1", "speaker_2", "format", "export", "thumbnail")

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
    thumbnail: str | None = None  # its format
    voices: str | None = None  # of a conversation, as --speaker takes them

    @classmethod
    def receive(cls, form: Iterable[tuple[str, str | Upload]], folder: Path) -> "Order":
        """Checks the fields, and keeps the uploads in a new folder."""
        texts, uploads, exports = _sorted(form)
        kind, thumbnail, voices = (texts.pop(field, None) for field in ("format", "thumbnail", "speaker"))
        names = {field: _shown(upload.name) or field for field, upload in uploads.items()}
        kind, thumbnail = kind and _one_of("format", kind, FORMATS), thumbnail and _picture_format(thumbnail)
        order = cls(texts, names, kind, exports, thumbnail, voices)
        if not order._shows and (thumbnail or not exports):
            raise InputError("a video needs a portrait: upload one as image, or a clip to dub as video.")
        if voices and "text" not in texts:
            raise InputError("speaker names the voices for text. Upload recordings as speaker_1, speaker_2 and so on.")
        if "text" in texts and any(map(speaker_face, uploads)):
            raise InputError("text is spoken by voices, not by recordings. Set speaker to, say, 1=john|2=cori.")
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
        job = self._job(folder, folder, None)
        options, _ = check_job(job)
        # An uploaded avatar can name a voice too, and any other name would have the server download it.
        voices = [options.voice] if job.is_spoken or job.options.voice else []
        for voice in (job.files.speaker or {}).values() if self.voices else voices:
            if voice not in (None, *KNOWN_VOICES):
                raise InputError(
                    f"this server has no voice {voice}. Set voice to one of {', '.join(VOICES)}, or set language."
                )
        return replace(self, format=self.format or video_suffix(options)[1:])

    def make(self, model: Model, folder: Path, progress: Progress) -> dict[str, Any]:
        """Runs the job afresh, and describes what it made."""
        out = folder / "out"
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(exist_ok=True)
        video = out / f"{_STEM}.{self.format or FORMATS[0]}" if self._shows else None
        made = run_job(model, self._job(folder, out, video), progress)
        exports = {path.name.removeprefix(f"{_STEM}."): path.name for path in made.exports}
        return {
            "video": video and video.name,
            "exports": exports | ({"thumbnail": made.thumbnail.name} if made.thumbnail else {}),
            "result": {name: getattr(made, name) for name in ("frames", "fps", "width", "height", "seconds", "seed")},
            "notices": [self.reworded(notice, folder) for notice in made.notices],
        }

    def reworded(self, message: str, folder: Path) -> str:
        """With the client's names for its files, and fields in place of flags."""
        names = {str(self._path(folder, field)): name for field, name in self.uploads.items()}
        names |= {f"{folder / 'out'}{os.sep}": "", f"{folder}{os.sep}": ""}
        for field in FIELDS:
            flag = f"--{spelt(field)}"
            names |= {flag: f"`{field}`", f"{flag} FILE": f"`{field}`"}
        longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(longest_first, lambda found: names[found[0]], message).encode(errors="replace").decode()

    @property
    def _shows(self) -> bool:
        return "image" in self.uploads or "video" in self.uploads

    def _job(self, folder: Path, out: Path, video: Path | None) -> Job:
        named: dict[str, object] = {field: self._path(folder, field) for field in self.uploads}
        named |= {f"speaker_{n}": parse_voice_name(name) for n, name in (parse_speakers(self.voices) or {}).items()}
        exports = tuple(out / f"{_STEM}.{suffix}" for suffix in self.exports)
        thumbnail = out / f"{_STEM}.{self.thumbnail}" if self.thumbnail else None
        return Job(Files.of(named), Options.parse(**self.options), video, exports, thumbnail)

    def _path(self, folder: Path, field: str) -> Path:
        # Some readers go by the suffix.
        suffix = re.search(r"\.[a-z0-9]{1,8}\Z", self.uploads[field].lower())
        return folder / "in" / f"{field}{suffix[0] if suffix else ''}"


def _sorted(form: Iterable[tuple[str, str | Upload]]) -> tuple[dict[str, str], dict[str, Upload], list[str]]:
    texts, uploads, exports = dict[str, str](), dict[str, Upload](), list[str]()
    for field, value in form:
        is_upload = field in UPLOADS or speaker_face(field)
        if field not in FIELDS and not is_upload:
            raise InputError(f"{field[:60]!r} is not a field. The fields are {', '.join(FIELDS)}.")
        if value == "":  # as forms send what was left blank
            continue
        name = "start" if field == "from" else field
        if name in texts or name in uploads:
            raise InputError(f"{field} is given twice. Keep one.")
        if isinstance(value, Upload):
            if field == "speaker":
                raise InputError("speaker names voices. Upload recordings as speaker_1, speaker_2 and so on.")
            if not is_upload:
                raise InputError(f"{field} must be text, not a file.")
            uploads[field] = value
        elif field == "export":
            exports += [_one_of(field, word, EXPORTS) for word in value.split(",")]
        elif is_upload and field not in FLAGS:
            raise InputError(f"{field} must be an uploaded file. The server opens no path or URL.")
        else:
            texts[name] = value
    return texts, uploads, list(dict.fromkeys(exports))


def _one_of(field: str, value: str, choices: tuple[str, ...]) -> str:
    word = value.strip().lower().removeprefix(".")
    if word not in choices:
        raise InputError(f"{field} must be one of {', '.join(choices)}, not {value[:60]!r}.")
    return word


def _picture_format(value: str) -> str:
    """A file's name, as the flag takes, gives only its suffix."""
    return _one_of("thumbnail", value.rpartition(".")[2].lower().replace("jpeg", "jpg"), THUMBNAILS)


def _shown(name: str) -> str:
    """Without the client's folders, and on one line."""
    return "".join(filter(str.isprintable, re.split(r"[/\\]", name)[-1]))[-_LONGEST_NAME:]
