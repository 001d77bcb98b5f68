"""The network that tells what is in front of a face, and guesses the face behind it."""

import numpy as np
from scipy.special import expit

from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.render.plane import Grid
from talkinghead.render.unet import UNet

SIDE, STEP = 96, 0.025  # STEP in eye spans
VIEW = Grid(-STEP * (SIDE - 1) / 2, -0.6, STEP, SIDE, SIDE)
MIDDLE = np.s_[SIDE // 8 : -SIDE // 4, SIDE // 4 : -SIDE // 4]  # of the view, which sets its exposure


class Segmenter(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self._unet = UNet(stored / "unet")

    def __call__(self, picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From a picture of VIEW: the chance that each pixel is covered, and the bare face."""
        mean, spread, half = picture[MIDDLE].mean((0, 1)), picture[MIDDLE].std(ddof=1) + 0.03, SIDE // 2
        x = (picture - mean) / spread
        x = np.dstack([x, x[:, ::-1]])  # the other side of a face shows what is missing on this one
        x = self._unet(x.reshape(half, 2, half, 2, -1).transpose(0, 2, 4, 1, 3).reshape(half, half, -1))
        x = x.reshape(half, half, -1, 2, 2).transpose(0, 3, 1, 4, 2).reshape(SIDE, SIDE, -1)
        return expit(x[..., 0] - 3), np.ascontiguousarray(mean + spread * x[..., 1:])
