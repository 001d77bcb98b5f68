"""Reads each option's value, from what people type or from what a reader has itself returned."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np

from talkinghead.core import lexicon
from talkinghead.core.colour import Colour, parse_colour
from talkinghead.core.directing.anchors import check_direction
from talkinghead.core.directing.cuefile import parse_emotion
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.errors import InputError
from talkinghead.core.lettering import parse_watermark
from talkinghead.core.names import folded, shown
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.core.voice_names import parse_language, parse_voice_name

Size = int | tuple[int, int]  # the longer side, or (width, height)
Aspect = Fraction | float | str | tuple[int, int]
Fit = Literal["crop", "pad"]
Background = Colour | np.ndarray | Path  # a picture is straight RGBA, of any size, and a path is a video
Captions = Literal["words", "lines", "off"]
Camera = Literal["still", "handheld", "push"]
Place = Literal["center", "left", "right", "bottom-left", "bottom-right"]
Position = Place | tuple[float, float]  # the pair is x and y, as shares of the frame
Span = tuple[float, float]  # start and end, in seconds

DEFAULT_FPS = 25
MIN_SIDE, MAX_SIDE = 64, 4096
DEFAULT_MAX_SIDE = 1920
MAX_ASPECT = 4
MAX_SEED = 2**63 - 1
MAX_LIPS, MAX_HEAD, MAX_BLINK = 2, 3, 3
MIN_ZOOM, MAX_ZOOM = 0.1, 3
MIN_SPEED, MAX_SPEED = 0.5, 2
MIN_LOUDNESS, MAX_LOUDNESS = -40, -5  # LUFS
MAX_IDLE_SECONDS = 3600
MAX_RETAKES = 100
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


def read_size(value: Size | str) -> Size | None:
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


def read_aspect(value: Aspect) -> Fraction | None:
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


def choice(name: str, value: object, choices: Sequence[str]) -> str:
    word = str(value).strip().lower()
    if word not in choices:
        raise InputError(f"{name} must be {', '.join(choices[:-1])} or {choices[-1]}, not {shown(value)}.")
    return word


def read_position(value: object) -> str | tuple[float, float]:
    text = ",".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    places = {folded(place): place for place in get_args(Place)} | {"centre": "center"}
    if folded(text) in places:
        return places[folded(text)]
    with suppress(ValueError):
        x, y = (number("position", share, 0, 1) for share in text.split(","))
        return x, y
    raise InputError(f"position must be {', '.join(get_args(Place))}, or X,Y from 0 to 1, not {shown(value)}.")


def _is_rgba(value: object) -> bool:
    return isinstance(value, np.ndarray) and value.shape[2:] == (4,) and value.dtype == "uint8"


def read_logo(value: Any) -> np.ndarray | None:
    if is_original(value):
        return None
    if not _is_rgba(value):
        raise InputError(f"logo must be a picture's file, not {shown(value)}.")
    return value


def read_background(value: Any) -> Background | None:
    if is_original(value):
        return None
    if _is_rgba(value) or isinstance(value, Path):
        return value
    if (colour := parse_colour(value)) is None:
        raise InputError(
            "background must be a colour such as white or '#00b140', a picture, a video or transparent, "
            f"not {shown(value)}."
        )
    return colour


def read_watermark(value: object) -> str | None:
    """Only the exact word sets an avatar's aside, so that "Original" can be shown."""
    return None if isinstance(value, str) and value == ORIGINAL else parse_watermark(value)


def read_emotion(value: str) -> str | None:
    if is_original(value):
        return None
    emotion = parse_emotion(value)
    return f"{emotion.name}:{emotion.strength:g}"


def read_voice(value: object) -> str | Path | None:
    """Text is always a name. Only the machine's own user can give a `Path`."""
    return None if is_original(value) else value if isinstance(value, Path) else parse_voice_name(value)


def read_language(value: object) -> str | None:
    return None if is_original(value) else parse_language(value)


def read_lexicon(value: object) -> lexicon.Lexicon | None:
    """Text is never taken for a file's name, since it may come from a remote client."""
    if is_original(value):
        return None
    if not isinstance(value, Mapping):
        raise InputError(f"lexicon must be a file of words and how to say them, not {shown(value)}.")
    return lexicon.read_lexicon(value)


def read_loudness(value: float | str) -> float | None:
    if is_original(value):
        return None
    typed = (
        value.lower().strip().removesuffix("lufs").replace("\N{MINUS SIGN}", "-") if isinstance(value, str) else value
    )
    return number("loudness", typed, MIN_LOUDNESS, MAX_LOUDNESS)


def _seconds(value: object) -> float | None:
    """Of 65.5, 65.5s or 1:05.5."""
    text = f"{value:f}" if isinstance(value, float) else str(value).strip().lower()
    time = re.fullmatch(rf"(?:(\d{{1,4}}):(?=[0-5]\d(?:\.|$)))?{_DECIMAL} ?s?", text)
    return None if time is None else 60 * int(time[1] or 0) + float(time[2])


def read_start(value: object) -> float:
    if (seconds := _seconds(value)) is None:
        raise InputError(f"from must be a time in the video, such as 12.5 or 1:05, not {shown(value)}.")
    return seconds


def read_retake(value: Any) -> tuple[Span, ...]:
    if isinstance(value, tuple | list):
        listed = value if value and all(isinstance(span, tuple | list) for span in value) else [value]
    else:
        listed = [re.split("[-\N{EN DASH}]", span) for span in re.split("[,|]", str(value))]
    spans = []
    for span in listed:
        match [*map(_seconds, span)]:
            case [float(start), float(end)] if start < end and len(listed) <= MAX_RETAKES:
                spans.append((start, end))
            case _:
                raise InputError(
                    f"retake must be START-END in seconds, such as 3-5, or up to {MAX_RETAKES} of those with commas, "
                    f"not {shown(value)}."
                )
    return tuple(spans)


def read_mannerisms(value: object) -> Mannerisms | None:
    if is_original(value):
        return None
    if not isinstance(value, Mannerisms):
        raise InputError(f"mannerisms come from a video or a take, and cannot be {str(value)[:60]!r}.")
    return value


def read_text(value: str) -> str:
    parse_script(value)
    return value


def read_direction(value: str) -> str:
    check_direction(value)
    return value


def read_idle(value: float | str) -> float:
    return number("idle", value.strip().removesuffix("s") if isinstance(value, str) else value, 0.1, MAX_IDLE_SECONDS)


def read_loop(value: object) -> bool:
    word = str(value).strip().lower()
    if word not in ("true", "yes", "1", "false", "no", "0"):
        raise InputError(f"loop must be true or false, not {str(value)[:60]!r}.")
    return word in ("true", "yes", "1")
