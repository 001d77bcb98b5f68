"""A face that listens. It is procedural: no footage that we train on shows anyone listening."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import scipy

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cues import GestureCue, sided
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.framerate import FrameRate, parse_fps
from talkinghead.core.take.motion import Motion
from talkinghead.motion import reflexes
from talkinghead.motion.direct.acting import apply_gestures
from talkinghead.motion.direct.layer import Layer, softened
from talkinghead.motion.lip_state import width

BLINK_SECONDS, NOD_SECONDS, SACCADE_SECONDS, BROW_SECONDS = 3.4, 6.0, 1.2, 13.0  # mean time from one to the next
SWAY = (0.8, 1.2, 0.9, 0.012, 0.006, 0.02)  # the spread of each curve of POSE
BREATH_DRIFT, BREATH_DEPTH = 0.35, (0.8, 0.1)  # seconds early or late, and a mean and spread: no two are alike
GAZE_DEG, GLANCE_DEG, GLANCE_SHARE = (1.8, 1.0), (7.0, 2.5), 0.12
TOWARD_DEG = 6.0, 17.0  # how far the head and the gaze turn to someone at the side
PHRASE_PAUSE, TURN_PAUSE, REACTION_SECONDS = 0.25, 1.5, 0.35


def idle(seconds: float, *, fps: FrameRate = 25, seed: int = 0) -> Motion:
    """A silent take with shut lips."""
    return _silent(seconds, fps, seed, lambda rng: _moments(rng, NOD_SECONDS, seconds - 1.2))


def listener(other_voice: np.ndarray, side: float, *, fps: FrameRate = 25, seed: int = 0) -> Motion:
    """A silent take that attends to someone whose voice is above 0.5 in the frames in which they talk.

    They are at `side`, from -1 at the picture's left to 1 at its right. It turns to them for most of their turn, and
    nods at the end of some of their phrases.
    """
    rate, rng = float(parse_fps(fps)), np.random.default_rng([seed, 2])
    seconds, talks, nods = len(other_voice) / rate, other_voice > 0.5, list[float]()
    ends = np.flatnonzero(np.diff(_bridged(talks, PHRASE_PAUSE, rate).astype(int)) < 0) / rate
    for moment in _moments(rng, NOD_SECONDS, seconds - 1.2):
        near = ends[(np.abs(ends - moment) < NOD_SECONDS / 3) & (ends < seconds - 1.2)]
        if len(near) or talks[round(moment * rate)]:
            nods.append(float(near[0]) if len(near) else moment)
    motion = _silent(seconds, fps, seed, lambda _: sorted(set(nods)))
    attends = _bridged(talks, TURN_PAUSE, rate).astype(float)
    attends = np.pad(attends, (round(REACTION_SECONDS * rate), 0))[: motion.frames]
    for moment in _moments(rng, 2 * NOD_SECONDS, seconds):  # a glance back at the camera
        attends[round(moment * rate) :][: round(rng.uniform(1.5, 3) * rate)] = 0
    layer = Layer(motion)
    layer.added["headYaw"] += side * TOWARD_DEG[0] * softened(attends, 0.8, rate)
    layer.added["gazeYaw"] += side * TOWARD_DEG[1] * softened(attends, 0.1, rate)
    return layer.applied()


def _bridged(talks: np.ndarray, pause: float, fps: float) -> np.ndarray:
    span = width(pause, fps)
    return scipy.ndimage.grey_closing(np.pad(talks, span), span)[span:-span]


def _silent(
    seconds: float, fps: FrameRate, seed: int, nodded: Callable[[np.random.Generator], Iterable[float]]
) -> Motion:
    rate = parse_fps(fps)
    times = np.arange(max(1, math.ceil(round(seconds * rate, 6)))) / float(rate)
    sway, breath, eyes, lids, nods, brows = np.random.default_rng(seed).spawn(6)

    def drift(step: float) -> np.ndarray:
        knots = step * np.arange(-2, seconds / step + 3)
        knots += step * sway.uniform(-0.2, 0.2, len(knots))
        return scipy.interpolate.CubicSpline(knots, sway.normal(size=len(knots)))(times)

    def sampled(curve: np.ndarray, moments: np.ndarray) -> np.ndarray:
        return np.interp(moments * FPS, np.arange(len(curve)), curve)

    curves = {name: size * (drift(2.4) + 0.2 * drift(0.7)) for name, size in zip(POSE, SWAY, strict=True)}
    gaze = np.column_stack([softened(axis, 0.06, float(rate)) for axis in _gaze(times, eyes).T])
    curves |= reflexes.looks(gaze, np.column_stack([curves["headYaw"], curves["headPitch"]]))
    curves |= dict.fromkeys(sided("browOuterUp"), (0.05 + 0.04 * drift(3.0)).clip(0, 1))
    breathing = times + reflexes.BREATH_SECONDS * breath.uniform(1, 2) + BREATH_DRIFT * drift(5.0)
    lungs = reflexes.breath(np.zeros(math.ceil(breathing.max() * FPS) + FPS))
    curves["breath"] = sampled(lungs, breathing) * (BREATH_DEPTH[0] + BREATH_DEPTH[1] * drift(5.0)).clip(0, 1)
    # Nothing is under way in the first or the last frames, which serve as thumbnails.
    blinked = np.fromiter(_moments(lids, BLINK_SECONDS, seconds - 0.5), float) * FPS
    blinks = reflexes.blinks(blinked, math.ceil(seconds * FPS) + 1)
    curves |= dict.fromkeys(sided("eyeBlink"), sampled(blinks, times))
    cues = []
    for at in nodded(nods):
        cues.append(GestureCue("nod", at=at, strength=nods.uniform(0.2, 0.4)))
    for at in _moments(brows, BROW_SECONDS, seconds - 1.2):
        cues.append(GestureCue("raise_brows", at=at, strength=brows.uniform(0.12, 0.25)))
    return apply_gestures(Motion(rate, curves), cues, seed)


def _moments(rng: np.random.Generator, apart: float, end: float) -> Iterator[float]:
    """Irregular times, `apart` seconds from each other on average."""
    time = 0.3 + rng.uniform(0, 0.6) * apart
    while time < end:
        yield time
        time += max(0.4, rng.gamma(4, apart / 4))


def _gaze(times: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """(frames, 2) degrees from the camera: from one of the speaker's eyes to the other, and now and then aside."""
    moments = list(_moments(rng, SACCADE_SECONDS, times[-1]))
    aside = rng.random((len(moments) + 1, 1)) < GLANCE_SHARE
    aside[0] = False
    targets = rng.normal(size=(len(aside), 2)).clip(-1.6, 1.6) * np.where(aside, GLANCE_DEG, GAZE_DEG)
    return targets[np.searchsorted(moments, times)]
