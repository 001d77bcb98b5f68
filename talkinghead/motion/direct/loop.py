"""Makes a take end as it began."""

import numpy as np

from talkinghead.core.take.curves import CURVES, POSE, SPEECH_RELAX
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.direct import lip_state as lips
from talkinghead.motion.direct.layer import all_curves, held
from talkinghead.motion.direct.pins import Pins, bent, nearness, taken_over

REACH_SECONDS, CALM_SECONDS = 1.0, 0.3
QUICK_SECONDS = 0.16  # for a syllable or a blink that the join cuts through
PARTED = 0.005  # eye spans between the lips, from which it starts to


def looped(motion: Motion) -> Motion:
    """A take of the same length whose last frame is its first, and which passes through that pose at rest."""
    fps, count, curves = float(motion.fps), motion.frames, all_curves(motion)
    if count == 1:
        return Motion(motion.fps, curves, motion.phonemes)
    ends, gap = np.array([0, count - 1]), lips.gap(motion)
    reach = min(REACH_SECONDS * fps, count / 2)
    calm, quick = (min(seconds * fps, count / 4) for seconds in (CALM_SECONDS, QUICK_SECONDS))
    # Lips that are shut stay shut.
    lip_share = nearness(ends, quick, count) * smoothstep(gap, lips.MEETING, 2 * lips.MEETING)
    lip_share[ends] = 1
    narrower = ends[gap[ends].argmin()]

    def meeting(values: np.ndarray) -> Pins:
        return Pins(ends, np.full(2, values[ends].mean()))

    for name, curve in curves.items():
        if name in lips.gap_of_shape() and not name.startswith("mouthStretch"):
            joined = curve + lip_share * (curve[narrower] - curve)
        elif name.startswith(("mouth", "eyeBlink")):
            lasting = held(curve, fps)
            passing = curve - lasting
            joined = bent(lasting, meeting(lasting), reach, calm)
            joined += taken_over(passing, Pins(ends, np.full(2, passing[ends].min())), quick)
        else:
            joined = bent(curve, meeting(curve), reach, calm)
        joined[-1] = joined[0]  # to the last bit
        curves[name] = joined.clip(0, 1) if name in CURVES and name not in POSE else joined
    if gap.max() > PARTED:
        # The renderer lets a portrait's smile return away from speech, and cannot see speech across the join.
        curves["relax"] = np.maximum(curves["relax"], SPEECH_RELAX)
    return Motion(motion.fps, curves, motion.phonemes)
