"""One surface of the head, in one material."""

from dataclasses import dataclass

import numpy as np

Colour = tuple[float, float, float]  # sRGB from 0 to 1


@dataclass(frozen=True)
class Texture:
    image: np.ndarray  # (height, width, 3) uint8 sRGB
    pixels: np.ndarray  # (points, 2): where each point lies in it


@dataclass(frozen=True)
class Part:
    name: str
    points: np.ndarray  # (points, 3)
    triangles: np.ndarray  # (triangles, 3), anticlockwise as seen from outside
    moves: np.ndarray  # (52, points, 3) in the order of SHAPES
    paint: Texture | Colour

    def normals(self) -> np.ndarray:
        first, second, third = self.points[self.triangles.T]
        # The slight lean toward the camera is for points whose triangles have no area.
        normals = np.tile([0, 0, 1e-12], (len(self.points), 1))
        np.add.at(normals, self.triangles, np.cross(second - first, third - first)[:, None])
        return normals / np.linalg.norm(normals, axis=1, keepdims=True)


def lattice(indices: np.ndarray, closed: bool = False) -> np.ndarray:
    """The triangles of (rows, columns) points. They face a viewer for whom rows go up and columns go right."""
    if closed:
        indices = np.column_stack([indices, indices[:, 0]])
    low, low_next, high, high_next = indices[:-1, :-1], indices[:-1, 1:], indices[1:, :-1], indices[1:, 1:]
    return np.stack([low, low_next, high_next, low, high_next, high], -1).reshape(-1, 3)


def sheet(points: np.ndarray, closed: bool = False) -> np.ndarray:
    """The same for (rows, columns, 3) points that are numbered row by row."""
    return lattice(np.arange(points[..., 0].size).reshape(points.shape[:2]), closed)
