"""A plain U-Net, for the networks that look at a portrait once."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.SiLU())


class UNet(nn.Module):
    """Each of `widths` is a level of half the size. The picture's sides must divide that often."""

    def __init__(self, inputs: int, outputs: int, widths: Sequence[int]) -> None:
        super().__init__()
        self.entry = _conv(inputs + 2, widths[0])
        self.downs = nn.ModuleList(nn.Sequential(_conv(a, b, 2), _conv(b, b)) for a, b in pairwise(widths))
        self.whole = nn.Linear(widths[-1], widths[-1])
        self.narrows = nn.ModuleList(_conv(b, a) for a, b in pairwise(widths))
        self.ups = nn.ModuleList(_conv(a, a) for a in widths[:-1])
        self.exit = nn.Conv2d(widths[0], outputs, 3, 1, 1)

    def forward(self, x: Tensor) -> Tensor:  # (batch, channels, rows, columns)
        # The pictures are aligned, so a place says much about what to expect there.
        places = torch.meshgrid(*(torch.linspace(-1, 1, n, device=x.device) for n in x.shape[2:]), indexing="ij")
        x = torch.cat([x, torch.stack(places).expand(len(x), -1, -1, -1)], 1)
        levels = [self.entry(x.contiguous(memory_format=torch.channels_last))]
        for down in self.downs:
            levels.append(down(levels[-1]))
        x = levels.pop()
        x = x + self.whole(x.mean((2, 3)))[..., None, None]
        for narrow, up in reversed(list(zip(self.narrows, self.ups, strict=True))):
            x = up(levels.pop() + functional.interpolate(narrow(x), scale_factor=2, mode="bilinear"))
        return self.exit(x).float()
