"""What a job may ask of the performance. Every front end validates it here.

Paths and run-time settings are left out, so that a remote client cannot name them.

An option is one field of `Options`. From that come its flag, its checking, and its place among an avatar's defaults.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, get_args

import numpy as np

from talkinghead.core import values as v
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.take.framerate import parse_fps
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.core.take.parts import parse_parts
from talkinghead.core.values import DEFAULT_FPS, DEFAULT_MAX_SIDE, Background, Fit, Size, number, whole_number
from talkinghead.core.voice_names import language_of

PRESETS: dict[str, dict[str, object]] = {
    name: {"size": size, "loudness": -14, "captions": "words"}
    for name, size in {"reel": (1080, 1920), "square": (1080, 1080), "wide": (1920, 1080)}.items()
}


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


def _one_of(name: str, words: Any, group: str, meaning: str) -> Flag:
    """`words` is a `Literal`."""
    return Flag(lambda value: v.choice(name, value, get_args(words)), group, "|".join(get_args(words)), meaning)


def _preset(value: object) -> str | None:
    return None if v.is_original(value) else v.choice("preset", value, list(PRESETS))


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
        Flag(
            v.read_size,
            "picture",
            "N|WxH",
            f"the longer side, or both (default: the portrait's, to {DEFAULT_MAX_SIDE})",
        ),
    ] = None
    aspect: Annotated[
        Fraction | None,
        Flag(v.read_aspect, "picture", "W:H", "the shape, such as 9:16 or 1:1 (default: the portrait's)"),
    ] = None
    fit: Annotated[
        Fit, _one_of("fit", Fit, "picture", "reshape by cropping around the face (the default) or by padding")
    ] = "crop"
    background: Annotated[
        Background | None,
        Flag(v.read_background, "picture", "WHAT", "a colour, picture or video, or transparent (default: its own)"),
    ] = None
    watermark: Annotated[
        str | None, Flag(v.read_watermark, "picture", "TEXT", 'a visible label in the corner, such as "AI-generated"')
    ] = None
    fps: Annotated[
        Fraction,
        Flag(parse_fps, "picture", "N", f"frames a second, such as 24, 30, 60 or 30000/1001 (default: {DEFAULT_FPS})"),
    ] = Fraction(DEFAULT_FPS)
    preset: Annotated[
        str | None,
        Flag(_preset, "post", "|".join(PRESETS), "1080x1920, 1080x1080 or 1920x1080, with captions, at -14 LUFS"),
    ] = None
    captions: Annotated[
        v.Captions, _one_of("captions", v.Captions, "post", "burn in a few words at a time, or lines (default: off)")
    ] = "off"
    zoom: Annotated[
        float,
        Flag(
            lambda value: number("zoom", value, v.MIN_ZOOM, v.MAX_ZOOM),
            "post",
            "X",
            f"the presenter's size, {v.MIN_ZOOM} to {v.MAX_ZOOM} (default: 1)",
        ),
    ] = 1.0
    position: Annotated[
        v.Position,
        Flag(v.read_position, "post", "WHERE", f"{', '.join(get_args(v.Place))}, or X,Y as shares of the frame"),
    ] = "center"
    camera: Annotated[v.Camera, _one_of("camera", v.Camera, "post", "how the camera moves (default: still)")] = "still"
    logo: Annotated[np.ndarray | None, Flag(v.read_logo, "post", "FILE", "a picture to show in a corner")] = None
    loudness: Annotated[
        float | None,
        Flag(v.read_loudness, "post", "LUFS", "such as -14 (default: a recording's own, and -16 for --text)"),
    ] = None
    seed: Annotated[
        int,
        Flag(
            lambda value: whole_number("seed", value, 0, v.MAX_SEED),
            "performance",
            "N",
            "another seed gives other nods and blinks (default: 0)",
        ),
    ] = 0
    retake: Annotated[
        tuple[v.Span, ...] | None,
        Flag(v.read_retake, "performance", "START-END", "new motion for those seconds only, such as 3-5", False),
    ] = None
    lips: Annotated[float, _scale("lips", v.MAX_LIPS, "size of lip motion")] = 1.0
    head: Annotated[float, _scale("head", v.MAX_HEAD, "size of head motion")] = 1.0
    blink: Annotated[float, _scale("blink", v.MAX_BLINK, "rate of blinks")] = 1.0
    emotion: Annotated[
        str | None,
        Flag(
            v.read_emotion,
            "performance",
            "NAME[:X]",
            "neutral, happy, sad, angry, surprised, fearful or disgusted, with a strength from 0 to 1",
        ),
    ] = None
    mannerisms: Annotated[
        Mannerisms | None, Flag(v.read_mannerisms, "performance", "FILE", "move like the person in a video or a take")
    ] = None
    voice: Annotated[
        str | Path | None,
        Flag(v.read_voice, "speech", "NAME", "who speaks --text: ljspeech, john, cori or a Piper voice"),
    ] = None
    language: Annotated[
        str | None, Flag(v.read_language, "speech", "CODE", "the language of the words, such as es; it picks a voice")
    ] = None
    speed: Annotated[
        float,
        Flag(
            lambda value: number("speed", value, v.MIN_SPEED, v.MAX_SPEED),
            "speech",
            "X",
            f"the pace at which --text is spoken, {v.MIN_SPEED} to {v.MAX_SPEED} (default: 1)",
        ),
    ] = 1.0
    lexicon: Annotated[
        dict[str, str] | None, Flag(v.read_lexicon, "speech", "FILE", "how to say words, by respelling or IPA")
    ] = None
    text: Annotated[
        str | None,
        Flag(v.read_text, "speech", "TEXT", "words to speak, or what --audio says; tags such as [nod] too", False),
    ] = None
    idle: Annotated[float | None, Flag(v.read_idle, "speech", "SECONDS", "listen in silence for so long", False)] = None
    start: Annotated[
        float | None,
        Flag(v.read_start, "speech", "SECONDS", "with --video: replace only what the speech covers from here", False),
    ] = None
    direction: Annotated[
        str | None,
        Flag(v.read_direction, "direction", "TEXT", 'in plain words: "smile, nod at 2s, then look away"', False),
    ] = None
    drive_parts: Annotated[
        tuple[str, ...] | None,
        Flag(parse_parts, "direction", "PARTS", "what --drive moves, of lips,head,eyes,brows (default: all)", False),
    ] = None
    loop: Annotated[
        bool, Flag(v.read_loop, "direction", None, "begin and end on the resting face, so that loops join", False)
    ] = False
    given: frozenset[str] = frozenset()

    @property
    def see_through(self) -> bool:
        """Whether the background asks for an output with alpha."""
        if self.background is None or isinstance(self.background, Path):
            return False
        return bool(np.asarray(self.background)[..., 3].min() < 255)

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
        # So do a voice and a language.
        if self.voice and "language" not in self.given:
            values.pop("language", None)
        elif self.language and language_of(str(values.get("voice"))) != language_of(self.language):
            values.pop("voice", None)
        values |= self._given_values()
        return Options(**values, given=frozenset(values))

    def settled(self, defaults: Mapping[str, object]) -> "Options":
        """What the stages take: these options, then their preset, then an avatar's `defaults`, then its preset."""
        merged = self.over(PRESETS.get(self.preset or "", {})).over(defaults)
        return merged.over(PRESETS.get(merged.preset or "", {}))

    def remembered(self) -> dict[str, object]:
        """What an avatar keeps of these as its defaults."""
        values = self._given_values()
        if isinstance(self.voice, Path):
            raise InputError(f"{self.voice}: an avatar remembers a voice by name. Give this file with each --text.")
        if isinstance(self.background, Path):
            raise InputError(f"{self.background}: an avatar cannot hold a video behind it. Give this with each job.")
        return {name: value for name, value in values.items() if value is not None and FLAGS[name].remembered}

    def _given_values(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in FLAGS if name in self.given}


def _is_aspect(sides: tuple[int, ...]) -> bool:
    return max(sides) <= v.MAX_ASPECT * min(sides)


FLAGS: dict[str, Flag] = {
    field.name: extra for field in fields(Options) for extra in get_args(field.type) if isinstance(extra, Flag)
}
# What a live stream takes, of those that text can set.
STREAMED = ("size", "aspect", "fit", "background", "watermark", "fps", "seed", "lips", "head", "blink", "emotion")


def spelt(name: str) -> str:
    """An option's or an input's flag, without its dashes. Python cannot call a keyword `from`."""
    return "from" if name == "start" else name.replace("_", "-")
