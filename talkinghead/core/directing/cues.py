"""The cues: what a director asks for, and when. Each checks itself, and prints as a line of a cue file."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Real

from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.errors import InputError
from talkinghead.core.names import find, shown
from talkinghead.core.take.curves import CURVES, POSE, SHAPES

LATEST = 86_400  # seconds
MAX_PHRASE = 200  # characters
ROUNDING = 0.05  # seconds past the end that still mean the end
SIDES = ("Left", "Right")
PAIRS = tuple(name[:-4] for name in SHAPES if name.endswith("Left") and name not in ("jawLeft", "mouthLeft"))
POSE_LIMITS = dict(zip(POSE, (90, 90, 90, 2, 2, 2), strict=True))


def sided(name: str) -> list[str]:
    """The curves that a name stands for: without a side, a paired shape means both."""
    return [name + side for side in SIDES] if name in PAIRS else [name]


def _checked(value: object, what: str, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or value < low or not value <= high:
        raise InputError(f"{what} must be a number from {low:g} to {high:g}, not {shown(value)}.")
    return float(value)


def _spelt(number: float) -> str:
    return f"{number:.4f}".rstrip("0").rstrip(".")


@dataclass(frozen=True, kw_only=True)
class _Timed:
    at: float = 0.0  # seconds
    on: str | None = None  # words, in place of `at` until `anchors.placed` has found them
    until: float | None = None
    strength: float = 1.0
    origin: str = field(default="", compare=False)  # where it was written, for messages: "cues.yaml: line 3"

    def __post_init__(self) -> None:
        object.__setattr__(self, "at", _checked(self.at, "'at'", 0, LATEST))
        object.__setattr__(self, "strength", _checked(self.strength, "strength", 0, 1))
        if self.on is not None and not (isinstance(self.on, str) and any(map(str.isalnum, self.on[:MAX_PHRASE]))):
            raise InputError(f"'on' takes a word of the speech, not {shown(self.on)}.")
        if len(self.on or "") > MAX_PHRASE:
            raise InputError(f"'on' is longer than {MAX_PHRASE} characters. Quote fewer words.")
        if self.until is not None:
            object.__setattr__(self, "until", _checked(self.until, "'until'", 0, LATEST))
            if self.until <= self.at:
                raise InputError(f"'until' ({self.until:g} s) must be later than 'at' ({self.at:g} s).")

    def refusal(self, reason: str) -> InputError:
        return InputError(f"{self.origin or 'the cue ' + str(self)[2:]}: {reason}")

    def _line(self, action: str) -> str:
        until = "" if self.until is None else f" until: {_spelt(self.until)},"
        strength = "" if self.strength == 1 else f", strength: {_spelt(self.strength)}"
        start = f"at: {_spelt(self.at)}" if self.on is None else f"on: {json.dumps(self.on, ensure_ascii=False)}"
        return f"- {{{start},{until} {action}{strength}}}"


@dataclass(frozen=True)
class EmotionCue(_Timed):
    """An emotion. Without `until`, it lasts to the end of the take. One that begins later takes over from it."""

    name: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", find(self.name, EMOTIONS, "emotion"))
        super().__post_init__()

    def __str__(self) -> str:
        return self._line(f"emotion: {self.name}")


@dataclass(frozen=True)
class GestureCue(_Timed):
    """A gesture that starts at `at`. With `until`, it is held or repeated so long; without, it takes its own time."""

    name: str

    def __post_init__(self) -> None:
        object.__setattr__(self, "name", find(self.name, GESTURES, "gesture"))
        super().__post_init__()

    def __str__(self) -> str:
        return self._line(f"do: {self.name}")


@dataclass(frozen=True)
class KeyCue(_Timed):
    """Values that curves pass through at `at`, and hold to `until`. A strength below 1 goes that share of the way."""

    pose: Mapping[str, float]

    def __post_init__(self) -> None:
        pose: dict[str, float] = {}
        for written, value in self.pose.items():
            name = find(written, CURVES + PAIRS, "curve")
            limit = POSE_LIMITS.get(name)
            for curve in sided(name):
                if curve in pose:
                    raise InputError(f"{curve!r} is given twice. Keep one.")
                pose[curve] = _checked(value, name, *((-limit, limit) if limit else (0, 1)))
        if not pose:
            raise InputError("the pose is empty. Name a curve and its value, such as {headYaw: 8}.")
        object.__setattr__(self, "pose", pose)
        super().__post_init__()

    def __str__(self) -> str:
        return self._line(f"pose: {{{', '.join(f'{name}: {_spelt(value)}' for name, value in self.pose.items())}}}")


Cue = EmotionCue | GestureCue | KeyCue


def check_times(cues: Iterable[Cue], seconds: float) -> None:
    """Refuses a cue that lies beyond a take or a recording of that length."""
    for cue in cues:
        if (time := cue.until or cue.at) > seconds + ROUNDING:
            raise cue.refusal(f"{time:g} s is past the end, at {seconds:.2f} s. Give an earlier time, in seconds.")
