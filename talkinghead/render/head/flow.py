"""The head's flow on its coarse grid, turned from forward to backward."""

import numpy as np
from numpy import float32, uint32

from talkinghead.core.compile import kernel
from talkinghead.render.kernels.grid import cell_of

ROUNDS = 6
PACE = float32(0.7)  # short of a full step, so that it also settles where the skin is stretched to twice its length


def backward(displacement: np.ndarray, step: int) -> np.ndarray:
    """Where each point of a grid comes from, given where each goes. Both are (rows, columns, 2) offsets in pixels."""
    moved = displacement.copy()
    _settle(displacement, float32(1 / step), moved)
    return np.negative(moved, moved)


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
