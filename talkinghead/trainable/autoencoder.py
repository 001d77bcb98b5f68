"""Between channels and latents. Head, eyes and the rest of the face have their own, and a token spans two frames."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from talkinghead.motion.autoencoder import CHANNEL_GROUPS, LATENT_GROUPS
from talkinghead.motion.channels import STRIDE
from talkinghead.trainable.layers import Network, Standardise, TimeBlock, register_to_config


class Coder(nn.Module):
    """A linear map and a causal correction to it."""

    def __init__(self, inputs: int, outputs: int, width: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.entry, self.block, self.exit = (
            nn.Linear(inputs, width),
            TimeBlock(width, causal=True),
            nn.Linear(width, outputs),
        )
        nn.init.zeros_(self.exit.weight)

    def forward(self, x: Tensor) -> Tensor:  # (batch, tokens, inputs)
        return self.linear(x) + self.exit(self.block(self.entry(x)))


class MotionAutoencoder(Network):
    @register_to_config
    def __init__(
        self, width: int = 32, channels: Sequence[int] = CHANNEL_GROUPS, latents: Sequence[int] = LATENT_GROUPS
    ) -> None:
        super().__init__()
        self.channel_groups, self.latent_groups = list(channels), list(latents)
        sizes = [(STRIDE * wide, narrow) for wide, narrow in zip(channels, latents, strict=True)]
        self.channels, self.latents = Standardise(sum(channels)), Standardise(sum(latents))
        self.encoders = nn.ModuleList(Coder(wide, narrow, width) for wide, narrow in sizes)
        self.decoders = nn.ModuleList(Coder(narrow, wide, width) for wide, narrow in sizes)

    def encode(self, channels: Tensor) -> Tensor:  # (batch, frames, CHANNELS), an even number of frames
        groups = self.channels(channels).split(self.channel_groups, -1)
        tokens = [group.unflatten(1, (-1, STRIDE)).flatten(2) for group in groups]
        return self.latents(torch.cat([encoder(x) for encoder, x in zip(self.encoders, tokens, strict=True)], -1))

    def decode(self, latents: Tensor) -> Tensor:  # (batch, tokens, LATENTS)
        groups = self.latents.undo(latents).split(self.latent_groups, -1)
        tokens = [decoder(x) for decoder, x in zip(self.decoders, groups, strict=True)]
        return self.channels.undo(torch.cat([x.unflatten(2, (STRIDE, -1)).flatten(1, 2) for x in tokens], -1))
