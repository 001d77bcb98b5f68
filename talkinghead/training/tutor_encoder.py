"""The encoder that the tutors listen through: w2v-BERT 2.0, which is far too large for the product.

Of the encoders and depths that were compared, lips are best read from the mean of its blocks 16 to 18.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from transformers import SeamlessM4TFeatureExtractor, Wav2Vec2BertModel

from talkinghead.core.clock import RATE, STEP
from talkinghead.core.models import hub
from talkinghead.training.precision import quickest_type

REPOSITORY = "facebook/w2v-bert-2.0"
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
BLOCKS, READ = 18, 3
LEAD, TRAIL = 280, 40  # samples that centre each pair of its 25 ms windows on a step


class TutorEncoder:
    def __init__(self, device: str) -> None:
        cure = "Training needs it once: try again with the hub in reach."
        folder = hub.fetch(REPOSITORY, FILES, "the tutors' speech encoder", cure)[0].parent
        self.spectra: Any = SeamlessM4TFeatureExtractor.from_pretrained(folder)
        model: Any = Wav2Vec2BertModel.from_pretrained(folder, num_hidden_layers=BLOCKS, dtype=quickest_type(device))
        self.model = model.to(device)

    def batch(self, sounds: list[np.ndarray]) -> Tensor:
        """(sounds, steps, features), on the same steps as the product's encoder."""
        return torch.stack([self._features(sound) for sound in sounds])

    def _features(self, sound: np.ndarray) -> Tensor:
        steps = -(-len(sound) // STEP)
        padded = np.pad(sound, (LEAD, steps * STEP - len(sound) + TRAIL))
        spectra = self.spectra(padded, sampling_rate=RATE, return_tensors="pt").input_features
        blocks = self.model(spectra.to(self.model.device, self.model.dtype), output_hidden_states=True).hidden_states
        read = torch.cat(blocks[-READ:])[:, :steps].float()  # (blocks, steps, features)
        return functional.layer_norm(read, read.shape[-1:]).mean(0)
