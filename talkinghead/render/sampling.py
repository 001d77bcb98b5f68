"""Samples a picture between its pixels, quickly and without blurring it."""

import cv2
import numpy as np

from talkinghead.render.plane import remap

LOBES = 4
MAX_TEXELS = 8_000_000


def _continued(image: np.ndarray, margin: int) -> np.ndarray:
    """Where the picture cuts through the person, their mirror image goes on, never wider than the cut."""
    padded = cv2.copyMakeBorder(image, margin, margin, margin, margin, cv2.BORDER_REFLECT)
    sides = padded, padded[::-1], padded.swapaxes(0, 1), padded.swapaxes(0, 1)[::-1]
    for side, narrowing in zip(sides, (2, 0, 0, 0), strict=True):  # the crown of a head closes, and a shoulder goes on
        outward, across = side[margin::-1], np.ones((2 * narrowing + 1, 1), np.uint8)
        cover = outward[..., 3:].astype(np.float32)
        allowed = cover.copy()
        for row in range(1, margin + 1):
            allowed[row] = np.minimum(cover[row], cv2.erode(allowed[row - 1], across))
        outward[:] = (outward * (allowed / np.maximum(cover, 1))).round()
    return padded


class Texture:
    """A picture with Lanczos values between its pixels. Read bilinearly, it is quicker than bicubic, and sharper."""

    def __init__(self, image: np.ndarray, margin: int) -> None:
        """`image` is premultiplied RGBA. It is continued for `margin` pixels beyond its edges."""
        image, self.margin = _continued(image, margin), margin
        height, width = image.shape[:2]
        # The finer, the less bilinear reading blurs. Large pictures hold less detail in each pixel, and need less.
        self.factor = factor = int(np.clip(np.sqrt(MAX_TEXELS / (width * height)), 2, 4))
        offsets = np.arange(1 - LOBES, LOBES + 1) - np.arange(1, factor)[:, None] / factor
        taps = np.sinc(offsets) * np.sinc(offsets / LOBES)
        kernels = [np.ones(1), *(taps / taps.sum(1, keepdims=True))]
        self.texels = np.empty((factor * height, factor * width, 4), np.uint8)
        packed = self.texels.view(np.uint32)
        for row, down in enumerate(kernels):
            for column, across in enumerate(kernels):
                anchor = ((len(across) - 1) // 2, (len(down) - 1) // 2)
                between = cv2.sepFilter2D(image, -1, across, down, anchor=anchor, borderType=cv2.BORDER_REPLICATE)
                packed[row::factor, column::factor] = between.view(np.uint32)

    def at(self, places: np.ndarray) -> np.ndarray:
        """RGBA at (rows, columns, 2) places."""
        scaled = cv2.addWeighted(places, self.factor, places, 0, self.factor * self.margin)
        return remap(self.texels, scaled, cv2.INTER_LINEAR)
