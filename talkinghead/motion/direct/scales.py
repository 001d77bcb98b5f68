"""More or less of a take's lip motion, head motion and blinking, wherever the take came from."""

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.motion import reflexes
from talkinghead.motion.direct.layer import all_curves, held, turn_eyes

LIDS = ("eyeBlinkLeft", "eyeBlinkRight")


def scale_lips(motion: Motion, factor: float) -> Motion:
    curves = all_curves(motion)
    for name in SHAPES:
        if name.startswith(("jaw", "mouth", "tongue")):
            curves[name] = (factor * curves[name]).clip(0, 1)
    return Motion(motion.fps, curves, motion.phonemes)


def scale_head(motion: Motion, factor: float) -> Motion:
    """The eyes keep looking where they did."""
    curves = all_curves(motion)
    turn_eyes(curves, *((1 - factor) * reflexes.HOLDS_CAMERA * curves[name] for name in ("headYaw", "headPitch")))
    curves |= {name: factor * curves[name] for name in POSE} | {"breath": min(factor, 1) * curves["breath"]}
    return Motion(motion.fps, curves, motion.phonemes)


def scale_blinks(motion: Motion, rate: float) -> Motion:
    """Blinks are left out, or placed between the take's own. Winks and lowered lids stay."""
    curves = all_curves(motion)
    both = np.minimum(*(curves[name] for name in LIDS))
    passing = both - held(both, float(motion.fps))
    urge = Motion(motion.fps, {"urge": passing}).resample(FPS).curves["urge"]
    blinks = reflexes.blinks(reflexes.peaks(urge), len(urge), rate)
    blinks = Motion(FPS, {"blinks": blinks}).resample(motion.fps).curves["blinks"]
    curves |= {name: np.maximum(curves[name] - passing, blinks[: motion.frames]) for name in LIDS}
    return Motion(motion.fps, curves, motion.phonemes)
