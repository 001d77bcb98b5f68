"""The layers that our networks over time share, on (..., channels) arrays of 32 bits."""

import numpy as np
from numpy import float32

from talkinghead.core.compile import kernel
from talkinghead.core.models.activations import GELU, PLAIN, activate
from talkinghead.core.models.convolution import Convolution
from talkinghead.core.models.stored import Stored

EPSILON = 1e-5  # PyTorch's, under the root of every norm


class Linear:
    def __init__(self, weight: np.ndarray, bias: np.ndarray, activation: int = PLAIN) -> None:
        self.outputs, self.inputs = weight.shape
        self._convolution = Convolution(weight[..., None, None], bias, activation=activation)

    @classmethod
    def of(cls, stored: Stored, activation: int = PLAIN) -> "Linear":
        return cls(stored["weight"], stored["bias"], activation)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._convolution(x.reshape(1, -1, x.shape[-1])).reshape(*x.shape[:-1], self.outputs)


class Norm:
    def __init__(self, gain: np.ndarray, shift: np.ndarray, activation: int = PLAIN) -> None:
        self._affine, self._activation = np.array([gain, shift], float32), activation

    @classmethod
    def of(cls, stored: Stored, activation: int = PLAIN) -> "Norm":
        return cls(stored["weight"], stored["bias"], activation)

    @classmethod
    def plain(cls, width: int) -> "Norm":
        return cls(np.ones(width), np.zeros(width))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        made = np.array(x, float32, order="C")
        _normalise(made.reshape(-1, self._affine.shape[1]), self._affine, self._activation)
        return made


@kernel
def _normalise(rows: np.ndarray, affine: np.ndarray, activation: int) -> None:
    width = rows.shape[1]
    for number in range(len(rows)):
        row, mean, squares = rows[number], float32(0), float32(0)
        for i in range(width):
            mean += row[i] / float32(width)
        for i in range(width):
            squares += (row[i] - mean) * (row[i] - mean)
        scale = float32((squares / width + EPSILON) ** -0.5)
        for i in range(width):
            row[i] = (row[i] - mean) * scale * affine[0, i] + affine[1, i]
        activate(row, activation)


def neighbours(x: np.ndarray, offsets: tuple[int, ...]) -> np.ndarray:
    """Of (batch, time, width), the steps that lie so far from each, side by side. Beyond the ends they are 0."""
    batch, steps, width = x.shape
    taps = np.zeros((batch, steps, len(offsets), width), float32)
    for tap, offset in enumerate(offsets):
        if (count := steps - abs(offset)) > 0:
            taps[:, max(-offset, 0) :, tap][:, :count] = x[:, max(offset, 0) :][:, :count]
    return taps.reshape(batch, steps, -1)


class TimeBlock:
    """A residual convolution over three steps. A causal one sees only the present and the past."""

    def __init__(self, stored: Stored, dilation: int = 1, causal: bool = False) -> None:
        self._norm, self._mix = Norm.of(stored / "norm", GELU), Linear.of(stored / "mix")
        self._offsets = tuple(dilation * (tap - causal) for tap in (-1, 0, 1))

    def __call__(self, x: np.ndarray) -> np.ndarray:  # (batch, time, width)
        return x + self._mix(neighbours(self._norm(x), self._offsets))


class Standardise:
    """Zero mean and unit spread for each channel, by statistics of the training data."""

    def __init__(self, stored: Stored) -> None:
        self.mean, self.spread = stored["mean"], stored["spread"]

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean) / self.spread

    def undo(self, x: np.ndarray) -> np.ndarray:
        return x * self.spread + self.mean
