"""The two flows of the skin, frame by frame: where each pixel comes from, given where each place goes."""

import numpy as np

from talkinghead.core.compile import inline, kernel
from talkinghead.render.kernels.grid import Affine, Box, cell_at, ease, mapped, value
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
    upper = edges.values[0, column, 0] * (1 - across) + edges.values[0, column + 1, 0] * across
    return upper, edges.values[0, column, 1] * (1 - across) + edges.values[0, column + 1, 1] * across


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
    blend = _blend(beside_lips(edges, x))
    return ease(y - (upper + lower) / 2, -blend, blend)


@inline
def _source(
    forward: Layer, on_face: Layer, channel: int, x: float, y: float, across: float, down: float, rounds: int
) -> tuple[float, float]:
    """The step from a place to the skin that lands on it, by fixed-point iteration from that place's own move."""
    if abs(across) + abs(down) < 10 * SETTLED:  # so small a move is the same where it lands
        return -across, -down
    for _ in range(rounds):
        cell = cell_at(forward, x - across, y - down)
        miss_across, miss_down = value(forward, cell, channel) - across, value(forward, cell, channel + 1) - down
        # Short of a full step, so that it also settles where the skin is stretched to twice its length.
        across, down = across + 0.7 * miss_across, down + 0.7 * miss_down
        if abs(miss_across) + abs(miss_down) < SETTLED:
            break
    if down > 0:  # a chin that drops slides over the neck, and does not push a collar or a hand down
        down *= value(on_face, cell_at(on_face, x - across, y - down), 0)
    return -across, -down


@kernel
def invert(forward: Layer, on_face: Layer, edges: Layer, rounds: int, flow: np.ndarray) -> None:
    """Fills `flow` with the upper and the lower backward flow. Far from the cut, the one that shows stands for both."""
    near = 3 / forward.density
    for column in range(flow.shape[1]):
        x = forward.left + column / forward.density
        (upper, lower), beside = heights_at(edges, x), beside_lips(edges, x)
        cut, reach = (upper + lower) / 2, _blend(beside) + (near if beside < -2 * near else 2 * near)
        for row in range(flow.shape[0]):
            y = forward.top + row / forward.density
            first, last = 2 if y >= cut + reach else 0, 0 if y <= cut - reach else 2
            for channel in range(first, last + 1, 2):
                across, down = (
                    float(forward.values[row, column, channel]),
                    float(forward.values[row, column, channel + 1]),
                )
                across, down = _source(forward, on_face, channel, x, y, across, down, rounds)
                flow[row, column, 2], flow[row, column, 3] = across, down
                if channel == first:
                    flow[row, column, 0], flow[row, column, 1] = across, down


@inline
def step_at(flow: Layer, x: float, y: float, lower: float) -> tuple[float, float]:
    """The two flows at a place, mixed by the lower one's share."""
    cell, across, down = cell_at(flow, x, y), 0.0, 0.0
    if lower < 1:
        across, down = (1 - lower) * value(flow, cell, 0), (1 - lower) * value(flow, cell, 1)
    if lower > 0:
        across, down = across + lower * value(flow, cell, 2), down + lower * value(flow, cell, 3)
    return across, down


@kernel
def join(flow: Layer, edges: Layer, places: np.ndarray, joined: np.ndarray) -> None:
    """Fills `joined` with whichever of the two flows holds at each of (rows, columns, 2) places."""
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            joined[row, column, 0], joined[row, column, 1] = step_at(flow, x, y, below(edges, x, y))


@kernel
def displace(sources: np.ndarray, box: Box, to_plane: Affine, steps: Layer, stride: int) -> None:
    """Adds `steps`, in pixels, to the `sources` in `box`. They are smooth, so they are read every `stride` columns."""
    top, bottom, left, right = box
    for row in range(top, bottom):
        line = sources[row]
        column, (across, down) = left, _step(steps, to_plane, line, left)
        while column < right - 1:
            end = min(column + stride, right - 1)
            next_across, next_down = _step(steps, to_plane, line, end)
            for between in range(np.uint32(column), np.uint32(end)):
                share = (between - column) / (end - column)
                line[between, 0] += across + share * (next_across - across)
                line[between, 1] += down + share * (next_down - down)
            column, across, down = end, next_across, next_down
        line[column, 0] += across
        line[column, 1] += down


@inline
def _step(steps: Layer, to_plane: Affine, line: np.ndarray, column: int) -> tuple[float, float]:
    x, y = mapped(to_plane, line[column, 0], line[column, 1])
    cell = cell_at(steps, x, y)
    return value(steps, cell, 0), value(steps, cell, 1)
