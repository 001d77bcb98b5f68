"""Writes frames as numbered PNG files in a folder, all of them or none."""

import os
import re
import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, move_all, scratch_name
from talkinghead.media.encoding import Frames, in_background
from talkinghead.media.provenance import LABEL
from talkinghead.media.still import write_still

_FRAME = re.compile(r"frame_\d{6,}\.png", re.IGNORECASE)


def check_folder(target: StrPath, inputs: Iterable[Path] = ()) -> Path:
    """The path of a folder that frames can go in, where they would replace nothing but frames of ours."""
    folder = Path(target)
    try:
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder}: this is a file, not a folder. Choose another name.")
        _make_scratch(Path(os.path.realpath(folder))).rmdir()
        older, sources = older_frames(folder), list(inputs)
        if any(frame.samefile(source) for frame in older for source in sources):
            raise InputError(f"{folder}: the frames would overwrite an input. Choose another folder.")
    except FileNotFoundError:
        raise InputError(f"{folder}: the folder above it is missing. Create that or choose another.") from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Choose another place.") from None
    return folder


def write_sequence(path: Path, clip: Frames, threads: int) -> None:
    folder = Path(os.path.realpath(path))
    scratch = _make_scratch(folder)
    try:
        in_background(partial(_save, scratch), clip.checked_frames(), threads)
        if folder.exists():
            _exchange(folder, scratch)
        else:
            scratch.rename(folder)
    except OSError as error:
        raise OSError(f"{path}: the frames could not be written ({error.strerror or error}).") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _make_scratch(folder: Path) -> Path:
    # A folder that exists may be a mount or somebody's current folder, so it is filled and never replaced.
    scratch = (folder if folder.exists() else folder.parent) / scratch_name()
    scratch.mkdir()
    return scratch


def _save(folder: Path, number: int, frame: np.ndarray) -> None:
    write_still(folder / f"frame_{number + 1:06d}.png", frame, compression=1)


def older_frames(folder: Path) -> list[Path]:
    frames = sorted(path for path in folder.iterdir() if _FRAME.fullmatch(path.name)) if folder.exists() else []
    if other := next((frame for frame in frames if not _is_ours(frame)), None):
        raise InputError(f"{other}: talkinghead did not write this, and will not replace it. Choose another folder.")
    return frames


def _is_ours(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return LABEL.encode() in file.read(256)


def _exchange(folder: Path, scratch: Path) -> None:
    """Moves the older frames out and the new ones in. If that is interrupted, it is undone."""
    new, aside = sorted(scratch.iterdir()), scratch / "older"
    aside.mkdir()
    moves = [(frame, aside / frame.name) for frame in older_frames(folder)]
    moves += [(frame, folder / frame.name) for frame in new]
    move_all(moves)
