"""Samples a picture between its pixels, quickly and without blurring it, and lays it over another.

The picture is held as the coefficients of a cubic spline through its pixels. The spline is Blu, Thévenaz and Unser's
O-MOMS, which reads 4 by 4 values and keeps as much detail as Lanczos's filter does with 8 by 8.
"""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy import float32, int32, uint8, uint16, uint32

from talkinghead.core.compile import inline, kernel
from talkinghead.render.kernels.grid import cell_of, within

POLE = (np.sqrt(105) - 13) / 8  # of the filter that turns pixels into coefficients
BLACK, LEVEL_BITS = 30_720, 4  # a coefficient has 16 bits, and swings far beyond black and white around fine detail
PHASE_BITS = 6  # places are rounded to 64ths of a pixel
PHASES = 1 << PHASE_BITS
EVEN = 0x00FF00FF  # two bytes of an RGBA word, which have the room to be multiplied together
CELL = 0.025  # eye spans: how finely it is known where the texture is clear
MIN_CELL = 4  # pixels. Two cells around the person also count, which must hold the spline's ripple.


def _weights() -> np.ndarray:
    """(PHASES, 5, 16) in 65536ths, laid out as four RGBA coefficients are: for each of four rows, then across them."""
    away = np.abs(np.arange(PHASES)[:, None] / PHASES - np.arange(-1, 3))
    spline = np.where(away < 1, away**3 / 2 - away**2 + away / 14 + 13 / 21, (2 - away) ** 3 / 6 + (2 - away) / 42)
    taps = np.diff(np.rint(65536 * spline.cumsum(1)), prepend=0)  # so that they add up exactly
    return np.hstack([taps.repeat(16, 1), taps.repeat(4, 1)]).astype(uint16).reshape(PHASES, 5, 16)


class Texture:
    def __init__(self, image: np.ndarray, margin: int, span: float) -> None:
        """`image` is premultiplied RGBA. Places count from `margin` pixels inside its edges."""
        self.cell = cell = max(MIN_CELL, round(CELL * span))
        near = cv2.dilate((image[..., 3] > 0).view(uint8), np.ones((5 * cell, 5 * cell), uint8))[margin:, margin:]
        self.cells = np.pad(near, (0, cell), "edge")[cell // 2 :: cell, cell // 2 :: cell].copy()
        # The spline cannot be read at its very border.
        image = cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        self.margin = margin + 2
        taps = POLE ** np.abs(np.arange(-9, 10))
        taps /= taps.sum()
        self.spline = cv2.sepFilter2D(
            image, cv2.CV_16U, taps * (1 << LEVEL_BITS), taps, delta=BLACK, borderType=cv2.BORDER_REPLICATE
        )
        self.weights = _weights()

    def spans(self, places: np.ndarray) -> np.ndarray:
        """For each row of `places`, the two columns beyond which the texture is clear."""
        spans = np.empty((len(places), 2), np.int64)
        _find_spans(places, self.cells, self.cell, spans)
        return spans

    def lay(
        self, colours: np.ndarray, alpha: np.ndarray, corner: tuple[int, int], places: np.ndarray, spans: np.ndarray
    ) -> None:
        """Lays the texture, read at (rows, columns, 2) `places`, over premultiplied RGB `colours` and their `alpha`.

        The places start at the row and column `corner`. Only those between the two `spans` of each row are read.
        """
        rows, columns, _ = places.shape
        _lay(
            self.spline, self.weights, self.margin, places.reshape(rows, -1), spans, colours.reshape(len(alpha), -1),
            alpha, corner, np.empty((4, columns), uint32),
        )  # fmt: skip


@kernel
def _find_spans(places: np.ndarray, cells: np.ndarray, cell: int, spans: np.ndarray) -> None:
    height, width, _ = places.shape
    for top in range(0, height, cell):
        row, left, right = min(top + cell // 2, height - 1), 0, width
        while left < right and not _holds(cells, cell, places, row, min(left + cell // 2, width - 1)):
            left += cell
        while left < right and not _holds(cells, cell, places, row, max(right - cell // 2, 0)):
            right -= cell
        for row in range(top, min(top + cell, height)):
            spans[row, 0], spans[row, 1] = (left, right) if left < right else (0, 0)


@inline
def _holds(cells: np.ndarray, cell: int, places: np.ndarray, row: int, column: int) -> bool:
    x = cell_of(places[row, column, 0] / float32(cell), cells.shape[1] + 1)[0]
    y = cell_of(places[row, column, 1] / float32(cell), cells.shape[0] + 1)[0]
    return cells[y, x] > 0


@kernel
def _lay(
    spline: np.ndarray, weights: np.ndarray, margin: int, places: np.ndarray, spans: np.ndarray, colours: np.ndarray,
    alpha: np.ndarray, corner: tuple[int, int], scratch: np.ndarray,
) -> None:  # fmt: skip
    corners, across, down, line = scratch[0], scratch[1], scratch[2], scratch[3]
    for row in range(len(places)):
        _locate(places[row, 2 * spans[row, 0] : 2 * spans[row, 1]], margin, spline.shape, corners, across, down)
        y, left, right = corner[0] + row, corner[1] + spans[row, 0], corner[1] + spans[row, 1]
        rgb, opacity = colours[y, 3 * left : 3 * right], alpha[y, left:right]
        for i in range(len(opacity)):
            word: Any = _read(spline, weights, corners[i], across[i], down[i])  # type: ignore[call-arg]
            if word >> 24 < 255:
                word = _over(word, rgb[3 * i] | rgb[3 * i + 1] << 8 | rgb[3 * i + 2] << 16 | opacity[i] << 24)
            line[i] = word
        for i in range(len(opacity)):
            word = line[i]
            rgb[3 * i], rgb[3 * i + 1], rgb[3 * i + 2], opacity[i] = word, word >> 8, word >> 16, word >> 24


@inline
def _locate(
    places: np.ndarray, margin: int, shape: tuple[int, ...], corners: np.ndarray, across: np.ndarray, down: np.ndarray
) -> None:
    """For each place, where its coefficients and its two sets of weights start. Even a NaN ends up in the spline."""
    offset = float32(PHASES * (margin - 1) + 0.5)
    for i in range(len(places) // 2):
        x = int32(within(places[2 * i] * float32(PHASES) + offset, float32(PHASES * (shape[1] - 4))))
        y = int32(within(places[2 * i + 1] * float32(PHASES) + offset, float32(PHASES * (shape[0] - 4))))
        corners[i] = 4 * ((y >> PHASE_BITS) * uint32(shape[1]) + (x >> PHASE_BITS))
        across[i], down[i] = 5 * 16 * (x & PHASES - 1), 5 * 16 * (y & PHASES - 1)


@inline
def _over(front: Any, back: Any) -> Any:
    clear = 255 - (front >> 24)
    return _add_share(front, back, clear) | _add_share(front >> 8, back >> 8, clear) << 8


@inline
def _add_share(front: Any, back: Any, share: Any) -> Any:
    """front + back * share / 255 in the even bytes, rounded, and at most 255."""
    seen = (back & EVEN) * share + 0x00800080
    total = (front & EVEN) + ((seen + (seen >> 8 & EVEN)) >> 8 & EVEN)
    return (total | (total >> 8 & EVEN) * 255) & EVEN


@intrinsic
def _read(_: Any, spline: Any, weights: Any, corner: Any, across: Any, down: Any) -> Any:
    """The RGBA word at a place from `_locate`. Kernels call it without its first parameter.

    Numba makes vectors only across a loop's turns, so this is written in LLVM's own terms, for any processor: a row of
    four coefficients is one vector of 16 numbers.
    """

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> ir.Value:
        spline, weights = (context.make_array(signature.args[n])(context, code, arguments[n]) for n in (0, 1))
        i8, i16, i32, i64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
        corner, across, down = (code.zext(index, i64) for index in arguments[2:])
        row, wide, texel = ir.VectorType(i16, 16), ir.VectorType(i32, 16), ir.VectorType(i16, 4)

        def address(array: Any, start: ir.Value, steps: int, stride: ir.Value) -> ir.Value:
            return code.gep(array.data, [code.add(start, code.mul(i64(steps), stride))])

        def load(start: ir.Value) -> ir.Value:
            return code.load(code.bitcast(start, row.as_pointer()), align=2)

        def weighted(values: ir.Value, phase: ir.Value, which: int) -> ir.Value:
            shares = load(address(weights, phase, which, i64(16)))
            product = code.mul(code.zext(values, wide), code.zext(shares, wide))
            return code.trunc(code.lshr(product, wide([16] * 16)), row)

        def folded(values: ir.Value) -> ir.Value:
            half = values.type.count // 2
            lanes = (ir.VectorType(i32, half)(list(range(start, start + half))) for start in (0, half))
            return code.add(*(code.shuffle_vector(values, values, each) for each in lanes))

        stride, total = code.mul(code.extract_value(spline.shape, 1), i64(4)), row(None)
        # A turned head is read aslant, which the processor does not foresee: ask now for a row that comes later.
        later = code.bitcast(address(spline, corner, 5, stride), i8.as_pointer())
        asking = ir.FunctionType(ir.VoidType(), [later.type, i32, i32, i32])
        code.call(code.module.declare_intrinsic("llvm.prefetch", [later.type], asking), [later, i32(0), i32(3), i32(1)])
        for line in range(4):
            total = code.add(total, weighted(load(address(spline, corner, line, stride)), down, line))
        rounding = 4 + (1 << LEVEL_BITS) // 2  # each of the eight products lost half a unit
        levels = code.sub(folded(folded(weighted(total, across, 4))), texel([BLACK - rounding] * 4))
        levels = code.ashr(levels, texel([LEVEL_BITS] * 4))
        for beyond, limit in (("<", texel([0] * 4)), (">", texel([255] * 4))):
            levels = code.select(code.icmp_signed(beyond, levels, limit), limit, levels)
        return code.bitcast(code.trunc(levels, ir.VectorType(i8, 4)), i32)

    return types.uint32(spline, weights, corner, across, down), build
