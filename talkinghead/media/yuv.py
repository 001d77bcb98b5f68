"""Between RGB and the YUV that H.264 and VP9 store, several times as fast as FFmpeg or OpenCV would be."""

import numpy as np
from numpy import float32, int32, uint8, uint16

from talkinghead.core.compile import inline, kernel

# In the limited range, in 1024ths, rounded so that grey has no tint.
BT709 = np.array([[187, 629, 64], [-103, -347, 450], [450, -409, -41]], int32)
BT601 = np.array([[263, 517, 100], [-152, -298, 450], [450, -377, -73]], int32)


def _whole(array: np.ndarray) -> np.ndarray:
    """A view or a read-only array would have its kernel compiled again."""
    return np.require(array, requirements=["C", "W"])


def yuv420p(rgb: np.ndarray, bt709: bool = True) -> np.ndarray:
    """The bytes of the three planes. The sides must be even, since 2 by 2 pixels share their mean colour."""
    height, width, _ = rgb.shape
    planes = np.empty(height * width * 3 // 2, uint8)
    luma, chroma = planes[: height * width].reshape(height, -1), planes[height * width :].reshape(2, height // 2, -1)
    rows = np.empty((2, 3, width), uint8)
    _convert(_whole(rgb).reshape(height, -1), BT709 if bt709 else BT601, luma, chroma, rows, rows.view(uint16))
    return planes


@kernel
def _convert(
    rgb: np.ndarray, matrix: np.ndarray, luma: np.ndarray, chroma: np.ndarray, rows: np.ndarray, pairs: np.ndarray
) -> None:
    """Two rows at a time are parted into their colours, in `rows`, so that the sums become vectors of narrow numbers.

    `pairs` is the same memory, with two pixels to a number.
    """
    (ur, ug, ub), (vr, vg, vb) = matrix[1], matrix[2]
    for row in range(len(luma)):
        line, reds, greens, blues = rgb[row], rows[row % 2, 0], rows[row % 2, 1], rows[row % 2, 2]
        for i in range(len(reds)):
            reds[i], greens[i], blues[i] = line[3 * i], line[3 * i + 1], line[3 * i + 2]
        _brightness(reds, greens, blues, matrix[0], luma[row])
        if row % 2:
            u, v = chroma[0, row // 2], chroma[1, row // 2]
            for i in range(len(u)):
                r, g, b = _four(pairs, 0, i), _four(pairs, 1, i), _four(pairs, 2, i)
                u[i] = int32(ur * r + ug * g + ub * b + (257 << 11)) >> 12
                v[i] = int32(vr * r + vg * g + vb * b + (257 << 11)) >> 12


@inline
def _brightness(r: np.ndarray, g: np.ndarray, b: np.ndarray, weights: np.ndarray, y: np.ndarray) -> None:
    """Each weight's last two bits are summed apart, so that 16 bits hold the exact result."""
    high_r, high_g, high_b = uint16(weights[0] >> 2), uint16(weights[1] >> 2), uint16(weights[2] >> 2)
    low_r, low_g, low_b = uint16(weights[0] & 3), uint16(weights[1] & 3), uint16(weights[2] & 3)
    for i in range(len(y)):
        low = uint16(low_r * r[i] + low_g * g[i] + low_b * b[i]) >> 2
        y[i] = uint16(high_r * r[i] + high_g * g[i] + high_b * b[i] + low + (33 << 7)) >> 8


@inline
def _four(pairs: np.ndarray, colour: int, i: int) -> int32:
    upper, lower = pairs[0, colour, i], pairs[1, colour, i]
    return int32(uint16((upper & 255) + (upper >> 8) + (lower & 255) + (lower >> 8)))


def rgb_of(y: np.ndarray, u: np.ndarray, v: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """From 8-bit planes, by a (3, 4) map. Chroma is repeated and not blended, so that `yuv420p` restores it."""
    rgb = np.empty((*y.shape, 3), uint8)
    _restore(_whole(y), _whole(u), _whole(v), matrix.astype(float32), rgb.reshape(len(y), -1))
    return rgb


@kernel
def _restore(luma: np.ndarray, us: np.ndarray, vs: np.ndarray, matrix: np.ndarray, rgb: np.ndarray) -> None:
    tints, gain = np.empty((3, 2 * us.shape[1]), float32), matrix[0, 0]
    reds, greens, blues = tints[0], tints[1], tints[2]
    for row in range(len(luma)):
        for channel in range(3 * (row % 2 == 0)):
            (_, of_u, of_v, constant), u, v, tint = matrix[channel], us[row // 2], vs[row // 2], tints[channel]
            for i in range(len(u)):
                tint[2 * i] = tint[2 * i + 1] = of_u * u[i] + of_v * v[i] + constant + float32(0.5)
        y, line = luma[row], rgb[row]
        for i in range(len(y)):
            line[3 * i] = min(max(int32(gain * y[i] + reds[i]), 0), 255)
            line[3 * i + 1] = min(max(int32(gain * y[i] + greens[i]), 0), 255)
            line[3 * i + 2] = min(max(int32(gain * y[i] + blues[i]), 0), 255)
