"""Makes a take begin and end on its avatar's resting face, so that any two loops of one avatar can be joined."""

import numpy as np

from talkinghead.core.options import Options
from talkinghead.core.take.curves import CURVES, POSE, SPEECH_RELAX
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state as lips
from talkinghead.motion.direct.layer import Layer, all_curves, hold_camera
from talkinghead.motion.direct.styling import styled

REACH_SECONDS, CALM_SECONDS = 1.0, 0.3
QUICK_SECONDS = 0.16  # for a syllable or a blink that the join cuts through
SPOKEN_OR_BLINKED = ("jaw", "mouth", "tongue", "eyeBlink")


def looped(motion: Motion, defaults: Options | None = None) -> Motion:
    """A take of the same length that passes through the resting face, without speed, in its first and last frames.

    That face depends on the avatar's `defaults` alone: it is the portrait's own, with the emotion that they name.
    """
    rest = all_curves(styled(Motion(1, {"relax": np.zeros(1)}), defaults or Options()))
    layer, curves = Layer(motion), all_curves(motion)
    for face in (rest, curves):  # speech may be just across the join, and the portrait's smile must have given way
        face["relax"] = np.maximum(face["relax"], SPEECH_RELAX)
    frames, last = np.arange(motion.frames), motion.frames - 1
    nearer_end = np.where(frames > last / 2, last, 0)
    slow, calm, quick = (
        smoothstep(np.abs(frames - nearer_end), max(min(seconds * float(motion.fps), last / parts), 0.5), 0)
        for seconds, parts in ((REACH_SECONDS, 2), (CALM_SECONDS, 4), (QUICK_SECONDS, 4))
    )

    def bent(curve: np.ndarray, resting: np.ndarray | float) -> np.ndarray:
        """It keeps its own motion on the way to rest, until the last moment."""
        return curve + calm * (curve[nearer_end] - curve) + slow * (resting - curve[nearer_end])

    turned = {name: bent(curves[name], rest[name]) for name in POSE}
    hold_camera(curves, *(turned[name] - curves[name] for name in ("headYaw", "headPitch")))
    for name, curve in curves.items():
        resting = rest.get(name, 0)
        if name.startswith(SPOKEN_OR_BLINKED):
            # One expression fades slowly into the other, but lips that speech has in hand are left to it for longer.
            fading = resting * (1 - layer.speech * (name in lips.parting())) - layer.lasting(name)
            joined = curve + slow * fading + quick * (resting - curve - fading)
        else:
            joined = bent(curve, resting)
        joined[[0, -1]] = resting  # to the last bit
        curves[name] = joined.clip(0, 1) if name in CURVES and name not in POSE else joined
    return Motion(motion.fps, curves, motion.phonemes)
