"""The JSON of a take, and its limits. docs/take-format.md describes it."""

import json
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import chain, islice
from pathlib import Path
from typing import Any

import ijson
import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version, parse_json, too_deep, without_repeats
from talkinghead.core.files.paths import replacing
from talkinghead.core.files.text import read_pieces
from talkinghead.core.take.framerate import MAX_FPS, parse_fps

FORMAT, VERSION = "talkinghead.motion", 1
MAX_HOURS = 4
MAX_CURVES, MAX_CURVE_HOURS = 1000, 300  # the second is of all curves together
MAX_MEGABYTES = 2500  # the longest take at the highest rate, whatever its values
MAX_OTHER_VALUES, MAX_OTHER_CHARACTERS = 2_000_000, 100_000_000  # besides the long lists of numbers
_ROUNDING_SECONDS = 2  # a take is as long as its recording, rounded up to a frame
_SHORT_BYTES = 1_000_000  # up to here `json` is used, which names the line of a fault
_MAX_IDLE_PIECES = 10  # of the text, within one value: the parser begins that value anew with each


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
    pieces = read_pieces(path, max_bytes=MAX_MEGABYTES * 1_000_000, what="take")
    take = parse_json("".join(pieces), "take") if path.stat().st_size <= _SHORT_BYTES else _LongTake(pieces).read()
    fps = _checked_head(take)
    if not isinstance(phonemes := take.get("phonemes") or [], list):
        raise InputError('"phonemes" must be a list, such as [[0.12, 0.2, "M"]].')
    curves = take["curves"]
    for name, values in curves.items():
        # NumPy would take true, null and "0.5" for numbers.
        if not isinstance(values, np.ndarray | list) or (
            isinstance(values, list) and {*map(type, values)} - {int, float}
        ):
            raise not_numbers(name)
    _check_size(fps, len(curves), max(map(len, curves.values()), default=0))
    return fps, curves, phonemes


def _checked_head(take: Any) -> Fraction:
    _check_kind(take)
    if not isinstance(take.get("curves"), dict):
        raise InputError('"curves" must name lists of numbers, such as {"jawOpen": [0, 0.4]}.')
    if "fps" not in take:
        raise InputError('"fps" is missing. Add the frame rate, such as "fps": 25.')
    return parse_fps(take["fps"])


def _check_kind(take: Any) -> None:
    if not isinstance(take, dict) or take.get("format", FORMAT) != FORMAT:
        raise InputError(f'not a take. Give a JSON object whose "format" is "{FORMAT}".')
    check_version(take.get("version", 1), VERSION, "take")


def not_numbers(name: str) -> InputError:
    return InputError(f"curve {name[:60]!r} must be a flat list of numbers, one for each frame.")


def _check_size(fps: Fraction | int, curves: int, frames: int) -> None:
    hours = (frames / fps - _ROUNDING_SECONDS) / 3600
    if hours > MAX_HOURS:
        raise InputError(f"longer than the limit of {MAX_HOURS} hours. Check its fps, or split the take into parts.")
    if curves > MAX_CURVES or curves * hours > MAX_CURVE_HOURS:
        raise InputError(
            f"past the limit of {MAX_CURVES:,} curves, or of {MAX_CURVE_HOURS} hours for all together. Leave some out."
        )


class _LongTake:
    """Reads what `json` would, but each curve straight into an array. As lists they take ten times the memory."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._events = chain.from_iterable(_events(pieces))
        self._head: dict[str, Any] = {}
        self._place = "its start"
        self._curves = self._values = self._characters = 0

    def read(self) -> Any:
        try:
            take = self._value(*next(self._events), ())
            next(self._events, None)  # anything more is a fault
        except ijson.JSONError as error:
            said = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
            reason = said.partition("\n")[0].rstrip(".")
            raise InputError(f"not valid JSON ({reason}). Fix what follows {self._place}.") from None
        except RecursionError:
            raise too_deep("take") from None
        return take

    def _value(self, kind: str, value: Any, keys: tuple[str | None, ...]) -> Any:
        self._count(value)
        if kind == "start_array" and len(keys) == 2 and keys[0] == "curves" and keys[1] is not None:
            return self._curve(keys[1])
        if kind == "start_array":
            return [self._value(*event, (*keys, None)) for event in iter(self._events.__next__, ("end_array", None))]
        return without_repeats(self._members(keys)) if kind == "start_map" else value

    def _members(self, keys: tuple[str | None, ...]) -> Iterator[tuple[str, Any]]:
        for _, key in iter(self._events.__next__, ("end_map", None)):
            self._count(key)
            self._place = repr(key[:60])
            yield key, (value := self._value(*next(self._events), (*keys, key)))
            if not keys:
                self._head[key] = value

    def _curve(self, name: str) -> np.ndarray:
        """If the rate came before it, a long take is refused without reading on."""
        _check_kind(self._head)
        fps, values = parse_fps(self._head.get("fps", MAX_FPS)), array("d")
        kind = None
        try:
            for kind, value in islice(self._events, int((MAX_HOURS * 3600 + _ROUNDING_SECONDS) * fps) + 1):
                if kind != "number":
                    break
                values.append(value)
        finally:
            self._place = f"the first {len(values):,} values of curve {name[:60]!r}"
        self._curves += 1
        _check_size(fps, self._curves, len(values))
        if kind != "end_array":
            raise not_numbers(name)
        with np.errstate(over="ignore"):
            return np.array(values, np.float32)

    def _count(self, value: object) -> None:
        self._values += 1
        self._characters += len(value) if isinstance(value, str) else 0
        if self._values > MAX_OTHER_VALUES or self._characters > MAX_OTHER_CHARACTERS:
            raise InputError(
                f"besides its curves, it passes the limit of {MAX_OTHER_VALUES:,} values or "
                f"{MAX_OTHER_CHARACTERS / 1e6:g} MB. Keep only the curves and the phonemes."
            )


def _events(pieces: Iterable[str]) -> Iterator[list[tuple[str, Any]]]:
    """Those of each piece. The ones before a fault come before it is raised, so that its place is known."""
    events, idle = ijson.sendable_list(), 0
    parser = ijson.basic_parse_coro(events, use_float=True)
    try:
        for piece in filter(None, pieces):
            parser.send(piece.encode())
            if (idle := 0 if events else idle + 1) > _MAX_IDLE_PIECES:
                raise InputError("one value takes up many megabytes. Keep only the curves and the phonemes.")
            yield events
            events.clear()
        parser.close()
    except (ijson.JSONError, UnicodeError) as error:
        yield events
        raise ijson.JSONError(error.args[0] if isinstance(error, ijson.JSONError) else "a broken escape") from None
    yield events
