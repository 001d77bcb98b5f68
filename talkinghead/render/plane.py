"""The face plane: the picture turned so that the eyes are level, in eye spans from between them, y down."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement
from talkinghead.render.masks import polygon_mask, remap


class Layer(NamedTuple):
    """Values on a grid of the face plane, in a form that kernels can read too."""

    values: np.ndarray  # (rows, columns, channels) float32
    left: float
    top: float
    density: float  # samples to an eye span

    def at(self, points: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
        """The values at (rows, columns, 2) points. By default there is nothing beyond the grid."""
        return Grid(self.left, self.top, 1 / self.density, 0, 0).sample(self.values, points, border)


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

    @classmethod
    def around(cls, points: np.ndarray, margin: float, step: float) -> "Grid":
        (left, top), (right, bottom) = points.min(0) - margin, points.max(0) + margin
        return cls.over(left, top, right, bottom, step)

    @property
    def xs(self) -> np.ndarray:
        return (self.left + self.step * np.arange(self.columns)).astype(np.float32)

    @property
    def ys(self) -> np.ndarray:
        return (self.top + self.step * np.arange(self.rows)).astype(np.float32)

    def points(self) -> np.ndarray:
        return np.stack(np.meshgrid(self.xs, self.ys), -1)

    def corners(self) -> np.ndarray:
        right, bottom = self.left + self.step * (self.columns - 1), self.top + self.step * (self.rows - 1)
        return np.array([(x, y) for y in (self.top, bottom) for x in (self.left, right)], np.float32)

    def layer(self, values: np.ndarray) -> Layer:
        values = np.ascontiguousarray(values, np.float32).reshape(self.rows, self.columns, -1)
        return Layer(values, float(self.left), float(self.top), 1 / float(self.step))

    def mask(self, polygon: np.ndarray) -> np.ndarray:
        return polygon_mask(self.index(polygon), (self.rows, self.columns))

    def index(self, points: np.ndarray) -> np.ndarray:
        return transform(points, np.array([[1, 0, -self.left], [0, 1, -self.top]]) / self.step)

    def sample(self, values: np.ndarray, points: np.ndarray, border: int = cv2.BORDER_REPLICATE) -> np.ndarray:
        """`values`, given on this grid, at (rows, columns, 2) points."""
        return remap(values, self.index(points), cv2.INTER_LINEAR, border)


def pixel_places(shape: tuple[int, ...]) -> np.ndarray:
    """The x and y of each pixel of a picture."""
    return Grid(0, 0, 1, shape[1], shape[0]).points()


def transform(points: np.ndarray, affine: np.ndarray) -> np.ndarray:
    return cv2.transform(np.asarray(points, np.float32).reshape(1, -1, 2), affine).reshape(points.shape)


class FacePlane:
    def __init__(self, points: np.ndarray, neutral: np.ndarray) -> None:
        self.neutral, self.placement = neutral, Placement.fit(points, neutral)
        self.head = self.placement.to_head(points)
        self.span = float(self.placement.scale)  # pixels
        right, left = points[[lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER], :2]
        across = points[[lm.LEFT_EYE_OUTER, lm.MOUTH_LEFT], :2] - points[[lm.RIGHT_EYE_OUTER, lm.MOUTH_RIGHT], :2]
        cos, sin = across.sum(0) / np.linalg.norm(across.sum(0))
        self.to_pixels = np.column_stack([self.span * np.array([[cos, -sin], [sin, cos]]), (left + right) / 2])
        self.from_pixels = cv2.invertAffineTransform(self.to_pixels)
        self.fine_step = float(np.clip(0.7 / self.span, 0.002, 0.005))  # of a grid that loses no detail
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
