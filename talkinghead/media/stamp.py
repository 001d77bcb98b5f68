"""A small picture that is blended into one place of many frames."""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True, eq=False)
class Stamp:
    stamp: Image.Image  # straight RGBA
    box: tuple[slice, slice]  # rows and columns

    @staticmethod
    def at(image: Image.Image, left: float, top: float) -> "Stamp":
        return Stamp(image, np.s_[int(top) : int(top) + image.height, int(left) : int(left) + image.width])

    def put_on(self, frame: np.ndarray) -> np.ndarray:
        """Marks a uint8 RGB or straight RGBA frame in place, and gives it back."""
        under = Image.fromarray(np.ascontiguousarray(frame[self.box]))
        if frame.shape[2] == 4:
            under.alpha_composite(self.stamp)
        else:
            under.paste(self.stamp, mask=self.stamp)
        frame[self.box] = np.asarray(under)
        return frame
