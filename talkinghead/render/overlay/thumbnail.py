"""Chooses the frame that stands for a video."""

from collections.abc import Sequence

import cv2
import numpy as np

from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion

# What each shape costs at its full strength. A smile is welcome, and a half-made sound is not.
_COSTS = {
    "eyeBlink": 8, "eyeLook": 1, "eyeSquint": 0.3, "browDown": 1, "jawOpen": 3, "mouthFunnel": 3, "mouthPucker": 3,
    "mouthClose": 2, "mouthRoll": 1, "mouthPress": 0.5, "mouthFrown": 2, "mouthLowerDown": 0.7, "mouthStretch": 0.5,
    "noseSneer": 1, "cheekPuff": 2, "tongueOut": 5, "mouthSmile": -1,
}  # fmt: skip
_COST_A_DEGREE = 0.02  # of a turn away from the camera
_COST_AT_THE_ENDS = 0.3  # where a video behind the person has least to show
_SETTLED_SECONDS = 0.08  # on either side, so that it is no frame at the edge of a blink


def best_frame(takes: Sequence[Motion]) -> int:
    """The one in which all the faces have open eyes and a pleasant mouth, as nearly as any has."""
    weights = [next((cost for start, cost in _COSTS.items() if name.startswith(start)), 0) for name in SHAPES]
    frames = min(take.frames for take in takes)
    costs = sum(
        (take.matrix(SHAPES).clip(0, 1) @ weights + _COST_A_DEGREE * np.linalg.norm(take.matrix(POSE[:3]), axis=1))[
            :frames
        ]
        for take in takes
    )
    costs += _COST_AT_THE_ENDS * np.linspace(-1, 1, frames) ** 4
    window = np.ones((2 * round(_SETTLED_SECONDS * takes[0].fps) + 1, 1), np.uint8)
    return int(np.argmin(costs + cv2.dilate(np.reshape(costs, (-1, 1)), window)[:, 0]))
