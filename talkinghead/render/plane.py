"""The face plane: the picture turned so that the eyes are level, in eye spans from between them, y down."""

from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement


@dataclass(frozen=True)
class Grid:
    """Evenly spaced samples of a plane."""

    left: float
    top: float
    step: float
    columns: int
    rows: int

    @classmethod
    def over(cls, left: float, top: float, right: float, bottom: float, step: float) -> "Grid":
        return cls(left, top, step, int(np.ceil((right - left) / step)) + 1, int(np.ceil((bottom - top) / step)) + 1)

    @property
    def xs(self) -> np.ndarray:
        return (self.left + self.step * np.arange(self.columns)).astype(np.float32)

    @property
    def ys(self) -> np.ndarray:
        return (self.top + self.step * np.arange(self.rows)).astype(np.float32)

    def points(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.xs, self.ys), -1)

    def index(self, points: np.ndarray) -> np.ndarray:
        return transform(points, np.array([[1, 0, -self.left], [0, 1, -self.top]]) / self.step)

    def sample(self, values: np.ndarray, points: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """`values`, given on this grid, at (rows, columns, 2) points."""
        return remap(values, self.index(points), cv2.INTER_LINEAR, border)


def remap(image: np.ndarray, points: np.ndarray, how: int, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
    return cv2.remap(image, points, None, how, borderMode=border)  # type: ignore[call-overload]


def transform(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return cv2.transform(np.asarray(points, np.float32).reshape(1, -1, 2), affine).reshape(points.shape)


class FacePlane:
    def __init__(self, points: np.ndarray, neutral: np.ndarray) -> None:
        self.placement = Placement.fit(points, neutral)
        self.head = self.placement.to_head(points)
        self.span = float(self.placement.scale)  # pixels
        right, left = points[[lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER], :2]
        across = points[[lm.LEFT_EYE_OUTER, lm.MOUTH_LEFT], :2] - points[[lm.RIGHT_EYE_OUTER, lm.MOUTH_RIGHT], :2]
        cos, sin = across.sum(0) / np.linalg.norm(across.sum(0))
        self.to_pixels = np.column_stack([self.span * np.array([[cos, -sin], [sin, cos]]), (left + right) / 2])
        self.from_pixels = cv2.invertAffineTransform(self.to_pixels)
        self.points = transform(points[:, :2], self.from_pixels)
        # What a step along each axis of head space does in this plane.
        steps = self.placement.to_picture(np.eye(3)) - self.placement.to_picture(np.zeros(3))
        self.projection = (steps[:, :2] @ self.from_pixels[:, :2].T).astype(np.float32)

    def crop(self, image: np.ndarray, grid: Grid) -> np.ndarray:
        """The picture on a grid of this plane, from 0 to 1, without aliasing."""
        finer = max(1, round(grid.step * self.span))
        step, inset = grid.step / finer, grid.step * (1 - 1 / finer) / 2
        affine = self.to_pixels @ np.array([[step, 0, grid.left - inset], [0, step, grid.top - inset], [0, 0, 1]])
        size, flags = (grid.columns * finer, grid.rows * finer), cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(image, affine, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return cv2.resize(fine, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
