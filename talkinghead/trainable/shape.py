"""The network that moves the lower face as speakers do."""

import torch
from torch import Tensor, nn

from talkinghead.face import landmarks as lm
from talkinghead.render.mouth.shape import CURVES, TRAITS, UNIT
from talkinghead.trainable.layers import Network, Standardise, register_to_config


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
        self.edges = nn.Parameter(torch.full((2,), UNIT))

    def forward(self, curves: Tensor, face: Tensor) -> Tensor:
        """(..., modes) weights, from (..., CURVES) and (..., TRAITS). At rest they are 0."""
        face = (self.standardise(face) / 2).tanh()
        now, rest = self.layers(torch.stack([torch.cat([x, face], -1) for x in (4 * curves, 0 * curves)]))
        return now - rest
