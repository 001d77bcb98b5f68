"""Reads the frames of a video, for tracking."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.media import ffmpeg
from talkinghead.media.clips import AS_PICTURES, pictures

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg"}


def find_videos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())


def read_frames(path: Path, fps: int) -> Iterator[np.ndarray]:
    """RGB frames at a constant rate, the first at the file's time zero."""
    picture = ["-map", "0:V:0", "-vf", f"fps={fps}:start_time=0", *AS_PICTURES]
    # In an MPEG stream, ffmpeg puts time zero at the start of the first track that is in use.
    every_track = ["-map", "0:V:0", "-map", "0:a:0?", "-c", "copy", "-f", "null", "-"]
    with ffmpeg.running([*ffmpeg.input_arguments(path), *picture, *every_track]) as run:
        yield from pictures(run.stdout)
        reason = run.failure()
        if run.process.returncode < 0:
            raise OSError(f"{path}: decoding stopped ({reason}).")
        if reason:
            raise InputError(f"{path}: not a video that ffmpeg can read. Convert it to MP4, or remove it.")
