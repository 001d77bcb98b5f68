"""A convolution of one small picture. PyTorch spends longer on laying such a one out than on its sums."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32

from talkinghead.core.compile import inline, kernel

# Of a tile: the sums of that many pixels and channels stay in the processor's registers, of which AVX-512 has the most.
PIXELS, LANES = 7, 16 if binding.get_host_cpu_features().get("avx512f") else 8


@inline
def exp(x: Any) -> Any:
    """Within a thousandth, from -16 to 16. Unlike the library's, loops over it become vectors."""
    t = min(max(float32(x), float32(-16)), float32(16)) * float32(1 / 32)
    tail = float32(1 / 2) + t * (float32(1 / 6) + t * (float32(1 / 24) + t * float32(1 / 120)))
    power = float32(1) + t * (float32(1) + t * tail)
    for _ in range(5):
        power *= power
    return power


@inline
def sigmoid(x: Any) -> Any:
    return float32(1) / (float32(1) + exp(-x))


class Convolution:
    """From (rows, columns, channels) to the same. The result's columns must be a multiple of PIXELS."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, stride: int, silu: bool) -> None:
        """`weight` is laid out as PyTorch's."""
        self.channels, self.stride, self.silu = len(bias), stride, silu
        spare, side = -len(bias) % LANES, weight.shape[2]
        blocks = np.pad(weight, [(0, spare)] + [(0, 0)] * 3).reshape(-1, LANES, *weight.shape[1:])
        self.weights = blocks.transpose(0, 3, 4, 2, 1).reshape(len(blocks), side, -1).copy()
        self.bias = np.pad(bias, (0, spare))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        made = np.empty((len(x) // self.stride, x.shape[1] // self.stride, self.channels), float32)
        if made.shape[1] % PIXELS or x.shape[2] * self.weights.shape[1] * LANES != self.weights.shape[2]:
            raise ValueError(f"this convolution cannot take {x.shape}")
        _convolve(x, self.weights, self.bias, self.stride, self.silu, made)
        return made


@kernel
def _convolve(x: np.ndarray, weights: np.ndarray, bias: np.ndarray, stride: int, silu: bool, made: np.ndarray) -> None:
    (rows, columns, inputs), (blocks, side, _), outputs = x.shape, weights.shape, made.shape[2]
    padded = np.zeros((rows + side - 1, (columns + side - 1) * inputs), float32)
    for row in range(rows):
        source, target = x[row].ravel(), padded[row + side // 2, side // 2 * inputs :]
        for i in range(len(source)):
            target[i] = source[i]
    line, width = np.empty(made.shape[1] * len(bias), float32), len(bias)
    for row in range(len(made)):
        for block in range(blocks):
            for column in range(0, made.shape[1], PIXELS):
                start, end = (row * padded.shape[1] + column * inputs) * stride, column * width + block * LANES
                _tile(padded, start, stride * inputs, weights[block], bias[block * LANES :], line[end:], width)  # type: ignore[call-arg]
        if silu:
            for i in range(len(line)):
                line[i] *= sigmoid(line[i])
        for column in range(made.shape[1]):
            source, target = line[column * width :], made[row, column]
            for i in range(outputs):
                target[i] = source[i]


@intrinsic
def _tile(_: Any, padded: Any, start: Any, step: Any, weights: Any, bias: Any, sums: Any, width: Any) -> Any:
    """Writes LANES sums for each of PIXELS pixels, whose inputs are `step` apart and whose sums are `width` apart."""

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        padded, weights, bias, sums = (
            context.make_array(signature.args[n])(context, code, arguments[n]) for n in (0, 3, 4, 5)
        )
        start, step, width = arguments[1], arguments[2], arguments[6]
        vector, i32, i64 = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32), ir.IntType(64)

        def lanes(array: Any, index: ir.Value) -> ir.Value:
            return code.bitcast(code.gep(array.data, [index]), vector.as_pointer())

        totals = [cgutils.alloca_once_value(code, code.load(lanes(bias, i64(0)), align=4)) for _ in range(PIXELS)]
        count = code.udiv(code.extract_value(weights.shape, 1), i64(LANES))
        with cgutils.for_range(code, code.extract_value(weights.shape, 0)) as row:
            first = code.add(start, code.mul(row.index, code.extract_value(padded.shape, 1)))
            pixels = [code.gep(padded.data, [code.add(first, code.mul(step, i64(n)))]) for n in range(PIXELS)]
            with cgutils.for_range(code, count) as tap:
                index = code.mul(code.add(code.mul(row.index, count), tap.index), i64(LANES))
                weight = code.load(lanes(weights, index), align=4)
                for pixel, total in zip(pixels, totals, strict=True):
                    one = code.insert_element(vector(None), code.load(code.gep(pixel, [tap.index])), i32(0))
                    each = code.shuffle_vector(one, one, ir.VectorType(i32, LANES)(None))
                    product = code.fmul(each, weight, flags=["contract"])
                    code.store(code.fadd(code.load(total), product, flags=["contract"]), total)
        for n, total in enumerate(totals):
            code.store(code.load(total), lanes(sums, code.mul(width, i64(n))), align=4)

    return types.void(padded, start, step, weights, bias, sums, width), build
