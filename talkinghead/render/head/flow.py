"""The head's flow on its coarse grid, turned from forward to backward."""

import numpy as np

from talkinghead.core.compile import kernel
from talkinghead.render.kernels.grid import cell_at, two
from talkinghead.render.plane import Layer

ROUNDS = 6
PACE = 0.7  # short of a full step, so that it also settles where the skin is stretched to twice its length


def backward(displacement: np.ndarray, step: int) -> np.ndarray:
    """Where each point of a grid comes from, given where each goes. Both are (rows, columns, 2) offsets in pixels."""
    steps = -displacement
    _settle(Layer(displacement, 0.0, 0.0, 1 / step), steps)
    return steps


@kernel
def _settle(displacement: Layer, steps: np.ndarray) -> None:
    spacing = 1 / displacement.density
    for _ in range(ROUNDS):
        for row in range(steps.shape[0]):
            for column in range(steps.shape[1]):
                across, down = steps[row, column, 0], steps[row, column, 1]
                move = two(displacement, cell_at(displacement, column * spacing + across, row * spacing + down), 0)
                steps[row, column, 0], steps[row, column, 1] = (
                    across - PACE * (move[0] + across),
                    down - PACE * (move[1] + down),
                )
