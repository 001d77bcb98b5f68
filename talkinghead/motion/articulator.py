"""Reads from speech the lips that it most likely came from."""

import numpy as np

from talkinghead.core.models.layers import Linear, Standardise, TimeBlock
from talkinghead.core.models.stored import Config, Stored, Trained

DILATIONS = (1, 2, 1)  # of a file that names none
SCALE, SHARPNESS = 0.1, 25  # of the softplus that keeps a shape above 0


class Articulator(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self._articulation, self._standardise = stored["articulation"], Standardise(stored / "standardise")
        self._from_features = Linear.of(stored / "from_features") if config["hears_features"] else None
        self._from_phonemes = Linear.of(stored / "from_phonemes") if config["hears_phonemes"] else None
        self._steps, self._exit = TimeBlock(stored / "steps"), Linear.of(stored / "exit")
        self._frames = [
            TimeBlock(*pair) for pair in zip(stored / "frames", config.get("dilations", DILATIONS), strict=True)
        ]

    def __call__(self, features: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
        """(batch, frames, LIPS) from (batch, steps, FEATURES and phonemes)."""
        heard = []
        if self._from_features:
            heard.append(self._from_features(self._standardise(features)))
        if self._from_phonemes:
            heard.append(self._from_phonemes(np.concatenate([posteriors, 4 * posteriors @ self._articulation], -1)))
        x = self._steps(np.sum(heard, 0))[:, ::2]
        for block in self._frames:
            x = block(x)
        return np.logaddexp(0, SHARPNESS * SCALE * self._exit(x)) / SHARPNESS
