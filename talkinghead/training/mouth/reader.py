"""Reads from a real frame what no portrait tells: where its teeth were, how bright its inside, and how soft its edges.

A network that had to guess those would learn a blur. So in training it is handed them.
"""

from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.render.mouth import look
from talkinghead.trainable.look import clues
from talkinghead.training.mouth.canvas import Laid
from talkinghead.training.mouth.pairs import HALF_ROW, Pair, eased

LEEWAY = (0.02, 0.6, 0.1, 0.09)  # in a row's height, arch, tilt and half width, from those found by colour


class Read(NamedTuple):
    rows: Tensor  # the height, arch, tilt and half width of both
    across: Tensor  # x, from the middle of the mouth
    softness: Tensor
    style: Tensor
    parts: Tensor  # where the cavity is, and each row of teeth
    cost: Tensor

    def teeth(self, y: Tensor, softness: Tensor | float) -> Tensor:
        return _teeth(self.rows, self.across, y, softness)


def _teeth(rows: Tensor, x: Tensor, y: Tensor, softness: Tensor | float) -> Tensor:
    """The alpha of both rows."""
    height, arch, tilt, half = rows[..., None, None].unbind(2)
    upper, lower = (y - height - arch * x * x - tilt * x).split(1, 1)
    return eased(torch.cat([-upper, lower], 1), softness) * eased(half - x.abs(), 0.03)


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        layers = [x for a, b in pairwise((9, 24, 40, 48)) for x in (nn.Conv2d(a, b, 4, 2, 1), nn.SiLU())]
        self.layers = nn.Sequential(*layers, nn.Flatten(), nn.Linear(48 * 6 * 7, 64), nn.SiLU())
        self.exit = nn.Linear(64, 9)
        self.usual = nn.Sequential(nn.Linear(look.LIGHTS + 3, 16), nn.Tanh(), nn.Linear(16, look.STYLES))  # brightness
        nn.init.zeros_(self.exit.weight)
        nn.init.zeros_(self.exit.bias)

    def forward(self, pair: Pair, laid: Laid, mirrored: Tensor) -> Read:
        """`mirrored` is -1 for the pictures that are, and else 1."""
        across, y = laid.places[:, :1, :1] - pair.lips[:, 0, 20, 0, None, None, None], laid.places[:, 1:, :, :1]
        rows = functional.pad(functional.pad(pair.rows, (0, 1)), (0, 1), value=HALF_ROW - 0.03)
        skin = (laid.light[:, look.SKIN, :, None, None] + 0.05).log()
        real, warped = ((picture + 0.05).log() - skin for picture in (laid.real, laid.warped))
        found = laid.opening * _teeth(rows, across, y, 0.01)
        seen = torch.cat([2 * real * (-laid.off_lips / 0.03).exp(), 2 * warped, laid.opening, found], 1)
        course, softness = self.exit(self.layers(functional.avg_pool2d(seen, 2))).split([8, 1], 1)
        course = course.unflatten(1, (2, 4)).tanh()
        change = course * course.new_tensor(LEEWAY)
        rows = rows + torch.cat([change[..., :2], change[..., 2:3] * mirrored[:, None, None], change[..., 3:]], 2)
        softness = (0.006 + 0.035 * (softness - 0.7).sigmoid())[..., None, None]

        teeth = laid.opening * _teeth(rows.detach(), across, y, 0.01)
        parts = torch.cat([laid.opening - teeth.amax(1, keepdim=True), teeth], 1).square()
        style = self._style(laid, parts, real.mean(1, keepdim=True))
        cost = 0.1 * style.square().mean() + 0.01 * course.square().mean() + 0.1 * softness.mean()
        return Read(rows, across, softness, style.detach(), parts, cost)

    def _style(self, laid: Laid, parts: Tensor, levels: Tensor) -> Tensor:
        """How much brighter each part is than is usual in such a light and such an opening."""
        areas = parts.sum((2, 3))
        gap, half_width = laid.lips[:, :2].sum(1).amax((1, 2)), -laid.lips[:, 2].amin((1, 2))
        sizes = torch.stack([10 * gap, 2 - 10 * half_width, (areas[:, 0] / 100).tanh()], 1)
        usual = self.usual(torch.cat([clues(laid.light)[0][:, : look.LIGHTS, 0], sizes], 1))
        return ((parts * levels).sum((2, 3)) / (areas + 1e-3) - usual) * (areas / 10).tanh()
