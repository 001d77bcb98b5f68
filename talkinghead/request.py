"""Sorts what a caller gives into options, which any client may set, and what may name a file on this machine."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from talkinghead.errors import InputError
from talkinghead.options import FLAGS, Options

if TYPE_CHECKING:
    from talkinghead.direct.cuefile import CueSource
    from talkinghead.media.files import StrPath
    from talkinghead.pipeline.inputs import BackgroundSource, LandmarksSource, PortraitSource
    from talkinghead.pipeline.sources import SpeechSource
    from talkinghead.transfer.drive import DriveSource


@dataclass(frozen=True, eq=False)
class Files:
    """A job's inputs: paths, or in Python the values that stand for them."""

    image: PortraitSource | None = None
    landmarks: LandmarksSource | None = None
    background: BackgroundSource | None = None
    audio: SpeechSource | None = None
    voice: StrPath | None = None
    drive: DriveSource | None = None
    mannerisms: DriveSource | None = None
    cues: CueSource | None = None

    @property
    def on_disk(self) -> list[Path]:
        """The inputs that an output must not overwrite."""
        paths = [Path(value) for value in vars(self).values() if isinstance(value, str | os.PathLike)]
        paths += [Path(f"{self.voice}.json")] if self.voice else []
        return [path for path in paths if os.path.isfile(path)]


def read_request(keywords: Mapping[str, Any]) -> tuple[Options, Files]:
    """From a call's keywords or a command's flags. Names that are neither kind are left to the caller."""
    files = {field.name: keywords.get(field.name) for field in fields(Files)}
    options = Options.parse(**{name: keywords.get(name) for name in FLAGS if name not in files})
    return options, Files(**files)


def check_sources(options: Options, files: Files) -> None:
    """Refuses a job that has nothing to perform, or two things."""
    sources = {"--audio": files.audio, "--text": options.text, "--idle": options.idle}
    given = [flag for flag, value in sources.items() if value is not None]
    if len(given) > 1:
        raise InputError(f"{' and '.join(given)} each say what to perform. Give only one.")
    if not given and files.drive is None:
        raise InputError("there is nothing to perform: give --audio FILE, or else --text, --drive or --idle.")
    if options.drive_parts and files.drive is None:
        raise InputError("--drive-parts chooses from a driving video or take. Give --drive too.")
