"""A user's video as numbered frames at one steady rate, which can be read in any order with little memory."""

import math
from array import array
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, repeat
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from talkinghead.core.errors import InputError
from talkinghead.core.take.framerate import MAX_FPS, MIN_FPS, parse_fps
from talkinghead.media import container, structure
from talkinghead.media.clips import MAX_MEGAPIXELS, Display, decoded, stamp_of
from talkinghead.media.colours import UNSPECIFIED, Colours

MAX_HOURS = 2
HELD_PIXELS, FEWEST_HELD = 32_000_000, 12  # to play backward, so many pixels or frames are decoded and then reversed
SEEK_SECONDS = 8  # a nearer frame is reached sooner by decoding on
_SHORT_SECONDS = 0.5  # a header may overstate a whole track's length by so much
_SAME_RATE = 0.04  # timestamps in milliseconds put a frame's length out by up to this share


@dataclass(frozen=True)
class Reel:
    path: Path
    name: str  # for messages
    fps: Fraction
    count: int
    has_sound: bool
    untagged: bool  # nothing says how its colours are coded, so each player has its own guess
    seekable: bool

    @classmethod
    def open(cls, path: Path, name: str) -> "Reel":
        """Reads every packet, and decodes none."""
        try:
            with container.open_media(path) as file:
                track = container.picture_track(file)
                if track is None or track.codec_context is None:
                    raise InputError(f"{name}: it has no picture that can be decoded. Give a video, such as an MP4.")
                if track.width * track.height > MAX_MEGAPIXELS * 1_000_000:
                    limit = f"the limit of {MAX_MEGAPIXELS} megapixels"
                    raise InputError(f"{name}: its frames are larger than {limit}. Scale it down.")
                starts, end, seekable, cut = _scan(file, track, name)
                if cut or structure.is_broken(path, file.format.name):
                    raise InputError(f"{name}: the video is cut off at {end:.1f} s. Copy or export it again.")
                if len(starts) < 2:
                    raise InputError(f"{name}: this holds a single picture. Give a video, or a portrait with --image.")
                fps, untagged = _rate(track, starts), track.codec_context.colorspace == UNSPECIFIED
                return cls(
                    path.absolute(), name, fps, max(1, round(end * fps)), bool(file.streams.audio), untagged, seekable
                )
        except av.FFmpegError as error:
            raise InputError(
                f"{name}: not a video, or one that is cut off or corrupt ({error.strerror}). Copy or export it again."
            ) from None

    @property
    def seconds(self) -> float:
        return float(self.count / self.fps)

    def frames(self, numbers: Iterable[int]) -> Generator[np.ndarray]:
        """A new sRGB array for each number, upright and with square pixels."""
        with ExitStack() as stack:
            held, coming, run = dict[int, av.VideoFrame](), 0, None
            display, colours, area = self._look()
            for number in numbers:
                if number not in held:
                    first = max(0, number + 1 - max(FEWEST_HELD, HELD_PIXELS // area)) if number < coming else number
                    held.clear()
                    if run is None or first < coming or (self.seekable and first > coming + SEEK_SECONDS * self.fps):
                        stack.close()
                        run, coming = stack.enter_context(closing(self._from(first))), first
                    held.update(enumerate(islice(run, first - coming, number + 1 - coming), first))
                    coming = number + 1
                yield display.upright(colours.rgb(held[number]))

    def _look(self) -> tuple[Display, Colours, int]:
        """How the frames are shown, which only the first may say, and the pixels in each."""
        with closing(self._timed(0)) as frames:
            for _, first, track in frames:
                display = Display(track, first)
                return display, Colours(track, display.size()), first.width * first.height
        raise InputError(f"{self.name}: not a video whose picture can be decoded. Export it again as MP4.")

    def _from(self, first: int) -> Generator[av.VideoFrame]:
        """What a player shows at that frame's time and at each later one's. The last picture stays."""
        # A seek may land late, where a format has no index or its frames lean on earlier ones.
        for early in (0, 2, 16, math.inf) if self.seekable else (math.inf,):
            start, number, shown = max(0, float(first / self.fps) - early), first, None
            with closing(self._timed(start)) as frames:
                for time, frame, _ in frames:
                    due = math.floor(time * self.fps + 0.5)
                    if shown is None and start and due > first:
                        break
                    yield from repeat(shown or frame, due - number)
                    number, shown = max(number, due), frame
            if shown is not None:
                yield from repeat(shown)
        raise OSError(f"{self.name}: the file changed while it was being read.")

    def _timed(self, start: float) -> Generator[tuple[float, av.VideoFrame, av.VideoStream]]:
        try:
            with container.open_media(self.path) as file:
                if track := container.picture_track(file):
                    clock, tick = container.Clock(file, track), float(track.time_base or 0)
                    for frame in decoded(file, track, start):
                        yield clock.place(stamp_of(frame), frame.duration * tick), frame, track
        except av.FFmpegError as error:
            raise OSError(f"{self.name}: decoding stopped ({error.strerror}).") from None


def _scan(file: InputContainer, track: av.VideoStream, name: str) -> tuple[np.ndarray, float, bool, bool]:
    """When each frame starts and the last one ends, whether its time can find a frame, and whether some are missing."""
    clock, tick, zero = container.Clock(file, track), float(track.time_base or 0), (file.start_time or 0) / av.time_base
    starts, end, seekable, torn = array("d"), 0.0, file.start_time is not None, False
    for packet in file.demux(track):
        if not packet.size:
            continue
        seconds, torn = (packet.duration or 0) * tick, packet.is_corrupt
        start = clock.place(packet.dts, seconds)
        if packet.dts is not None and abs(start - (packet.dts * tick - zero)) > container.ROUNDING_SECONDS:
            seekable = False  # files were joined, and their clocks start anew
        start = packet.pts * tick - zero if seekable and packet.pts is not None else start
        starts.append(start)
        end = end if packet.is_discard else max(end, start + seconds)
        if end > MAX_HOURS * 3600 + container.ROUNDING_SECONDS:
            raise InputError(f"{name}: longer than the limit of {MAX_HOURS} hours. Split it into parts.")
    stated = max((track.duration or 0) * tick, track.frames * tick if file.format.name == "avi" else 0)
    exact = file.format.name.partition(",")[0] in ("mov", "avi")  # they state each track's length
    return np.unique(starts), end, seekable, exact and (torn or end < stated - _SHORT_SECONDS)


def _rate(track: av.VideoStream, starts: np.ndarray) -> Fraction:
    """The rate at which most of its frames come."""
    usual = 1 / float(np.median(np.diff(starts)))
    stated = (rate for rate in (track.guessed_rate, track.average_rate) if rate and abs(rate / usual - 1) < _SAME_RATE)
    return parse_fps(min(max(next(stated, round(usual)), MIN_FPS), MAX_FPS))
