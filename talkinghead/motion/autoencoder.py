"""Between channels and latents. Head, eyes and the rest of the face have their own, and a token spans two frames."""

import numpy as np

from talkinghead.core.models.layers import Linear, Standardise, TimeBlock
from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.motion.channels import GROUPS, STRIDE

CHANNEL_GROUPS, LATENT_GROUPS = tuple(map(len, GROUPS)), (9, 4, 7)
LATENTS = sum(LATENT_GROUPS)


class Coder:
    """A linear map and a causal correction to it."""

    def __init__(self, stored: Stored) -> None:
        self.linear, self._entry, self._exit = (Linear.of(stored / name) for name in ("linear", "entry", "exit"))
        self._block = TimeBlock(stored / "block", causal=True)

    def __call__(self, x: np.ndarray) -> np.ndarray:  # (batch, tokens, inputs)
        return self.linear(x) + self._exit(self._block(self._entry(x)))


class MotionAutoencoder(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self._channels, self._latents = Standardise(stored / "channels"), Standardise(stored / "latents")
        self._encoders, self._decoders = (list(map(Coder, stored / name)) for name in ("encoders", "decoders"))
        sizes = [(coder.linear.inputs // STRIDE, coder.linear.outputs) for coder in self._encoders]
        self._channel_ends, self._latent_ends = np.cumsum(sizes, 0)[:-1].T

    def encode(self, channels: np.ndarray) -> np.ndarray:  # (batch, frames, CHANNELS), an even number of frames
        groups, (batch, frames, _) = np.split(self._channels(channels), self._channel_ends, -1), channels.shape
        tokens = [
            coder(x.reshape(batch, frames // STRIDE, -1)) for coder, x in zip(self._encoders, groups, strict=True)
        ]
        return self._latents(np.concatenate(tokens, -1))

    def decode(self, latents: np.ndarray) -> np.ndarray:  # (batch, tokens, LATENTS)
        groups, (batch, tokens, _) = np.split(self._latents.undo(latents), self._latent_ends, -1), latents.shape
        frames = [coder(x).reshape(batch, tokens * STRIDE, -1) for coder, x in zip(self._decoders, groups, strict=True)]
        return self._channels.undo(np.concatenate(frames, -1))
