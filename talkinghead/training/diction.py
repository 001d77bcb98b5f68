"""Makes labels of the tutors' lips. A mean of predictions mumbles, and the text says what was meant."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.motion.channels import LIPS
from talkinghead.speech.alphabet import BILABIALS, PHONEMES
from talkinghead.training.lip_footage import with_width

QUANTILES = np.linspace(0.005, 0.995, 34)
LIP_ON_TEETH = [PHONEMES.index(name) for name in ("F", "V")]
# A tracker hardly sees the lower lip roll in.
BITE = np.array([{"mouthRollLower": 0.45, "mouthUpperUp": 0.4}.get(name, 0) for name in LIPS], np.float32)
AJAR = 0.01 * np.isin(LIPS, ("jawOpen", "mouthLowerDown", "mouthUpperUp"))  # gives shut lips a way to open


def _with_gap(lips: np.ndarray, gap: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    parting = (lips + AJAR) * (gaps > 0.02)
    return (lips + parting * ((gap - lips @ gaps) / (parting @ gaps))[:, None]).clip(0)


class Lifelike:
    """Gives predicted lips the distributions of gap and width that filmed ones have. Their order stays."""

    def __init__(self, predicted: np.ndarray, filmed: np.ndarray, shapes: np.ndarray) -> None:
        """Both are (frames, LIPS) in speech."""
        self._measures = np.column_stack([lip_gap(shapes), mouth_width(shapes)])
        self._from, self._to = (np.nanquantile(one @ self._measures, QUANTILES, 0).T for one in (predicted, filmed))

    def __call__(self, lips: np.ndarray) -> np.ndarray:
        gap, width = (np.interp((lips @ self._measures)[:, n], self._from[n], self._to[n]) for n in (0, 1))
        gaps, widths = self._measures.T
        return with_width(_with_gap(lips.clip(0), gap, gaps), width, widths)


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
    """(frames, LIPS) that close and bite where `said`, a phoneme for each step, asks for it."""
    gaps, widths = lip_gap(shapes), mouth_width(shapes)
    width = lips @ widths
    lips = lips + _contacts(lips @ gaps, _during(said, LIP_ON_TEETH)) * (BITE - lips)
    shut = _contacts(lips @ gaps, _during(said, BILABIALS))[:, 0]
    return with_width(_with_gap(lips, (1 - shut) * (lips @ gaps), gaps), width, widths)
