"""Live Link Face's timecodes, HH:MM:SS:FF.sss, and what spreadsheets make of them."""

import re
from collections.abc import Sequence

import numpy as np

from talkinghead.core.errors import InputError

BASE = 60  # what FF counts to, even at 30 rows a second
RATES = (24, 25, 30, 50, 60, 120)
DAY = 86_400
MAX_JUMP_SECONDS = 60
_FRACTION = r"\d{1,9}(?:\.\d{1,20})?"
_FULL = re.compile(rf"(\d\d?)[:.](\d\d?)[:.](\d\d?)[:;]({_FRACTION})")
_CLOCK = re.compile(rf"(?:[\d/.-]{{6,10}}[ T])?(?:(\d\d?):)?(\d\d?):({_FRACTION})(?: ?[AP]M)?", re.IGNORECASE)
_NUMBER = re.compile(rf"{_FRACTION}(?:e-\d\d?)?", re.IGNORECASE)
_FIRST = re.compile(r"\n(\d\d):(\d\d):(\d\d):\d")
_CURE = "Use the file as it was recorded, or have the spreadsheet import Timecode as text."


def spell(frame: int) -> str:
    seconds, frame = divmod(frame, BASE)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frame:02}.000"


def whole_seconds(text: str) -> list[int]:
    """The time of day of each line that starts with a timecode as the app spells it."""
    return [3600 * int(hours) + 60 * int(minutes) + int(seconds) for hours, minutes, seconds in _FIRST.findall(text)]


def parse(cells: Sequence[str], lines: Sequence[int], remarks: list[str]) -> tuple[np.ndarray, int]:
    """Each row's time of day in seconds, running on past midnight, and the rows in a second."""
    texts = [cell.strip("='\" \xa0").replace(",", ".") for cell in cells]
    form = next((form for form in (_FULL, _CLOCK, _NUMBER) if form.fullmatch(texts[0])), _FULL)
    fields = np.empty((len(texts), form.groups or 1))
    for row, text in enumerate(texts):
        if not (match := form.fullmatch(text)):
            raise InputError(f"line {lines[row]}: {cells[row][:40]!r} is not a timecode like 13:05:21:07.500. {_CURE}")
        fields[row] = [float(field) for field in match.groups("0") or [text]]
    if form is not _FULL:
        times, rate = _evenly(fields, lines)
        remarks.append(f"the timecodes have lost their frames, so the rows were spaced evenly, {rate} to a second.")
        return times, rate
    seconds = fields[:, :3] @ (3600, 60, 1)
    # Only where the seconds tick over do the frames show what they count to.
    base = next((rate for rate in RATES if fields[:, 3].max() < rate), BASE) if np.ptp(seconds) else BASE
    times = _onward(seconds + fields[:, 3] / base, DAY, lines)
    steps = np.diff(times)
    if len(steps) and not steps.any():
        raise InputError(f"every row has the same timecode. {_CURE}")
    return times, _nearest_rate(1 / np.median(steps[steps > 0])) if len(steps) else BASE


def _evenly(fields: np.ndarray, lines: Sequence[int]) -> tuple[np.ndarray, int]:
    """From a clock, a number of seconds or a fraction of a day: too coarse for each row, but enough for the rate."""
    if fields.shape[1] == 3:
        # A clock without hours starts again every hour, and one with AM and PM every twelve.
        times = _onward(fields @ (3600, 60, 1), DAY / 2 if fields[:, 0].any() else 3600, lines)
    else:
        times = fields[:, 0] if np.ptp(fields) > len(fields) / (2 * RATES[-1]) else fields[:, 0] % 1 * DAY
        times = _onward(times, DAY, lines)
    ticks = np.flatnonzero(np.diff(times)) + 1
    measured = (ticks[-1] - ticks[0]) / (times[ticks[-1]] - times[ticks[0]]) if len(ticks) > 1 else 0
    if not measured or abs(measured / _nearest_rate(measured) - 1) > 0.05:
        raise InputError(f"the timecodes do not tell how many rows make a second. {_CURE}")
    rate = _nearest_rate(measured)
    return times[0] + np.arange(len(times)) / rate, rate


def _onward(times: np.ndarray, period: float, lines: Sequence[int]) -> np.ndarray:
    steps = np.diff(times)
    steps[steps < -period / 2] += period
    for row in np.flatnonzero((steps < 0) | (steps > MAX_JUMP_SECONDS)).tolist():
        how = "goes back" if steps[row] < 0 else f"jumps by {steps[row]:.0f} s"
        raise InputError(f"line {lines[row + 1]}: the timecode {how}. Give one take, with its rows in order.")
    return times[0] + np.append(0, steps.cumsum())


def _nearest_rate(measured: float) -> int:
    return min(RATES, key=lambda rate: abs(rate - measured))
