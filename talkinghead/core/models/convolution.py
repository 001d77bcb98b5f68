"""A convolution of one small picture, which is also the product of matrices in all our other layers."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import float32

from talkinghead.core.compile import aligned, copy_into, inline, kernel, shared
from talkinghead.core.models.activations import PLAIN, activate

_FEATURES = binding.get_host_cpu_features()
# Of a tile: the sums of that many pixels and channels stay in the processor's registers, of which AVX-512 has the most.
PIXELS, LANES = 14 if _FEATURES.get("avx512f") else 5, 16
RUN = 70  # pixels in whole tiles, whose inputs stay in the cache while all the weights go by
PAIRS = bool(_FEATURES.get("avx2"))  # whether it multiplies two numbers of 16 bits in the time of one of 32
LEVELS = 8000  # to which the largest input of a rough layer is scaled

# For kernels: the weights, the unit and the bias of each output, the number of those, the stride and the activation.
Packed = tuple[np.ndarray, np.ndarray, np.ndarray, int, int, int]


class Convolution:
    """From (rows, columns, channels) to the same. It keeps to one thread, whatever the host has set for BLAS."""

    def __init__(
        self, weight: np.ndarray, bias: np.ndarray, stride: int = 1, activation: int = PLAIN, rough: bool = False
    ) -> None:
        """`weight` is laid out as PyTorch's. A `rough` layer works in 16 bits, where that is quicker."""
        (outputs, inputs, side, _), pair = weight.shape, 2 if rough and PAIRS else 1
        taps = np.zeros((outputs + -outputs % LANES, side, side * inputs + -side * inputs % pair), float32)
        taps[:outputs, :, : side * inputs] = weight.transpose(0, 2, 3, 1).reshape(outputs, side, -1)
        units = np.ones(len(taps), float32)
        if pair == 2:  # no weight may pass 16 bits, nor any sum 32
            units = np.maximum(np.abs(taps).max((1, 2)) / 32_000, np.abs(taps).sum((1, 2)) * LEVELS / 2e9) + 1e-20
            taps = np.rint(taps / units[:, None, None]).astype(np.int16)
        blocks = aligned(taps.reshape(len(taps) // LANES, LANES, side, -1, pair).transpose(0, 2, 3, 1, 4))
        bias = np.concatenate([bias.reshape(outputs), np.zeros(len(taps) - outputs)], dtype=float32)
        self.packed: Packed = blocks.reshape(len(blocks), side, -1), units, bias, outputs, stride, activation

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return _convolved(np.ascontiguousarray(x, float32), self.packed)


@kernel
def _convolved(x: np.ndarray, layer: Packed) -> np.ndarray:
    return convolved(x, layer)


@shared
def convolved(picture: np.ndarray, layer: Packed) -> np.ndarray:
    weights, units, bias, outputs, stride, activation = layer
    (rows, columns, inputs), (blocks, side, taps), width = picture.shape, weights.shape, len(bias)
    if not 0 <= taps // LANES - side * inputs <= (weights.itemsize == 2):
        raise ValueError("a layer was given another number of channels than it takes")
    x, rim, rows, columns = picture.reshape(rows, columns * inputs), side // 2, rows // stride, columns // stride
    made = np.empty((rows, columns, outputs), float32)
    padded = np.empty((len(x) + 2 * rim, x.shape[1] + (2 * rim + PIXELS * stride) * inputs), weights.dtype)
    gain, scales = LEVELS / _largest(x) if weights.itemsize == 2 else 1.0, np.empty(width, float32)
    for n in range(width):
        scales[n] = units[n] / gain
    for row in range(len(padded)):
        target, copied = padded[row], 0
        if rim <= row < len(x) + rim:
            source, inner = x[row - rim], target[rim * inputs :]
            for i in range(len(source)):
                inner[i] = np.rint(source[i] * float32(gain)) if weights.itemsize == 2 else source[i]
            copied = x.shape[1]
        target[: rim * inputs] = 0
        target[rim * inputs + copied :] = 0
    line = np.empty(RUN * width, float32)
    for row in range(rows):
        for first in range(0, columns, RUN):
            count = min(RUN, columns - first)
            for block in range(blocks):
                affine = scales[block * LANES :], bias[block * LANES :]
                for column in range(0, count, PIXELS):
                    start = (row * padded.shape[1] + (first + column) * inputs) * stride
                    sums = line[column * width + block * LANES :]
                    tile(padded, start, stride * inputs, weights[block], *affine, sums, width)  # type: ignore[call-arg]
            activate(line[: count * width], activation)
            for column in range(count):
                copy_into(line[column * width : column * width + outputs], made[row, first + column])
    return made


@inline
def _largest(x: np.ndarray) -> float32:
    """Of the sizes. They are compared by their bits, since a float's maximum does not become a vector."""
    bits, largest = x.reshape(x.size).view(np.int32), np.int32(float32(1e-6).view(np.int32))
    for i in range(len(bits)):
        largest = max(largest, np.int32(bits[i] & 0x7FFFFFFF))
    return np.int32(largest).view(float32)


@intrinsic
def tile(
    _: Any, padded: Any, start: Any, step: Any, weights: Any, scales: Any, bias: Any, sums: Any, width: Any
) -> Any:
    """Writes LANES sums for each of PIXELS pixels, whose inputs are `step` apart and whose sums are `width` apart."""
    pair = 2 if weights.dtype == types.int16 else 1

    def build(context: Any, code: ir.IRBuilder, signature: Any, arguments: Any) -> None:
        padded, weights, scales, bias, sums = (
            context.make_array(signature.args[n])(context, code, arguments[n]) for n in (0, 3, 4, 5, 6)
        )
        start, step, width = arguments[1], arguments[2], arguments[7]
        floats, i32, i64 = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32), ir.IntType(64)
        vector = ir.VectorType(i32, LANES) if pair == 2 else floats

        def address(data: ir.Value, index: ir.Value, kind: ir.Type) -> ir.Value:
            return code.bitcast(code.gep(data, [index]), kind.as_pointer())

        def added(total: ir.Value, one: ir.Value, other: ir.Value) -> ir.Value:
            if pair == 1:
                return code.fadd(total, code.fmul(one, other, flags=["contract"]), flags=["contract"])
            halves, wholes = ir.VectorType(ir.IntType(16), 2 * LANES), ir.VectorType(i32, 2 * LANES)
            products = code.mul(*(code.sext(code.bitcast(each, halves), wholes) for each in (one, other)))
            sides = (code.shuffle_vector(products, products, vector(list(range(n, 2 * LANES, 2)))) for n in range(2))
            return code.add(total, code.add(*sides))

        totals = [cgutils.alloca_once_value(code, vector(None)) for _ in range(PIXELS)]
        length = code.udiv(code.extract_value(weights.shape, 1), i64(LANES))
        with cgutils.for_range(code, code.extract_value(weights.shape, 0)) as row:
            first = code.add(start, code.mul(row.index, code.extract_value(padded.shape, 1)))
            pixels = [code.gep(padded.data, [code.add(first, code.mul(step, i64(n)))]) for n in range(PIXELS)]
            with cgutils.for_range_slice(code, i64(0), length, i64(pair)) as (tap, _):
                index = code.mul(code.add(code.mul(row.index, length), tap), i64(LANES))
                weight = code.load(address(weights.data, index, vector), align=4)
                for pixel, total in zip(pixels, totals, strict=True):
                    one = code.load(address(pixel, tap, vector.element), align=4 // pair)
                    one = code.insert_element(vector(None), one, i32(0))
                    each = code.shuffle_vector(one, one, ir.VectorType(i32, LANES)(None))
                    code.store(added(code.load(total), each, weight), total)
        scale, shift = (code.load(address(array.data, i64(0), floats), align=4) for array in (scales, bias))
        for n, total in enumerate(map(code.load, totals)):
            made = code.fadd(code.fmul(code.sitofp(total, floats), scale) if pair == 2 else total, shift)
            code.store(made, address(sums.data, code.mul(width, i64(n)), floats), align=4)

    return types.void(padded, start, step, weights, scales, bias, sums, width), build
