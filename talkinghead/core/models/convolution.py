"""A convolution of one small picture, which is also the product of matrices in all our other layers."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32

from talkinghead.core.compile import aligned, copy_into, kernel, shared
from talkinghead.core.models.activations import PLAIN, activate

# Of a tile: the sums of that many pixels and channels stay in the processor's registers, of which AVX-512 has the most.
PIXELS, LANES = 14 if binding.get_host_cpu_features().get("avx512f") else 5, 16
RUN = 70  # pixels in whole tiles, whose inputs stay in the cache while all the weights go by

Packed = tuple[np.ndarray, np.ndarray, int, int, int]  # weights, bias, outputs, stride and activation, for kernels


class Convolution:
    """From (rows, columns, channels) to the same. It keeps to one thread, whatever the host has set for BLAS."""

    def __init__(self, weight: np.ndarray, bias: np.ndarray, stride: int = 1, activation: int = PLAIN) -> None:
        """`weight` is laid out as PyTorch's."""
        outputs, _, side, _ = weight.shape
        if spare := -outputs % LANES:
            weight = np.concatenate([weight, np.zeros((spare, *weight.shape[1:]), float32)])
        blocks = aligned(weight.reshape(-1, LANES, *weight.shape[1:]).transpose(0, 3, 4, 2, 1), float32)
        bias = np.concatenate([bias.reshape(outputs), np.zeros(spare)], dtype=float32)
        self.packed: Packed = blocks.reshape(len(blocks), side, -1), bias, outputs, stride, activation

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return _convolved(np.ascontiguousarray(x, float32), self.packed)


@kernel
def _convolved(x: np.ndarray, layer: Packed) -> np.ndarray:
    return convolved(x, layer)


@shared
def convolved(picture: np.ndarray, layer: Packed) -> np.ndarray:
    weights, bias, outputs, stride, activation = layer
    (rows, columns, inputs), (blocks, side, taps), width = picture.shape, weights.shape, len(bias)
    if taps != side * inputs * LANES:
        raise ValueError("a layer was given another number of channels than it takes")
    x, rim, rows, columns = picture.reshape(rows, columns * inputs), side // 2, rows // stride, columns // stride
    made = np.empty((rows, columns, outputs), float32)
    padded = np.empty((len(x) + 2 * rim, x.shape[1] + (2 * rim + PIXELS * stride) * inputs), float32)
    for row in range(len(padded)):
        target, copied = padded[row], 0
        if rim <= row < len(x) + rim:
            copy_into(x[row - rim], target[rim * inputs :])
            copied = x.shape[1]
        target[: rim * inputs] = 0
        target[rim * inputs + copied :] = 0
    line = np.empty(RUN * width, float32)
    for row in range(rows):
        for first in range(0, columns, RUN):
            count = min(RUN, columns - first)
            for block in range(blocks):
                for column in range(0, count, PIXELS):
                    start = (row * padded.shape[1] + (first + column) * inputs) * stride
                    sums = line[column * width + block * LANES :]
                    tile(padded, start, stride * inputs, weights[block], bias[block * LANES :], sums, width)  # type: ignore[call-arg]
            activate(line[: count * width], activation)
            for column in range(count):
                copy_into(line[column * width : column * width + outputs], made[row, first + column])
    return made


@intrinsic
def tile(_: Any, padded: Any, start: Any, step: Any, weights: Any, bias: Any, sums: Any, width: Any) -> Any:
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
