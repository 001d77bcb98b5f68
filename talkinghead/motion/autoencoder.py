"""Between channels and latents. Lips, upper face and pose each have their own, and a token spans two frames."""

import torch
from torch import Tensor, nn

from talkinghead.core.models.networks import Network, Standardise, TimeBlock, register_to_config
from talkinghead.motion.channels import CHANNELS, GROUPS, STRIDE

LATENT_GROUPS = (12, 7, 6)
LIP_LATENTS, LATENTS = LATENT_GROUPS[0], sum(LATENT_GROUPS)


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
    def __init__(self, width: int = 48) -> None:
        super().__init__()
        sizes = [(STRIDE * len(group), latents) for group, latents in zip(GROUPS, LATENT_GROUPS, strict=True)]
        self.channels, self.latents = Standardise(len(CHANNELS)), Standardise(LATENTS)
        self.encoders = nn.ModuleList(Coder(channels, latents, width) for channels, latents in sizes)
        self.decoders = nn.ModuleList(Coder(latents, channels, width) for channels, latents in sizes)

    def encode(self, channels: Tensor) -> Tensor:  # (batch, frames, CHANNELS), an even number of frames
        groups = self.channels(channels).split([len(group) for group in GROUPS], -1)
        tokens = [group.unflatten(1, (-1, STRIDE)).flatten(2) for group in groups]
        return self.latents(torch.cat([encoder(x) for encoder, x in zip(self.encoders, tokens, strict=True)], -1))

    def encode_lips(self, lips: Tensor) -> Tensor:  # (batch, frames, LIPS)
        return self.encode(nn.functional.pad(lips, (0, len(CHANNELS) - lips.shape[-1])))[..., :LIP_LATENTS]

    def decode(self, latents: Tensor) -> Tensor:  # (batch, tokens, LATENTS)
        groups = self.latents.undo(latents).split(LATENT_GROUPS, -1)
        tokens = [decoder(x) for decoder, x in zip(self.decoders, groups, strict=True)]
        return self.channels.undo(torch.cat([x.unflatten(2, (STRIDE, -1)).flatten(1, 2) for x in tokens], -1))
