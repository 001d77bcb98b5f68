"""Makes the tutors' lips easier to read. A mean of predictions mumbles, and the text says what was meant."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from talkinghead.face.geometry import lip_gap, mouth_width, smoothstep
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import PUCKER, widened
from talkinghead.speech.alphabet import BILABIALS, PHONEMES

CONTRAST = 1.16
# The tutors take most slow changes of width for the speaker's habit.
SLOW_WIDTH = 0.55
SLOW_FRAMES = 6  # rounding and spreading outlast a phoneme
ROUNDED = [PHONEMES.index(name) for name in ("UW", "W", "OW")]
ROUNDING = 0.025  # eye spans that those sounds take off the width
LIP_ON_TEETH = [PHONEMES.index(name) for name in ("F", "V")]
BITE = np.array([{"mouthRollLower": 0.45, "mouthUpperUp": 0.4}.get(name, 0) for name in LIPS], np.float32)
ROLL_UPPER = LIPS.index("mouthRollUpper")


def _during(said: np.ndarray, phonemes: list[int]) -> np.ndarray:
    return maximum_filter1d(np.isin(said, phonemes), 2)[::2]


def _contacts(gap: np.ndarray, during: np.ndarray) -> np.ndarray:
    """A bump for each such sound, at the frame where the lips are nearest each other."""
    bumps = np.zeros(len(gap))
    for start, end in np.flatnonzero(np.diff(during, prepend=False, append=False)).reshape(-1, 2):
        first = max(start - 1, 0)
        bumps = np.maximum(bumps, np.exp(-np.square((np.arange(len(gap)) - first - gap[first:end].argmin()) / 0.9)))
    return bumps[:, None]


def enunciated(lips: np.ndarray, said: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """(frames, LIPS) that close, bite and round where `said`, a phoneme for each step, asks for it."""
    gaps, widths = lip_gap(shapes), mouth_width(shapes)
    usual = 0.6 * lips.mean(0)
    lips = (usual + CONTRAST * (lips - usual)).clip(0)
    slow = gaussian_filter1d(lips @ widths - (lips @ widths).mean(), SLOW_FRAMES)
    lips = widened(lips, SLOW_WIDTH * slow - ROUNDING * gaussian_filter1d(1.0 * _during(said, ROUNDED), 1.5), widths)
    lips[:, ROLL_UPPER] *= smoothstep(lips[:, PUCKER], 0.2, 0.05)  # the mesh takes a pout for a thinner lip
    bitten = BITE + lips * (np.abs(widths) > 0.1)
    lips = lips + _contacts(lips @ gaps, _during(said, LIP_ON_TEETH)) * (bitten - lips)
    parting = lips * (gaps > 0.02)
    excess = np.clip((lips @ gaps) / np.maximum(parting @ gaps, 1e-4), 0, 1)
    return lips - parting * excess[:, None] * _contacts(lips @ gaps, _during(said, BILABIALS))
