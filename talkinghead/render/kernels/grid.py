"""Reads values that lie on a grid of the face plane, from inside a kernel, and blends such values."""

from typing import Any

import numpy as np
from numpy import float32, int32, uint32

from talkinghead.core.compile import inline, kernel
from talkinghead.render.plane import Grid, Layer

Cell = tuple[uint32, uint32, float, float]  # a row and a column, and how far toward the next of each
Affine = tuple[float, float, float, float, float, float]
Box = tuple[int, int, int, int]  # top, bottom, left and right


def flat(affine: np.ndarray) -> Affine:
    return tuple(affine.ravel().tolist())


@kernel
def _add(tables: np.ndarray, spans: np.ndarray, weights: np.ndarray, total: np.ndarray) -> None:
    """Adds the rows of `tables` to `total` by their `weights`, each from the start to the end of its span."""
    for index in range(len(weights)):
        if weights[index] != 0:
            weight, table = weights[index], tables[index]
            for place in range(uint32(spans[index, 0]), uint32(spans[index, 1])):
                total[place] += weight * table[place]


class Blend:
    """Weighted sums of arrays on one grid. Most weights are 0, and most arrays are negligible in most rows."""

    def __init__(self, grid: Grid, arrays: np.ndarray, negligible: float) -> None:
        self.grid, self.tables = grid, np.ascontiguousarray(arrays, np.float32).reshape(len(arrays), -1)
        matters = np.abs(self.tables).reshape(len(arrays), grid.rows, -1).max(2) > negligible
        rows = np.column_stack([matters.argmax(1), grid.rows - matters[:, ::-1].argmax(1)]) * matters.any(1)[:, None]
        self.spans = rows * (self.tables.shape[1] // grid.rows)

    def of(self, weights: np.ndarray) -> Layer:
        total = np.zeros(self.tables.shape[1], np.float32)
        _add(self.tables, self.spans, weights.astype(np.float32), total)
        return self.grid.layer(total)


@inline
def mapped(affine: Affine, x: float, y: float) -> tuple[float, float]:
    return affine[0] * x + affine[1] * y + affine[2], affine[3] * x + affine[4] * y + affine[5]


@inline
def within(place: Any, last: Any) -> Any:
    """From 0 to `last`. This way round, even NaN ends up there."""
    place = place if place > float32(0) else float32(0)
    return place if place < last else last


@inline
def cell_of(place: float32, points: int) -> tuple[uint32, float32]:
    """The point before a place on a grid, and the share of the way to the next. Beyond the grid, its edge goes on."""
    place = within(place, float32(points - 1.001))
    return uint32(int32(place)), place - float32(int32(place))


@inline
def cell_at(layer: Layer, x: float, y: float) -> Cell:
    """Beyond the grid, its edge goes on."""
    rows, columns, _ = layer.values.shape
    down = within((y - layer.top) * layer.density, rows - 1.001)
    across = within((x - layer.left) * layer.density, columns - 1.001)
    row, column = uint32(int32(down)), uint32(int32(across))
    return row, column, down - float(row), across - float(column)


@inline
def value(layer: Layer, cell: Cell, channel: int) -> float:
    row, column, down, across = cell
    values = layer.values
    above = values[row, column, channel] * (1 - across) + values[row, column + 1, channel] * across
    below = values[row + 1, column, channel] * (1 - across) + values[row + 1, column + 1, channel] * across
    return above + (below - above) * down


@inline
def premultiplied(layer: Layer, x: float, y: float) -> tuple[float, float, float, float]:
    """Colour and alpha, of which there is none beyond the grid."""
    rows, columns, _ = layer.values.shape
    if not (0 <= (x - layer.left) * layer.density < columns - 1 and 0 <= (y - layer.top) * layer.density < rows - 1):
        return 0.0, 0.0, 0.0, 0.0
    cell = cell_at(layer, x, y)
    return value(layer, cell, 0), value(layer, cell, 1), value(layer, cell, 2), value(layer, cell, 3)


def eased(x: float, start: float, end: float) -> float:
    """`smoothstep` of one number."""
    t = min(max((x - start) / (end - start), 0.0), 1.0)
    return t * t * (3 - 2 * t)


ease = inline(eased)
