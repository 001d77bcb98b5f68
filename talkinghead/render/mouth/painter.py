"""The network that paints the inside of a mouth.

It is told where the lips and the teeth are, and gives the colour that a tooth and that the cavity would have at each
pixel, in this picture's light. Both are smooth, so it can work small; the edges come from layers at the output's size.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.models.networks import Network, register_to_config
from talkinghead.face import landmarks as lm
from talkinghead.render.masks import grey
from talkinghead.render.mouth.edges import COLUMNS, Lips, coverage
from talkinghead.render.plane import FacePlane, Grid

WIDTH, HEIGHT, STEP = 56, 40, 0.016  # STEP in eye spans
INPUTS = 8
LIGHTS = 6


def canvas(lips: Lips) -> Grid:
    x, y = (lips.upper[[0, -1], 0].mean(), lips.upper[COLUMNS // 2, 1])
    return Grid(float(x) - STEP * (WIDTH - 1) / 2, float(y) - 0.16, STEP, WIDTH, HEIGHT)


def light_of(plane: FacePlane, image: np.ndarray) -> np.ndarray:
    """The typical colour of the upper face and that of its highlights: dark skin is not a dark room."""
    left, right = plane.points[[lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER], 0]
    crop = plane.crop(image, Grid.over(left, -0.1, right, 0.45, 0.02))
    ranked = crop.reshape(-1, 3)[np.argsort(grey(crop).ravel())]
    count = len(ranked)
    return np.concatenate([ranked[count // 3 : -count // 3].mean(0), ranked[-count // 30 :].mean(0)])


def guides(lips: Lips, grid: Grid, teeth: np.ndarray) -> np.ndarray:
    """(HEIGHT, WIDTH, 5): what is hidden, the opening, the teeth, and the depth below and above each lip."""
    upper, lower = lips.heights(grid.xs)
    y = grid.ys[:, None]
    opening = coverage(y, upper, lower, STEP)
    within = (grid.xs > lips.upper[0, 0] - STEP) & (grid.xs < lips.upper[-1, 0] + STEP)
    hidden = coverage(y, upper - 1.5 * STEP, lower + 1.5 * STEP, STEP) * within
    depths = [np.clip(6 * depth, 0, 2) * opening for depth in (y - upper, lower - y)]
    return np.stack([hidden, opening, teeth * opening, *depths], -1).astype(np.float32)


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.SiLU())


class Painter(Network):
    @register_to_config
    def __init__(self, width: int = 16) -> None:
        super().__init__()
        self.entry = _conv(INPUTS, width)
        self.down = nn.Sequential(_conv(width, 2 * width, 2), _conv(2 * width, 2 * width))
        self.bottom = nn.Sequential(_conv(2 * width, 3 * width, 2), _conv(3 * width, 3 * width))
        self.whole = nn.Sequential(nn.Linear(3 * width + LIGHTS, 96), nn.SiLU(), nn.Linear(96, 3 * width + 6))
        self.up = nn.Sequential(_conv(3 * width, 3 * width), nn.Conv2d(3 * width, 2 * width, 1))
        self.middle = _conv(2 * width, width)
        self.exit = nn.Sequential(_conv(width, width), nn.Conv2d(width, 6, 1))

    def forward(self, picture: Tensor, guide: Tensor, light: Tensor) -> tuple[Tensor, Tensor]:
        """(batch, HEIGHT, WIDTH, 3) colours of teeth and of cavity, from the picture around the mouth and `guides`."""
        skin = light[:, :3].mean(1)[:, None, None, None] + 0.05
        seen = (picture / skin - 1) * (1 - guide[..., :1])
        fine = self.entry(torch.cat([seen, guide], -1).permute(0, 3, 1, 2))  # (batch, width, 40, 56)
        half = self.down(fine)  # (batch, 2 width, 20, 28)
        quarter = self.bottom(half)  # (batch, 3 width, 10, 14)
        whole = self.whole(torch.cat([quarter.mean((2, 3)), 4 * light - 2], 1))[..., None, None]
        x = self.middle(half + _doubled(self.up(quarter + whole[:, 6:])))
        x = (self.exit(fine + _doubled(x)) + whole[:, :6]).permute(0, 2, 3, 1)  # (batch, 40, 56, 6)
        # As factors of the face's own colours, so that a tint in the light carries over.
        teeth = light[:, None, None, 3:] * (x[..., :3] - 0.2).exp()
        cavity = light[:, None, None, :3] * (x[..., 3:] - 1).exp()
        return teeth, cavity


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2, mode="bilinear")
