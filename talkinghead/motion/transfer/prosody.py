"""When a take speaks, 25 times a second, read from its lips and phonemes."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d, uniform_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.take.motion import Motion

SMOOTHING = 1.5  # frames
_PARTS_LIPS = {"jawOpen": 1, "mouthClose": -1, "mouthFunnel": 0.27}
_PARTS_LIPS |= {f"mouth{lip}{side}": 0.13 for lip in ("LowerDown", "UpperUp") for side in ("Left", "Right")}


def seen_voice(motion: Motion) -> np.ndarray:
    opening = (motion.matrix(tuple(_PARTS_LIPS)).clip(0, 1) @ np.array(tuple(_PARTS_LIPS.values()))).clip(0)
    opening = Motion(motion.fps, {"jawOpen": opening}).resample(FPS).curves["jawOpen"]
    opening = (opening / max(np.quantile(opening, 0.95), 0.1)).clip(0, 1.3)  # whoever speaks, and however widely
    change = np.diff(opening, prepend=opening[0])
    speaks = uniform_filter1d(np.abs(change), 7) > 0.03
    if motion.phonemes:
        speaks[:] = False
        for start, end, name in motion.phonemes:
            speaks[round(start * FPS) : round(end * FPS) + 1] |= name != "SIL"
    voice = uniform_filter1d(maximum_filter1d(speaks.astype(np.float32), 5), 3)
    return gaussian_filter1d(voice, SMOOTHING, mode="nearest")
