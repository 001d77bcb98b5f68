"""Reads the frames of a video, for tracking."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from talkinghead.errors import InputError
from talkinghead.media import ffmpeg

VIDEO_SUFFIXES = {".mp4", ".mov", ".m4v", ".mkv", ".webm", ".avi", ".mpg"}


def find_videos(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix.lower() in VIDEO_SUFFIXES and path.is_file())


def read_frames(path: Path, fps: int) -> Iterator[np.ndarray]:
    """RGB frames at a constant rate, the first at the file's time zero."""
    # A PPM is raw pixels behind three lines, of which the second states the size after any rotation.
    output = ["-vf", f"fps={fps}:start_time=0", "-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"]
    with ffmpeg.running([*ffmpeg.input_arguments(path), *output]) as run:
        while (header := [run.stdout.readline() for _ in range(3)])[2]:
            width, height = map(int, header[1].split())
            raw = run.stdout.read(width * height * 3)
            if len(raw) == width * height * 3:
                yield np.frombuffer(raw, np.uint8).reshape(height, width, 3)
        reason = run.failure()
        if run.process.returncode < 0:
            raise OSError(f"{path}: decoding stopped ({reason}).")
        if reason:
            raise InputError(f"{path}: not a video that ffmpeg can read. Convert it to MP4, or remove it.")
