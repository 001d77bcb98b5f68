"""For each pixel of a window, the place in a picture that it shows.

That is smooth but for the cut between the lips. So it is held at every few pixels, with one patch that has them all.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy import float32

from talkinghead.core.compile import kernel
from talkinghead.render.kernels.grid import Affine, Box, cell_at, cell_of, flat, mapped, two
from talkinghead.render.plane import FacePlane, Grid, Layer
from talkinghead.render.scene import Window

SPACING = 0.025  # eye spans between nodes, as between those of the skin's flow
SAME = np.eye(2, 3)


def lattice(shape: tuple[int, ...], span: float) -> Grid:
    """The nodes of a window of that many rows and columns. They start at its first pixel, and end beyond its last."""
    step = max(2, math.ceil(SPACING * span))
    return Grid(0, 0, step, (shape[1] - 1) // step + 2, (shape[0] - 1) // step + 2)


def resampled(layer: Layer, xs: np.ndarray, ys: np.ndarray, affine: np.ndarray = SAME) -> np.ndarray:
    """A layer of two channels at each crossing of `xs`, which rise, and `ys`, put through an affine map."""
    made = np.empty((len(ys), len(xs), 2), float32)
    if made.size:
        _resample(layer, xs.astype(float32), ys.astype(float32), affine.astype(float32), made)
    return made


@dataclass
class Warp:
    nodes: np.ndarray  # (rows, columns, 2) places
    step: int
    shape: tuple[int, int]  # the window's rows and columns
    patch: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 2), float32))
    patch_corner: tuple[int, int] = (0, 0)  # its row and column

    @property
    def _layer(self) -> Layer:
        return Layer(self.nodes, 0.0, 0.0, 1 / self.step)

    def places(self, window: Window = np.s_[:, :], affine: np.ndarray = SAME) -> np.ndarray:
        """Those of each pixel, by the nodes alone, put through an affine map."""
        ys, xs = (np.arange(*part.indices(length)) for part, length in zip(window, self.shape, strict=True))
        return resampled(self._layer, xs, ys, affine)

    def shrunk(self, window: Window, size: tuple[int, int], affine: np.ndarray) -> np.ndarray:
        """The same for a copy of the window of (width, height) `size`."""
        xs, ys = (
            part.start - 0.5 + np.arange(0.5, count) * ((part.stop - part.start) / count)
            for part, count in zip(window[::-1], size, strict=True)
        )
        return resampled(self._layer, xs, ys, affine)

    def nodes_in(self, window: Window) -> np.ndarray:
        """As a view, to move them."""
        rows, columns = (slice(part.start // self.step, (part.stop - 1) // self.step + 2) for part in window)
        return self.nodes[rows, columns]

    def window(self, places: np.ndarray, margin: float, plane: FacePlane) -> Window:
        """The pixels that show those places of the face plane, with a margin in eye spans."""
        places, reach = np.ascontiguousarray(places, float32), margin * plane.span + 2
        top, bottom, left, right = _box(places, flat(plane.to_pixels), self._layer, self.shape, reach)
        return np.s_[top:bottom, left:right]


@kernel
def _resample(layer: Layer, xs: np.ndarray, ys: np.ndarray, affine: np.ndarray, made: np.ndarray) -> None:
    """Each row of the layer is widened once, so that the loop over a row of the result becomes a vector."""
    (rows, columns, _), wide, held = layer.values.shape, np.empty((2, 2 * len(xs)), float32), -2
    for row in range(len(ys)):
        y, down = cell_of(float32((ys[row] - layer.top) * layer.density), rows)
        for new in range(y + (y == held + 1), y + 2 * (y != held)):
            source, target = layer.values[new], wide[new % 2]
            for i in range(len(xs)):
                x, across = cell_of(float32((xs[i] - layer.left) * layer.density), columns)
                after = np.uint32(x + 1)
                first = source[x, 0] + across * (source[after, 0] - source[x, 0])
                second = source[x, 1] + across * (source[after, 1] - source[x, 1])
                target[2 * i] = affine[0, 0] * first + affine[0, 1] * second + affine[0, 2]
                target[2 * i + 1] = affine[1, 0] * first + affine[1, 1] * second + affine[1, 2]
        upper, lower, line, held = wide[y % 2], wide[1 - y % 2], made[row].reshape(-1), int(y)
        for i in range(len(line)):
            line[i] = upper[i] + down * (lower[i] - upper[i])


@kernel
def _box(places: np.ndarray, to_pixels: Affine, nodes: Layer, shape: tuple[int, int], reach: float) -> Box:
    rows, columns = shape
    top, bottom, left, right = float(rows), 0.0, float(columns), 0.0
    for index in range(len(places)):
        x, y = resting = mapped(to_pixels, places[index, 0], places[index, 1])
        for _ in range(3):
            x, y = min(max(x, 0.0), columns - 1.0), min(max(y, 0.0), rows - 1.0)
            shown = two(nodes, cell_at(nodes, x, y), 0)
            x, y = x + resting[0] - shown[0], y + resting[1] - shown[1]
        top, bottom, left, right = min(top, y), max(bottom, y), min(left, x), max(right, x)
    row, column = min(max(int(top - reach), 0), rows - 1), min(max(int(left - reach), 0), columns - 1)
    return row, min(max(int(bottom + reach), row + 1), rows), column, min(max(int(right + reach), column + 1), columns)
