"""A job: its options, which any client may set, and apart from them what may name a file on this machine."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from talkinghead.core.directing.cuefile import CueSource
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.options import Options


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

    @property
    def on_disk(self) -> list[Path]:
        """The inputs that an output must not overwrite."""
        paths = [Path(value) for value in vars(self).values() if isinstance(value, str | os.PathLike)]
        paths += [Path(f"{self.voice}.json")] if self.voice else []
        return [path for path in paths if os.path.isfile(path)]


@dataclass(frozen=True, eq=False)
class Job:
    """What to make, and from what. One with nothing to perform, or with two things, is refused."""

    files: Files
    options: Options
    output: StrPath | None = None  # by default, a video is named after the inputs
    exports: tuple[StrPath, ...] = ()

    def __post_init__(self) -> None:
        sources = {"--audio": self.files.audio, "--text": self.options.text, "--idle": self.options.idle}
        given = [flag for flag, value in sources.items() if value is not None]
        if len(given) > 1:
            raise InputError(f"{' and '.join(given)} each say what to perform. Give only one.")
        if not given and self.files.drive is None:
            raise InputError("there is nothing to perform: give --audio FILE, or else --text, --drive or --idle.")
        if self.options.drive_parts and self.files.drive is None:
            raise InputError("--drive-parts chooses from a driving video or take. Give --drive too.")
