"""The head's flow on its coarse grid: where each point comes from, given the weights of where each goes."""

import math

import numpy as np
from numpy import float32

from talkinghead.core.compile import inline, kernel
from talkinghead.render.kernels.grid import cell_at, two
from talkinghead.render.plane import Layer

ROUNDS = 6
PACE = 0.7  # short of a full step, so that it also settles where the skin is stretched to twice its length


@kernel
def backward(basis: np.ndarray, weights: np.ndarray, step: int, flow: np.ndarray) -> None:
    """Fills (rows, columns, 2) `flow` with offsets in pixels, from (fields, points) and (fields, 2)."""
    (rows, columns, _), sums = flow.shape, np.zeros((2, basis.shape[1]), float32)
    for field in range(len(basis)):
        for axis in range(2):
            weight = weights[field, axis]
            for point in range(basis.shape[1]):
                sums[axis, point] += weight * basis[field, point]
    forward = Layer(np.empty(flow.shape, float32), 0.0, 0.0, 1.0)
    for row in range(rows):
        for column in range(columns):
            for axis in range(2):
                forward.values[row, column, axis] = sums[axis, row * columns + column]
                flow[row, column, axis] = -forward.values[row, column, axis]
    for _ in range(ROUNDS):
        for row in range(rows):
            for column in range(columns):
                across, down = flow[row, column, 0], flow[row, column, 1]
                move = two(forward, cell_at(forward, column + across / step, row + down / step), 0)
                flow[row, column, 0] = across - PACE * (move[0] + across)
                flow[row, column, 1] = down - PACE * (move[1] + down)


@kernel
def hold_to_edges(flow: np.ndarray, cut: np.ndarray, fade: np.ndarray, spare: np.ndarray) -> None:
    """Where the picture is `cut` through the person, little is `spare` beyond it to move in: they stretch instead."""
    rows, columns, _ = flow.shape
    for edge in range(2):
        column, row, outward = edge * (columns - 1), edge * (rows - 1), 2 * edge - 1
        for y in range(rows):
            excess = outward * _excess(outward * flow[y, column, 0], spare[0, edge]) * cut[y, column]
            for x in range(columns * (excess != 0)):
                flow[y, x, 0] -= excess * fade[abs(x - column)]
        for x in range(columns):
            excess = outward * _excess(outward * flow[row, x, 1], spare[1, edge]) * cut[row, x]
            for y in range(rows * (excess != 0)):
                flow[y, x, 1] -= excess * fade[abs(y - row)]


@inline
def _excess(move: float, spare: float) -> float:
    beyond = 4 * move / spare - 3  # in its last quarter
    return spare / 4 * (beyond - math.tanh(beyond)) if beyond > 0 else 0.0
