"""Frame rates, kept as exact fractions so that long videos stay in sync."""

import re
from fractions import Fraction

from talkinghead.core.errors import InputError

FrameRate = Fraction | int | float | str

MIN_FPS, MAX_FPS = 1, 120
_SPELLING = re.compile(r"\d{1,9}(\.\d{1,20}|/[1-9]\d{0,8})?")
_NTSC = [Fraction(whole * 1000, 1001) for whole in (24, 30, 48, 60, 120)]


def parse_fps(value: FrameRate, name: str = "fps") -> Fraction:
    """Reads 25, 12.5 or "30000/1001". The customary roundings, such as 29.97, mean the NTSC rates."""
    text = str(value).strip()
    if not _SPELLING.fullmatch(text) or not MIN_FPS <= Fraction(text) <= MAX_FPS:
        raise InputError(f"{name} must be from {MIN_FPS} to {MAX_FPS}, such as 25 or 30000/1001, not {text[:40]!r}.")
    fps = Fraction(text)
    # A video's clock counts in 32 bits, so a rate with large terms would be rounded, and drift from the take.
    return next((rate for rate in _NTSC if abs(rate - fps) < 0.005), fps.limit_denominator(1001))
