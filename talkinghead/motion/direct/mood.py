"""Plays emotions over a take: one throughout, or several in turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from talkinghead.core.directing.cues import EmotionCue, sided
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.take.motion import Motion
from talkinghead.motion.direct.layer import Layer, softened

CHANGE_SECONDS = 0.6
# What an emotion replaces, when the take already holds one.
EXPRESSION = (
    "browDown", "browInnerUp", "browOuterUp", "eyeBlink", "eyeSquint", "eyeWide", "cheekSquint", "noseSneer",
    "mouthSmile", "mouthFrown", "mouthStretch", "mouthPress", "mouthShrugLower", "mouthRollLower", "mouthRollUpper",
    "mouthUpperUp", "mouthLowerDown", "mouthFunnel", "jawOpen", "relax",
)  # fmt: skip


def commitment(strength: float) -> float:
    """How far the old expression gives way. Half a frown on half a grin would be neither."""
    return 1 - (1 - strength) ** 3


def apply_emotion(motion: Motion, emotion: EmotionCue) -> Motion:
    """The take with one emotion, as `parse_emotion` gives it."""
    return apply_emotions(motion, [emotion])


def apply_emotions(motion: Motion, cues: Sequence[EmotionCue]) -> Motion:
    fps, count = float(motion.fps), motion.frames
    steps: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(count))
    replaced = np.zeros(count)
    for frames, cue in _turns(cues, fps, count):
        replaced[frames] = commitment(cue.strength)
        for name, value in EMOTIONS[cue.name].pose.items():
            for curve in sided(name):
                steps[curve][frames] = value * (commitment(cue.strength) if name == "relax" else cue.strength)
    layer = Layer(motion)
    layer.drop(EXPRESSION, np.s_[:], softened(replaced, CHANGE_SECONDS, fps))
    layer.added.update({name: softened(values, CHANGE_SECONDS, fps) for name, values in steps.items()})
    return layer.applied()


def _turns(cues: Sequence[EmotionCue], fps: float, count: int) -> Iterator[tuple[slice, EmotionCue]]:
    """Runs of frames and the emotion that rules each: of those in force, the last to begin."""
    ordered = sorted(cues, key=lambda cue: cue.at)
    starts = [min(round(cue.at * fps), count - 1) for cue in ordered]
    ends = [count if cue.until is None else round(cue.until * fps) for cue in ordered]
    edges = sorted({*starts, *ends})
    begun, in_force = 0, list[int]()
    for start, end in pairwise(edges):
        while begun < len(ordered) and starts[begun] <= start:
            in_force.append(begun)
            begun += 1
        while in_force and ends[in_force[-1]] <= start:
            in_force.pop()
        if in_force:
            yield slice(start, end), ordered[in_force[-1]]
