"""The network that moves the lower face as speakers do: what the rig's shapes, which only add up, leave out.

It changes neither the gap between the lips nor the mouth's width, so a take's curves keep their meaning.
"""

from collections.abc import Callable

import numpy as np

from talkinghead.core.models.layers import Standardise
from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_thickness, mouth_width
from talkinghead.face.rig import sides

CURVES = (
    "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthSmile", "mouthStretch",
    "mouthRollLower", "mouthRollUpper", "mouthLowerDown", "mouthUpperUp",
)  # fmt: skip
# From the 52 shapes to those, each the mean of its sides.
FROM_SHAPES = np.array([[(shape in sides(name)) / len(sides(name)) for name in CURVES] for shape in SHAPES], np.float32)
TRAITS = 3
UNIT = 0.02  # eye spans, about the size of what is learnt


def traits(head: np.ndarray) -> np.ndarray:
    """Of a face at rest, in head space: the mouth's width, the lips' thickness, and how far below the nose they are."""
    philtrum = head[lm.NOSE_BASE, 1] - head[lm.UPPER_LIP_TOP, 1]
    return np.array([mouth_width(head), lip_thickness(head), philtrum], np.float32)


def jaw_moves(moves: np.ndarray) -> np.ndarray:
    """How far each of the rig's (52, 478, axes) shapes moves the lower teeth."""
    is_jaw = np.array([name.startswith("jaw") for name in SHAPES])[:, None]
    return is_jaw * (0.3 * moves[:, lm.CHIN] + 0.7 * moves[:, lm.LOWER_LIP_EDGE])


class Shape(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self.modes = stored["modes"]  # (modes, 478, 3) in head space
        # Eye spans from the seam of closed lips down to the biting edges of the upper and the lower teeth.
        self.edges = stored["edges"].tolist()
        self._standardise = Standardise(stored / "standardise")
        self._first, self._second, (self._last, _) = ((one["weight"], one["bias"]) for one in stored / "layers")

    def for_face(self, face: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """From 52 values to the weights of the modes, for a face of those `traits`. At rest they are 0."""
        (first, first_bias), (second, second_bias) = self._first, self._second
        of_shapes = 4 * first[:, : len(CURVES)] @ FROM_SHAPES.T
        of_face = first[:, len(CURVES) :] @ np.tanh(self._standardise(face) / 2) + first_bias

        def weights(shapes: np.ndarray) -> np.ndarray:
            return self._last @ np.tanh(second @ np.tanh(of_shapes @ shapes + of_face) + second_bias)

        rest = weights(np.zeros(len(SHAPES), np.float32))
        return lambda shapes: weights(shapes) - rest
