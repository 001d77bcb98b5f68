"""What every video file shares: frames piped to ffmpeg as they are made, and the label."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import IO

import numpy as np

from talkinghead.media import ffmpeg
from talkinghead.media.audio import Recording

LABEL = "AI-generated video, made with talkinghead"
_PIPE_BYTES = 1 << 20  # the most that Linux grants by default


@dataclass(frozen=True)
class Frames:
    """What there is to write. The frames can be read once."""

    frames: Iterable[np.ndarray]  # uint8 RGB, or straight RGBA if `alpha`
    size: tuple[int, int]  # an even width and height
    fps: Fraction
    alpha: bool = False
    sound: Recording | None = None
    seconds: float | None = None  # where the sound is cut

    def checked_frames(self) -> Iterator[np.ndarray]:
        shape = (self.size[1], self.size[0], 4 if self.alpha else 3)
        for frame in self.frames:
            if frame.shape != shape or frame.dtype != np.uint8:
                raise ValueError(f"expected uint8 frames of shape {shape}, got {frame.dtype} {frame.shape}")
            yield frame


def encode(clip: Frames, arguments: Sequence[str], name: Path, *, as_yuv: bool = False) -> None:
    """Runs ffmpeg with the frames as its first input, followed by `arguments`. `name` is for messages.

    With `as_yuv`, RGB frames reach ffmpeg as yuv420p, by BT.709.
    """
    from talkinghead.media.yuv import yuv420p

    frames = (yuv420p(frame).data if as_yuv else frame.tobytes() for frame in clip.checked_frames())
    source = ["-f", "rawvideo", "-pixel_format", "yuv420p" if as_yuv else "rgba" if clip.alpha else "rgb24"]
    source += ["-video_size", "{}x{}".format(*clip.size), "-framerate", str(clip.fps), "-i", "pipe:0"]
    # ffmpeg is stopped before the pool is joined, which frees a write that is waiting on it.
    with ThreadPoolExecutor(1) as pool, ffmpeg.running([*source, *arguments]) as run:
        try:
            _feed(run.stdin, frames, pool)
        except BrokenPipeError:
            check_written(name, run.failure() or "ffmpeg stopped early")
        check_written(name, run.failure())


def check_written(name: Path, failure: str | None) -> None:
    if failure and "No space left" in failure:
        raise OSError(f"{name}: the disk is full. Free some space, or write the video elsewhere.")
    if failure:
        raise OSError(f"{name}: the video could not be written ({failure}).")


def _feed(pipe: IO[bytes], frames: Iterable[bytes | memoryview], pool: ThreadPoolExecutor) -> None:
    """Sends each frame while the next one is being made."""
    if sys.platform == "linux":
        import fcntl

        with suppress(PermissionError):  # the usual 64 KiB also work, with more switches between the two processes
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    sending: Future[int] | None = None
    for frame in frames:
        if sending:
            sending.result()
        sending = pool.submit(pipe.write, frame)
    if sending:
        sending.result()
    pipe.close()
