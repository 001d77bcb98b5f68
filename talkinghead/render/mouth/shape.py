"""The network that moves the lower face as speakers do: what the rig's shapes, which only add up, leave out.

It changes neither the gap between the lips nor the mouth's width, so a take's curves keep their meaning.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn

from talkinghead.core.models.inference import inference
from talkinghead.core.models.networks import Network, Standardise, register_to_config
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


class Shape(Network):
    modes: Tensor  # (modes, 478, 3) in head space

    @register_to_config
    def __init__(self, modes: int = 16, width: int = 64) -> None:
        super().__init__()
        self.standardise = Standardise(TRAITS)
        self.layers = nn.Sequential(
            nn.Linear(len(CURVES) + TRAITS, width),
            nn.Tanh(),
            nn.Linear(width, width),
            nn.Tanh(),
            nn.Linear(width, modes),
        )
        self.register_buffer("modes", torch.zeros(modes, lm.COUNT, 3))
        # Eye spans from the seam of closed lips down to the biting edges of the upper and the lower teeth.
        self.edges = nn.Parameter(torch.full((2,), UNIT))

    def forward(self, curves: Tensor, face: Tensor) -> Tensor:
        """(..., modes) weights, from (..., CURVES) and (..., TRAITS). At rest they are 0."""
        face = (self.standardise(face) / 2).tanh()
        now, rest = self.layers(torch.stack([torch.cat([x, face], -1) for x in (4 * curves, 0 * curves)]))
        return now - rest

    def for_face(self, face: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
        """`forward` from 52 values, in NumPy: for so few numbers, calling PyTorch takes ten times as long."""
        with inference(self.device):
            seen = (self.standardise(torch.from_numpy(face).to(self.device)) / 2).tanh().cpu().numpy()
            first, first_bias, second, second_bias, last, _ = (
                x.detach().cpu().numpy() for x in self.layers.parameters()
            )

        def weights(shapes: np.ndarray) -> np.ndarray:
            x = np.tanh(first @ np.append(4 * shapes @ FROM_SHAPES, seen) + first_bias)
            return last @ np.tanh(second @ x + second_bias)

        rest = weights(np.zeros(len(SHAPES), np.float32))
        return lambda shapes: weights(shapes) - rest
