"""The network that composes the lower face, for one frame at a time. trainable/look.py tells what it computes."""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from talkinghead.core.compile import copy_into, inline, kernel
from talkinghead.core.models.activations import PLAIN, SILU, exp, sigmoid, softplus, tanh
from talkinghead.core.models.convolution import Convolution, Packed, convolved
from talkinghead.core.models.layers import Linear
from talkinghead.core.models.pictures import added, channels_of, enlarged
from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.render.mouth import look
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
)

# In the order in which they are used. Those that begin a sequence have an activation.
LAYERS = (
    "entry.0", "to_half.0", "to_quarter.0", "coarse.0", "whole.0", "whole.2",
    "at_quarter.0", "from_quarter", "at_half.0", "from_half", "at_full.0", "exit",
)  # fmt: skip
CHANNELS = SHADOW + 1
WIDE = COLUMNS + -COLUMNS % 16  # whole vectors


class Tones(NamedTuple):
    """What the network makes of a portrait's light and a style. It holds for every frame."""

    skin: np.ndarray  # its logarithm
    code: np.ndarray
    usual: np.ndarray  # (4, 3): the logarithms of the skin's gain, the flesh, the throat and the teeth
    red: np.ndarray  # what a tint adds to such a logarithm
    black: np.ndarray


class Look(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        def packed(name: str) -> Packed:
            weight, stride = stored[f"{name}.weight"], 2 if name.startswith("to_") else 1
            weight = weight if weight.ndim == 4 else weight[..., None, None]
            activation = SILU if name.endswith(".0") else PLAIN
            return Convolution(weight, stored[f"{name}.bias"], stride, activation, rough=True).packed

        self._layers, self._light = tuple(map(packed, LAYERS)), Linear.of(stored / "light.0", SILU)
        self._recipes, self._red = stored["recipes"], stored["red"]
        self._window = stored["window"].reshape(ROWS, COLUMNS)

    def tones(self, light: np.ndarray, style: tuple[float, ...]) -> Tones:
        levels = np.log(light + 0.03)
        bright, skin = levels.mean(1), levels[look.SKIN] - levels[look.SKIN].mean()
        hues = (levels - bright[:, None] - skin)[1:]
        colourful = np.tanh(np.abs(hues[2:]).sum() / 0.15) ** 2
        greys = np.r_[bright[0] + 1, bright[1:] - bright[0], 1]
        clues = np.vstack(
            [greys[:, None].repeat(3, 1), hues, colourful * np.array([skin, (1, -0.5, -0.5), (0, 1, -1)])]
        )
        code = self._light(np.r_[greys[:-1], 3 * clues[len(greys) : -2, ::2].ravel()])
        usual = np.vstack([np.zeros(3), levels[look.SKIN] + self._recipes @ clues])
        parts = levels[look.SKIN], np.r_[code, 3 * np.array(style)], usual, colourful * self._red
        return Tones(*(np.array(part, float32) for part in (*parts, look.HAZE * light[look.BLACK])))

    def __call__(self, picture: np.ndarray, guide: np.ndarray, tones: Tones) -> np.ndarray:
        """All have their channels last, and the picture may have further ones."""
        return _look(picture, guide, self._layers, self._window, *tones)


@kernel
def _look(
    picture: np.ndarray, guide: np.ndarray, layers: tuple[Packed, ...], window: np.ndarray, skin: np.ndarray,
    code: np.ndarray, usual: np.ndarray, red: np.ndarray, black: np.ndarray,
) -> np.ndarray:  # fmt: skip
    """One kernel, because between small ones the threads would wait for Python's lock."""
    entry, to_half, to_quarter, coarse, hidden, whole, at_quarter, from_quarter, at_half, from_half, at_full, last = (
        layers
    )
    seen, looks = np.empty((ROWS, COLUMNS, 12), float32), np.empty((ROWS, COLUMNS, CHANNELS), float32)
    moved = float32(math.tanh(14 * _prepare(picture, guide, skin, seen)))
    full = convolved(seen, entry)
    half = convolved(full, to_half)
    x = convolved(half, to_quarter)
    x = added(x, convolved(x, coarse))
    overall = convolved(convolved(_pooled(x, code), hidden), whole)
    quarter, own = x.shape[2], half.shape[2]
    x = convolved(added(x, convolved(added(x, channels_of(overall, 0, quarter)), at_quarter)), from_quarter)
    step = channels_of(x, 0, 2)
    for place in np.ndindex(step.shape):
        step[place] = tanh(0.3 * step[place])
    x = added(half, enlarged(added(channels_of(x, 2, own), channels_of(overall, quarter, own)), 2))
    x = convolved(added(x, convolved(x, at_half)), from_half)
    exits = convolved(convolved(added(full, enlarged(channels_of(x, OUTPUTS, full.shape[2]), 2)), at_full), last)
    exits = added(exits, enlarged(channels_of(x, 0, OUTPUTS), 2))
    _finish(exits, enlarged(step, 4), guide, usual, red, black, window, moved, looks)
    return looks


@inline
def _pooled(x: np.ndarray, code: np.ndarray) -> np.ndarray:
    """The mean of each channel, and then the code."""
    (rows, columns, channels), pooled = x.shape, np.zeros((1, 1, x.shape[2] + len(code)), float32)
    for row in range(rows):
        for column in range(columns):
            for n in range(channels):
                pooled[0, 0, n] += x[row, column, n] / float32(rows * columns)
    copy_into(code, pooled[0, 0, channels:])
    return pooled


@inline
def _prepare(picture: np.ndarray, guide: np.ndarray, skin: np.ndarray, seen: np.ndarray) -> float:
    """Fills in what the layers see, and gives the largest flow."""
    largest = 0.0
    for row in range(ROWS):
        for column in range(COLUMNS):
            told, given = guide[row, column], seen[row, column]
            opening = max(min(max(told[0] / STEP, -0.5), 0.5) + min(max(told[1] / STEP, -0.5), 0.5), 0.0)
            given[3], given[4] = 2 * opening, tanh(20 * min(told[0], told[1]))
            for n in range(3):
                given[n] = 2 * (math.log(picture[row, column, n] + float32(0.03)) - skin[n]) * (1 - opening)
                given[5 + n] = min(max(10 * told[n], -2.5), 2.5)
            for n in range(2):
                given[8 + n], given[10 + n] = 2 * told[3 + n] * opening, 10 * told[5 + n]
                largest = max(largest, abs(told[5 + n]))
    return largest


@inline
def _finish(
    exits: np.ndarray, step: np.ndarray, guide: np.ndarray, usual: np.ndarray, red: np.ndarray,
    black: np.ndarray, window: np.ndarray, moved: float32, looks: np.ndarray,
) -> None:  # fmt: skip
    """A row at a time with its channels first, so that each loop over its columns becomes a vector."""
    x, made = np.zeros((OUTPUTS, WIDE), float32), np.empty((CHANNELS, WIDE), float32)
    gap, free = np.zeros(WIDE, float32), np.zeros(WIDE, float32)
    for row in range(ROWS):
        for i in range(COLUMNS):
            gap[i], free[i] = max(guide[row, i, 0] + guide[row, i, 1], 0), moved * window[row, i]
            made[FLOW, i], made[FLOW + 1, i] = 0.025 * free[i] * step[row, i, 0], 0.025 * free[i] * step[row, i, 1]
            for n in range(OUTPUTS):
                x[n, i] = exits[row, i, n]
        for i in range(WIDE):
            made[SWELL, i] = moved * tanh(40 * gap[i]) * (0.06 * sigmoid(x[0, i] - 1) - 0.012)
            made[RIM, i], made[WET, i] = moved * min(max(x[1, i], -2.0), 2.0), moved * sigmoid(x[2, i] - 2)
            made[NEAR, i], made[LOWER, i] = x[3, i], exp(softplus(-3 * x[4, i]) / -6)
            made[SHADOW, i] = -softplus(x[5, i] - 1)
        for i in range(WIDE):  # a shade and a tint for each of the four colours
            for part in range(3):
                x[7 + part, i], x[10 + part, i] = 0.45 - softplus(-2 * x[7 + part, i]) / 2, tanh(0.4 * x[10 + part, i])
            x[13, i] = 0.5 * sigmoid(x[13, i] - 2)
        for n in range(3):
            for i in range(WIDE):
                made[GAIN + n, i] = exp(min(0.5 * free[i] * (0.6 * x[6, i] + red[n] * x[10, i]), 1.0))
            for part in range(1, 4):
                colour, shade, tint = made[FLESH + 3 * part - 3 + n], x[6 + part], x[10 + part]
                for i in range(WIDE):
                    colour[i] = exp(float32(0.6) * shade[i] + red[n] * tint[i] + usual[part, n]) + black[n]
        for i in range(COLUMNS):
            for n in range(CHANNELS):
                looks[row, i, n] = made[n, i]
