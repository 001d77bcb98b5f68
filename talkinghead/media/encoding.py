"""What every video file shares: frames that are encoded while the next ones are made."""

import errno
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

import av
import numpy as np
from av.container import OutputContainer

from talkinghead.media import container
from talkinghead.media.audio import Recording

_MOST_WAITING = 8  # frames
_Frame = TypeVar("_Frame")


@dataclass(frozen=True)
class Frames:
    """What there is to write. The frames can be read once, and the sound is cut or padded to their length."""

    frames: Iterable[np.ndarray]  # uint8 RGB, or straight RGBA if `alpha`
    size: tuple[int, int]  # an even width and height
    fps: Fraction
    alpha: bool = False
    sound: Recording | None = None
    untagged: bool = False  # they were read as BT.601 from a video that names no colours, and go back the same way

    def checked_frames(self) -> Iterator[np.ndarray]:
        shape = (self.size[1], self.size[0], 4 if self.alpha else 3)
        for frame in self.frames:
            if frame.shape != shape or frame.dtype != np.uint8:
                raise ValueError(f"expected uint8 frames of shape {shape}, got {frame.dtype} {frame.shape}")
            yield frame


@contextmanager
def writing(path: Path, name: Path, kind: str, **options: str) -> Iterator[OutputContainer]:
    """A new file, which is the same every time: `bitexact` leaves out random numbers. Messages call it `name`."""
    try:
        file = av.open(container.url(path), "w", kind, container_options={"fflags": "+bitexact", **options})
        try:
            yield file
            file.close()
        finally:
            with suppress(av.FFmpegError):  # it would hide the first error
                file.close()
    except av.FFmpegError as error:
        if error.errno == errno.ENOSPC:
            raise OSError(f"{name.name}: the disk is full. Free some space, or write it elsewhere.") from None
        raise OSError(f"{name.name}: could not be written ({error.strerror}).") from None


def add_picture(
    file: OutputContainer, clip: Frames, codec: str, pixel_format: str, threads: int, options: dict[str, str]
) -> av.VideoStream:
    track = file.add_stream(codec, clip.fps, options, width=clip.size[0], height=clip.size[1], time_base=1 / clip.fps)
    assert isinstance(track, av.VideoStream)
    track.pix_fmt, track.thread_count, track.thread_type = pixel_format, threads, "AUTO"
    return track


def rgb_frames(clip: Frames) -> Iterator[av.VideoFrame]:
    """Copies, since they are encoded later."""
    return (
        av.VideoFrame.from_ndarray(frame.copy(), "rgba" if clip.alpha else "rgb24") for frame in clip.checked_frames()
    )


def in_background(write: Callable[[int, _Frame], object], frames: Iterable[_Frame], threads: int = 1) -> None:
    """Writes each frame, with its number from 0, while the next ones are being made."""
    failed = threading.Event()

    def attempt(number: int, frame: _Frame) -> None:
        try:
            if not failed.is_set():  # FFmpeg crashes if it is given more after an error
                write(number, frame)
        except BaseException:
            failed.set()
            raise

    with ThreadPoolExecutor(threads) as pool:
        waiting: deque[Future[None]] = deque()
        for number, frame in enumerate(frames):
            waiting.append(pool.submit(attempt, number, frame))
            if len(waiting) > _MOST_WAITING:
                waiting.popleft().result()
        for written in waiting:
            written.result()
