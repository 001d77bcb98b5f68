"""What a take's lips are doing, read from its curves."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, minimum_filter1d, uniform_filter1d

from talkinghead.core.models import weights
from talkinghead.core.take.curves import SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig

MEETING = 0.025  # eye spans: a smaller gap reads as closed lips
BRIDGED_SECONDS = 0.5  # a shorter pause is part of the speech
BUSY_SPEED = 0.1  # eye spans a second: lips that keep moving faster are talking


@cache
def gap_of_shape() -> dict[str, float]:
    """How far each shape parts the lips, for those that do. The rig is frozen with the take's format."""
    gaps = lip_gap(Rig.load(weights.packaged() / "rig").shapes)
    return {name: float(gap) for name, gap in zip(SHAPES, gaps, strict=True) if abs(gap) > 0.001}


def parting() -> list[str]:
    """The shapes whose job is to part or to shut the lips."""
    return [name for name, gap in gap_of_shape().items() if abs(gap) > 0.02]


def gap(motion: Motion) -> np.ndarray:
    """The eye spans between the lips in each frame."""
    gaps = gap_of_shape()
    return motion.matrix(list(gaps)).clip(0, 1) @ np.array(list(gaps.values()))


def width(seconds: float, fps: float) -> int:
    """The odd number of frames that a filter needs to span that time."""
    return 2 * round(seconds * fps / 2) + 1


def talking(motion: Motion) -> np.ndarray:
    """Whether each frame is in speech: by the phonemes, or by the lips in a take that has none."""
    fps = float(motion.fps)
    if motion.phonemes:
        voiced = np.zeros(motion.frames, bool)
        for start, end, _ in motion.phonemes:
            voiced[round(start * fps) : round(end * fps) + 1] = True
    else:
        gaps = gaussian_filter1d(gap(motion), 0.03 * fps, mode="nearest")
        speed = np.abs(np.diff(gaps, prepend=gaps[0])) * fps
        voiced = uniform_filter1d(speed, width(0.3, fps), mode="nearest") > BUSY_SPEED
    bridge = width(BRIDGED_SECONDS, fps)
    return minimum_filter1d(maximum_filter1d(np.pad(voiced, bridge), bridge), bridge)[bridge:-bridge]
