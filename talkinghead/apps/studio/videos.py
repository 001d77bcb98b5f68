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
from talkinghead.apps.studio.order import Order
from talkinghead.apps.studio.uploads import new_folder
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.models import weights
from talkinghead.core.options import FLAGS
from talkinghead.core.progress import Progress
from talkinghead.core.take.motion import Motion
from talkinghead.formats.export import SUFFIXES, Export
from talkinghead.media.container import probe
from talkinghead.pipeline import Model, Result, run_job
from talkinghead.pipeline.job import video_suffix

_FAULT = "The video could not be made, through no fault of yours. The server's log has the cause."
LANDMARKS = "landmarks.json"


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
        return Motion.load(self.export_path(".json"))

    @property
    def recording(self) -> Path | None:
        """The upload whose sound the video has."""
        upload = self.order.audio or self.order.drive
        if upload and upload.path.exists() and (self.order.audio or probe(upload.path).audio):
            return upload.path
        return None

    @property
    def sound(self) -> Path | None:
        return self.export_path(".wav") if "text" in self.order.words else self.recording

    @property
    def exports(self) -> list[str]:
        """The suffixes that it can be exported with."""
        kinds, speaks = [Export(self.export_path(suffix), suffix) for suffix in SUFFIXES], self.sound is not None
        return [kind.suffix for kind in kinds if speaks or not (kind.needs_sound or kind.needs_words)]

    @property
    def inputs(self) -> dict[str, Path]:
        """What the command line reads and the visitor does not have, by the name that it has there."""
        files = {upload.name: upload.path for upload in self.order.uploads.values() if not upload.theirs}
        return files | ({LANDMARKS: self.path.with_name(LANDMARKS)} if self.order.choice.marks else {})


def make_video(model: Model, order: Order, progress: Progress) -> Video:
    folder, options = new_folder(), order.options
    paths = {flag: upload.path for flag, upload in order.uploads.items()}
    output = folder / f"video{video_suffix(options.over(dict(order.choice.defaults)))}"
    # The rest can be made later from the take. A text's sound and the times of its words are at hand only now.
    exports = [folder / f"take{suffix}" for suffix in ((".json", ".wav", ".srt") if options.text else (".json",))]
    try:
        for path in paths.values():  # exports need them, so they are kept for as long as the video
            os.utime(path.parent)
        if order.choice.marks:
            paths["landmarks"] = folder / LANDMARKS
            paths["landmarks"].write_text(json.dumps(order.choice.landmarks) + "\n", encoding="utf-8")
        result = run_job(model, Job(Files(**paths), options, output, tuple(exports)), progress)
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


def export(model: Model, video: Video, suffix: str) -> Path:
    path, choice = video.export_path(suffix), video.order.choice
    with video.exporting:
        if not path.exists():
            avatar = None
            if suffix == ".glb":
                avatar = model.prepare(choice.upload.path, face=choice.number, landmarks=choice.landmarks)
            model.export(video.motion, path, avatar=avatar, audio=video.recording)
    return path


def _place(message: str, order: Order) -> str:
    """The engine's messages begin with the file or the option at fault."""
    places = {str(upload.path): PORTRAIT if flag == "image" else SPEECH for flag, upload in order.uploads.items()}
    places |= {name: SPEECH if name in ("text", "voice", "drive_parts") else name for name in order.words}
    places |= {"face": PORTRAIT, "the voice": SPEECH, "the text": SPEECH}
    return next((place for start, place in places.items() if message.startswith(start)), VIDEO)


def output_stem(order: Order) -> str:
    """As `talk` would name it."""
    source = order.audio or order.drive
    return f"{PurePath(order.choice.upload.name).stem}_{PurePath(source.name).stem if source else 'text'}"


def command_line(order: Order, suffix: str, checkpoints: Path) -> str:
    """For a POSIX shell, in a folder that holds the files."""
    values = {flag: upload.name for flag, upload in order.uploads.items()}
    values |= {"landmarks": LANDMARKS} if order.choice.marks else {}
    values |= order.words
    values |= {} if checkpoints == weights.packaged().absolute() else {"checkpoints": str(checkpoints)}
    words = ["talk"]
    for name, value in (values | {"output": output_stem(order) + suffix}).items():
        flag = f"--{name.replace('_', '-')}"
        if name in FLAGS and FLAGS[name].metavar is None:
            words += [flag]
        else:
            words += [f"{flag}={value}"] if value.startswith("-") else [flag, value]
    return shlex.join(words)
