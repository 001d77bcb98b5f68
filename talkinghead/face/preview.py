"""Draws what was found or marked on a portrait, for people to check."""

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar

SIDE = 1024
_MARGIN = 0.3  # around the head, as a share of its size
_FACE, _FEATURES, _HEAD, _SHADOW = (0, 220, 255), (60, 255, 60), (255, 80, 220), (0, 0, 0)
_FRACTION_BITS = 4  # OpenCV draws between pixels in fixed point
_EYES = [lm.RIGHT_UPPER_LID + lm.RIGHT_LOWER_LID[::-1], lm.LEFT_UPPER_LID + lm.LEFT_LOWER_LID[::-1]]
_LIPS = [lm.UPPER_OUTER + lm.LOWER_OUTER[::-1], lm.UPPER_INNER + lm.LOWER_INNER[::-1]]
_ANCHORS = [lm.RIGHT_IRIS, lm.LEFT_IRIS, lm.MOUTH_RIGHT, lm.MOUTH_LEFT, lm.CHIN]


def preview(avatar: Avatar) -> np.ndarray:
    """The head at `SIDE` pixels, with the mesh as dots and the outlines of eyes, lips, face and head."""
    places = np.vstack([avatar.points[:, :2], *([] if avatar.head_outline is None else [avatar.head_outline])])
    low, high = places.min(axis=0), places.max(axis=0)
    margin, limit = _MARGIN * (high - low).max(), np.array(avatar.image.shape[1::-1])
    left, top = np.clip(low - margin, 0, limit - 1).astype(int).tolist()
    right, bottom = np.clip(high + margin, (left + 1, top + 1), limit).astype(int).tolist()
    scale = SIDE / max(right - left, bottom - top)
    size = max(1, round((right - left) * scale)), max(1, round((bottom - top) * scale))
    close = avatar.cropped(left, top, right, bottom).scaled(size)

    picture, points = close.image.copy(), _fixed(close.points[:, :2])
    outlines = [(points[run], _FEATURES) for run in _EYES + _LIPS] + [(points[lm.OVAL], _FACE)]
    if close.head_outline is not None:
        outlines.append((_fixed(close.head_outline), _HEAD))
    _dots(picture, points, 1.2, _FACE)
    for outline, colour in outlines:
        # The dark rim keeps a line visible on any colour.
        cv2.polylines(picture, [outline], True, _SHADOW, 2, cv2.LINE_AA, _FRACTION_BITS)
        cv2.polylines(picture, [outline], True, colour, 1, cv2.LINE_AA, _FRACTION_BITS)
    _dots(picture, points[_ANCHORS], 5, _HEAD)
    return picture


def _fixed(places: np.ndarray) -> np.ndarray:
    return np.rint(places * 2**_FRACTION_BITS).astype(np.int32)


def _dots(picture: np.ndarray, points: np.ndarray, radius: float, colour: tuple[int, int, int]) -> None:
    for reach, paint in ((radius + 0.8, _SHADOW), (radius, colour)):
        for point in points.tolist():
            cv2.circle(picture, point, round(reach * 2**_FRACTION_BITS), paint, -1, cv2.LINE_AA, _FRACTION_BITS)
