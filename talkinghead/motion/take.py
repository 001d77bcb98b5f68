"""`Motion`: a performance as named curves over time, and its JSON file."""

import difflib
import json
import math
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from talkinghead.errors import InputError
from talkinghead.media.files import StrPath, check_input, check_output, replacing
from talkinghead.media.framerate import FrameRate, parse_fps
from talkinghead.motion.curves import CURVES

FORMAT = "talkinghead.motion"
VERSION = 1
MAX_MEGABYTES = 256

Phoneme = tuple[float, float, str]  # start and end in seconds, and an ARPAbet label


class Motion:
    """A take. It depends on no portrait and no checkpoint, and its curves may be edited in place.

    Value `i` of each curve is the pose at `i / fps` seconds. A missing curve is 0.
    """

    def __init__(self, fps: FrameRate, curves: dict[str, np.ndarray], phonemes: Sequence[Phoneme] = ()) -> None:
        self.fps: Fraction = parse_fps(fps)
        self.curves: dict[str, np.ndarray] = {name: values.copy() for name, values in _checked(curves).items()}
        self.phonemes: list[Phoneme] = [_checked_phoneme(entry) for entry in phonemes]
        self.remarks: tuple[str, ...] = ()  # on how it was made; they are not saved

    def __repr__(self) -> str:
        return f"<Motion: {len(self.curves)} curves, {self.frames} frames at {self.fps} fps>"

    @property
    def frames(self) -> int:
        return max(map(np.size, self.curves.values()), default=0)

    @property
    def seconds(self) -> float:
        return float(self.frames / self.fps)

    @property
    def notices(self) -> tuple[str, ...]:
        """What there is to know of how it was made, and a line for each curve that is kept but moves nothing."""
        return self.remarks + tuple(_unknown_curve(name) for name in self.curves if name not in CURVES)

    def matrix(self, names: Sequence[str]) -> np.ndarray:
        """The named curves as the columns of a float32 array, with a row for each frame."""
        curves = _checked(self.curves)
        matrix = np.zeros((self.frames, len(names)), np.float32)
        for column, name in enumerate(names):
            matrix[:, column] = curves.get(name, 0)
        return matrix

    def resample(self, fps: FrameRate) -> "Motion":
        """A copy at another frame rate, as long as this take to within a frame."""
        fps = parse_fps(fps)
        if fps == self.fps:
            return Motion(fps, self.curves, self.phonemes)
        # Imported here because it is slow to load and the default rate does not need it.
        from scipy.interpolate import PchipInterpolator

        count = self.frames
        places = np.minimum(np.arange(math.ceil(count * fps / self.fps)) * float(self.fps / fps), count - 1)
        # A monotone cubic never overshoots, and keeps more of a one-frame lip closure than straight lines do.
        # The last value is repeated because the pose is held, and because one point is too few for a spline.
        curves = {
            name: PchipInterpolator(np.arange(count + 1), np.append(values, values[-1]).astype(float))(places)
            for name, values in _checked(self.curves).items()
        }
        return Motion(fps, curves, self.phonemes)

    def save(self, path: StrPath) -> None:
        """Writes the take as JSON, from which `load` gives back the very same values."""
        curves, fps = _checked(self.curves), parse_fps(self.fps)
        phonemes = [_checked_phoneme(entry) for entry in self.phonemes]
        target = check_output(path)
        rate = json.dumps(int(fps) if fps.denominator == 1 else str(fps))
        with replacing(target) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
            file.write(f'{{\n  "format": "{FORMAT}",\n  "version": {VERSION},\n  "fps": {rate},\n  "curves": {{')
            for index, (name, values) in enumerate(curves.items()):
                file.write(f"{',' if index else ''}\n    {json.dumps(name)}: [{_spell(values)}]")
            file.write(f'\n  }},\n  "phonemes": {json.dumps(phonemes)}\n}}\n')
            if file.tell() > MAX_MEGABYTES * 1_000_000:
                raise InputError(f"{target}: the take would pass the limit of {MAX_MEGABYTES} MB. Save it in parts.")

    @classmethod
    def load(cls, path: StrPath) -> "Motion":
        source = check_input(path)
        try:
            if source.stat().st_size > MAX_MEGABYTES * 1_000_000:
                raise InputError(f"larger than the limit of {MAX_MEGABYTES} MB. Split the take into parts.")
            take = _parse(source.read_bytes())
            return cls(take["fps"], take["curves"], take.get("phonemes") or ())
        except InputError as error:
            raise InputError(f"{source}: {error}") from None


def _checked(curves: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The curves as float32. Callers edit them freely, so each use checks again."""
    checked = {name: _checked_curve(name, values) for name, values in curves.items()}
    longest = max(checked, key=lambda name: len(checked[name]), default=None)
    if longest is None or not len(checked[longest]):
        raise InputError("the take has no frames. Give at least one curve with one value.")
    for name, values in checked.items():
        if len(values) != len(checked[longest]):
            raise InputError(
                f"curve {name!r} has {len(values)} values but {longest!r} has {len(checked[longest])}. "
                "Give every curve one value for each frame."
            )
    return checked


def _checked_curve(name: str, values: np.ndarray) -> np.ndarray:
    if not isinstance(name, str):
        raise InputError(f"a curve is named {name!r}. Name it with a string.")
    unusable = InputError(f"curve {name!r} must be a flat list of numbers, one for each frame.")
    try:
        with np.errstate(over="ignore"):
            curve = np.asarray(values, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise unusable from None
    if curve.ndim != 1:
        raise unusable
    if not (finite := np.isfinite(curve)).all():
        raise InputError(f"curve {name!r} is NaN or infinite at frame {finite.argmin()}. Give it a finite value.")
    return curve


def _checked_phoneme(entry: object) -> Phoneme:
    match entry:
        case [int() | float() | np.floating() as start, int() | float() | np.floating() as end, str(label)] if (
            0 <= start <= end < 1e9
        ):
            return float(start), float(end), label
    raise InputError(f'phoneme {str(entry)[:60]!r} must be a start, an end and a label, such as [0.12, 0.2, "M"].')


def _unknown_curve(name: str) -> str:
    known = {curve.lower(): curve for curve in CURVES}
    nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.8)
    hint = f" Did you mean {known[nearest[0]]!r}?" if nearest else ""
    return f"Curve {name!r} is unknown: it is kept, but moves nothing.{hint}"


def _spell(values: np.ndarray) -> str:
    """The shortest decimals that read back exactly."""
    words = [str(value) for value in values]
    # JSON is read as float64, and rounding twice moves a very few values to their neighbour.
    for index in np.flatnonzero(np.array(words, np.float64).astype(np.float32) != values):
        words[index] = repr(float(values[index]))
    return ", ".join(words)


def _parse(data: bytes) -> dict[str, Any]:
    try:
        take = json.loads(data, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg}). Fix line {error.lineno}, column {error.colno}.") from None
    except (ValueError, RecursionError):
        raise InputError("not a take. Give a JSON file in UTF-8, as Motion.save writes it.") from None
    if not isinstance(take, dict) or take.get("format", FORMAT) != FORMAT:
        raise InputError(f'not a take. Give a JSON object whose "format" is "{FORMAT}".')
    version = take.get("version", 1)
    if type(version) not in (int, float) or version % 1 or version < 1:
        raise InputError(f'"version" must be a whole number such as {VERSION}, not {str(version)[:40]!r}.')
    if version > VERSION:
        raise InputError(f"the take is version {version}, newer than the {VERSION} we know. Upgrade talkinghead.")
    if not isinstance(take.get("curves"), dict):
        raise InputError('"curves" must name lists of numbers, such as {"jawOpen": [0, 0.4]}.')
    if "fps" not in take:
        raise InputError('"fps" is missing. Add the frame rate, such as "fps": 25.')
    if not isinstance(take.get("phonemes") or [], list):
        raise InputError('"phonemes" must be a list, such as [[0.12, 0.2, "M"]].')
    for name, values in take["curves"].items():
        # NumPy would take true, null and "0.5" for numbers.
        if not isinstance(values, list) or not set(map(type, values)) <= {int, float}:
            raise InputError(f"curve {name!r} must be a flat list of numbers, one for each frame.")
    return take


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key, count in Counter(key for key, _ in pairs).items():
        if count > 1:
            raise InputError(f"{key!r} is given {count} times. Keep one.")
    return dict(pairs)
