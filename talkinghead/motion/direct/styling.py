"""What the options ask of a whole take, wherever it came from: more or less motion, and an emotion."""

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cuefile import parse_emotion
from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.motion import reflexes
from talkinghead.motion.direct.acting import apply_emotions
from talkinghead.motion.direct.layer import all_curves, held, hold_camera

LIDS = ("eyeBlinkLeft", "eyeBlinkRight")


def styled(motion: Motion, options: Options) -> Motion:
    """The scales of lips and blinks are for motion, so they leave an emotion's smile and lids as they are."""
    if options.lips != 1:
        motion = scale_lips(motion, options.lips)
    if options.blink != 1:
        motion = scale_blinks(motion, options.blink)
    if options.emotion:
        motion = apply_emotions(motion, [parse_emotion(options.emotion)])
    return motion if options.head == 1 else scale_head(motion, options.head)


def scale_lips(motion: Motion, factor: float) -> Motion:
    curves = all_curves(motion)
    for name in SHAPES:
        if name.startswith(("jaw", "mouth", "tongue")):
            curves[name] = (factor * curves[name]).clip(0, 1)
    return Motion(motion.fps, curves, motion.phonemes)


def scale_head(motion: Motion, factor: float) -> Motion:
    """The eyes keep looking where they did."""
    curves = all_curves(motion)
    hold_camera(curves, *((factor - 1) * curves[name] for name in ("headYaw", "headPitch")))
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
