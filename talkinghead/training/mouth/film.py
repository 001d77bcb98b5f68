"""Composes a frame as render/mouth/interior.py does, in a form that gradients pass."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.render.mouth import look
from talkinghead.trainable.look import Look
from talkinghead.training.mouth.canvas import Laid, blurred
from talkinghead.training.mouth.pairs import Pair, eased
from talkinghead.training.mouth.reader import Read
from talkinghead.training.mouth.variety import Variety

DARK = 0.42  # of the lips' red. What is darker is throat
TOLD = 0.7  # how far the real frame, and not the network, says which is flesh


class Film(NamedTuple):
    made: Tensor
    cavity: Tensor  # the opening, less the teeth
    cost: Tensor  # of moving and painting over the portrait, and of mistaking flesh for throat


def fleshy(laid: Laid) -> Tensor:
    black, lips = laid.light[:, look.BLACK, :1, None, None], laid.light[:, look.LIPS, :1, None, None]
    return eased((laid.real[:, :1] - look.HAZE * black) / (lips + 0.02) - DARK, 0.25)


def _followed(pair: Pair, laid: Laid, step: Tensor, swell: Tensor, cut: Tensor) -> Tensor:
    """The portrait's skin. Away from the lips it goes where it was seen to, whatever the network's `step`."""
    x, y = (laid.places + step + laid.far * (laid.missed - step.detach())).split(1, 1)
    y = y + (2 * laid.below - 1) * swell * (-laid.off_lips / look.SWELL_REACH).exp()
    upper, lower, _ = pair.edges(x)
    y = torch.lerp(y, torch.lerp(y.minimum(upper), y.maximum(lower), laid.below), cut)
    return pair.warped(torch.cat([x, y], 1), laid.below)[0]


def _gaps(real: Tensor, toothed: Tensor) -> Tensor:
    """The real frame's lines between its teeth, as a factor. In the renderer they are a sharp layer's."""
    level = real.mean(1, keepdim=True) + 0.03
    return (level * blurred(toothed, 2.5, 0.1) / blurred(level * toothed, 2.5, 0.1)).clamp(0.5, 1.25)


def filmed(network: Look, pair: Pair, variety: Variety, laid: Laid, read: Read) -> Film:
    y, soft = laid.places[:, 1:, :, :1], read.softness
    guide = torch.cat([laid.lips, read.teeth(y, 0.01).detach(), laid.flow], 1)
    small = network(*(functional.avg_pool2d(x, 2) for x in (laid.warped, guide)), read.style, network.tones(laid.light))
    parts = functional.interpolate(small, scale_factor=2, mode="bilinear").split([2, 1, 3, 1, 1, 3, 3, 3, 1, 1, 1], 1)
    step, swell, gain, rim, wet, flesh, throat, enamel, near, dimmer, shadow = parts
    below_upper, above_lower, beside = laid.lips.split(1, 1)
    step, cut = step * variety.scale.sign(), (-beside / look.CORNER).clamp(0, 1)

    inward = below_upper.minimum(above_lower) - swell
    outside = torch.hypot(inward.clamp(max=0) - 1e-5, beside.clamp(min=0))
    wet = wet * (1 - outside / look.WET_REACH).clamp(min=0).square()
    rim = (rim * (-outside / (look.RIM_REACH + soft / 3)).exp()).exp()
    skin = torch.lerp(variety.picture(_followed(pair, laid, step, swell, cut)) * gain * rim, flesh, wet)
    opening = (eased(below_upper - swell, soft) - eased(swell - above_lower, soft)).clamp(min=0) * cut

    upper_row, lower_row = read.teeth(y, soft).split(1, 1)
    toothed, is_flesh = (opening * upper_row.maximum(lower_row)).detach() + 1e-3, fleshy(laid)
    enamel = enamel * _gaps(laid.real, toothed) * (shadow * (-inward.clamp(min=0) / look.SHADOW_REACH).exp()).exp()
    dimmer = dimmer * (1 - look.OVERBITE_SHADE * read.teeth(y - look.OVERBITE, soft)[:, :1])
    # Flesh and throat each learn from their own pixels, or both would take the colour between.
    inside = torch.lerp(throat, flesh, torch.lerp(near.sigmoid(), is_flesh, TOLD))
    inside = torch.lerp(torch.lerp(inside, enamel * dimmer, lower_row), enamel, upper_row)

    cavity, far = (opening - toothed).detach().clamp(min=0), laid.far
    cost = (6 * far * (step - laid.missed).abs() + 1.5 * (1 - far) * step.abs()).mean() + 0.05 * wet.mean()
    cost = cost + 5 * (step.diff(dim=2).abs().mean() + step.diff(dim=3).abs().mean())
    cost = cost + 2 * functional.binary_cross_entropy_with_logits(near, is_flesh, cavity)
    return Film(torch.lerp(skin, inside, opening).clamp(max=1.1), cavity, cost)
