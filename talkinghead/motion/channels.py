"""The channels that the networks generate, and the description of a portrait that they are given."""

import numpy as np

from talkinghead.core.take.curves import POSE
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_opening, lip_thickness, mouth_width, smile_lift

# A name without a side moves both.
LIPS = (
    "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthSmile", "mouthStretch",
    "mouthRollLower", "mouthRollUpper", "mouthLowerDown", "mouthUpperUp",
)  # fmt: skip
BROWS = ("browInnerUp", "browOuterUp", "browDown")
# blinkUrge is a smooth bump around each blink, which a small network can learn where it would blur a spike.
# Gaze is in degrees away from the camera.
UPPER = (*BROWS, "blinkUrge", "gazeYaw", "gazePitch")
GROUPS = (LIPS, UPPER, POSE)
CHANNELS = LIPS + UPPER + POSE
TRAITS = 7
STRIDE = 2  # frames in a token
TAIL, FRESH = 8, 32  # tokens of a window: those known from the last one, and those to make


def traits(head: np.ndarray) -> np.ndarray:
    """A face's shape and rest expression, from its points in head space."""
    y = head[:, 1]
    chin = y[lm.LOWER_LIP_EDGE] - y[lm.CHIN]
    philtrum = y[lm.NOSE_BASE] - y[lm.UPPER_LIP_EDGE]
    brows = y[[lm.LEFT_BROW_MIDDLE, lm.RIGHT_BROW_MIDDLE]].mean()
    mouth = mouth_width(head), smile_lift(head), lip_thickness(head)
    return np.array([*mouth, chin, philtrum, eye_opening(head), brows], "f")
