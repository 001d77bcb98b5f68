"""The head that reads a phoneme from each step of Whisper's features."""

from torch import Tensor, nn

from talkinghead.speech.alphabet import PHONEMES
from talkinghead.speech.encoder import FEATURES
from talkinghead.speech.phonemes import DILATIONS
from talkinghead.trainable.layers import Network, Standardise, TimeBlock, register_to_config


class PhonemeHead(Network):
    @register_to_config
    def __init__(self, width: int = 192) -> None:
        super().__init__()
        self.standardise = Standardise(FEATURES)
        self.entry = nn.Linear(FEATURES, width)
        self.blocks = nn.Sequential(*(TimeBlock(width, dilation, dropout=0.1) for dilation in DILATIONS))
        self.exit = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, len(PHONEMES)))

    def forward(self, features: Tensor) -> Tensor:  # (batch, steps, FEATURES)
        return self.exit(self.blocks(self.entry(self.standardise(features))))  # (batch, steps, phonemes) logits
