"""Reads from speech the lips that it most likely came from."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.motion.articulator import DILATIONS, SCALE, SHARPNESS
from talkinghead.motion.channels import LIPS
from talkinghead.speech.articulation import ARTICULATION
from talkinghead.speech.encoder import FEATURES
from talkinghead.trainable.layers import Network, Standardise, TimeBlock, register_to_config


class Articulator(Network):
    articulation: Tensor

    @register_to_config
    def __init__(
        self,
        width: int = 96,
        hears_features: bool = True,
        hears_phonemes: bool = True,
        dropout: float = 0.1,
        dilations: Sequence[int] = DILATIONS,
    ) -> None:
        super().__init__()
        self.register_buffer("articulation", torch.from_numpy(ARTICULATION.copy()))
        self.standardise = Standardise(FEATURES)
        self.from_features = nn.Linear(FEATURES, width) if hears_features else None
        self.from_phonemes = nn.Linear(sum(ARTICULATION.shape), width) if hears_phonemes else None
        self.steps = TimeBlock(width, dropout=dropout)
        self.frames = nn.Sequential(*(TimeBlock(width, dilation, dropout) for dilation in dilations))
        self.exit = nn.Linear(width, len(LIPS))

    def forward(self, features: Tensor, posteriors: Tensor) -> Tensor:  # (batch, steps, FEATURES and phonemes)
        heard = []
        if self.from_features:
            heard.append(self.from_features(self.standardise(features)))
        if self.from_phonemes:
            heard.append(self.from_phonemes(torch.cat([posteriors, 4 * posteriors @ self.articulation], -1)))
        x = self.steps(torch.stack(heard).sum(0))[:, ::2]  # (batch, frames, width)
        return functional.softplus(SCALE * self.exit(self.frames(x)), SHARPNESS)  # (batch, frames, LIPS)
