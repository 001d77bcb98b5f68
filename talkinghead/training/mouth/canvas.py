"""Lays a pair on the canvas: the portrait as the network will see it, and the real frame that it should give."""

from typing import NamedTuple

import torch
from torch import Tensor

from talkinghead.render.mouth import look
from talkinghead.training.mouth.pairs import COLUMNS, CROP, ROWS, STEP, Pair, eased, sample
from talkinghead.training.mouth.variety import Variety


class Laid(NamedTuple):
    """Batches of (channels, ROWS, COLUMNS), or what broadcasts to that. Lengths are in eye spans."""

    places: Tensor
    lips: Tensor  # the distances below the upper lip, above the lower, and beside the corners
    off_lips: Tensor  # from the opening
    opening: Tensor  # as the mesh has it
    below: Tensor  # the lower lip's share of the skin's flow
    flow: Tensor
    missed: Tensor  # the further step to where the skin was really seen
    warped: Tensor
    real: Tensor
    light: Tensor  # (batch, LIGHTS, 3)

    @property
    def far(self) -> Tensor:
        """Where optical flow can be trusted."""
        return eased(self.off_lips - 0.045, 0.035)


def blurred(x: Tensor, across: float, down: float) -> Tensor:
    """A Gaussian, in samples."""

    def matrix(count: int, spread: float) -> Tensor:
        steps = torch.arange(count, device=x.device)
        return (-((steps[:, None] - steps) / spread).square() / 2).softmax(1)

    return matrix(x.shape[2], down) @ x @ matrix(x.shape[3], across).T


def _missed(warped: Tensor, real: Tensor, skin: Tensor) -> Tensor:
    """In samples, the step from each place of `warped` to the skin that `real` has there, by Lucas and Kanade."""
    levels = [(x.mean(1, keepdim=True) + 0.05).log() for x in (warped, real)]
    first, second = (blurred(x, 1.3, 1.3) - blurred(x, 7, 7) for x in levels)
    down, across = torch.gradient((first + second) / 2, dim=(2, 3))
    products = [across * across, across * down, down * down, across * (second - first), down * (second - first)]
    xx, xy, yy, x, y = blurred(torch.cat(products, 1) * skin, 5, 4).split(1, 1)
    xx, yy = xx + 4e-5, yy + 4e-5
    return blurred((torch.cat([yy * x - xy * y, xx * y - xy * x], 1) / (xx * yy - xy * xy)).clamp(-3, 3), 2, 2)


def laid_out(pair: Pair, variety: Variety) -> Laid:
    x = (torch.arange(COLUMNS, device=pair.real.device) - (COLUMNS - 1) / 2) * STEP
    y = (torch.arange(ROWS, device=pair.real.device)[:, None] - 0.5) * STEP - look.ABOVE_NOSE
    places = torch.stack(torch.broadcast_tensors(x, y)) * variety.scale + pair.middle[..., None, None] + variety.shift
    (upper, lower, beside), y = pair.edges(places[:, :1, :1]), places[:, 1:, :, :1]
    lips = torch.cat([y - upper, lower - y, beside.expand(-1, -1, ROWS, -1)], 1)
    off_lips = torch.hypot(lips[:, :2].amin(1, keepdim=True).clamp(max=0), beside.clamp(min=0))
    opening = (eased(y - upper, 0.01) - eased(y - lower, 0.01)).clamp(min=0)
    below = eased(y - (upper + lower) / 2, (2.5 * beside + 0.01).clamp(min=1e-4))

    (warped, flow), real = pair.warped(places, below), sample(pair.real, CROP, places, "bicubic").clamp(0, 1)
    missed = _missed(warped, real, eased(off_lips - 0.025, 0.015)) * STEP * variety.scale
    plain = Laid(places, lips, off_lips, opening, below, flow * variety.scale.sign(), missed, warped, real, pair.light)
    # The light changes between two pictures.
    then, now = ((picture * plain.far).sum((2, 3), keepdim=True) + 1 for picture in (warped, real))
    real = variety.picture(real * then / now, opening)
    return plain._replace(warped=variety.picture(warped), real=real, light=variety.light(pair.light))
