"""The head that reads a phoneme from each step of Whisper's features."""

from itertools import groupby

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

from talkinghead.core.clock import STEPS_PER_SECOND
from talkinghead.core.models.layers import Linear, Norm, Standardise, TimeBlock
from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.speech.alphabet import PHONEMES, SILENCE

DILATIONS = (1, 2, 1)


class PhonemeHead(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self._standardise, self._entry = Standardise(stored / "standardise"), Linear.of(stored / "entry")
        self._blocks = [TimeBlock(*pair) for pair in zip(stored / "blocks", DILATIONS, strict=True)]
        self._norm, self._exit = Norm.of(stored / "exit.0"), Linear.of(stored / "exit.1")

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(batch, steps, phonemes) posteriors, from (batch, steps, FEATURES)."""
        x = self._entry(self._standardise(features))
        for block in self._blocks:
            x = block(x)
        return softmax(self._exit(self._norm(x)), -1)


def likeliest(posteriors: np.ndarray) -> np.ndarray:
    """A phoneme's index for each step, with flickers of a single step smoothed away."""
    return (posteriors + 2 * uniform_filter1d(posteriors, 3, axis=0, mode="nearest")).argmax(1).astype(np.uint8)


def intervals(indices: np.ndarray, seconds: float) -> list[tuple[float, float, str]]:
    """Start, end and name of each run of one phoneme, pauses left out."""
    found, step = [], 0
    for index, run in groupby(indices.tolist()):
        first, step = step, step + len(list(run))
        start, end = (round(min(max(n - 0.5, 0) / STEPS_PER_SECOND, seconds), 3) for n in (first, step))
        if index != SILENCE and end > start:
            found.append((start, end, PHONEMES[index]))
    return found
