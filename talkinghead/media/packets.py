"""What a file's packets tell without being decoded. Headers lie, and a browser's recording states no length."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Literal

from talkinghead.media import ffmpeg

Kind = Literal["a", "V"]  # ffmpeg's letters for sound, and for a picture that is not cover art

ROUNDING_SECONDS = 1  # codecs pad both ends
_AS_LINES = ("-c", "copy", "-copyinkf", "-flush_packets", "1", "-f", "framecrc", "pipe:1")


@dataclass(frozen=True)
class Survey:
    too_long: bool = False
    gap_ends: float | None = None  # in seconds, of the first gap in the timestamps that is too long


def survey(path: Path, kind: Kind, max_seconds: float, max_gap: float | None = None) -> Survey:
    """Reads the first such stream up to where it passes a limit."""
    limit = max_seconds + ROUNDING_SECONDS
    # Timestamps may stand still, so a packet is timed no earlier than the lengths of those so far add up to.
    timed = "setts=ts=max(PTS,st(0,ld(0)+DURATION))"
    # Dropped as they are read, packets cost a tenth of what they do on the way to an output.
    within = f"noise=amount=0:drop=lt(pts*tb,{limit})*lt((pts-ld(0))*tb,{max_gap or limit})*(1+0*st(0,pts))"
    filters = ",".join(step.replace(",", r"\,") for step in (timed, within))
    # ffmpeg's index of the packets is slow to keep in order when their timestamps are not.
    reading = ["-indexmem", "4096", f"-bsf:{kind}:0", filters, *ffmpeg.input_arguments(path), "-map", f"0:{kind}:0"]
    time, _ = _first_packet(reading)
    too_long = time is not None and time > max_seconds
    return Survey(too_long, None if too_long else time)


def picture_size(path: Path) -> tuple[int, int]:
    """A video's (width, height) as stored."""
    return _first_packet([*ffmpeg.input_arguments(path), "-map", "0:V:0"])[1]


def hidden_wait(path: Path) -> float:
    """Seconds from a video's start to its sound's, which ffmpeg leaves out when it reads the sound alone.

    In an MPEG stream, it puts time zero at the start of the first track that is in use. Elsewhere this is 0.
    """
    sound = [*ffmpeg.input_arguments(path), "-map", "0:a:0"]
    (with_picture, _), (alone, _) = _first_packet([*sound, "-map", "0:V:0"]), _first_packet(sound)
    return 0 if with_picture is None or alone is None else max(0, with_picture - alone)


def _first_packet(arguments: Sequence[str]) -> tuple[float | None, tuple[int, int]]:
    """Its time, in the first stream that is mapped, and the size of that stream's pictures."""
    tick, size = Fraction(0), (0, 0)
    with ffmpeg.running([*arguments, *_AS_LINES]) as run:
        for line in run.stdout:
            if base := re.match(rb"#tb 0: (\d+)/([1-9]\d*)", line):
                tick = Fraction(int(base[1]), int(base[2]))
            elif sides := re.match(rb"#dimensions 0: (\d+)x(\d+)", line):
                size = int(sides[1]), int(sides[2])
            elif line.startswith(b"0,"):
                return float(int(line.split(b",")[2]) * tick), size
    return None, size
