"""The kinds of output, what each can hold, and which one a name asks for."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_output
from talkinghead.core.take import framerate
from talkinghead.media import gif, sequence, video
from talkinghead.media.encoding import Frames


@dataclass(frozen=True)
class Format:
    name: str  # as a sentence starts with it
    write: Callable[[Path, Frames, int], None]  # the last is the number of threads
    alpha: bool
    sound: bool
    max_fps: int = framerate.MAX_FPS
    folder: bool = False


_FILES = {
    ".mp4": Format("An MP4", video.write_mp4, alpha=False, sound=True),
    ".webm": Format("A WebM", video.write_webm, alpha=True, sound=True),
    ".mov": Format("A MOV", video.write_mov, alpha=True, sound=True),
    # Its transparency is all or nothing, which would leave hair ragged.
    ".gif": Format("A GIF", gif.write_gif, alpha=False, sound=False, max_fps=gif.MAX_FPS),
}
_FOLDER = Format("A folder of frames", sequence.write_sequence, alpha=True, sound=False, folder=True)


@dataclass(frozen=True)
class Output:
    """A place that is known to be writable."""

    path: Path
    format: Format


def choose_output(target: StrPath, inputs: Iterable[Path] = ()) -> Output:
    name, suffix = os.fspath(target), Path(target).suffix.lower()
    # A Path forgets its final slash, so there the folder has to exist.
    if name.endswith(("/", os.sep)) or (not isinstance(target, str) and suffix not in _FILES and os.path.isdir(name)):
        return Output(sequence.check_folder(target, inputs), _FOLDER)
    if suffix not in _FILES:
        raise InputError(f"{name}: end the output's name in {', '.join(_FILES)}, or in / for a folder of PNG frames.")
    return Output(check_output(target, inputs), _FILES[suffix])
