"""The JSON of a take, and its limits. docs/take-format.md describes it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version, parse_json
from talkinghead.core.files.paths import replacing
from talkinghead.core.files.text import read_pieces
from talkinghead.core.take.framerate import MAX_FPS, parse_fps

FORMAT, VERSION = "talkinghead.motion", 1
MAX_HOURS = 4
MAX_CURVES, MAX_CURVE_HOURS = 1000, 300  # the second is of all curves together
MAX_MEGABYTES = 2500  # the longest take at the highest rate, whatever its values
MAX_OTHER_VALUES, MAX_OTHER_CHARACTERS = 2_000_000, 100_000_000  # besides the long lists of numbers
_ROUNDING_SECONDS = 2  # a take is as long as its recording, rounded up to a frame
_SHORT_TEXT = 1_000_000  # characters
_LONG_LIST = re.compile(r'\[[^\[\]{}"]{1000,}+\]')
_FIRST_STAND_IN = 10**40  # too large for a float32, so that no curve's value is mistaken for one


def write(path: Path, fps: Fraction, curves: Mapping[str, np.ndarray], phonemes: Sequence[object]) -> None:
    _check_size(fps, len(curves), max(map(len, curves.values())))
    rate = json.dumps(int(fps) if fps.denominator == 1 else str(fps))
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.write(f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "fps": {rate},\n  "curves": {{')
        for index, (name, values) in enumerate(curves.items()):
            file.write(f"{',' if index else ''}\n    {json.dumps(name)}: [{_spell(values)}]")
        file.write(f'\n  }},\n  "phonemes": {json.dumps(phonemes)}\n}}\n')
        if file.tell() > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"the take would pass the limit of {MAX_MEGABYTES} MB. Save it in parts.")


def _spell(values: np.ndarray) -> str:
    """The shortest decimals that read back exactly."""
    words = [str(value) for value in values]
    # JSON is read as float64, and rounding twice moves a very few values to their neighbour.
    for index in np.flatnonzero(np.array(words, np.float64).astype(np.float32) != values):
        words[index] = repr(float(values[index]))
    return ", ".join(words)


def read(path: Path) -> tuple[Fraction, dict[str, Any], list[Any]]:
    """The rate, the curves as lists or arrays of numbers, and the phonemes as they were written."""
    outline = _Outline(read_pieces(path, max_bytes=MAX_MEGABYTES * 1_000_000, what="take"))
    take = parse_json("".join(outline.parts), "take", columns=not outline.lists)
    fps = _checked_head(take)
    if not isinstance(phonemes := take.get("phonemes") or [], list):
        raise InputError('"phonemes" must be a list, such as [[0.12, 0.2, "M"]].')
    curves = {}
    for name, values in take["curves"].items():
        if not _is_numbers(values):
            raise InputError(f"curve {name[:60]!r} must be a flat list of numbers, one for each frame.")
        curves[name] = outline.lists.get(values[0], values) if len(values) == 1 else values
    _check_size(fps, len(curves), max(map(len, curves.values()), default=0))
    return fps, curves, phonemes


def _checked_head(take: Any) -> Fraction:
    if not isinstance(take, dict) or take.get("format", FORMAT) != FORMAT:
        raise InputError(f'not a take. Give a JSON object whose "format" is "{FORMAT}".')
    check_version(take.get("version", 1), VERSION, "take")
    if not isinstance(take.get("curves"), dict):
        raise InputError('"curves" must name lists of numbers, such as {"jawOpen": [0, 0.4]}.')
    if "fps" not in take:
        raise InputError('"fps" is missing. Add the frame rate, such as "fps": 25.')
    return parse_fps(take["fps"])


def _is_numbers(values: object) -> bool:
    """NumPy would take true, null and "0.5" for numbers."""
    return isinstance(values, list) and set(map(type, values)) <= {int, float}


def _check_size(fps: Fraction | int, curves: int, frames: int) -> None:
    hours = (frames / fps - _ROUNDING_SECONDS) / 3600
    if hours > MAX_HOURS:
        raise InputError(f"longer than the limit of {MAX_HOURS} hours. Check its fps, or split the take into parts.")
    if curves > MAX_CURVES or curves * hours > MAX_CURVE_HOURS:
        raise _too_many_curves()


def _too_many_curves() -> InputError:
    return InputError(
        f"past the limit of {MAX_CURVES:,} curves, or of {MAX_CURVE_HOURS} hours for all together. Leave some out."
    )


class _Outline:
    """A long take's text with a stand-in for each long list of numbers, which is kept as an array.

    Parsed whole, the numbers would take ten times the memory.
    """

    def __init__(self, pieces: Iterable[str]) -> None:
        self.parts: list[str] = []
        self.lists: dict[int, np.ndarray] = {}
        self._numbers = self._values = self._characters = 0
        text = ""
        for piece in pieces:
            text += piece
            if len(text) > _SHORT_TEXT:
                text = self._take_in(text)
        self._keep(text)

    def _take_in(self, text: str) -> str:
        """Gives back a list that is not yet closed."""
        last = text.rfind("[")
        end = last if text.rfind("]") < last and len(text) - last < MAX_OTHER_CHARACTERS else len(text)
        start = 0
        for found in _LONG_LIST.finditer(text, 0, end):
            self._keep(text[start : found.start()])
            self._lift(found[0])
            start = found.end()
        self._keep(text[start:end])
        if end < len(text):
            _check_size(MAX_FPS, 1, text.count(",", end))
        return text[end:]

    def _lift(self, text: str) -> None:
        count = text.count(",") + 1
        _check_size(MAX_FPS if self.lists else self._rate_so_far(), 1, count)
        self._numbers += count
        if self._numbers > MAX_CURVE_HOURS * 3601 * MAX_FPS:
            raise _too_many_curves()
        try:
            values = json.loads(text)
            with np.errstate(over="ignore"):
                array = np.array(values, np.float32) if _is_numbers(values) else None
        except (ValueError, OverflowError):
            array = None
        if array is None:
            self._keep(text)  # its fault is reported along with its name or its line
            return
        self.lists[stand_in := _FIRST_STAND_IN + len(self.lists)] = array
        self._keep(f"[{stand_in}]")
        self.parts.append("\n" * text.count("\n"))

    def _rate_so_far(self) -> Fraction | int:
        """If the list at hand is a curve and the rate came before it, a long take is refused without reading on."""
        if self._characters > _SHORT_TEXT or len(self.parts) > 2:
            return MAX_FPS
        try:
            take = parse_json("".join(self.parts) + "[]}}", "take")
            return _checked_head(take) if [*take][-1] == "curves" else MAX_FPS
        except InputError:
            return MAX_FPS

    def _keep(self, text: str) -> None:
        self._characters += len(text)
        self._values += text.count(",") + text.count("[") + text.count("{")
        if self._values > MAX_OTHER_VALUES or self._characters > MAX_OTHER_CHARACTERS:
            raise InputError(
                f"besides its curves, it passes the limit of {MAX_OTHER_VALUES:,} values or "
                f"{MAX_OTHER_CHARACTERS / 1e6:g} MB. Keep only the curves and the phonemes."
            )
        self.parts.append(text)
