"""Reads values that lie on a grid of the face plane, from inside a kernel, and blends such values."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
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
                total[place] += weight * float32(table[place])


class Blend:
    """Weighted sums of arrays on one grid. Most weights are 0, and most arrays are negligible in most rows."""

    def __init__(self, grid: Grid, arrays: np.ndarray, negligible: float) -> None:
        largest = np.abs(arrays).reshape(len(arrays), grid.rows, -1).max(2)
        # In 16 bits, since a sum takes as long as its arrays do to come from memory.
        self.grid, self.units, matters = grid, (largest.max(1) / 32_000 + 1e-12).astype(float32), largest > negligible
        self.tables = np.rint(arrays.reshape(len(arrays), -1) / self.units[:, None]).astype(np.int16, order="C")
        rows = np.column_stack([matters.argmax(1), grid.rows - matters[:, ::-1].argmax(1)]) * matters.any(1)[:, None]
        self.spans = rows * (self.tables.shape[1] // grid.rows)

    def of(self, weights: np.ndarray) -> Layer:
        total = np.zeros(self.tables.shape[1], np.float32)
        _add(self.tables, self.spans, weights.astype(np.float32) * self.units, total)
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
    lower, right = uint32(row + 1), uint32(column + 1)  # a signed index would be checked for counting from the end
    above = values[row, column, channel] * (1 - across) + values[row, right, channel] * across
    below = values[lower, column, channel] * (1 - across) + values[lower, right, channel] * across
    return above + (below - above) * down


@inline
def two(layer: Layer, cell: Cell, first: int) -> tuple[float, float]:
    """So many channels from the `first` on, in the time of one."""
    return _blended(layer.values, cell, first, (0.0, 0.0))  # type: ignore[call-arg]


@inline
def three(layer: Layer, cell: Cell, first: int) -> tuple[float, float, float]:
    return _blended(layer.values, cell, first, (0.0, 0.0, 0.0))  # type: ignore[call-arg]


@inline
def four(layer: Layer, cell: Cell, first: int) -> tuple[float, float, float, float]:
    return _blended(layer.values, cell, first, (0.0, 0.0, 0.0, 0.0))  # type: ignore[call-arg]


@intrinsic
def _blended(_: Any, values: Any, cell: Any, first: Any, like: Any) -> Any:
    """`value` of as many channels as `like` has, as one vector. Kernels call it without its first parameter."""

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        array, count = context.make_array(signature.args[0])(context, code, arguments[0]), len(like)
        vector, i32, i64 = ir.VectorType(ir.FloatType(), count), ir.IntType(32), ir.IntType(64)
        row, column, down, across = cgutils.unpack_tuple(code, arguments[1])
        _, columns, channels = cgutils.unpack_tuple(code, array.shape)
        start = code.mul(code.add(code.mul(code.zext(row, i64), columns), code.zext(column, i64)), channels)

        def between(one: ir.Value, other: ir.Value, share: ir.Value) -> ir.Value:
            shares = code.insert_element(vector(None), code.fptrunc(share, ir.FloatType()), i32(0))
            shares = code.shuffle_vector(shares, shares, ir.VectorType(i32, count)(None))
            return code.fadd(one, code.fmul(code.fsub(other, one), shares, flags=["contract"]), flags=["contract"])

        def along(index: ir.Value) -> ir.Value:
            places = (code.gep(array.data, [each]) for each in (index, code.add(index, channels)))
            left, right = (code.load(code.bitcast(place, vector.as_pointer()), align=4) for place in places)
            return between(left, right, across)

        start = code.add(start, arguments[2])
        blend = between(along(start), along(code.add(start, code.mul(columns, channels))), down)
        parts = [code.fpext(code.extract_element(blend, i32(n)), ir.DoubleType()) for n in range(count)]
        return context.make_tuple(code, like, parts)

    return like(values, cell, types.int64, like), build


@inline
def premultiplied(layer: Layer, x: float, y: float) -> tuple[float, float, float, float]:
    """Colour and alpha, of which there is none beyond the grid."""
    rows, columns, _ = layer.values.shape
    across, down = (x - layer.left) * layer.density, (y - layer.top) * layer.density
    # With a branch here, Numba would count references to the layer at every pixel, and threads would vie for the count.
    inside = 1.0 * ((across >= 0) & (across < columns - 1) & (down >= 0) & (down < rows - 1))
    red, green, blue, alpha = four(layer, cell_at(layer, x, y), 0)
    return inside * red, inside * green, inside * blue, inside * alpha


def eased(x: float, start: float, end: float) -> float:
    """`smoothstep` of one number."""
    t = min(max((x - start) / (end - start), 0.0), 1.0)
    return t * t * (3 - 2 * t)


ease = inline(eased)
