"""The network that sees an open eye and tells how it looks closed."""

from typing import NamedTuple

import torch
from torch import Tensor

from talkinghead.render.eyes.network import BLACK, LASH_ROWS, ROWS
from talkinghead.trainable.layers import Network, register_to_config
from talkinghead.trainable.unet import UNet


class Closed(NamedTuple):
    """A closed eye in the view. Pictures are (batch, channels, ROWS, COLUMNS)."""

    edge: Tensor  # (batch, COLUMNS): the row at which the lids meet
    skin: Tensor  # without lashes
    share: Tensor  # how much of a pixel is that skin, and not the portrait's own
    gain: Tensor  # on the portrait's own
    lashes: Tensor  # their opacity
    ink: Tensor  # (batch, 3, 1, 1): their colour

    def over(self, picture: Tensor) -> Tensor:
        return torch.lerp(torch.lerp(picture * self.gain, self.skin, self.share), self.ink, self.lashes)


def rows_below(run: Tensor) -> Tensor:
    """(batch, 1, ROWS, COLUMNS): how far each pixel lies below a (batch, COLUMNS) run."""
    return torch.arange(ROWS, device=run.device)[:, None] - run[:, None, None]


def inside(lids: Tensor, margin: float) -> Tensor:
    """The eye's opening, widened by `margin` pixels."""
    upper, lower, along = lids.unbind(1)
    depth = torch.minimum(rows_below(upper), -rows_below(lower))
    return (depth.minimum(18 * (1 - along.abs())[:, None, None]) + margin + 0.5).clamp(0, 1)


class LidPainter(Network):
    @register_to_config
    def __init__(self, widths: tuple[int, ...] = (12, 24, 40, 48)) -> None:
        super().__init__()
        self.unet = UNet(7, 13, widths)

    def forward(self, picture: Tensor, lids: Tensor) -> Closed:
        """`picture` is the view from the nose outward, from 0 to 1, and `lids` are from `lids_in`."""
        upper, lower, along = lids.unbind(1)
        opening, light = inside(lids, 1), (picture + BLACK).log()
        ring = inside(lids, 9) - inside(lids, 3)
        tone = (light * ring).sum((2, 3), keepdim=True) / ring.sum((2, 3), keepdim=True).clamp(min=1)
        guides = [(rows_below(lid) / 8).tanh() for lid in (upper, lower)] + [along[:, None, None].expand_as(ring)]
        x = self.unet(torch.cat([2 * (light - tone), opening, *guides], 1))
        skin, share, gain, lashes, ink, bend = x.split((3, 1, 1, 1, 3, 4), 1)

        powers = torch.stack([along.clamp(-1, 1) ** n for n in range(4)], 1)
        edge = lower + 4 * (bend.mean((2, 3))[..., None] * powers).sum(1)
        below = rows_below(edge.detach())
        fringe = ((below - LASH_ROWS[0]) / 3).clamp(0, 1) * ((LASH_ROWS[1] - below) / 3).clamp(0, 1)
        fringe = fringe * (4 * (1.4 - along.abs())).clamp(0, 1)[:, None, None]
        near = (inside(lids, 8) + inside(lids, 10) + inside(lids, 12) + inside(lids, 14)) / 4
        return Closed(
            edge=edge,
            skin=(tone + skin / 2).exp() - BLACK,
            share=torch.lerp(share.sigmoid() * near, near, (inside(lids, 1) + inside(lids, 2)) / 2),
            gain=(gain / 4 * near).exp(),
            lashes=(lashes - 1).sigmoid() * fringe,
            ink=(tone - 0.9 - ink.mean((2, 3), keepdim=True).sigmoid()).exp() - BLACK / 2,
        )
