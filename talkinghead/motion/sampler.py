"""Samples motion of any length, a window at a time, each continuing the last one's tail."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.models.inference import inference
from talkinghead.motion.autoencoder import LATENT_GROUPS, LATENTS, LIP_LATENTS, MotionAutoencoder
from talkinghead.motion.channels import CHANNELS, FRESH, LIPS, STRIDE, TAIL, TRAITS
from talkinghead.motion.denoiser import MotionDenoiser, Style
from talkinghead.motion.scheduler import Scheduler

STEPS = 8
EASE_TOKENS = 6
PLANNED, KEPT = 16, 4  # tokens. A stream plans further than it uses, since motion that must end at once is cramped
LIP_TEMPERATURE = 0.1  # lips are nearly certain given the sound; the rest varies freely with the seed


def speech_tokens(autoencoder: MotionAutoencoder, speech: Tensor) -> Tensor:
    """From (batch, frames, LIPS + PROSODY) to the denoiser's condition."""
    prosody = speech[..., len(LIPS) :].unflatten(1, (-1, STRIDE)).flatten(2)
    return torch.cat([autoencoder.encode_lips(speech[..., : len(LIPS)]), 2 * prosody], -1)


def keyed_noise(key: tuple[int, ...], tokens: range) -> Tensor:
    """Keyed to each token's number, so that each of a stream's plans takes up what the last one had begun."""
    noise = np.stack([np.random.default_rng([token, *key]).standard_normal(LATENTS, np.float32) for token in tokens])
    noise[:, :LIP_LATENTS] *= LIP_TEMPERATURE
    return torch.from_numpy(noise)[None]


def eased(tail: Tensor, fresh: Tensor) -> Tensor:
    """Takes out the small step that the denoiser leaves in the pose at a join, and lets it fade back in."""
    if fresh.shape[1] < 2:
        return fresh
    slope = (tail[:, -1] - tail[:, -2] + fresh[:, 1] - fresh[:, 0]) / 2
    step = fresh[:, 0] - tail[:, -1] - slope
    step[:, : -LATENT_GROUPS[-1]] = 0
    fade = torch.exp(-(torch.arange(fresh.shape[1], device=fresh.device) / EASE_TOKENS).square())
    return fresh - step[:, None] * fade[:, None]


class Sampler:
    def __init__(self, checkpoints: Path, device: str) -> None:
        self.device = device
        self.autoencoder = MotionAutoencoder.read(checkpoints / "autoencoder", device)
        self.denoiser = MotionDenoiser.read(checkpoints / "denoiser", device)
        self.scheduler = Scheduler(checkpoints / "scheduler", STEPS)

    def batch(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)[None].to(self.device)

    def decoded(self, latents: Tensor) -> np.ndarray:
        return self.autoencoder.decode(latents)[0].cpu().numpy()

    def styles(self, traits: np.ndarray | None) -> list[Style]:
        face = self.batch(np.full(TRAITS, np.nan) if traits is None else traits)
        return [self.denoiser.styled(timestep[None].to(self.device), face) for timestep in self.scheduler.timesteps]

    def window(
        self,
        tail: Tensor,
        speech: Tensor,
        styles: list[Style],
        noise: Tensor,
        guide: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        known = (torch.arange(speech.shape[1], device=self.device) < tail.shape[1]).float()[None, :, None]
        x, nearness = noise, self.denoiser.nearness(speech.shape[1])
        for timestep, style in zip(self.scheduler.timesteps, styles, strict=True):
            clean = self.denoiser.denoise(torch.cat([tail, x], 1), style, speech, known, nearness, tail.shape[1])
            x = self.scheduler.step(guide(clean) if guide else clean, timestep, x)
        return x

    def sample(self, speech: np.ndarray, traits: np.ndarray | None, key: tuple[int, ...]) -> np.ndarray:
        """(frames, CHANNELS) for (frames, LIPS + PROSODY)."""
        # A silent lead-in, thrown away, so that the first frame is made like any other.
        padded = np.pad(speech, ((TAIL * STRIDE, -len(speech) % STRIDE), (0, 0)))
        with inference(self.device):
            tokens, head = speech_tokens(self.autoencoder, self.batch(padded)), Head(self, traits, key)
            starts = range(0, tokens.shape[1] - TAIL, FRESH)
            parts = [head.continued(tokens[:, start : start + TAIL + FRESH], FRESH) for start in starts]
        return np.concatenate(parts)[: len(speech)]

    def guided(self, plan: np.ndarray, free: np.ndarray, speech: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One window's (frames, CHANNELS): the plan, with the model's motion where it is `free`.

        The denoiser is not trained on keys. At each step its guess at the clean motion is decoded, bent back to the
        plan on either side, and encoded again, so that the next step works on motion that already obeys it.
        """
        coder, frames, bent = self.autoencoder, np.arange(len(plan)), plan.copy()

        def guide(clean: Tensor) -> Tensor:
            guess = self.decoded(torch.cat([tail, clean], 1))
            for column in np.flatnonzero(free.any(0)):
                bound = ~free[:, column]
                bent[:, column] = guess[:, column] + np.interp(frames, frames[bound], (plan - guess)[bound, column])
            return coder.encode(self.batch(bent))[:, TAIL:]

        with inference(self.device):
            tail, noise = coder.encode(self.batch(plan))[:, :TAIL], self.batch(rng.standard_normal((FRESH, LATENTS)))
            self.window(tail, speech_tokens(coder, self.batch(speech)), self.styles(None), noise, guide)
        return bent


class Head:
    """One performance's head, brows and gaze, which start from rest. It is for a take and a stream alike."""

    def __init__(self, sampler: Sampler, traits: np.ndarray | None, key: tuple[int, ...]) -> None:
        self._sampler, self._key, self._token = sampler, key, 0
        with inference(sampler.device):
            self._styles = sampler.styles(traits)
            self._tail = sampler.autoencoder.encode(sampler.batch(np.zeros((TAIL * STRIDE, len(CHANNELS)))))

    def continued(self, speech: Tensor, kept: int) -> np.ndarray:
        """Plans a token for each of `speech` after the tail's, and gives the frames of the first `kept`."""
        sampler = self._sampler
        noise = keyed_noise(self._key, range(self._token, self._token + speech.shape[1] - TAIL)).to(sampler.device)
        known = torch.cat([speech[:, :TAIL, :LIP_LATENTS], self._tail[..., LIP_LATENTS:]], -1)  # as in training
        fresh = eased(known, sampler.window(known, speech, self._styles, noise))
        latents = torch.cat([self._tail, fresh[:, :kept]], 1)
        self._tail, self._token = latents[:, -TAIL:], self._token + kept
        return sampler.decoded(latents)[TAIL * STRIDE :]

    def foreseen(self, speech: np.ndarray) -> np.ndarray:
        """A stream's next few frames, from the tail's rows of speech and the few after them that are known."""
        # The best guess at speech to come is more of the same.
        guessed = np.pad(speech, ((0, (TAIL + PLANNED) * STRIDE - len(speech)), (0, 0)), "reflect")
        with inference(self._sampler.device):
            return self.continued(speech_tokens(self._sampler.autoencoder, self._sampler.batch(guessed)), KEPT)
