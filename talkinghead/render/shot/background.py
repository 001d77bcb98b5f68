"""What is behind the person, and the transparency of the finished frame."""

import cv2
import numpy as np
from PIL import Image, ImageOps

from talkinghead.core.colour import Colour
from talkinghead.render.masks import resized, shrunk
from talkinghead.render.matte.fill import spread
from talkinghead.render.scene import Picture, Window

FAINT = 4  # an alpha, out of 255, under which a premultiplied pixel has lost its colour


def covering(background: Colour | np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Straight RGBA of (width, height) `size`. A picture is scaled to cover that, and cropped around its middle."""
    if isinstance(background, tuple):
        return np.full((size[1], size[0], 4), background, np.uint8)
    return np.array(ImageOps.fit(Image.fromarray(background), size, Image.Resampling.LANCZOS))


def premultiplied(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2mRGBA) if pixels.shape[2] == 4 else pixels


def over(front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """Both are premultiplied RGBA."""
    clear = cv2.bitwise_not(cv2.extractChannel(front, 3))
    return cv2.add(front, cv2.multiply(back, cv2.merge([clear] * 4), scale=1 / 255))


def on_white(front: np.ndarray) -> np.ndarray:
    return over(front, np.full_like(front, 255))


def planes(rgba: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cv2.extractChannel(rgba, 3)


def joined(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return cv2.insertChannel(alpha, cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), 3)


class Output:
    """Turns a scene's pictures into frames: straight RGBA with `alpha`, else RGB on white."""

    def __init__(self, rest: np.ndarray, moving: Window, mask: np.ndarray | None, alpha: bool) -> None:
        """`rest` is the scene at rest, as premultiplied RGBA, of which only the window `moving` changes.

        `mask` is the alpha of a picture's own frame, such as round corners, through which the whole scene is seen.
        """
        self.moving, self.mask, self.alpha = moving, mask, alpha
        if alpha:  # players blend the colour of transparent pixels into their neighbours, so it is the nearest edge's
            small = cv2.cvtColor(shrunk(rest, 256 / max(rest.shape)), cv2.COLOR_mRGBA2RGBA)
            colours = spread(small[..., :3], small[..., 3] > 32).round().astype(np.uint8)
            self.edge_colours = resized(cv2.cvtColor(colours, cv2.COLOR_RGB2RGBA), rest.shape[1::-1])
        self.still = self._converted(*planes(rest), np.s_[:, :])

    def _converted(self, colours: np.ndarray, alpha: np.ndarray, window: Window) -> np.ndarray:
        if self.mask is not None:
            if self.alpha:
                return joined(colours, self.mask[window])
            shown = cv2.merge([self.mask[window]] * 3)
            return cv2.bitwise_not(cv2.multiply(cv2.bitwise_not(colours), shown, scale=1 / 255))
        if not self.alpha:
            return colours
        straight = cv2.cvtColor(joined(colours, alpha), cv2.COLOR_mRGBA2RGBA)
        cv2.copyTo(self.edge_colours[window], (alpha < FAINT).view(np.uint8), straight)
        return cv2.insertChannel(alpha, straight, 3)

    def frame(self, picture: Picture) -> np.ndarray:
        if self.mask is None and not self.alpha:
            return picture.colours
        moved = self._converted(picture.colours[self.moving], picture.alpha[self.moving], self.moving)
        if moved.shape == self.still.shape:
            return moved
        frame = self.still.copy()
        frame[self.moving] = moved
        return frame
