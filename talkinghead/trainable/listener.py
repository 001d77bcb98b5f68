"""From sound to phonemes and lips, on a GPU."""

from pathlib import Path

import numpy as np
import torch

from talkinghead.core.models.inference import inference
from talkinghead.trainable.articulator import Articulator
from talkinghead.trainable.encoder import SpeechEncoder
from talkinghead.trainable.phonemes import PhonemeHead


class GpuListener:
    batch = 8

    def __init__(self, checkpoints: Path, encoder: Path | None, device: str) -> None:
        self._head = PhonemeHead.read(checkpoints / "phonemes", device)
        self._articulator = Articulator.read(checkpoints / "articulator", device)
        self._encoder, self._device = SpeechEncoder(encoder, device), device

    def __call__(self, sounds: np.ndarray, skipped: int) -> tuple[np.ndarray, np.ndarray]:
        with inference(self._device):
            features = self._encoder(torch.from_numpy(sounds))[:, skipped:]
            posteriors = self._head(features).softmax(-1)
            return self._articulator(features, posteriors).cpu().numpy(), posteriors.cpu().numpy()
