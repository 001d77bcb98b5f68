"""Tells the people of one video apart, by the shading of the upper face and the colours of skin and hair.

It is no face recognition: the same person in another light, or from far to one side, may pass for someone else.
"""

import cv2
import numpy as np
import scipy

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span

SPAN_PIXELS = 60
BLACK = 16  # added before a logarithm, so that the noise of shadows does not count
_COLUMNS, _ROWS, _CELL, _DIRECTIONS = 42, 36, 3, 8
_CROWN = lm.OVAL[-8:] + lm.OVAL[:9]
# Of shading, skin and hair. They make the distance between two strangers about 1.
_WEIGHTS = (0.73, 1.6, 0.12)


def around(frame: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithm of the head's surroundings, at no more than SPAN_PIXELS, and the (478, 2) points in it."""
    span, size = float(eye_span(points)), np.array(frame.shape[1::-1])
    start = np.clip(points[:, :2].min(0) - 0.5 * span, 0, size - 2).astype(int)
    end = np.clip(points[:, :2].max(0) + 0.5 * span, start + 2, size).astype(int)
    small = np.maximum(np.rint((end - start) * min(1, SPAN_PIXELS / span)), 2).astype(int)
    part = frame[start[1] : end[1], start[0] : end[0]]
    # A mean over whole blocks is several times quicker than over fractions of pixels.
    part = cv2.resize(cv2.resize(part, (2 * small).tolist()), small.tolist(), interpolation=cv2.INTER_AREA)
    places = (points[:, :2] - start + 0.5) * small / (end - start) - 0.5
    return cv2.log(cv2.GaussianBlur(part, (0, 0), 0.7) + np.float32(BLACK)), places.astype(np.float32)


def colours_at(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    grid = places.reshape(1, -1, 2).astype(np.float32)
    return cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)[0]


class Looks:
    """Describes faces, as seen from the front."""

    def __init__(self, neutral: np.ndarray) -> None:
        mesh = scipy.spatial.Delaunay(neutral[: lm.SKIN_COUNT, :2])
        grid = np.dstack(np.meshgrid(np.linspace(-0.6, 0.6, _COLUMNS), np.linspace(0.45, -0.6, _ROWS))).reshape(-1, 2)
        triangles = mesh.find_simplex(grid, tol=1)
        maps = mesh.transform[triangles]
        shares = np.einsum("nij,nj->ni", maps[:, :2], grid - maps[:, 2])
        self._corners, self._shares = mesh.simplices[triangles], np.column_stack([shares, 1 - shares.sum(1)])

    def of(self, image: np.ndarray, places: np.ndarray) -> np.ndarray:
        """From what `around` gives: the shading's slopes by direction, then three numbers each for skin and hair."""
        colours = colours_at(image, np.einsum("nc,ncx->nx", self._shares, places[self._corners]))
        down, across = np.gradient(colours.mean(1).reshape(_ROWS, _COLUMNS, 1), axis=(0, 1))
        angles = np.linspace(0, 2 * np.pi, _DIRECTIONS, endpoint=False, dtype=np.float32)
        slopes = cv2.GaussianBlur(np.maximum(across * np.cos(angles) + down * np.sin(angles), 0) ** 2, (0, 0), 1)
        slopes = np.sqrt(slopes.reshape(_ROWS // _CELL, _CELL, -1, _CELL, _DIRECTIONS).mean((1, 3)))
        slopes /= np.linalg.norm(slopes, axis=2, keepdims=True) + slopes.mean() + 1e-6
        slopes -= slopes.mean()
        skin, crown = np.median(colours, 0), places[_CROWN]
        hair = np.median(colours_at(image, crown + 0.35 * (crown - places[lm.NOSE_BRIDGE])), 0) - skin
        # Exposure changes from shot to shot more than tint does.
        return np.r_[slopes.ravel() / (np.linalg.norm(slopes) + 1e-6), skin - 0.83 * skin.mean(), hair]


def distance(look: np.ndarray, known: list[np.ndarray]) -> float:
    """To the nearest of the known looks."""
    if not known:
        return np.inf
    parts = np.split(np.array(known) - look, [-6, -3], axis=1)
    return float(np.dot(_WEIGHTS, [np.linalg.norm(part, axis=1) for part in parts]).min())
