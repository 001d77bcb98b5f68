"""The two flows of the skin, frame by frame: where each pixel comes from, given where each place goes."""

import numpy as np

from talkinghead.core.compile import inline, kernel
from talkinghead.render.kernels.grid import cell_at, ease, four, two, value
from talkinghead.render.mouth.edges import Lips
from talkinghead.render.plane import Layer

EDGE_SAMPLES = 256
SETTLED = 2e-4  # eye spans


def edges_of(lips: Lips) -> Layer:
    """The heights of the upper and the lower lip's edge, for `heights_at`."""
    left = float(lips.upper[0, 0])
    step = max(float(lips.upper[-1, 0]) - left, 1e-3) / (EDGE_SAMPLES - 1)
    heights = np.empty((2, EDGE_SAMPLES, 2), np.float32)
    heights[..., 0], heights[..., 1] = lips.heights(left + step * np.arange(EDGE_SAMPLES))
    return Layer(heights, left, 0.0, 1 / step)


@inline
def heights_at(edges: Layer, x: float) -> tuple[float, float]:
    _, column, _, across = cell_at(edges, x, 0.0)
    heights, right = edges.values, np.uint32(column + 1)
    upper = heights[0, column, 0] * (1 - across) + heights[0, right, 0] * across
    return upper, heights[0, column, 1] * (1 - across) + heights[0, right, 1] * across


@inline
def beside_lips(edges: Layer, x: float) -> float:
    """How far x lies beyond the nearer corner of the mouth. It is negative between the corners."""
    return max(edges.left - x, x - edges.left - (EDGE_SAMPLES - 1) / edges.density)


@inline
def _blend(beside: float) -> float:
    """Half the height over which the two flows blend. Any blend between the lips would sample teeth."""
    return max(2.5 * beside + 0.01, 1e-6)


@inline
def below(edges: Layer, x: float, y: float) -> float:
    """The lower flow's share of a place. The two part sharply between the lips and blend beside them."""
    upper, lower = heights_at(edges, x)
    under, blend = y - (upper + lower) / 2, _blend(beside_lips(edges, x))
    return ease(under, -blend, blend) if abs(under) < blend else 1.0 * (under > 0)


@kernel
def invert(forward: Layer, on_face: Layer, edges: Layer, rounds: int, flow: np.ndarray) -> None:
    """Fills `flow` with the upper and the lower backward flow. Far from the cut, the one that shows stands for both.

    The step from a place to the skin that lands on it is found by fixed-point iteration from that place's own move. A
    row's places take each round together, since the processor can overlap what does not depend on each other.
    """
    (rows, columns, _), near, spacing = flow.shape, 3 / forward.density, 1 / forward.density
    cuts, pending = np.empty((columns, 2)), np.empty((2 * columns + 1, 2), np.uint32)
    for column in range(columns):
        x = forward.left + column * spacing
        (upper, lower), beside = heights_at(edges, x), beside_lips(edges, x)
        cut, reach = (upper + lower) / 2, _blend(beside) + (near if beside < -2 * near else 2 * near)
        cuts[column, 0], cuts[column, 1] = cut - reach, cut + reach
    for row in range(rows):
        y, moves, steps, count = forward.top + row * spacing, forward.values[row], flow[row], 0
        for column in range(columns):
            for side in range(2):
                across, down = moves[column, 2 * side], moves[column, 2 * side + 1]
                steps[column, 2 * side], steps[column, 2 * side + 1] = -across, -down
                shows = y > cuts[column, 0] if side else y < cuts[column, 1]
                pending[count, 0], pending[count, 1] = column, 2 * side
                count += shows and abs(across) + abs(down) >= 10 * SETTLED  # a smaller move is the same where it lands
        moved, unsettled = pending[:count].copy(), count
        for _ in range(rounds):
            count, unsettled = unsettled, 0
            for n in range(count):
                column, first = pending[n, 0], pending[n, 1]
                across, down = steps[column, first], steps[column, np.uint32(first + 1)]
                move = two(forward, cell_at(forward, forward.left + column * spacing + across, y + down), first)
                miss_across, miss_down = move[0] + across, move[1] + down
                # Short of a full step, so that it also settles where the skin is stretched to twice its length.
                steps[column, first], steps[column, np.uint32(first + 1)] = (
                    across - 0.7 * miss_across,
                    down - 0.7 * miss_down,
                )
                pending[np.uint32(unsettled), 0], pending[np.uint32(unsettled), 1] = column, first
                unsettled += abs(miss_across) + abs(miss_down) >= SETTLED
        for n in range(len(moved)):
            column, first = moved[n, 0], moved[n, 1]
            across, down = steps[column, first], steps[column, np.uint32(first + 1)]
            if down < 0:  # a chin that drops slides over the neck, and does not push a collar or a hand down
                cell = cell_at(on_face, forward.left + column * spacing + across, y + down)
                steps[column, np.uint32(first + 1)] *= value(on_face, cell, 0)
        for column in range(columns):
            if y >= cuts[column, 1]:
                steps[column, 0], steps[column, 1] = steps[column, 2], steps[column, 3]
            elif y <= cuts[column, 0]:
                steps[column, 2], steps[column, 3] = steps[column, 0], steps[column, 1]


@inline
def step_at(flow: Layer, x: float, y: float, lower: float) -> tuple[float, float]:
    """The two flows at a place, mixed by the lower one's share."""
    both = four(flow, cell_at(flow, x, y), 0)
    return both[0] + lower * (both[2] - both[0]), both[1] + lower * (both[3] - both[1])


@kernel
def join(flow: Layer, edges: Layer, places: np.ndarray, joined: np.ndarray) -> None:
    """Fills `joined` with whichever of the two flows holds at each of (rows, columns, 2) places."""
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            joined[row, column, 0], joined[row, column, 1] = step_at(flow, x, y, below(edges, x, y))
