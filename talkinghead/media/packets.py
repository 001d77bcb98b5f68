"""What a file's packets tell without being decoded. Headers lie, and a browser's recording states no length."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from talkinghead.media import ffmpeg

ROUNDING_SECONDS = 1  # codecs pad both ends
_AS_LINES = ("-c", "copy", "-copyinkf", "-flush_packets", "1", "-f", "framecrc", "pipe:1")


@dataclass(frozen=True)
class Survey:
    too_long: bool
    gap_ends: float | None  # in seconds, of the first gap in the timestamps that is too long


def survey_sound(path: Path, max_seconds: float, max_gap: float) -> Survey:
    """Reads the first sound track up to where it passes a limit."""
    # Timestamps may stand still, so the clock in variable 0 also advances by each packet's length.
    within = f"lt((pts-ld(0))*tb,{max_gap})*lt(st(0,max(ld(0)+d,pts))*tb,{max_seconds + ROUNDING_SECONDS})"
    times, _ = _first_packets(_all_but(path, "a", within), 2)
    # Past the length every packet comes through, but after a gap only one.
    too_long = bool(times) and (times[-1] > max_seconds or (len(times) == 2 and times[1] - times[0] < max_gap))
    return Survey(too_long, times[0] if times and not too_long else None)


def picture_runs_past(path: Path, seconds: float) -> bool:
    return bool(_first_packets(_all_but(path, "V", f"lt(pts*tb,{seconds + ROUNDING_SECONDS})"), 1)[0])


def picture_size(path: Path) -> tuple[int, int]:
    """A video's (width, height) as stored."""
    return _first_packets([*ffmpeg.input_arguments(path), "-map", "0:V:0"], 1)[1]


def hidden_wait(path: Path) -> float:
    """Seconds from a video's start to its sound's, which ffmpeg leaves out when it reads the sound alone.

    In an MPEG stream, it puts time zero at the start of the first track that is in use. Elsewhere this is 0.
    """
    sound = [*ffmpeg.input_arguments(path), "-map", "0:a:0"]
    (with_picture, _), (alone, _) = _first_packets([*sound, "-map", "0:V:0"], 1), _first_packets(sound, 1)
    return max(0, with_picture[0] - alone[0]) if with_picture and alone else 0


def _all_but(path: Path, kind: Literal["a", "V"], dropped: str) -> list[str]:
    """Dropped as they are read, packets cost a tenth of what they do on the way to an output.

    "V" is a picture that is not cover art.
    """
    dropping = [f"-bsf:{kind}:0", "noise=amount=0:drop=" + dropped.replace(",", r"\,")]
    # ffmpeg's index of the packets is slow to keep in order when their timestamps are not.
    return ["-indexmem", "512", *dropping, *ffmpeg.input_arguments(path), "-map", f"0:{kind}:0"]


def _first_packets(arguments: Sequence[str], count: int) -> tuple[list[float], tuple[int, int]]:
    """Their times, in the first stream that is mapped, and the size of that stream's pictures."""
    times, tick, size = [], Fraction(0), (0, 0)
    with ffmpeg.running([*arguments, *_AS_LINES]) as run:
        for line in run.stdout:
            if base := re.match(rb"#tb 0: (\d+)/([1-9]\d*)", line):
                tick = Fraction(int(base[1]), int(base[2]))
            elif sides := re.match(rb"#dimensions 0: (\d+)x(\d+)", line):
                size = int(sides[1]), int(sides[2])
            elif line.startswith(b"0,"):
                times.append(float(int(line.split(b",")[2]) * tick))
                if len(times) == count:
                    break
    return times, size
