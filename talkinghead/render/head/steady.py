"""A head that stays where its picture has it, as in a video that is dubbed."""

import cv2
import numpy as np

from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.scene import Controls, Picture
from talkinghead.render.warp import Warp, lattice


class Steady:
    """It stands where a `Head` does."""

    window = np.s_[0:, 0:]

    def __init__(self, image: np.ndarray, span: float) -> None:
        self._texture = Texture(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), 0, span)
        self._shape, self._lattice = (len(image), image.shape[1]), lattice(image.shape, span)
        self._nodes = self._lattice.points()

    def warp(self, controls: Controls) -> Warp:
        return Warp(self._nodes.copy(), int(self._lattice.step), self._shape)

    def draw(self, picture: Picture, warp: Warp) -> None:
        self._texture.lay(picture.colours, picture.alpha, (0, 0), warp)
