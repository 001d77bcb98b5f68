"""Samples the head, the brows and the gaze a few frames at a time."""

import numpy as np

from talkinghead.core.models.inference import inference
from talkinghead.motion.channels import CHANNELS, STRIDE, TAIL
from talkinghead.motion.sampler import Sampler, speech_tokens

# In tokens. The denoiser plans further than is used, since motion that it must end at once is cramped.
PLANNED, KEPT = 16, 4


class Head:
    def __init__(self, sampler: Sampler, traits: np.ndarray | None, seed: int) -> None:
        self._sampler, self._seed, self._token = sampler, seed, 0
        with inference(sampler.device):
            self._styles, self._latents = sampler.styles(traits), sampler.rest()
        self._ready = np.zeros((0, len(CHANNELS)), np.float32)

    def next(self, speech: np.ndarray, now: int, count: int) -> np.ndarray:
        """(count, CHANNELS) from row `now` of `speech`, whose rows reach as far ahead as is known."""
        if not len(self._ready):
            with inference(self._sampler.device):
                self._ready = self._planned(speech[now - TAIL * STRIDE :])
        frames, self._ready = self._ready[:count], self._ready[count:]
        return frames

    def _planned(self, speech: np.ndarray) -> np.ndarray:
        sampler = self._sampler
        # The best guess at speech to come is more of the same.
        guessed = np.pad(speech, ((0, (TAIL + PLANNED) * STRIDE - len(speech)), (0, 0)), "reflect")
        tokens = speech_tokens(sampler.autoencoder, sampler.batch(guessed))
        # Noise is keyed to the tokens' numbers, so each plan takes up what the last one had begun.
        latents = sampler.continued(self._latents, tokens, self._styles, (self._seed,), self._token)[:, : TAIL + KEPT]
        self._latents, self._token = latents[:, -TAIL:], self._token + KEPT
        return sampler.decoded(latents)[TAIL * STRIDE :]
