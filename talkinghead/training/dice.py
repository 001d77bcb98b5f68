"""Random changes to a whole batch of pictures at once, on the device that trains."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional


@dataclass(frozen=True)
class Dice:
    """Each throw is (batch, channels, rows, columns), with one value for a whole picture unless more are asked for."""

    batch: int
    device: str

    def between(self, low: float, high: float, channels: int = 1, rows: int = 1, columns: int = 1) -> Tensor:
        return torch.empty(self.batch, channels, rows, columns, device=self.device).uniform_(low, high)

    def normal(self, spread: float, channels: int = 1, rows: int = 1, columns: int = 1) -> Tensor:
        return torch.empty(self.batch, channels, rows, columns, device=self.device).normal_(0, spread)

    def chance(self, share: float) -> Tensor:
        return torch.empty(self.batch, 1, 1, 1, device=self.device).bernoulli_(share)

    def clouds(self, cells: int, like: Tensor, channels: int = 1) -> Tensor:
        """Smooth noise, with that many values across the picture."""
        return functional.interpolate(self.normal(1, channels, cells, cells), like.shape[2:], mode="bilinear")


def blurred(pictures: Tensor, side: int = 3) -> Tensor:
    return functional.avg_pool2d(pictures, side, 1, side // 2, count_include_pad=False)


def regraded(dice: Dice, pictures: Tensor) -> Tensor:
    """Another light, contrast, saturation, tint and black level. Channels beyond three are more pictures, alike."""
    colours = (pictures * (0.15 * dice.clouds(2, pictures)).exp()).unflatten(1, (-1, 3))
    power, saturation = dice.normal(0.2).exp(), dice.between(0.6, 1.35) * dice.chance(0.9)
    gain, black = (dice.normal(0.15) + dice.normal(0.06, 3)).exp(), dice.chance(0.25) * dice.between(0, 0.15)
    colours = torch.lerp(colours.mean(2, keepdim=True), colours, saturation[:, None]).clamp(min=1e-3)
    return ((colours ** power[:, None] * gain[:, None]).flatten(1, 2) * (1 - black) + black).clamp(0, 1)
