"""Attention with several heads, in one kernel."""

import numpy as np
from numpy import float32

from talkinghead.core.compile import inline, kernel
from talkinghead.core.models.activations import exp
from talkinghead.core.models.convolution import LANES, PIXELS, tile


def attend(qkv: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """(batch, steps, width) from the queries, keys and values side by side.

    Each head has a slope, by which a score falls for each step between a query and a key.
    """
    batch, steps, _ = qkv.shape
    heads = np.ascontiguousarray(qkv, float32).reshape(batch, steps, 3, len(slopes), -1)
    made = np.empty((batch, steps, *heads.shape[3:]), float32)
    size = heads.shape[4]
    wide, deep = (-(-count // LANES) for count in (steps, size))
    queries, no_bias = np.zeros((1, (steps + PIXELS) * size), float32), np.zeros(LANES, float32)
    keys, values = np.zeros((wide, 1, size * LANES), float32), np.zeros((deep, 1, steps * LANES), float32)
    scores, sums = np.empty((1, PIXELS * wide * LANES), float32), np.empty(PIXELS * deep * LANES, float32)
    _attend(heads, slopes, made, queries, keys, values, scores, sums, no_bias)
    return made.reshape(batch, steps, -1)


@kernel
def _attend(
    qkv: np.ndarray, slopes: np.ndarray, made: np.ndarray, queries: np.ndarray, keys: np.ndarray, values: np.ndarray,
    scores: np.ndarray, sums: np.ndarray, no_bias: np.ndarray,
) -> None:  # fmt: skip
    """Keys and values are laid out as a layer's weights are, and a tile's worth of queries is answered at a time."""
    batch, steps, heads, size = made.shape
    wide, deep, scale = len(keys) * LANES, len(values) * LANES, float32(size**-0.5)
    for row in range(batch):
        for head in range(heads):
            for step in range(steps):
                for i in range(size):
                    queries[0, step * size + i] = scale * qkv[row, step, 0, head, i]
                    keys[step // LANES, 0, i * LANES + step % LANES] = qkv[row, step, 1, head, i]
                    values[i // LANES, 0, step * LANES + i % LANES] = qkv[row, step, 2, head, i]
            for first in range(0, steps, PIXELS):
                for block in range(len(keys)):
                    tile(queries, first * size, size, keys[block], no_bias, no_bias, scores[0, block * LANES :], wide)  # type: ignore[call-arg]
                for n in range(PIXELS):
                    _softmax(scores[0, n * wide : n * wide + steps], slopes[head], float32(first + n))
                for block in range(len(values)):
                    tile(scores, 0, wide, values[block], no_bias, no_bias, sums[block * LANES :], deep)  # type: ignore[call-arg]
                for n in range(min(PIXELS, steps - first)):
                    for i in range(size):
                        made[row, first + n, head, i] = sums[n * deep + i]


@inline
def _softmax(scores: np.ndarray, slope: float32, here: float32) -> None:
    for i in range(len(scores)):
        scores[i] -= slope * abs(float32(np.int32(i)) - here)
    highest, total = np.int32(-(1 << 30)), float32(0)
    for i in range(len(scores)):  # in whole numbers, since a float's maximum does not become a vector
        highest = max(highest, np.int32(scores[i]))
    for i in range(len(scores)):
        scores[i] = exp(scores[i] - float32(highest) + float32(8))
        total += scores[i]
    for i in range(len(scores)):
        scores[i] /= total
