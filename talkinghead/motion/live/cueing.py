"""Keeps the cues of a stream, and plays them over its latest frames."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.directing.anchors import placed
from talkinghead.core.directing.cuefile import read_cues
from talkinghead.core.directing.cues import Cue, EmotionCue, GestureCue, KeyCue
from talkinghead.core.directing.tags import MAX_TAG_SECONDS, parse_script, tag_cues
from talkinghead.core.errors import InputError
from talkinghead.core.take.motion import Motion
from talkinghead.core.words import Word
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.direct.acting import act, in_turn, seconds_of
from talkinghead.motion.direct.layer import Layer, all_curves, hold_camera
from talkinghead.motion.direct.wording.director import direction_cues

LiveCues = str | Cue | Mapping[str, Any] | Sequence[Mapping[str, Any] | Cue]

DIRECTION_SECONDS = 10  # what "throughout" and "at the end" refer to, in a stream that has no end
MAX_WAITING, MAX_GESTURES = 1000, 8  # cues that are not over, and gestures at one moment
KEY_RISE, KEY_FALL = 10, 15  # frames


def read(source: LiveCues, notices: list[str]) -> list[Cue]:
    """Text is tags or a direction in words, and never a path. A cue with no time starts at once."""
    if isinstance(source, str):
        if "[" in source:
            return _tags(source)
        return direction_cues(source, DIRECTION_SECONDS, notices)
    if isinstance(source, Mapping) and "cues" in source:
        return placed(read_cues(source), None)  # which refuses a cue on a word
    entries = source if isinstance(source, list | tuple) else [source]
    return placed(read_cues([_timed(entry) for entry in entries]), None)


def _timed(entry: Any) -> Any:
    untimed = isinstance(entry, Mapping) and not any(str(key).strip().lower() == "at" for key in entry)
    return {"at": 0, **entry} if untimed else entry


def _tags(text: str) -> list[Cue]:
    script = parse_script(f"{text} end")  # tags take their times from words
    if len(script.words) > 1:
        raise InputError("a cue is either tags or a direction in words, not both. Give them one after the other.")
    end = sum(script.pauses.values())
    return tag_cues(script, [Word(end, end, "end")])


@dataclass(frozen=True)
class _Placed:
    cue: Cue
    start: int  # a frame of the stream
    end: float  # infinite for an emotion that stays

    def frames_from(self, first: int) -> slice:
        return slice(max(self.start - first, 0), None if self.end == math.inf else int(self.end - first))


class Cueing:
    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._placed: list[_Placed] = []  # by their starts

    def add(self, cues: Sequence[Cue], origin: float, unsettled: int) -> None:
        """Their times count from second `origin` of the stream. Frames before `unsettled` can no longer change."""
        every = sorted([*self._placed, *(_place(cue, origin, unsettled) for cue in cues)], key=lambda one: one.start)
        if len(every) > MAX_WAITING:
            raise InputError(f"more than {MAX_WAITING:,} cues would be waiting. Give them as they become due.")
        spans = [(one.start, one.end) for one in every if isinstance(one.cue, GestureCue)]
        starts, ends = np.reshape(spans, (-1, 2)).T
        if ((starts <= starts[:, None]) & (starts[:, None] < ends)).sum(1).max(initial=0) > MAX_GESTURES:
            raise InputError(f"more than {MAX_GESTURES} gestures would play at once. Give them different times.")
        self._placed = every

    def cancel(self, unsettled: int) -> None:
        """Only the emotions that have begun stay."""
        self._placed = [one for one in self._placed if isinstance(one.cue, EmotionCue) and one.start < unsettled]

    def over(self, window: Motion, first: int, wanted: range) -> Motion:
        """The window, which begins at frame `first` of the stream, with the cues played in its `wanted` frames."""
        self._forget(first)
        begun = [one for one in self._placed if one.start < first + window.frames]
        if emotions := [(one.frames_from(first), one.cue) for one in begun if isinstance(one.cue, EmotionCue)]:
            window = in_turn(window, emotions)
        playing = [one for one in begun if one.start < wanted.stop and one.end >= wanted.start]
        if gestures := [(one.start, one.cue) for one in playing if isinstance(one.cue, GestureCue)]:
            layer = Layer(window)
            for start, cue in gestures:
                act(layer, cue, (start - first) / FPS, self._seed + start)
            window = layer.applied()
        for one in playing:
            if isinstance(one.cue, KeyCue):
                window = _held(window, one.cue, one, first + np.arange(window.frames))
        return window

    def _forget(self, first: int) -> None:
        lasting = [index for index, one in enumerate(self._placed) if one.end == math.inf and one.start <= first]
        self._placed = [
            one
            for index, one in enumerate(self._placed)
            if one.end > first and not (isinstance(one.cue, EmotionCue) and lasting and index < lasting[-1])
        ]


def _place(cue: Cue, origin: float, unsettled: int) -> _Placed:
    start = round((origin + cue.at) * FPS)
    if isinstance(cue, GestureCue):
        if seconds_of(cue) > MAX_TAG_SECONDS:
            raise cue.refusal(f"a live gesture may last up to {MAX_TAG_SECONDS} s. Shorten it.")
        return _Placed(cue, start, start + math.ceil(seconds_of(cue) * FPS))
    length = math.ceil((cue.until - cue.at) * FPS) if cue.until else 0
    if isinstance(cue, EmotionCue):
        return _Placed(cue, start, start + (length or math.inf))
    reached = max(start, unsettled + KEY_RISE)
    return _Placed(cue, reached - KEY_RISE, max(start + length, reached) + KEY_FALL)


def _held(window: Motion, cue: KeyCue, placed: _Placed, frames: np.ndarray) -> Motion:
    """A take is bent toward a key from its own value there. A stream does not know that yet, so it fades over."""
    rise, fall = smoothstep(frames - placed.start, 0, KEY_RISE), smoothstep(placed.end - frames, 0, KEY_FALL)
    curves, share = all_curves(window), cue.strength * rise * fall
    turns = (share * (cue.pose.get(name, curves[name]) - curves[name]) for name in ("headYaw", "headPitch"))
    hold_camera(curves, *turns)
    for name, value in cue.pose.items():
        curves[name] += share * (value - curves[name])
    return Motion(FPS, curves)
