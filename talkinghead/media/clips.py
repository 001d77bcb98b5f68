"""A user's video, read as it is displayed: upright, with square pixels, and each frame at its own time."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from talkinghead.core.errors import InputError
from talkinghead.media import container

MAX_MEGAPIXELS = 40  # 8K has 35


@dataclass(frozen=True)
class VideoFile:
    path: Path
    has_sound: bool
    seconds: float | None  # as the header claims; a browser's recording states none

    def frames(
        self, side: int, gap: float, start: float = 0, count: int | None = None
    ) -> Generator[tuple[float, np.ndarray]]:
        """Seconds from `start` and RGB pixels, at most `side` long, of frames that are at least `gap` seconds apart."""
        with closing(timed_frames(self.path, side, gap, start)) as frames:
            yield from ((time, pixels) for time, _, pixels in islice(frames, count))

    def runs_past(self, seconds: float) -> bool:
        """Told without decoding."""
        with container.open_media(self.path) as file:
            track = container.picture_track(file)
            times = container.packet_times(file, track) if track else ()
            return any(start > seconds + container.ROUNDING_SECONDS for start, _ in times)


def timed_frames(
    path: Path, side: float = math.inf, gap: float = 0, start: float = 0
) -> Generator[tuple[float, float, np.ndarray]]:
    """What `VideoFile.frames` gives, with the time at which each frame ends after that at which it starts."""
    latest, display = -math.inf, None
    try:
        with container.open_media(path) as file:
            if (track := container.picture_track(file)) and track.codec_context:
                clock, tick = container.Clock(file, track), float(track.time_base or 0)
                for frame in decoded(file, track, start):
                    time = clock.place(stamp_of(frame), frame.duration * tick) - start
                    if time > latest and time - latest >= gap and (time > -tick or not start):
                        latest, display = time, display or Display(track, frame)
                        yield time, clock.end - start, display.pixels(frame, side)
    except av.FFmpegError as error:
        reason = error.strerror
    else:
        reason = "it has no whole frame"
    if display is None and not start:  # a header may claim more than there is to seek to
        raise InputError(f"{path}: not a video whose picture can be decoded ({reason}). Export it again as MP4.")


def decoded(file: InputContainer, track: av.VideoStream, start: float) -> Iterator[av.VideoFrame]:
    track.thread_type = "AUTO"
    track.codec_context.options = {"max_pixels": str(2 * MAX_MEGAPIXELS * 1_000_000)}  # a stream may grow later on
    if start and file.start_time is not None:
        with suppress(av.FFmpegError):  # without an index, it is read from the beginning
            file.seek((file.start_time or 0) + round(start * av.time_base))
    for packet in file.demux(track):
        with suppress(av.FFmpegError):  # a player goes on after a damaged frame
            yield from packet.decode()


class Display:
    """How a track's frames are stretched, turned and mirrored for showing."""

    def __init__(self, track: av.VideoStream, first: av.VideoFrame) -> None:
        self._stretch, self._scaler = float(track.sample_aspect_ratio or 1), VideoReformatter()
        self._size = first.width, first.height
        matrix = first.side_data.get("DISPLAYMATRIX")
        # It takes (x, y) to (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist() if matrix else (1, 0, 0, 0, 1)
        self._transposed = abs(b) > abs(a)
        self._down, self._across = (-1 if step < 0 else 1 for step in ((b, c) if self._transposed else (d, a)))

    def size(self, side: float = math.inf) -> tuple[int, int]:
        """The width and height before turning. All frames get the first one's, though a stream may change its own."""
        width, height = self._size[0] * self._stretch, self._size[1]
        shrink = min(1, side / max(width, height))
        return max(2, int(width * shrink + 1e-6)), max(2, int(height * shrink + 1e-6))

    def pixels(self, frame: av.VideoFrame, side: float) -> np.ndarray:
        rgb = self._scaler.reformat(frame, *self.size(side), "rgb24", interpolation="AREA", **container.ONE_THREAD)
        return self.upright(rgb.to_ndarray())

    def upright(self, rgb: np.ndarray) -> np.ndarray:
        rgb = cv2.transpose(rgb) if self._transposed else np.ascontiguousarray(rgb)
        flip = {(-1, -1): -1, (-1, 1): 0, (1, -1): 1}.get((self._down, self._across))
        return rgb if flip is None else cv2.flip(rgb, flip)


def stamp_of(frame: av.VideoFrame) -> int | None:
    """PyAV 15 does not give FFmpeg's own guess, which is one of the other two."""
    return getattr(frame, "best_effort_timestamp", frame.dts if frame.pts is None else frame.pts)
