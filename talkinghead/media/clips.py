"""A user's video, read as it is displayed: upright, with square pixels, and each frame at its own time."""

import tempfile
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from talkinghead.errors import InputError
from talkinghead.media import ffmpeg

_TICKS = 90_000  # in a second


@dataclass(frozen=True)
class Clip:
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
                *ffmpeg.input_arguments(self.path),
                *("-map", "0:V:0", "-vf", filters, "-fps_mode", "passthrough", "-enc_time_base", f"1/{_TICKS}"),
                *(("-frames:v", str(count)) if count else ()),
                *("-stats_enc_pre", ffmpeg.url(log), "-stats_enc_pre_fmt", "{pts}"),
                *("-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"),
                # In an MPEG stream, ffmpeg puts time zero at the start of the first track that is in use.
                *(("-map", "0:a:0", "-c", "copy", "-f", "null", "-") if self.has_sound and not count else ()),
            ]
            with log.open("rb") as times, ffmpeg.running(arguments) as run:
                while (header := [run.stdout.readline() for _ in range(3)])[2]:
                    width, height = map(int, header[1].split())
                    raw = run.stdout.read(width * height * 3)
                    if len(raw) == width * height * 3:
                        yield int(times.readline()) / _TICKS, np.frombuffer(raw, np.uint8).reshape(height, width, 3)
                reason = run.failure()
                if run.process.returncode < 0:
                    raise OSError(f"{self.path}: decoding stopped ({reason}).")
                if reason and not start:  # a header may claim more than there is to seek to
                    raise InputError(f"{self.path}: the picture cannot be decoded ({reason}). Export it again as MP4.")
