"""What a job may ask of the performance. Every front end validates it here.

Paths and run-time settings are left out, so that a remote client cannot name them.

An option is one field of `Options`. From that come its flag, its checking, and its place among an avatar's defaults.
"""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import numpy as np

from talkinghead.core.colour import Colour, parse_colour
from talkinghead.core.directing.clauses import parse_direction
from talkinghead.core.directing.cuefile import parse_emotion
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError
from talkinghead.core.lettering import parse_watermark
from talkinghead.core.names import shown
from talkinghead.core.take.framerate import parse_fps
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.core.take.parts import parse_parts
from talkinghead.core.voice_names import parse_voice_name

Size = int | tuple[int, int]  # the longer side, or (width, height)
Aspect = Fraction | float | str | tuple[int, int]
Fit = Literal["crop", "pad"]
Background = Colour | np.ndarray  # a picture is straight RGBA, of any size

DEFAULT_FPS = 25
MIN_SIDE, MAX_SIDE = 64, 4096
DEFAULT_MAX_SIDE = 1920
MAX_ASPECT = 4
MAX_SEED = 2**63 - 1
MAX_LIPS, MAX_HEAD, MAX_BLINK = 2, 3, 3
MAX_IDLE_SECONDS = 3600
ORIGINAL = "original"  # as the value of a default that may be absent, it sets aside what an avatar remembers

_DECIMAL = r"(\d{1,9}(?:\.\d{1,20})?|\.\d{1,20})"


def whole_number(name: str, value: int | str, low: int, high: int) -> int:
    text = str(value).strip()
    if not re.fullmatch(r"\d{1,30}", text) or not low <= int(text) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {shown(text)}.")
    return int(text)


def number(name: str, value: float | str, low: float, high: float) -> float:
    try:
        parsed = float(value)
    except (TypeError, ValueError, OverflowError):
        parsed = math.nan
    if not low <= parsed <= high:
        raise InputError(f"{name} must be a number from {low} to {high}, not {shown(value)}.")
    return parsed


def is_original(value: object) -> bool:
    return isinstance(value, str) and value.strip().lower() == ORIGINAL


def _size(value: Size | str) -> Size | None:
    if is_original(value):
        return None
    sides = value if isinstance(value, tuple | list) else re.split("[xX\N{MULTIPLICATION SIGN}]", str(value))
    try:
        match [whole_number("size", side, MIN_SIDE, MAX_SIDE) for side in sides]:
            case [longer]:
                return longer
            case [width, height]:
                return width, height
    except InputError:
        pass
    raise InputError(
        f"size must be the longer side or WIDTHxHEIGHT, each from {MIN_SIDE} to {MAX_SIDE} pixels, not {shown(value)}."
    )


def _aspect(value: Aspect) -> Fraction | None:
    if is_original(value):
        return None
    text = ":".join(map(str, value)) if isinstance(value, tuple | list) else str(value).strip()
    if sides := re.fullmatch(rf"{_DECIMAL}(?: *[:/xX\N{{MULTIPLICATION SIGN}}] *{_DECIMAL})?", text):
        width, height = Fraction(sides[1]), Fraction(sides[2] or 1)
        if 0 < width <= MAX_ASPECT * height and height <= MAX_ASPECT * width:
            return (width / height).limit_denominator(MAX_SIDE)
    raise InputError(
        f"aspect must be WIDTH:HEIGHT, such as 9:16, from 1:{MAX_ASPECT} to {MAX_ASPECT}:1, not {shown(text)}."
    )


def _fit(value: str) -> str:
    word = str(value).strip().lower()
    if word not in get_args(Fit):
        raise InputError(f"fit must be crop or pad, not {shown(value)}.")
    return word


def _background(value: Any) -> Background | None:
    if is_original(value):
        return None
    if isinstance(value, np.ndarray) and value.shape[2:] == (4,) and value.dtype == "uint8":
        return value
    if (colour := parse_colour(value)) is None:
        raise InputError(
            f"background must be a colour such as white or '#00b140', a picture, or transparent, not {shown(value)}."
        )
    return colour


def _watermark(value: object) -> str | None:
    """Only the exact word sets an avatar's aside, so that "Original" can be shown."""
    return None if isinstance(value, str) and value == ORIGINAL else parse_watermark(value)


def _emotion(value: str) -> str | None:
    if is_original(value):
        return None
    emotion = parse_emotion(value)
    return f"{emotion.name}:{emotion.strength:g}"


def _voice(value: object) -> str | Path | None:
    """Text is always a name. Only the machine's own user can give a `Path`."""
    return None if is_original(value) else value if isinstance(value, Path) else parse_voice_name(value)


def _mannerisms(value: object) -> Mannerisms | None:
    if is_original(value):
        return None
    if not isinstance(value, Mannerisms):
        raise InputError(f"mannerisms come from a video or a take, and cannot be {str(value)[:60]!r}.")
    return value


def _text(value: str) -> str:
    parse_script(value)
    return value


def _direction(value: str) -> str:
    parse_direction(value)
    return value


def _idle(value: float | str) -> float:
    return number("idle", value.strip().removesuffix("s") if isinstance(value, str) else value, 0.1, MAX_IDLE_SECONDS)


def _loop(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"loop must be true or false, not {str(value)[:60]!r}.")
    return word in ("true", "yes", "1")


@dataclass(frozen=True)
class Flag:
    """How an option is read and shown. `read` takes what people type, and also what it has itself returned."""

    read: Callable[[Any], object]
    group: str
    metavar: str | None  # None for a switch
    help: str
    remembered: bool = True  # by an avatar


def _scale(name: str, high: int, meaning: str) -> Flag:
    return Flag(lambda value: number(name, value, 0, high), "performance", "X", f"{meaning}, 0 to {high} (default: 1)")


@dataclass(frozen=True, eq=False)
class Options:
    """Valid options, and which of them were given. Make them with `parse`."""

    face: Annotated[
        int | None,
        Flag(
            lambda value: whole_number("face", value, 1, 999),
            "picture",
            "N",
            "which face, counting from 1 at the left (default: the largest)",
            remembered=False,
        ),
    ] = None
    size: Annotated[
        Size | None,
        Flag(_size, "picture", "N|WxH", f"the longer side, or both (default: the portrait's, to {DEFAULT_MAX_SIDE})"),
    ] = None
    aspect: Annotated[
        Fraction | None, Flag(_aspect, "picture", "W:H", "the shape, such as 9:16 or 1:1 (default: the portrait's)")
    ] = None
    fit: Annotated[
        Fit, Flag(_fit, "picture", "crop|pad", "reshape by cropping around the face (the default) or by padding")
    ] = "crop"
    background: Annotated[
        Background | None,
        Flag(_background, "picture", "WHAT", "a colour, a picture, or transparent (default: the portrait's own)"),
    ] = None
    watermark: Annotated[
        str | None, Flag(_watermark, "picture", "TEXT", 'a visible label in the corner, such as "AI-generated"')
    ] = None
    fps: Annotated[
        Fraction,
        Flag(parse_fps, "picture", "N", f"frames a second, such as 24, 30, 60 or 30000/1001 (default: {DEFAULT_FPS})"),
    ] = Fraction(DEFAULT_FPS)
    seed: Annotated[
        int,
        Flag(
            lambda value: whole_number("seed", value, 0, MAX_SEED),
            "performance",
            "N",
            "another seed gives other nods and blinks (default: 0)",
        ),
    ] = 0
    lips: Annotated[float, _scale("lips", MAX_LIPS, "size of lip motion")] = 1.0
    head: Annotated[float, _scale("head", MAX_HEAD, "size of head motion")] = 1.0
    blink: Annotated[float, _scale("blink", MAX_BLINK, "rate of blinks")] = 1.0
    emotion: Annotated[
        str | None,
        Flag(
            _emotion,
            "performance",
            "NAME[:X]",
            "neutral, happy, sad, angry, surprised, fearful or disgusted, with a strength from 0 to 1",
        ),
    ] = None
    mannerisms: Annotated[
        Mannerisms | None, Flag(_mannerisms, "performance", "FILE", "move like the person in a video or a take")
    ] = None
    voice: Annotated[
        str | Path | None, Flag(_voice, "speech", "NAME", "who speaks --text: ljspeech, john, cori or a Piper voice")
    ] = None
    text: Annotated[
        str | None,
        Flag(_text, "speech", "TEXT", "speak this in place of --audio; it may hold tags such as [nod]", False),
    ] = None
    idle: Annotated[float | None, Flag(_idle, "speech", "SECONDS", "listen in silence for so long", False)] = None
    direction: Annotated[
        str | None, Flag(_direction, "direction", "TEXT", 'in plain words: "smile, nod at 2s, then look away"', False)
    ] = None
    drive_parts: Annotated[
        tuple[str, ...] | None,
        Flag(parse_parts, "direction", "PARTS", "what --drive moves, of lips,head,eyes,brows (default: all)", False),
    ] = None
    loop: Annotated[
        bool, Flag(_loop, "direction", None, "begin and end on the resting face, so that loops join", False)
    ] = False
    given: frozenset[str] = frozenset()

    @property
    def see_through(self) -> bool:
        """Whether the background asks for an output with alpha."""
        return self.background is not None and bool(np.asarray(self.background)[..., 3].min() < 255)

    @classmethod
    def parse(cls, **values: object) -> "Options":
        """Takes values, or the text that people type for them. None stands for an option that was not given."""
        if unknown := values.keys() - FLAGS.keys():
            raise InputError(f"{shown(min(unknown))} is not an option. The options are {', '.join(FLAGS)}.")
        read: dict[str, Any] = {name: FLAGS[name].read(value) for name, value in values.items() if value is not None}
        options = cls(**read, given=frozenset(read))
        if isinstance(options.size, tuple) and options.aspect:
            width, height = options.size
            if not math.isclose(width / height, options.aspect, rel_tol=0.02):
                raise InputError(
                    f"size {width}x{height} is not of the aspect given. Give one, or only the longer side."
                )
        return options

    def giving(self, **values: object) -> "Options":
        """These options with those values given too."""
        more = Options.parse(**values)
        return replace(self, **more._given_values(), given=self.given | more.given)

    def over(self, defaults: Mapping[str, object]) -> "Options":
        """These options, with `defaults` for those that were not given."""
        values: dict[str, Any] = Options.parse(**defaults)._given_values()
        # Both sides and an aspect each set the shape, so the one that is given now must silence the other.
        if isinstance(self.size, tuple):
            values.pop("aspect", None)
        elif isinstance(sides := values.get("size"), tuple) and self.given & {"size", "aspect"}:
            values |= {"size": max(sides), "aspect": Fraction(*sides) if _is_aspect(sides) else None}
        values |= self._given_values()
        return Options(**values, given=frozenset(values))

    def remembered(self) -> dict[str, object]:
        """What an avatar keeps of these as its defaults."""
        values = self._given_values()
        if isinstance(self.voice, Path):
            raise InputError(f"{self.voice}: an avatar remembers a voice by name. Give this file with each --text.")
        return {name: value for name, value in values.items() if value is not None and FLAGS[name].remembered}

    def _given_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FLAGS if name in self.given}


def _is_aspect(sides: tuple[int, ...]) -> bool:
    return max(sides) <= MAX_ASPECT * min(sides)


FLAGS: dict[str, Flag] = {
    field.name: extra for field in fields(Options) for extra in get_args(field.type) if isinstance(extra, Flag)
}
