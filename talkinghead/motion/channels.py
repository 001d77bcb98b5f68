"""The channels that the networks generate, and the description of a portrait that they are given."""

import numpy as np

from talkinghead.core.take.curves import POSE
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement, attitude_deg, eye_opening, mouth_width, smile_lift

# A name without a side moves both.
LIPS = (
    "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthSmile", "mouthStretch",
    "mouthRollLower", "mouthRollUpper", "mouthLowerDown", "mouthUpperUp",
)  # fmt: skip
BROWS = ("browInnerUp", "browOuterUp", "browDown")
# The voice says when a head moves, but not which way. So its speed, over the speaker's usual one, is a channel too:
# the denoiser learns that from the voice, and the pose from that.
HEAD = (*POSE, "stir")
# Gaze is in degrees, without the turn that holds the camera. blinkUrge is a smooth bump around each blink, which a
# small network can learn where it would blur a spike.
EYES = ("gazeYaw", "gazePitch", "blinkUrge")
# squint is negative for wide eyes. smileSkew is the share of a smile that goes over to the subject's left, and
# mouthAside moves the whole mouth there.
FACE = (*BROWS, "squint", "cheekSquint", "smileSkew", "mouthAside")
GROUPS = (HEAD, EYES, FACE)
CHANNELS = HEAD + EYES + FACE
SIDED = ("headYaw", "headRoll", "headX", "gazeYaw", "smileSkew", "mouthAside")  # a mirror changes their sign
TRAITS = 7
STRIDE = 2  # frames in a token
TAIL, FRESH = 16, 48  # tokens of a window: those known from the last one, and those to make
PLANNED, KEPT = 8, 2  # tokens. A stream plans further than it uses, since motion that must end at once is cramped


def columns(*names: str) -> list[int]:
    return [CHANNELS.index(name) for name in names]


def portrait_traits(points: np.ndarray, neutral: np.ndarray) -> np.ndarray:
    """(..., TRAITS): a face's pitch, yaw and roll, then its expression, from its points in a picture."""
    place = Placement.fit(points, neutral)
    head = place.to_head(points)
    brows = head[..., [lm.LEFT_BROW_MIDDLE, lm.RIGHT_BROW_MIDDLE], 1].mean(-1)
    expression = np.stack([mouth_width(head), smile_lift(head), eye_opening(head), brows], -1)
    return np.concatenate([attitude_deg(place.rotation), expression], -1).astype(np.float32)
