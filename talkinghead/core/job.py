"""A job: its options, which any client may set, and apart from them what may name a file on this machine."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.options import Options, spelt
from talkinghead.core.speakers import Speakers, parse_speakers, speaker_face
from talkinghead.core.values import is_original

_EITHER = (
    ("image", ("video",), "whom to show"),
    ("audio", ("idle", "speaker"), "what to perform"),
    ("text", ("idle",), "what to perform"),
    ("speaker", ("idle", "drive"), "what to perform"),
    ("speaker", ("face",), "which face speaks"),
    ("speaker", ("voice",), "whose voice to use"),
)
# A clip brings its own head, eyes and scene.
_NOT_IN_A_CLIP = (
    *("landmarks", "background", "zoom", "position", "camera"),
    *("head", "blink", "emotion", "mannerisms", "retake", "cues", "direction", "drive", "loop"),
)


@dataclass(frozen=True, eq=False)
class Files:
    """A job's inputs: paths, or in Python the values that stand for them."""

    # What is Any may be a value of a stage that core/ cannot import. pipeline/ names those types, and checks them.
    image: Any = None
    landmarks: Any = None
    background: Any = None
    audio: Any = None
    voice: StrPath | None = None
    drive: Any = None
    mannerisms: Any = None
    cues: CueSource | None = None
    video: Any = None
    speaker: Speakers | None = None
    music: Any = None
    logo: Any = None
    lexicon: Any = None

    @classmethod
    def of(cls, named: Mapping[str, Any]) -> "Files":
        """From a flat list of files, in which the speaker of face 2 is `speaker_2`."""
        speakers = {face: source for name, source in named.items() if (face := speaker_face(name))}
        others = {name: source for name, source in named.items() if not speaker_face(name)}
        return cls(**others, speaker=parse_speakers(speakers or None))

    @property
    def subject(self) -> Any:
        """The portrait or the clip."""
        return self.image if self.video is None else self.video

    @property
    def on_disk(self) -> list[Path]:
        """The inputs that an output must not overwrite."""
        speakers = list((self.speaker or {}).values())
        paths = [Path(value) for value in (*vars(self).values(), *speakers) if isinstance(value, str | os.PathLike)]
        paths += [Path(f"{path}.json") for path in paths if path.suffix.lower() == ".onnx"]  # a voice's settings
        return [path for path in paths if os.path.isfile(path)]


@dataclass(frozen=True, eq=False)
class Job:
    """What to make, and from what. One with nothing to perform, or whose parts contradict each other, is refused."""

    files: Files
    options: Options
    output: StrPath | None = None  # by default, a video is named after the inputs
    exports: tuple[StrPath, ...] = ()
    thumbnail: StrPath | None = None

    def __post_init__(self) -> None:
        for one, others, why in _EITHER:
            if self._has(one) and (other := next(filter(self._has, others), None)):
                raise InputError(f"--{one} and --{other} each say {why}. Give only one.")
        if not any(map(self._has, ("audio", "text", "idle", "drive", "speaker"))):
            raise InputError("there is nothing to perform: give --audio FILE, or else --text, --drive or --idle.")
        if self._has("drive_parts") and not self._has("drive"):
            raise InputError("--drive-parts chooses from a driving video or take. Give --drive too.")
        if self._has("speed") and not self.is_spoken:
            raise InputError("--speed sets the pace of a voice that reads --text. A recording keeps its own.")
        if self._has("captions") and self._has("idle"):
            raise InputError("--idle has no words for --captions to show. Give --audio or --text.")
        if self._has("retake") and (self._has("idle") or (self._has("drive") and not self._has("drive_parts"))):
            raise InputError("--retake draws the motion of speech anew, and --idle or a whole --drive has none.")
        if self.files.video is not None:
            check_subject(self.files, self.options, is_clip=True)
        if self.thumbnail is not None and self.files.subject is None:
            raise InputError("a thumbnail needs a portrait: give --image FILE.")

    @property
    def is_spoken(self) -> bool:
        """Whether a voice reads the text. With a recording, the text is what that says."""
        return self.options.text is not None and self.files.audio is None

    def _has(self, name: str) -> bool:
        return _asks_for(self.files, self.options, name)


def check_subject(files: Files, options: Options, is_clip: bool) -> None:
    """Refuses what is asked of a clip and only a portrait can do, and the reverse."""
    if is_clip and (name := next((name for name in _NOT_IN_A_CLIP if _asks_for(files, options, name)), None)):
        raise InputError(f"--{spelt(name)} is for a portrait. A dubbed video keeps all but its mouth as it was.")
    if not is_clip and options.start is not None:
        raise InputError("--from is a time in a video to dub. Give --video FILE, or leave it out.")


def _asks_for(files: Files, options: Options, name: str) -> bool:
    """An option at its default asks for nothing."""
    file, value, default = (getattr(holder, name, None) for holder in (files, options, Options))
    if file is not None and not (hasattr(Options, name) and is_original(file)):
        return True
    return value is not None and (default is None or value != default)
