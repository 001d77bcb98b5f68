"""From sound to phonemes and lips, on the CPU."""

from pathlib import Path
from typing import Protocol

import numpy as np

from talkinghead.motion.articulator import Articulator
from talkinghead.speech.encoder import SpeechEncoder
from talkinghead.speech.phonemes import PhonemeHead


class Listens(Protocol):
    batch: int  # the sounds that it is best given at once

    def __call__(self, sounds: np.ndarray, skipped: int) -> tuple[np.ndarray, np.ndarray]:
        """(sounds, frames, LIPS) and (sounds, steps, phonemes), after `skipped` steps that only the encoder hears."""


class Listener:
    batch = 1

    def __init__(self, checkpoints: Path, encoder: Path | None) -> None:
        self._head = PhonemeHead.read(checkpoints / "phonemes")
        self._articulator = Articulator.read(checkpoints / "articulator")
        self._encoder = SpeechEncoder(encoder)

    def __call__(self, sounds: np.ndarray, skipped: int) -> tuple[np.ndarray, np.ndarray]:
        features = self._encoder(sounds)[:, skipped:]
        posteriors = self._head(features)
        return self._articulator(features, posteriors), posteriors
