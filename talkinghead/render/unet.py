"""A plain U-Net, for the networks that look at a portrait once. Pictures have their channels last."""

import cv2
import numpy as np

from talkinghead.core.models.activations import SILU
from talkinghead.core.models.convolution import Convolution
from talkinghead.core.models.layers import EPSILON, Linear
from talkinghead.core.models.stored import Stored


def _convolution(stored: Stored, stride: int = 1) -> Convolution:
    """With the norm that follows it in training folded in."""
    gain = stored["1.weight"] / np.sqrt(stored["1.running_var"] + EPSILON)
    bias = stored["1.bias"] - gain * stored["1.running_mean"]
    return Convolution(gain[:, None, None, None] * stored["0.weight"], bias, stride, SILU)


class UNet:
    def __init__(self, stored: Stored) -> None:
        self._entry, self._whole = _convolution(stored / "entry"), Linear.of(stored / "whole")
        self._downs = [(_convolution(halve, 2), _convolution(refine)) for halve, refine in stored / "downs"]
        self._ups = list(zip(*(map(_convolution, stored / name) for name in ("narrows", "ups")), strict=True))
        self._exit = Convolution(stored["exit.weight"], stored["exit.bias"])

    def __call__(self, x: np.ndarray) -> np.ndarray:
        places = np.meshgrid(*(np.linspace(-1, 1, n) for n in x.shape[:2]), indexing="ij")
        levels = [self._entry(np.dstack([x, *places]))]
        for halve, refine in self._downs:
            levels.append(refine(halve(levels[-1])))
        x = levels.pop()
        x += self._whole(x.mean((0, 1)))
        for narrow, up in reversed(self._ups):
            x = up(levels.pop() + cv2.resize(narrow(x), None, fx=2, fy=2))
        return self._exit(x)
