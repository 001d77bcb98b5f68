"""`Motion`: a performance as named curves over time."""

import difflib
import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
import scipy

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input, check_output, naming
from talkinghead.core.take import takefile
from talkinghead.core.take.curves import CURVES
from talkinghead.core.take.framerate import FrameRate, parse_fps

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
        count = self.frames
        places = np.minimum(np.arange(math.ceil(count * fps / self.fps)) * float(self.fps / fps), count - 1)
        # A monotone cubic never overshoots, and keeps more of a one-frame lip closure than straight lines do.
        # The last value is repeated because the pose is held, and because one point is too few for a spline.
        curves = {}
        for name, values in _checked(self.curves).items():
            spline = scipy.interpolate.PchipInterpolator(
                np.arange(count + 1), np.append(values, values[-1]).astype(float)
            )
            curves[name] = spline(places).astype(np.float32)
        return Motion(fps, curves, self.phonemes)

    def save(self, path: StrPath) -> None:
        """Writes the take as JSON, from which `load` gives back the very same values."""
        curves, fps = _checked(self.curves), parse_fps(self.fps)
        phonemes = [_checked_phoneme(entry) for entry in self.phonemes]
        target = check_output(path)
        with naming(target):
            takefile.write(target, fps, curves, phonemes)

    @classmethod
    def load(cls, path: StrPath) -> "Motion":
        source = check_input(path)
        with naming(source):
            return cls(*takefile.read(source))


def _checked(curves: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The curves as float32. Callers edit them freely, so each use checks again."""
    checked = {name: _checked_curve(name, values) for name, values in curves.items()}
    longest = max(checked, key=lambda name: len(checked[name]), default=None)
    if longest is None or not len(checked[longest]):
        raise InputError("the take has no frames. Give at least one curve with one value.")
    for name, values in checked.items():
        if len(values) != len(checked[longest]):
            raise InputError(
                f"curve {name[:60]!r} has {len(values)} values but {longest[:60]!r} has {len(checked[longest])}. "
                "Give every curve one value for each frame."
            )
    return checked


def _checked_curve(name: str, values: np.ndarray) -> np.ndarray:
    if not isinstance(name, str):
        raise InputError(f"a curve is named {name!r}. Name it with a string.")
    try:
        with np.errstate(over="ignore"):
            curve = np.asarray(values, np.float32)
    except (TypeError, ValueError, OverflowError):
        raise takefile.not_numbers(name) from None
    if curve.ndim != 1:
        raise takefile.not_numbers(name)
    if not (finite := np.isfinite(curve)).all():
        raise InputError(f"curve {name[:60]!r} is NaN or infinite at frame {finite.argmin()}. Give it a finite value.")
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
    nearest = difflib.get_close_matches(name[:60].lower(), known, n=1, cutoff=0.8)
    hint = f" Did you mean {known[nearest[0]]!r}?" if nearest else ""
    return f"Curve {name[:60]!r} is unknown: it is kept, but moves nothing.{hint}"
