"""Makes other people and other pictures out of a batch: other faces' shapes, skins, exposures, tints and blacks."""

import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.render.mouth import look
from talkinghead.training.mouth.pairs import COLUMNS, ROWS

DARKENED = 0.3  # the share of the faces whose skin is made darker


class Variety:
    def __init__(self, light: Tensor, strength: float = 1) -> None:
        count, device = len(light), light.device

        def normal(channels: int = 1) -> Tensor:
            return strength * torch.randn(count, channels, 1, 1, device=device)

        self.scale, self.shift = (0.06 * normal(2).clamp(-2, 2)).exp(), 0.012 * normal(2)
        self.scale[:, :1] *= 1 - 2 * (normal() > 0).float()
        plain = normal()
        self.saturation, self.contrast = (1 + 0.22 * normal()) * (plain < 1.6), 1 + 0.13 * normal()
        self.gain = (0.2 * normal() + 0.05 * normal(3) + 0.05 * normal() * self._ramp(device)).exp()
        self.gain = self.gain / (self.gain.amax(1, True) * light[:, look.SKIN, :1, None, None] / 0.92).clamp(min=1)
        self.black = (0.05 * normal() - 0.02).clamp(min=0) * (1 + 0.15 * normal(3))
        # Melanin darkens the skin, its blue the most, and leaves teeth, tongue and eyes as they are.
        chosen = torch.rand(count, 1, 1, 1, device=device) < strength * DARKENED
        depth = torch.rand(count, 1, 1, 1, device=device) * (light[:, look.SKIN].mean(1).view(-1, 1, 1, 1) / 0.22).log()
        self.melanin = (-depth.clamp(min=0) * chosen * (1 + 0.12 * self._ramp(device))).exp()
        # Pores and stubble that both pictures have, which the network must leave alone.
        pores = torch.randn(count, 1, ROWS * 2 // 3, COLUMNS * 2 // 3, device=device)
        pores = functional.interpolate(pores, (ROWS, COLUMNS), mode="bicubic")
        self.pores = (pores * (0.04 * normal()).clamp(min=0)).exp()

    @staticmethod
    def _ramp(device: torch.device) -> Tensor:
        return torch.linspace(-1, 1, 3, device=device)[:, None, None]

    def picture(self, colours: Tensor, opening: Tensor | float = 0) -> Tensor:
        return self._graded(colours * (self.melanin * self.pores) ** (1 - opening))

    def light(self, light: Tensor) -> Tensor:
        colours = light.mT[..., None].clone()
        for part, share in ((look.SKIN, 1), (look.HIGHLIGHTS, 0.7), (look.BLACK, 0.4), (look.LIPS, 1)):
            colours[:, :, part] *= self.melanin[:, :, 0] ** share
        return self._graded(colours)[..., 0].mT

    def _graded(self, x: Tensor) -> Tensor:
        x = 0.5 * (2 * torch.lerp(x.mean(1, keepdim=True), x, self.saturation).clamp(min=1e-3)) ** self.contrast
        return (self.black + (1 - self.black) * x * self.gain).clamp(0, 1)
