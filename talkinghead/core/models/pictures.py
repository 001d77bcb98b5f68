"""What a kernel does to (rows, columns, channels) pictures between layers. Numba's own array sums are far slower."""

import numpy as np
from numpy import float32

from talkinghead.core.compile import copy_into, shared


@shared
def added(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`other` is of the same size, or a single pixel."""
    made, flat = np.empty(one.shape, float32), other.reshape(other.size)
    sources, targets = one.reshape(one.size // len(flat), len(flat)), made.reshape(one.size // len(flat), len(flat))
    for row in range(len(sources)):
        for i in range(len(flat)):
            targets[row, i] = sources[row, i] + flat[i]
    return made


@shared
def channels_of(x: np.ndarray, first: int, count: int) -> np.ndarray:
    made = np.zeros((len(x), x.shape[1], count), float32)
    for row in range(len(x)):
        for column in range(x.shape[1]):
            copy_into(x[row, column, first : first + count], made[row, column])
    return made


@shared
def enlarged(x: np.ndarray, times: int) -> np.ndarray:
    """Bilinearly, with the pixels' edges aligned."""
    rows, columns, channels = x.shape
    wide, made = (
        np.empty((rows, times * columns, channels), float32),
        np.empty((times * rows, times * columns, channels), float32),
    )
    for column in range(times * columns):
        left, right, share = _between(column, times, columns)
        for row in range(rows):
            for n in range(channels):
                wide[row, column, n] = x[row, left, n] + share * (x[row, right, n] - x[row, left, n])
    sources, targets = wide.reshape(rows, wide[0].size), made.reshape(len(made), wide[0].size)
    for row in range(len(made)):
        upper, lower, share = _between(row, times, rows)
        for i in range(targets.shape[1]):
            targets[row, i] = sources[upper, i] + share * (sources[lower, i] - sources[upper, i])
    return made


@shared
def _between(index: int, times: int, count: int) -> tuple[int, int, float32]:
    place = max((index + 0.5) / times - 0.5, 0.0)
    return int(place), min(int(place) + 1, count - 1), float32(place - int(place))
