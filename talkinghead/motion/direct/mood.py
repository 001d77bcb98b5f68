"""Plays emotions over a take: one throughout, or several in turn."""

from collections import defaultdict
from collections.abc import Sequence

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
