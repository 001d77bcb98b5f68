"""Plays emotions and gestures over a take."""

import math
import zlib
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import scipy

from talkinghead.core.directing.cues import EmotionCue, GestureCue, sided
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES, Gesture
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.direct.layer import GAZE, SIGNED, Curves, Layer, softened

CHANGE_SECONDS = 0.6
# What an emotion replaces, when the take already holds one.
EXPRESSION = (
    "browDown", "browInnerUp", "browOuterUp", "eyeBlink", "eyeSquint", "eyeWide", "cheekSquint", "noseSneer",
    "mouthSmile", "mouthFrown", "mouthStretch", "mouthPress", "mouthShrugLower", "mouthRollLower", "mouthRollUpper",
    "mouthUpperUp", "mouthLowerDown", "mouthFunnel", "jawOpen", "relax",
)  # fmt: skip
QUICKEST = 0.6  # of its own time, for a gesture that is hurried
SACCADE_SECONDS = 0.1  # the eyes get there first, and the head follows
SIZE_SPREAD, TIMING_SPREAD = 0.12, 0.04  # so that no two nods are the same
# A shape, and the held ones that give way to it: nobody smiles and frowns at once.
OPPOSED = {
    "mouthSmile": ("mouthFrown", "mouthShrugLower", "mouthStretch", "mouthPress", "noseSneer"),
    "mouthFrown": ("mouthSmile", "cheekSquint"),
    "mouthPucker": ("mouthSmile", "mouthStretch"),
    "jawOpen": ("mouthPress", "mouthShrugLower"),
    "browDown": ("browInnerUp", "browOuterUp"),
    "browOuterUp": ("browDown",),
    "eyeWide": ("eyeSquint", "eyeBlink"),
    "eyeSquint": ("eyeWide",),
}


def commitment(strength: float) -> float:
    """How far the old expression gives way. Half a frown on half a grin would be neither."""
    return 1 - (1 - strength) ** 3


def apply_emotions(motion: Motion, cues: Sequence[EmotionCue]) -> Motion:
    fps, spans = float(motion.fps), []
    for cue in sorted(cues, key=lambda cue: cue.at):
        spans.append((slice(min(round(cue.at * fps), motion.frames - 1), cue.until and round(cue.until * fps)), cue))
    return in_turn(motion, spans)


def in_turn(motion: Motion, spans: Sequence[tuple[slice, EmotionCue]]) -> Motion:
    """The take with each emotion in its frames. Where they overlap, the last in the list rules."""
    layer, ruling = Layer(motion), np.full(motion.frames, -1)
    strengths: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(spans) + 1))  # the last is for no emotion
    for index, (frames, cue) in enumerate(spans):
        ruling[frames] = index
        for name, value in EMOTIONS[cue.name].pose.items():
            strengths[name][index] = value * (commitment(cue.strength) if name == "relax" else cue.strength)
    for name, values in strengths.items():
        for curve in sided(name):
            layer.added[curve] += softened(values[ruling], CHANGE_SECONDS, layer.fps)
    replaced = np.array([*(commitment(cue.strength) for _, cue in spans), 0])
    layer.drop(EXPRESSION, np.s_[:], softened(replaced[ruling], CHANGE_SECONDS, layer.fps))
    return layer.applied()


def seconds_of(cue: GestureCue) -> float:
    own = GESTURES[cue.name].seconds
    return own if cue.until is None else max(cue.until - cue.at, min(QUICKEST * own, 1))


def apply_gestures(motion: Motion, cues: Sequence[GestureCue], seed: int) -> Motion:
    layer = Layer(motion)
    for cue in cues:
        act(layer, cue, cue.at, seed)
    return layer.applied()


def act(layer: Layer, cue: GestureCue, start: float, seed: int) -> None:
    """Adds the gesture from second `start` of the layer. In a stream, it may have begun before the layer does."""
    gesture, seconds, fps = GESTURES[cue.name], seconds_of(cue), layer.fps
    frames = slice(max(math.ceil(start * fps), 0), min(math.floor((start + seconds) * fps) + 1, layer.motion.frames))
    times = np.arange(frames.start, frames.stop) / fps - start
    rng = np.random.default_rng([seed, round(1000 * cue.at), zlib.crc32(cue.name.encode())])
    for name, values in _played(gesture, times, seconds, rng).items():
        # A slight wink still shuts the eye.
        whole = name == "relax" or (name.startswith("eyeBlink") and cue.name.startswith("wink"))
        values = values * (commitment(cue.strength) if whole else cue.strength)
        for curve in sided(name):
            added = layer.added[curve][frames]
            added[:] = added + values if name in SIGNED else np.maximum(added, values)
    presence = commitment(cue.strength) * _envelope(times, seconds, gesture.rise, gesture.fall)
    for name in gesture.pose:
        layer.drop(OPPOSED.get(name.removesuffix("Left").removesuffix("Right"), ()), frames, presence)
    if cue.name.startswith(("wink", "eye_roll")):  # a blink of the other eye would hide it
        stare = commitment(cue.strength) * _envelope(times, seconds, 0.08, 0.08)
        layer.stare[frames] = np.maximum(layer.stare[frames], stare)


def _envelope(times: np.ndarray, seconds: float, rise: float, fall: float) -> np.ndarray:
    """Up, held and down. A muscle pulls quickly and settles slowly, so the steep part of each comes early."""
    hurry = min(1, seconds / (rise + fall))
    up, down = (times / (hurry * rise)).clip(0, 1), ((times - seconds) / (hurry * fall) + 1).clip(0, 1)
    return smoothstep(up**0.85, 0, 1) * smoothstep(down**0.85, 1, 0)


def _played(gesture: Gesture, times: np.ndarray, seconds: float, rng: np.random.Generator) -> Curves:
    """What the gesture adds to each curve, at `times` from its start."""
    played: Curves = defaultdict(lambda: np.zeros(len(times)))
    posed = _envelope(times, seconds, gesture.rise, gesture.fall)
    # The eyes come back as the head starts to.
    glance = _envelope(times, seconds - min(gesture.fall - SACCADE_SECONDS, seconds / 3), *[SACCADE_SECONDS] * 2)
    for name, value in gesture.pose.items():
        played[name] += value * (glance if name in GAZE else posed)
    repeats = max(1, round(seconds / gesture.seconds))
    phases = times / seconds * repeats
    # Each repeat is a little early or late in its middle, and keeps its ends.
    phases += rng.uniform(-TIMING_SPREAD, TIMING_SPREAD, repeats + 1)[phases.astype(int)] * np.sin(np.pi * phases) ** 2
    for name, keys in gesture.strokes.items():
        when, values = np.array([(0, 0), *keys]).T
        when = (np.arange(repeats)[:, None] + when / gesture.seconds).ravel()
        values = np.tile(values, repeats)
        if name.startswith("head"):
            values *= rng.uniform(1 - SIZE_SPREAD, 1 + SIZE_SPREAD, len(values))
        # The zeros outside make it start and end at rest.
        stroke = scipy.interpolate.PchipInterpolator([-1, *when, repeats, repeats + 1], [0, *values, 0, 0])
        played[name] += stroke(phases.clip(0, repeats))
    return played
