"""`Look.forward` for one frame, in kernels. They take 40% of PyTorch's time, and leave Python to other threads."""

import math
from typing import Any

import cv2
import numpy as np
import torch
from numpy import float32
from torch import nn

from talkinghead.core.compile import inline, kernel
from talkinghead.core.models.inference import inference
from talkinghead.render.kernels.convolution import Convolution, exp, sigmoid
from talkinghead.render.mouth.look import (
    COLUMNS,
    FLESH,
    FLOW,
    GAIN,
    LOWER,
    NEAR,
    OUTPUTS,
    RIM,
    ROWS,
    SHADOW,
    STEP,
    SWELL,
    WET,
    Look,
)


def _convolution(layer: nn.Module) -> Convolution:
    weight, bias = (x.detach().numpy() for x in layer.parameters())
    plain: Any = layer[0] if isinstance(layer, nn.Sequential) else layer
    return Convolution(weight, bias, plain.stride[0], silu=plain is not layer)


def _doubled(x: np.ndarray) -> np.ndarray:
    return cv2.resize(x, None, fx=2, fy=2)


class QuickLook:
    """For one portrait's light, and one style. The network is on the CPU."""

    def __init__(self, network: Look, light: np.ndarray, style: tuple[float, ...]) -> None:
        with inference("cpu"):
            tones = network.tones(torch.from_numpy(light)[None])
        self.skin, code, self.mixing, self.black = (part[0].squeeze().numpy().copy() for part in tones)
        self.window, self.code = network.window.numpy(), np.append(code, 3 * np.array(style, float32))
        self.whole = [x.detach().numpy() for x in network.whole.parameters()]
        children = network.named_children()
        self.layers = {name: _convolution(layer) for name, layer in children if name not in ("light", "whole")}

    def __call__(self, picture: np.ndarray, guide: np.ndarray) -> np.ndarray:
        """As `forward`, with the channels last. The picture may have further ones."""
        layers, seen = self.layers, np.empty((ROWS, COLUMNS, 12), float32)
        moved = math.tanh(14 * _prepare(picture, guide, self.skin, seen))
        full = layers["entry"](seen)
        half = layers["to_half"](full)
        x = layers["to_quarter"](half)
        x += layers["coarse"](x)
        hidden = self.whole[0] @ np.append(x.mean((0, 1)), self.code) + self.whole[1]
        whole = self.whole[2] @ (hidden * (1 + np.tanh(hidden / 2)) / 2) + self.whole[3]
        x = layers["from_quarter"](x + layers["at_quarter"](x + whole[: x.shape[2]]))
        step, x = np.tanh(0.3 * x[..., :2]), half + _doubled(x[..., 2:] + whole[-half.shape[2] :])
        x = _doubled(layers["from_half"](x + layers["at_half"](x)))
        exits = layers["exit"](layers["at_full"](full + x[..., OUTPUTS:]))
        look, step = np.empty((ROWS, COLUMNS, SHADOW + 1), float32), cv2.resize(step, (COLUMNS, ROWS))
        _finish(exits, x, step, guide, self.mixing, self.black, self.window, moved, look)
        return look


@inline
def _tanh(x: Any) -> Any:
    return float32(2) * sigmoid(x + x) - float32(1)


@inline
def _softplus(x: Any) -> Any:
    return max(float32(x), float32(0)) + math.log(float32(1) + exp(-abs(x)))


@kernel
def _prepare(picture: np.ndarray, guide: np.ndarray, skin: np.ndarray, seen: np.ndarray) -> float:
    """Fills in what the layers see, and gives the largest flow."""
    largest = 0.0
    for row in range(ROWS):
        for column in range(COLUMNS):
            told, given = guide[row, column], seen[row, column]
            opening = max(min(max(told[0] / STEP, -0.5), 0.5) + min(max(told[1] / STEP, -0.5), 0.5), 0.0)
            given[3], given[4] = 2 * opening, _tanh(20 * min(told[0], told[1]))
            for n in range(3):
                given[n] = 2 * (math.log(picture[row, column, n] + float32(0.03)) - skin[n]) * (1 - opening)
                given[5 + n] = min(max(10 * told[n], -2.5), 2.5)
            for n in range(2):
                given[8 + n], given[10 + n] = 2 * told[3 + n] * opening, 10 * told[5 + n]
                largest = max(largest, abs(told[5 + n]))
    return largest


@kernel
def _finish(
    exits: np.ndarray, skipped: np.ndarray, step: np.ndarray, guide: np.ndarray, mixing: np.ndarray,
    black: np.ndarray, window: np.ndarray, moved: float, look: np.ndarray,
) -> None:  # fmt: skip
    x = np.empty(OUTPUTS, float32)
    for row in range(ROWS):
        for column in range(COLUMNS):
            for n in range(OUTPUTS):
                x[n] = exits[row, column, n] + skipped[row, column, n]
            made, free = look[row, column], moved * window[row, column]
            gap = max(guide[row, column, 0] + guide[row, column, 1], 0.0)
            made[FLOW], made[FLOW + 1] = 0.025 * free * step[row, column, 0], 0.025 * free * step[row, column, 1]
            made[SWELL] = moved * _tanh(40 * gap) * (0.06 * sigmoid(x[0] - 1) - 0.012)
            made[RIM], made[WET], made[NEAR] = moved * min(max(x[1], -2.0), 2.0), moved * sigmoid(x[2] - 2), x[3]
            made[LOWER], made[SHADOW] = exp(_softplus(-3 * x[4]) / -6), -_softplus(x[5] - 1)
            for part in range(4):
                shade = x[6] if part == 0 else 0.45 - _softplus(-2 * x[6 + part]) / 2
                tint = _tanh(0.4 * x[10 + part]) if part < 3 else 0.5 * sigmoid(x[13] - 2)
                for n in range(3):
                    level = mixing[part, n, part] * shade + mixing[part, n, 4 + part] * tint + mixing[part, n, 8]
                    if part == 0:
                        made[GAIN + n] = exp(min(0.5 * free * level, 1.0))
                    else:
                        made[FLESH + 3 * part - 3 + n] = exp(level) + black[n]
