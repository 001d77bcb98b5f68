"""Reads the frames of a video, for tracking."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from talkinghead.media.clips import timed_frames

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg"}


def find_videos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())


def read_frames(path: Path, fps: float) -> Iterator[np.ndarray]:
    """RGB frames at a constant rate, the first at the file's time zero."""
    done, shown, last_end = 0, None, 0.0
    for start, end, pixels in timed_frames(path):
        while done + 0.5 <= start * fps:
            done += 1
            yield pixels if shown is None else shown
        shown, last_end = pixels, end
    if shown is not None:
        yield from [shown] * max(1 - done, int(last_end * fps + 0.5) - done)
