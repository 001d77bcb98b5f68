"""A user's video, read as it is displayed: upright, with square pixels, and each frame at its own time."""

import math
import tempfile
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.media import ffmpeg

MAX_MEGAPIXELS = 40  # 8K has 35
AS_PICTURES = ("-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1")
_TICKS = 90_000  # in a second


def pictures(pipe: IO[bytes]) -> Iterator[np.ndarray]:
    """The RGB frames that ffmpeg writes when it is given AS_PICTURES."""
    # A PPM is raw pixels behind three lines, of which the second states the size after any rotation.
    while (header := [pipe.readline() for _ in range(3)])[2]:
        width, height = map(int, header[1].split())
        raw = pipe.read(width * height * 3)
        if len(raw) == width * height * 3:
            yield np.frombuffer(raw, np.uint8).reshape(height, width, 3)


@dataclass(frozen=True)
class VideoFile:
    path: Path
    has_sound: bool
    seconds: float | None  # as the header claims; a browser's recording states none

    def frames(
        self, side: int, gap: float, start: float = 0, count: int | None = None
    ) -> Generator[tuple[float, np.ndarray]]:
        """Seconds from `start` and RGB pixels, at most `side` long, of frames that are at least `gap` seconds apart."""
        shrink = f"min(1,{side}/max(iw*sar,ih))"
        filters = (
            f"select='isnan(prev_selected_t)+gte(t-prev_selected_t,{gap})',"
            f"scale=w='max(2,iw*sar*{shrink})':h='max(2,ih*{shrink})':flags=area"
        )
        with tempfile.TemporaryDirectory(prefix="talkinghead-") as folder:
            # A pipe of pictures has no room for their times, so ffmpeg logs each before it encodes the frame.
            log = Path(folder, "times")
            log.touch()
            arguments = [
                *(("-ss", f"{start:.3f}") if start else ()),
                *("-max_pixels", str(2 * MAX_MEGAPIXELS * 1_000_000)),  # a stream may grow after its first frames
                *ffmpeg.input_arguments(self.path),
                *("-map", "0:V:0", "-vf", filters, "-fps_mode", "passthrough", "-enc_time_base", f"1/{_TICKS}"),
                *(("-frames:v", str(count)) if count else ()),
                *("-stats_enc_pre", ffmpeg.url(log), "-stats_enc_pre_fmt", "{pts}"),
                *AS_PICTURES,
                # In an MPEG stream, ffmpeg puts time zero at the start of the first track that is in use.
                *(("-map", "0:a:0", "-c", "copy", "-f", "null", "-") if self.has_sound and not count else ()),
            ]
            with log.open("rb") as times, ffmpeg.running(arguments) as run:
                latest = -math.inf
                for picture in pictures(run.stdout):
                    # Where the size changes, ffmpeg starts its filters anew, and they let any time through.
                    if (time := int(times.readline()) / _TICKS) > latest:
                        latest = time
                        yield time, picture
                reason = run.failure()
                if run.process.returncode < 0:
                    raise OSError(f"{self.path}: decoding stopped ({reason}).")
                if reason and not start:  # a header may claim more than there is to seek to
                    raise InputError(f"{self.path}: the picture cannot be decoded ({reason}). Export it again as MP4.")
