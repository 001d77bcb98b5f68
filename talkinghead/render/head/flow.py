"""The head's flow on its coarse grid: turned from forward to backward, and enlarged to a source for every pixel.

With cv2.remap in place of `_settle` and of the skin's `displace`, a frame takes 12 to 20% longer.
"""

import cv2
import numpy as np
from numpy import float32, int32, uint32

from talkinghead.core.compile import kernel
from talkinghead.render.kernels.grid import cell_of
from talkinghead.render.scene import Window

ROUNDS = 6
PACE = float32(0.7)  # short of a full step, so that it also settles where the skin is stretched to twice its length


def backward(displacement: np.ndarray, step: int) -> np.ndarray:
    """Where each point of a grid comes from, given where each goes. Both are (rows, columns, 2) offsets in pixels."""
    moved = displacement.copy()
    _settle(displacement, float32(1 / step), moved)
    return np.negative(moved, moved)


def enlarged(flow: np.ndarray, step: int, window: Window) -> np.ndarray:
    """The source of each pixel in a window. A point of `flow` lies in the middle of `step` by `step` pixels."""
    rows, columns = window
    wide = np.ascontiguousarray(cv2.resize(flow, None, fx=step, fy=1, interpolation=cv2.INTER_LINEAR)[:, columns])
    sources = np.empty((rows.stop - rows.start, *wide.shape[1:]), float32)
    _fill_rows(wide.reshape(len(wide), -1), step, rows.start, columns.start, sources.reshape(len(sources), -1))
    return sources


@kernel
def _settle(displacement: np.ndarray, density: float32, moved: np.ndarray) -> None:
    rows, columns, _ = displacement.shape
    for _ in range(ROUNDS):
        for row in range(rows):
            for column in range(columns):
                x, across = cell_of(float32(column) - density * moved[row, column, 0], columns)
                y, down = cell_of(float32(row) - density * moved[row, column, 1], rows)
                right, below = uint32(x + 1), uint32(y + 1)
                for axis in range(2):
                    upper, lower = displacement[y, x, axis], displacement[below, x, axis]
                    upper += across * (displacement[y, right, axis] - upper)
                    lower += across * (displacement[below, right, axis] - lower)
                    moved[row, column, axis] += PACE * (upper + down * (lower - upper) - moved[row, column, axis])


@kernel
def _fill_rows(wide: np.ndarray, step: int, top: int, left: int, sources: np.ndarray) -> None:
    for row in range(top, top + len(sources)):
        y, down = cell_of(float32((row + 0.5) / step - 0.5), len(wide))
        upper, lower, line = wide[y], wide[y + 1], sources[row - top]
        for i in range(len(line) // 2):
            line[2 * i] = upper[2 * i] + down * (lower[2 * i] - upper[2 * i]) + float32(int32(left + i))
            line[2 * i + 1] = upper[2 * i + 1] + down * (lower[2 * i + 1] - upper[2 * i + 1]) + float32(row)
