"""What needs Numba, which is too slow to import for a command that only refuses its input."""

from collections.abc import Callable

import numpy as np


def yuv_converter() -> Callable[[np.ndarray, bool], np.ndarray]:
    from talkinghead.media.yuv import yuv420p

    return yuv420p


def rgb_converter() -> Callable[..., np.ndarray]:
    from talkinghead.media.yuv import rgb_of

    return rgb_of
