"""A head that stays where its picture has it, as in a video that is dubbed."""

import cv2
import numpy as np

from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.plane import pixel_places
from talkinghead.render.scene import Controls, Picture


class Steady:
    """It stands where a `Head` does."""

    window = np.s_[:, :]

    def __init__(self, image: np.ndarray, span: float) -> None:
        self._texture = Texture(cv2.cvtColor(image, cv2.COLOR_RGB2RGBA), 0, span)
        self._places, self._spans = pixel_places(image.shape), np.tile([0, image.shape[1]], (len(image), 1))

    def sources(self, controls: Controls) -> np.ndarray:
        return self._places.copy()

    def draw(self, picture: Picture, sources: np.ndarray) -> None:
        self._texture.lay(picture.colours, picture.alpha, (0, 0), sources, self._spans)
