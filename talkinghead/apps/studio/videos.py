"""Makes an order's video, the command line that makes the same, and each export when it is asked for."""

import json
import logging
import os
import secrets
import shlex
import shutil
import threading
from concurrent.futures import CancelledError
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from talkinghead.apps.studio.messages import PORTRAIT, SPEECH, VIDEO, Mistake, for_page
from talkinghead.apps.studio.order import EXTRAS, Order
from talkinghead.apps.studio.uploads import new_folder
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.models import weights
from talkinghead.core.options import FLAGS, Options, spelt
from talkinghead.core.progress import Progress
from talkinghead.core.speakers import speaker_face
from talkinghead.core.take.motion import Motion
from talkinghead.formats.export import SUFFIXES, Export
from talkinghead.media.container import probe
from talkinghead.pipeline import Model, Result, run_job
from talkinghead.pipeline.plan import video_suffix

_FAULT = "The video could not be made, through no fault of yours. The server's log has the cause."
LANDMARKS, THUMBNAIL = "landmarks.json", ".jpg"
_KINDS = [Export(Path(), suffix) for suffix in SUFFIXES]


@dataclass(frozen=True)
class Video:
    order: Order
    path: Path
    result: Result
    command: str
    key: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    exporting: threading.Lock = field(default_factory=threading.Lock)

    def export_path(self, suffix: str) -> Path:
        return self.path.with_name(f"take{suffix}")

    @property
    def motion(self) -> Motion:
        return Motion.load(self.result.exports[0])

    @property
    def recording(self) -> Path | None:
        """The upload whose sound the video has."""
        upload = self.order.audio or self.order.drive
        if upload and upload.path.exists() and (self.order.audio or probe(upload.path).audio):
            return upload.path
        return None

    @property
    def sound(self) -> Path | None:
        return wav if (wav := self.export_path(".wav")) in self.result.exports else self.recording

    @property
    def exports(self) -> list[str]:
        """The suffixes that it can be exported with."""
        made = [THUMBNAIL, *(path.name.removeprefix("take") for path in self.result.exports)]
        later = [kind.suffix for kind in _KINDS if self.sound or not (kind.needs_sound or kind.needs_words)]
        return list(dict.fromkeys(made if self.order.is_conversation else made + later))

    @property
    def inputs(self) -> dict[str, Path]:
        """What the command line reads and the visitor does not have, by the name that it has there."""
        files = {upload.name: upload.path for upload in self.order.uploads.values() if not upload.theirs}
        return files | ({LANDMARKS: self.path.with_name(LANDMARKS)} if self.order.choice.marks else {})


def make_video(model: Model, order: Order, progress: Progress) -> Video:
    folder, options = new_folder(), order.options
    paths = {flag: upload.path for flag, upload in order.uploads.items()}
    settled = options.settled(dict(order.choice.defaults))
    output = folder / f"video{video_suffix(settled)}"
    exports = tuple(folder / f"take{suffix}" for suffix in _made_at_once(order, settled))
    try:
        for path in paths.values():  # exports need them, so they are kept for as long as the video
            os.utime(path.parent)
        if order.choice.marks:
            paths["landmarks"] = folder / LANDMARKS
            paths["landmarks"].write_text(json.dumps(order.choice.landmarks) + "\n", encoding="utf-8")
        files = Files.of(paths | {f"speaker_{face}": voice for face, voice in order.voices.items()})
        result = run_job(model, Job(files, options, output, exports, folder / f"take{THUMBNAIL}"), progress)
        return Video(order, output, result, command_line(order, output.suffix, model._checkpoints))
    except CancelledError:
        mistake = Mistake(VIDEO, "Cancelled.")
    except (InputError, OSError) as error:
        mistake = Mistake(_place(str(error), order), for_page(error, order.uploads.values()))
    except Exception:
        logging.getLogger(__name__).exception("The studio could not make a video.")
        mistake = Mistake(VIDEO, _FAULT)
    shutil.rmtree(folder, ignore_errors=True)
    raise mistake  # It is kept for hours, and here it has no context that holds the job's memory.


def _made_at_once(order: Order, options: Options) -> list[str]:
    """The take comes first. The other exports can be made from it later, unless they need what is at hand only now."""
    speaks = order.audio or options.text or order.is_conversation
    mixed = "music" in order.more or options.loudness is not None or options.start is not None
    sound = [".wav"] if order.is_conversation or (speaks and (mixed or not order.audio)) else []
    has_words = options.text or (speaks and options.captions != "off")
    return [".json", *sound, *(kind.suffix for kind in _KINDS if kind.needs_words and has_words)]


def export(model: Model, video: Video, suffix: str) -> Path:
    path, choice = video.export_path(suffix), video.order.choice
    with video.exporting:
        if not path.exists():
            avatar = None
            if suffix == ".glb" and not choice.is_clip:
                avatar = model.prepare(choice.upload.path, face=choice.number, landmarks=choice.landmarks)
            model.export(
                video.motion,
                path,
                avatar=avatar,
                audio=video.sound if "start" in video.order.words else video.recording,
            )
    return path


def _place(message: str, order: Order) -> str:
    """The engine's messages begin with the file or the option at fault."""
    controls = {"image": PORTRAIT, "video": PORTRAIT} | {flag: name for name, flag in EXTRAS.items()}
    places = {str(upload.path): controls.get(flag, SPEECH) for flag, upload in order.uploads.items()}
    for name in order.words:
        places[name] = places[f"--{spelt(name)}"] = SPEECH if name in ("text", "voice", "drive_parts") else name
    places |= {"face": PORTRAIT, "the voice": SPEECH, "the text": SPEECH}
    return next((place for start, place in places.items() if message.startswith(start)), VIDEO)


def output_stem(order: Order) -> str:
    """As `talk` would name it."""
    source, said = order.audio or order.drive, "talk" if order.is_conversation else "text"
    return f"{PurePath(order.choice.upload.name).stem}_{PurePath(source.name).stem if source else said}"


def command_line(order: Order, suffix: str, checkpoints: Path) -> str:
    """For a POSIX shell, in a folder that holds the files."""
    values = {flag: upload.name for flag, upload in order.uploads.items()}
    values |= {"landmarks": LANDMARKS} if order.choice.marks else {}
    values |= {f"speaker_{face}": voice for face, voice in order.voices.items()} | dict(order.words)
    values |= {} if checkpoints == weights.packaged().absolute() else {"checkpoints": str(checkpoints)}
    words = ["talk"]
    for name, value in (values | {"output": output_stem(order) + suffix}).items():
        flag = f"--{spelt(name)}"
        if face := speaker_face(name):
            words += ["--speaker", f"{face}={value}"]
        elif name in FLAGS and FLAGS[name].metavar is None:
            words += [flag]
        else:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join(words)
