"""The network that composes the lower face."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.render.mouth.look import BLACK, CLUES, COLUMNS, HAZE, LIGHTS, OUTPUTS, ROWS, SKIN, STEP, STYLES
from talkinghead.trainable.layers import Network, register_to_config


def clues(light: Tensor) -> tuple[Tensor, Tensor]:
    """(batch, CLUES, 3): what (batch, LIGHTS, 3) tell of the colours in a mouth, beyond the skin's logarithm.

    Also how colourful each picture is. One of a single hue, such as sepia, gets no other.
    """
    levels = (light + 0.03).log()
    bright, skin = levels.mean(2, keepdim=True), levels[:, :1] - levels[:, :1].mean(2, keepdim=True)
    hues = (levels - bright - skin)[:, 1:]
    colourful = (hues[:, 2:].abs().sum((1, 2), keepdim=True) / 0.15).tanh().square()
    axes = light.new_tensor([[1, -0.5, -0.5], [0, 1, -1]])
    greys = torch.cat([bright[:, :1] + 1, bright[:, 1:] - bright[:, :1], torch.ones_like(colourful)], 1)
    return torch.cat([greys.expand(-1, -1, 3), hues, colourful * skin, colourful * axes], 1), colourful


class Tones(NamedTuple):
    """What the network makes of a portrait's light. It holds for every frame."""

    skin: Tensor  # its logarithm
    code: Tensor
    mixing: Tensor  # (4 colours, 3, 9): the logarithm of each from its shade and its redness, and a constant
    black: Tensor


def _conv(inputs: int, outputs: int, stride: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1), nn.SiLU())


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


class Look(Network):
    window: Tensor  # falls to 0 at the canvas's edge
    recipes: Tensor
    red: Tensor

    @register_to_config
    def __init__(self, full: int = 16, half: int = 40, quarter: int = 64) -> None:
        super().__init__()
        self.light = nn.Sequential(nn.Linear(3 * LIGHTS, 24), nn.SiLU())
        self.entry, self.to_half = _conv(12, full), _conv(full, half, 2)
        self.to_quarter, self.coarse = _conv(half, quarter, 2), _conv(quarter, quarter)
        self.whole = nn.Sequential(nn.Linear(quarter + 24 + STYLES, 96), nn.SiLU(), nn.Linear(96, quarter + half))
        self.at_quarter, self.from_quarter = _conv(quarter, quarter), nn.Conv2d(quarter, half + 2, 1)
        self.at_half, self.from_half = _conv(half, half), nn.Conv2d(half, full + OUTPUTS, 1)
        self.at_full, self.exit = _conv(full, full), nn.Conv2d(full, OUTPUTS, 1)
        # The logarithms of the usual flesh, throat and teeth, as sums of `clues`. They are fitted before the rest.
        self.register_buffer("recipes", torch.zeros(3, CLUES))
        # With one axis of hue, toward red, no colour can turn green on an unusual face.
        self.register_buffer("red", torch.tensor([0.2, -0.08, -0.12]))
        y, x = np.linspace(-1, 1, ROWS, dtype=np.float32)[:, None], np.linspace(-1, 1, COLUMNS, dtype=np.float32)
        self.register_buffer("window", torch.from_numpy((5 * (1 - (x**4 + y**4) ** 0.25)).clip(0, 1)))

    def tones(self, light: Tensor) -> Tones:
        """From (batch, LIGHTS, 3). Colours are factors of the picture's own, so its tint and its haze carry over."""
        levels = (light + 0.03).log()
        found, colourful = clues(light)
        code = self.light(torch.cat([found[:, :LIGHTS, 0], 3 * found[:, LIGHTS + 1 : -2, ::2].flatten(1)], 1))
        constant = functional.pad(levels[:, SKIN, None] + self.recipes @ found, (0, 0, 1, 0))
        reds = (colourful * self.red).expand(-1, 4, -1)
        each = torch.eye(4, device=light.device)[:, None]
        mixing = torch.cat([0.6 * each.expand(len(light), 4, 3, 4), reds[..., None] * each, constant[..., None]], 3)
        return Tones(levels[:, SKIN, :, None, None], code, mixing, HAZE * light[:, BLACK].repeat(1, 3)[..., None, None])

    def forward(self, picture: Tensor, guide: Tensor, style: Tensor, tones: Tones) -> Tensor:
        """A look, from batches on the canvas.

        The guide's 7 channels are the distances below the upper lip, above the lower and beside the corners, the alpha
        of each row of teeth, and the skin's backward flow. The style holds what no portrait tells: the logarithm of
        how much brighter than usual the cavity is, and each row of teeth.
        """
        lips, rows, flow = guide.split([3, 2, 2], 1)
        inward = lips[:, :1].minimum(lips[:, 1:2])
        opening = (lips[:, :2] / STEP).clamp(-0.5, 0.5).sum(1, keepdim=True).clamp(min=0)
        seen = ((picture + 0.03).log() - tones.skin) * (1 - opening)
        parts = [seen, opening, (20 * inward).tanh() / 2, (5 * lips).clamp(-1.25, 1.25), rows * opening, 5 * flow]
        x, step = self._layers(2 * torch.cat(parts, 1), style, tones.code)
        swell, rim, wet, near, lower, shadow, shades, tints, stain = x.contiguous().split([1] * 6 + [4, 3, 1], 1)
        shades = torch.cat([shades, (0.4 * tints).tanh(), 0.5 * (stain - 2).sigmoid()], 1)

        # Nothing inside is much brighter than usual, though it may lie in any shadow.
        shades = torch.cat([shades[:, :1], 0.45 - functional.softplus(-shades[:, 1:4], 2), shades[:, 4:]], 1)
        mixing = tones.mixing.flatten(1, 2)
        colours = torch.baddbmm(mixing[..., 8:], mixing[..., :8], shades.flatten(2)).unflatten(2, (ROWS, COLUMNS))
        moved = (14 * flow.abs().amax((1, 2, 3), keepdim=True)).tanh()  # a face at rest keeps its own pixels
        free, gap = moved * self.window, (lips[:, :1] + lips[:, 1:2]).clamp(min=0)
        parts = [
            0.025 * free * functional.interpolate((0.3 * step.contiguous()).tanh(), None, 4.0, "bilinear"),
            moved * (40 * gap).tanh() * (0.06 * (swell - 1).sigmoid() - 0.012),
            (0.5 * free * colours[:, :3]).clamp(max=1).exp(),
            moved * rim.clamp(-2, 2),
            moved * (wet - 2).sigmoid(),
            colours[:, 3:].exp() + tones.black,
            near,
            (-0.5 * functional.softplus(-lower, 3)).exp(),
            -functional.softplus(shadow - 1),
        ]
        return torch.cat(parts, 1)

    def _layers(self, x: Tensor, style: Tensor, code: Tensor) -> tuple[Tensor, Tensor]:
        full = self.entry(x.contiguous(memory_format=torch.channels_last))
        half = self.to_half(full)
        x = self.to_quarter(half)
        x = x + self.coarse(x)
        whole = self.whole(torch.cat([x.mean((2, 3)), code, 3 * style], 1))[..., None, None]
        x = self.from_quarter(x + self.at_quarter(x + whole[:, : x.shape[1]]))
        step, x = x[:, :2], half + _doubled(x[:, 2:] + whole[:, -half.shape[1] :])
        x = _doubled(self.from_half(x + self.at_half(x)))
        return self.exit(self.at_full(full + x[:, OUTPUTS:])) + x[:, :OUTPUTS], step
