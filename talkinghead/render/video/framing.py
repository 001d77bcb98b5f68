"""A dubbed video's size and shape. They are the clip's own, unless the options say otherwise."""

import cv2
import numpy as np

from talkinghead.core.options import Options

_FACE_PLACE = np.array([0.5, 0.45])  # in a crop, as a share of its width and height
_BLUR_SIDE, _BLUR_SIGMA, _DIMMED = 64, 3, 0.6  # of the bars beside a padded picture


class Framing:
    def __init__(self, source: tuple[int, ...], options: Options) -> None:
        self._source = wanted = np.array(source)
        if isinstance(options.size, tuple):
            wanted = np.array(options.size)
        elif options.aspect:
            shape = np.array([float(options.aspect), 1])
            wanted = shape * (np.max if options.fit == "pad" else np.min)(wanted / shape)
        if isinstance(options.size, int):
            wanted = wanted * options.size / wanted.max()
        target = np.maximum(np.rint(wanted).astype(int) // 2 * 2, 2)  # H.264 stores colour for 2 by 2 pixels
        self.size: tuple[int, int] = (int(target[0]), int(target[1]))
        padded = options.fit == "pad" and bool(options.aspect or isinstance(options.size, tuple))
        # An odd row is trimmed: squeezing it in would blur every pixel.
        self._scale = float((wanted / self._source).min() if padded else (wanted / self._source).max())
        self._crop = np.clip(np.rint(target / self._scale).astype(int), 1, self._source)
        self._inner = np.clip(np.rint(self._source * self._scale).astype(int), 1, target) if padded else target
        self._inset = (target - self._inner) // 2

    def corner(self, centre: np.ndarray) -> np.ndarray:
        """Of the crop around a face at `centre`."""
        spare = self._source - self._crop
        return np.clip(np.rint(centre - self._crop * _FACE_PLACE).astype(int), 0, spare * (spare > 1))

    def place(self, pixels: np.ndarray, corner: np.ndarray) -> np.ndarray:
        """Where the clip's (x, y) are in the output."""
        return (pixels - corner) * self._scale + self._inset

    def framed(self, frame: np.ndarray, corner: np.ndarray) -> np.ndarray:
        (left, top), (right, bottom) = corner, corner + self._crop
        inner = np.ascontiguousarray(frame[top:bottom, left:right])
        if (self._inner != self._crop).any():
            how = cv2.INTER_AREA if self._scale < 1 else cv2.INTER_CUBIC
            inner = cv2.resize(inner, self._inner.tolist(), interpolation=how)
        if inner.shape[1::-1] == self.size:
            return inner
        small = cv2.GaussianBlur(
            cv2.resize(frame, (_BLUR_SIDE,) * 2, interpolation=cv2.INTER_AREA), (0, 0), _BLUR_SIGMA
        )
        canvas, (x, y) = cv2.resize(cv2.convertScaleAbs(small, alpha=_DIMMED), self.size), self._inset
        canvas[y : y + len(inner), x : x + inner.shape[1]] = inner
        return canvas
