"""Samples a picture between its pixels, quickly and without blurring it, and lays it over another.

The picture is held as the coefficients of a cubic spline through its pixels. The spline is Blu, Thévenaz and Unser's
O-MOMS, which reads 4 by 4 values and keeps as much detail as Lanczos's filter does with 8 by 8.
"""

from typing import Any

import cv2
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32, int32, uint8, uint16, uint32

from talkinghead.core.compile import aligned, copy_into, inline, kernel
from talkinghead.render.kernels.grid import cell_of, within
from talkinghead.render.warp import Warp

POLE = (np.sqrt(105) - 13) / 8  # of the filter that turns pixels into coefficients
BLACK, LEVEL_BITS = 30_720, 4  # a coefficient has 16 bits, and swings far beyond black and white around fine detail
PHASE_BITS = 6  # places are rounded to 64ths of a pixel
PHASES = 1 << PHASE_BITS
GROUP = 4  # pixels, whose RGBA fills a vector
CELL = 0.025  # eye spans: how finely it is known where the texture is clear
MIN_CELL = 4  # pixels. Over two cells around the person also count, which must hold the spline's ripple.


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
        near = cv2.dilate((image[..., 3] > 0).view(uint8), np.ones((6 * cell + 1,) * 2, uint8))[margin:, margin:]
        self.cells = np.pad(near, (0, cell), "edge")[cell // 2 :: cell, cell // 2 :: cell].copy()
        # The spline cannot be read at its very border.
        image = cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_REPLICATE)
        self.margin = margin + 2
        taps = POLE ** np.abs(np.arange(-9, 10))
        taps /= taps.sum()
        self.spline = cv2.sepFilter2D(
            image, cv2.CV_16U, taps * (1 << LEVEL_BITS), taps, delta=BLACK, borderType=cv2.BORDER_REPLICATE
        )
        self.weights = aligned(_weights())

    def spans(self, warp: Warp) -> np.ndarray:
        """For each row of its window, the two columns beyond which the texture is clear."""
        spans = np.empty((warp.shape[0], 2), np.int64)
        _find_spans(warp.nodes, warp.step, warp.shape[1], self.cells, self.cell, spans)
        return spans

    def lay(
        self,
        colours: np.ndarray,
        alpha: np.ndarray,
        corner: tuple[int, int],
        warp: Warp,
        spans: np.ndarray | None = None,
    ) -> None:
        """Lays the texture, read through a warp, over premultiplied RGB `colours` and their `alpha`.

        The warp's window starts at the row and column `corner`. Given `spans`, only what lies between them is read.
        """
        (rows, columns), (high, broad, _) = warp.shape, warp.patch.shape
        _lay(
            self.spline, self.weights, self.margin, warp.nodes, warp.step, warp.patch.reshape(high, 2 * broad),
            warp.patch_corner, np.tile([0, columns], (rows, 1)) if spans is None else spans,
            colours.reshape(len(alpha), -1), alpha, corner,
            np.empty((2, 2 * warp.step * warp.nodes.shape[1]), float32), np.zeros((3, columns + GROUP), uint32),
            np.empty((2, 3 * GROUP), uint8),
        )  # fmt: skip


@kernel
def _find_spans(nodes: np.ndarray, step: int, width: int, cells: np.ndarray, cell: int, spans: np.ndarray) -> None:
    for top in range(0, len(spans), cell):
        line, left, right = nodes[min((top + (cell + step) // 2) // step, len(nodes) - 1)], 0, width
        while left < right and not _holds(cells, cell, line, (left + cell / 2) / step):
            left += cell
        while left < right and not _holds(cells, cell, line, (right - cell / 2) / step):
            right -= cell
        for row in range(top, min(top + cell, len(spans))):
            spans[row, 0], spans[row, 1] = (left, right) if left < right else (0, 0)


@inline
def _holds(cells: np.ndarray, cell: int, line: np.ndarray, place: float) -> bool:
    nearest = cell_of(float32(place + 0.5), len(line) + 1)[0]
    x = cell_of(line[nearest, 0] / float32(cell), cells.shape[1] + 1)[0]
    y = cell_of(line[nearest, 1] / float32(cell), cells.shape[0] + 1)[0]
    return cells[y, x] > 0


@kernel
def _lay(
    spline: np.ndarray, weights: np.ndarray, margin: int, nodes: np.ndarray, step: int, patch: np.ndarray,
    patch_corner: tuple[int, int], spans: np.ndarray, colours: np.ndarray, alpha: np.ndarray, corner: tuple[int, int],
    wide: np.ndarray, scratch: np.ndarray, line: np.ndarray,
) -> None:  # fmt: skip
    """The places of a whole frame would not stay in the cache, so each row's are worked out as they are needed."""
    _widen(nodes[0], step, wide[0])
    for row in range(len(spans)):
        above, left, right = row // step, spans[row, 0], spans[row, 1]
        if row % step == 0:
            _widen(nodes[min(above + 1, len(nodes) - 1)], step, wide[1 - above % 2])
        upper, lower = wide[above % 2, 2 * left : 2 * right], wide[1 - above % 2, 2 * left :]
        _locate(upper, lower, float32(row % step / step), margin, spline.shape, scratch, left)
        if 0 <= row - patch_corner[0] < len(patch):
            own = patch[row - patch_corner[0]]
            _locate(own, own, float32(0), margin, spline.shape, scratch, patch_corner[1])
        y, start, end = corner[0] + row, corner[1] + left, corner[1] + right
        whole = (right - left) // GROUP * GROUP
        _read(spline, weights, scratch[:, left:], whole, colours[y, 3 * start :], alpha[y, start:])  # type: ignore[call-arg]
        # The last group may reach beyond the span, so it is laid over a copy.
        rgb, opacity = colours[y, 3 * (start + whole) : 3 * end], alpha[y, start + whole : end]
        copy_into(rgb, line[0])
        copy_into(opacity, line[1])
        _read(spline, weights, scratch[:, left + whole :], len(opacity), line[0], line[1])
        copy_into(line[0, : len(rgb)], rgb)
        copy_into(line[1, : len(opacity)], opacity)


@inline
def _widen(nodes: np.ndarray, step: int, line: np.ndarray) -> None:
    at, share = uint32(0), float32(1 / step)
    for node in range(len(nodes)):
        x, y, following = nodes[node, 0], nodes[node, 1], min(node + 1, len(nodes) - 1)
        across, down = share * (nodes[following, 0] - x), share * (nodes[following, 1] - y)
        for _ in range(step):
            line[at], line[uint32(at + 1)] = x, y
            at, x, y = uint32(at + 2), x + across, y + down


@inline
def _locate(
    upper: np.ndarray, lower: np.ndarray, share: float32, margin: int, shape: tuple[int, ...], scratch: np.ndarray,
    first: int,
) -> None:  # fmt: skip
    """For places between two lines, where the coefficients and the two sets of weights start. Even NaN is in bounds."""
    offset, corners, across, down = (
        float32(PHASES * (margin - 1) + 0.5),
        scratch[0, first:],
        scratch[1, first:],
        scratch[2, first:],
    )
    for i in range(len(upper) // 2):
        left = upper[2 * i] + share * (lower[2 * i] - upper[2 * i])
        top = upper[2 * i + 1] + share * (lower[2 * i + 1] - upper[2 * i + 1])
        x = int32(within(left * float32(PHASES) + offset, float32(PHASES * (shape[1] - 4))))
        y = int32(within(top * float32(PHASES) + offset, float32(PHASES * (shape[0] - 4))))
        corners[i] = 4 * ((y >> PHASE_BITS) * uint32(shape[1]) + (x >> PHASE_BITS))
        across[i], down[i] = 5 * 16 * (x & PHASES - 1), 5 * 16 * (y & PHASES - 1)


@intrinsic
def _read(_: Any, spline: Any, weights: Any, located: Any, count: Any, rgb: Any, opacity: Any) -> Any:
    """Lays so many pixels, in whole groups, from places of `_locate`. Kernels call it without its first parameter.

    Numba makes vectors only across a loop's turns, so this is written in LLVM's own terms, for any processor: a row of
    four coefficients is one vector of 16 numbers, and so is a group's RGBA.
    """

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        spline, weights, located, rgb, opacity = (
            context.make_array(signature.args[n])(context, code, arguments[n]) for n in (0, 1, 2, 4, 5)
        )
        i8, i16, i32, i64 = (ir.IntType(bits) for bits in (8, 16, 32, 64))
        row, wide, lanes = ir.VectorType(i16, 16), ir.VectorType(i32, 16), np.arange(16).reshape(GROUP, 4)
        stride = code.mul(code.extract_value(spline.shape, 1), i64(4))
        listed = code.udiv(code.extract_value(located.strides, 0), i64(4))

        def address(array: Any, start: ir.Value, steps: int, stride: ir.Value, kind: ir.Type) -> ir.Value:
            place = code.gep(array.data, [code.add(start, code.mul(i64(steps), stride))])
            return code.bitcast(place, kind.as_pointer())

        def scaled(values: ir.Value, shares: ir.Value) -> ir.Value:
            product = code.mul(code.zext(values, wide), code.zext(shares, wide))
            return code.trunc(code.lshr(product, wide([16] * 16)), row)

        def weighted(values: ir.Value, phase: ir.Value, which: int) -> ir.Value:
            return scaled(values, code.load(address(weights, phase, which, i64(16), row), align=2))

        def taps(first: ir.Value, pixel: int) -> ir.Value:
            places = (address(located, code.add(first, i64(pixel)), which, listed, i32) for which in range(3))
            (corner, across, down), total = (code.zext(code.load(place), i64) for place in places), row(None)
            if pixel == 0:  # a turned head is read aslant, which the processor does not foresee: ask for a later row
                later = address(spline, corner, 5, stride, i8)
                asking = ir.FunctionType(ir.VoidType(), [later.type, i32, i32, i32])
                prefetch = code.module.declare_intrinsic("llvm.prefetch", [later.type], asking)
                code.call(prefetch, [later, i32(0), i32(3), i32(1)])
            for line in range(4):
                values = code.load(address(spline, corner, line, stride, row), align=2)
                total = code.add(total, weighted(values, down, line))
            return weighted(total, across, 4)

        def picked(one: ir.Value, lanes: np.ndarray, other: ir.Value | None = None) -> ir.Value:
            return code.shuffle_vector(one, other or one, ir.VectorType(i32, lanes.size)(lanes.ravel().tolist()))

        def folded(one: ir.Value, other: ir.Value, texels: list[int], apart: int) -> ir.Value:
            """Each RGBA moves as one number. As four, LLVM would move them before it narrows them."""
            one, other = (code.bitcast(each, ir.VectorType(i64, 4)) for each in (one, other))
            return code.add(*(code.bitcast(picked(one, np.add(texels, by), other), row) for by in (0, apart)))

        def held(levels: ir.Value, beyond: str, limit: int) -> ir.Value:
            return code.select(code.icmp_signed(beyond, levels, row([limit] * 16)), row([limit] * 16), levels)

        with cgutils.for_range_slice(code, i64(0), arguments[3], i64(GROUP)) as (first, _):
            pairs = (folded(taps(first, pixel), taps(first, pixel + 1), [0, 4, 2, 6], 1) for pixel in (0, 2))
            rounding = 4 + (1 << LEVEL_BITS) // 2  # each of the eight products lost half a unit
            levels = code.sub(folded(next(pairs), next(pairs), [0, 1, 4, 5], 2), row([BLACK - rounding] * 16))
            front = held(held(code.ashr(levels, row([LEVEL_BITS] * 16)), "<", 0), ">", 255)

            colours = address(rgb, i64(0), 3, first, ir.VectorType(i8, 12))
            alphas = address(opacity, first, 0, first, ir.VectorType(i8, 4))
            back = picked(code.load(alphas, align=1), np.arange(12) % 4)
            back = picked(code.load(colours, align=1), np.insert(np.arange(12), [3, 6, 9, 12], range(12, 16)), back)
            clear = code.sub(row([255] * 16), picked(front, lanes[:, 3].repeat(4)))
            seen = code.add(code.mul(code.zext(back, row), clear), row([128] * 16))  # with `scaled`, a 255th, rounded
            rgba = code.trunc(held(code.add(front, scaled(seen, row([257] * 16))), ">", 255), back.type)
            code.store(picked(rgba, lanes[:, :3]), colours, align=1)
            code.store(picked(rgba, lanes[:, 3]), alphas, align=1)

    return types.void(spline, weights, located, count, rgb, opacity), build
