"""A video as the background, such as a screen recording."""

import threading
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import cv2
import numpy as np

from talkinghead.media.footage import read_frames


class Backdrop:
    """It covers the frame, keeps its own pace, and starts again when it ends."""

    def __init__(self, path: Path, size: tuple[int, int], fps: Fraction) -> None:
        self._size, self._frames = size, enumerate(_looped(path, fps))
        self._lock, self._waiting = threading.Lock(), dict([next(self._frames)])  # a file with no frame fails here

    def frame(self, n: int) -> np.ndarray:
        """Opaque RGBA. Each is given once, to threads that may ask a little out of turn."""
        with self._lock:
            while n not in self._waiting:
                self._waiting.update([next(self._frames)])
            pixels = self._waiting.pop(n)
        sides = np.array(pixels.shape[1::-1])
        scale = (self._size / sides).max()
        shown = np.clip(np.rint(self._size / scale).astype(int), 1, sides)
        (left, top), (right, bottom) = (sides - shown) // 2, (sides + shown) // 2
        how = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        fitted = cv2.resize(pixels[top:bottom, left:right], self._size, interpolation=how)
        return cv2.cvtColor(fitted, cv2.COLOR_RGB2RGBA)


def _looped(path: Path, fps: Fraction) -> Iterator[np.ndarray]:
    while True:
        yield from read_frames(path, float(fps))
