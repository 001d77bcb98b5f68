"""The head that reads a phoneme from each step of Whisper's features."""

from itertools import groupby

import numpy as np
from scipy.ndimage import uniform_filter1d
from torch import Tensor, nn

from talkinghead.core.clock import STEPS_PER_SECOND
from talkinghead.core.models.networks import Network, Standardise, TimeBlock, register_to_config
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.encoder import FEATURES


class PhonemeHead(Network):
    @register_to_config
    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.standardise = Standardise(FEATURES)
        self.entry = nn.Linear(FEATURES, width)
        self.blocks = nn.Sequential(*(TimeBlock(width, dilation, dropout=0.1) for dilation in (1, 2, 1)))
        self.exit = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(PHONEMES)))

    def forward(self, features: Tensor) -> Tensor:  # (batch, steps, FEATURES)
        return self.exit(self.blocks(self.entry(self.standardise(features))))  # (batch, steps, phonemes) logits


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
