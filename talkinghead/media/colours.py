"""A video's frames as sRGB, so that writing them again gives back their colours. HDR is tone-mapped.

FFmpeg's quick conversion comes out darker by a level or two, and its exact one takes as long as encoding the frame.
"""

from functools import lru_cache

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter

from talkinghead.media import container
from talkinghead.media.hdr import WHITE_NITS, Coding
from talkinghead.media.loading import rgb_converter

UNSPECIFIED = 2  # in ITU-T H.273
PEAK_NITS = 1000  # that phones master for. It is the same for every frame, or the picture would pump
_BT601 = (0.299, 0.114)  # the shares of red and of blue in luma
_SHARES = {1: (0.2126, 0.0722), 7: (0.212, 0.087), 9: (0.2627, 0.0593), 10: (0.2627, 0.0593)}
_EXACT = Interpolation.BICUBIC | container.SWS_ACCURATE_RND | container.SWS_FULL_CHR_H_INT
_DEEP, _TILES, _NODES = 1024, 32, 49  # the table has a tile for each level of luma, with nodes along both chromas


def _to_rgb(matrix: int, full_range: bool, levels: int) -> np.ndarray:
    """The (3, 4) map from codes of Y, U and V to RGB from 0 to 1."""
    red, blue = _SHARES.get(matrix, _BT601)
    from_rgb = np.array([red, 1 - red - blue, blue]) * [[1], [-1], [-1]] + [[0, 0, 0], [0, 0, 1], [1, 0, 0]]
    from_rgb /= [[1], [2 - 2 * blue], [2 - 2 * red]]
    spans = np.full(3, levels - 1) if full_range else np.array([219, 224, 224]) * levels / 256
    linear = np.linalg.inv(from_rgb) / spans
    return np.column_stack([linear, -linear @ [0 if full_range else levels / 16, levels / 2, levels / 2]])


@lru_cache(2)
def _table(coding: Coding, matrix: int, full_range: bool) -> np.ndarray:
    """The sRGB of every colour of 10 bits, laid out for `cv2.remap`."""
    nodes = np.linspace(0, _DEEP, _NODES, dtype=np.float32)
    v, across, u = np.meshgrid(nodes, np.arange(_TILES, dtype=np.float32), nodes, indexing="ij")
    rows = []
    for down in range(_TILES):
        codes = np.stack([down * _TILES + across, u, v], -1).reshape(_NODES, -1, 3)
        signal = cv2.transform(codes, _to_rgb(matrix, full_range, _DEEP)).clip(0, 1)
        peak = PEAK_NITS / WHITE_NITS if coding.is_hdr else 1
        rows.append(coding.to_srgb(np.rint(65535 * signal).astype(np.uint16), peak))
    return np.vstack(rows)


class Colours:
    """Converts the frames of one track. Not for sharing between threads."""

    def __init__(self, track: av.VideoStream, size: tuple[int, int]) -> None:
        self._coding = Coding(track.codec_context.color_primaries, track.codec_context.color_trc)
        self._size, self._scaler = size, VideoReformatter()

    def rgb(self, frame: av.VideoFrame) -> np.ndarray:
        full_range = frame.color_range == ColorRange.JPEG
        if (self._coding.is_hdr or self._coding.is_wide) and not frame.format.is_rgb:
            y, *chroma = _planes(self._as(frame, "yuv420p10le"), np.uint16)
            u, v = (each.repeat(2, 1).repeat(2, 0)[: len(y), : y.shape[1]] for each in chroma)
            step = np.float32((_NODES - 1) / _DEEP)
            across, down = (y % _TILES) * _NODES + u * step, (y // _TILES) * _NODES + v * step
            return cv2.remap(_table(self._coding, frame.colorspace, full_range), across, down, cv2.INTER_LINEAR)
        if frame.format.name in ("yuv420p", "yuvj420p") and (frame.width, frame.height) == self._size:
            return rgb_converter()(*_planes(frame, np.uint8), 255 * _to_rgb(frame.colorspace, full_range, 256))
        return self._as(frame, "rgb24").to_ndarray()

    def _as(self, frame: av.VideoFrame, pixel_format: str) -> av.VideoFrame:
        return self._scaler.reformat(frame, *self._size, pixel_format, interpolation=_EXACT, **container.ONE_THREAD)


def _planes(frame: av.VideoFrame, dtype: type[np.integer]) -> list[np.ndarray]:
    return [np.asarray(each).view(dtype).reshape(each.height, -1)[:, : each.width] for each in frame.planes]
