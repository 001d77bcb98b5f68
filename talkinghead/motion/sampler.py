"""Samples motion of any length, a window at a time, each continuing the last one's tail."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.models import weights
from talkinghead.core.models.inference import inference
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.motion.autoencoder import LATENTS, MotionAutoencoder
from talkinghead.motion.channels import FRESH, GROUPS, PLANNED, STRIDE, TAIL, TRAITS
from talkinghead.motion.denoiser import KNOWN, NOISY, MotionDenoiser
from talkinghead.motion.earlier import earlier_style, is_earlier
from talkinghead.motion.intonation import INTONATION
from talkinghead.motion.scheduler import Scheduler
from talkinghead.motion.style import BLINKS, STYLE, mannered, sizes

STEPS = 8
GUIDANCE = 1.4  # times the difference that the voice makes to each guess
REDRAWN = 8  # tokens at a window's end that the next draws again, since it hears what follows them

Key = tuple[int, ...]


class Sampler:
    def __init__(self, checkpoints: Path, device: str) -> None:
        self.device = device
        self._given = np.full(len(STYLE), np.nan, np.float32)
        if is_earlier(checkpoints / "denoiser"):
            self._given, checkpoints = earlier_style(checkpoints), weights.packaged()
        self.autoencoder = MotionAutoencoder.read(checkpoints / "autoencoder", device)
        self.denoiser = MotionDenoiser.read(checkpoints / "denoiser", device)
        self.scheduler = Scheduler(checkpoints / "scheduler", STEPS)

    def batch(self, values: np.ndarray) -> Tensor:
        return torch.tensor(values, dtype=torch.float32)[None].to(self.device)

    def style(self, seed: int, mannerisms: Mannerisms | None = None) -> np.ndarray:
        """The seed draws what the mannerisms do not show. Seed 0, which most takes have, gives the usual style."""
        with inference(self.device):
            usual, axes = self.denoiser.usual_style.cpu().numpy(), self.denoiser.style_axes.cpu().numpy()
        style = usual + bool(seed) * axes @ np.random.default_rng(seed).standard_normal(len(usual), np.float32)
        for given in (self._given, *([mannered(mannerisms)] if mannerisms else ())):
            style = np.where(np.isnan(given), style, given)
        return style

    def actor(self, seed: int, mannerisms: Mannerisms | None = None, traits: np.ndarray | None = None) -> "Actor":
        return Actor(self, self.style(seed, mannerisms), traits)


class Actor:
    """Moves in one style, with one face. It is for a take and a stream alike.

    `heard` is (frames, INTONATION), and NaN where the voice is not known. What comes back is (frames, CHANNELS).
    """

    def __init__(self, sampler: Sampler, style: np.ndarray, traits: np.ndarray | None) -> None:
        self._sampler, self._style, self._traits, denoiser = sampler, style, traits, sampler.denoiser
        with inference(sampler.device):
            style = style + denoiser.shortfall.cpu().numpy()
            self._sizes = sizes(style)
            face = sampler.batch(np.full(TRAITS, np.nan) if traits is None else traits)
            overall, timesteps = denoiser.overall(sampler.batch(style), face), sampler.scheduler.timesteps
            self._settings = [denoiser.transformer.setting(one[None].to(sampler.device), overall) for one in timesteps]
            self.start = sampler.batch(np.zeros((0, LATENTS)))  # the tail of a performance that has yet to begin

    def blinking(self, times: float) -> "Actor":
        """The same, but for blinking so many times as often."""
        return Actor(self._sampler, self._style + np.log(times) * np.eye(len(STYLE))[BLINKS], self._traits)

    def _decoded(self, latents: Tensor) -> np.ndarray:
        return self._sizes * self._sampler.autoencoder.decode(latents)[0].cpu().numpy()

    def _encoded(self, channels: np.ndarray) -> Tensor:
        return self._sampler.autoencoder.encode(self._sampler.batch(channels / self._sizes))

    def _window(
        self, tail: Tensor, heard: np.ndarray, key: Key, guide: Callable[[Tensor], Tensor] | None = None
    ) -> Tensor:
        """The tail and the latents after it. `heard` covers both."""
        sampler, known, tokens = self._sampler, tail.shape[1], len(heard) // STRIDE
        states = np.where(np.arange(tokens) < known, KNOWN, NOISY)[:, None].repeat(len(GROUPS), 1)
        # Each guess is made twice: with the voice, and without.
        voices = sampler.batch(np.stack([heard, np.full_like(heard, np.nan)]))[0]
        local = sampler.denoiser.local(sampler.batch(states).expand(2, -1, -1), voices)
        transformer, nearness = sampler.denoiser.transformer, sampler.denoiser.transformer.nearness(tokens)

        def guess(noisy: Tensor, step: int) -> Tensor:
            both = torch.cat([tail, noisy], 1).expand(2, -1, -1)
            hearing, deaf = transformer(both, local, self._settings[step], nearness)[:, None, known:]
            clean = torch.lerp(deaf, hearing, GUIDANCE)
            return guide(clean) if guide else clean

        noise = sampler.batch(np.random.default_rng(key).standard_normal((tokens - known, LATENTS)))
        return torch.cat([tail, sampler.scheduler.solve(guess, noise)], 1)

    def continued(self, tail: Tensor, heard: np.ndarray, key: Key, kept: int) -> tuple[np.ndarray, Tensor]:
        """Plans all of `heard`, which begins with the tail. Gives the frames of `kept` tokens, and the new tail."""
        with inference(self._sampler.device):
            latents = self._window(tail, heard, key)[:, : tail.shape[1] + kept]
            return self._decoded(latents)[tail.shape[1] * STRIDE :], latents[:, -TAIL:]

    def perform(self, heard: np.ndarray, key: Key) -> np.ndarray:
        padded = np.pad(heard, ((0, REDRAWN * STRIDE + len(heard) % STRIDE), (0, 0)))
        parts, tail, done = [], self.start, 0
        while done < len(heard):
            first, kept = done - tail.shape[1] * STRIDE, TAIL + FRESH - REDRAWN - tail.shape[1]
            part, tail = self.continued(tail, padded[first : first + (TAIL + FRESH) * STRIDE], (*key, done), kept)
            parts.append(part)
            done += len(part)
        return np.concatenate(parts)[: len(heard)]

    def foreseen(self, tail: Tensor, heard: np.ndarray, key: Key, frames: int) -> tuple[np.ndarray, Tensor]:
        """A stream's next few frames, which are the last of `heard`."""
        heard = heard[-tail.shape[1] * STRIDE - frames :]
        unheard = np.pad(heard, ((0, PLANNED * STRIDE - frames), (0, 0)), constant_values=np.nan)
        return self.continued(tail, unheard, key, frames // STRIDE)

    def guided(self, plan: np.ndarray, free: np.ndarray, key: Key) -> np.ndarray:
        """One window: the plan, with the model's motion where it is `free`.

        The denoiser is not trained on keys. At each step its guess at the clean motion is decoded, bent back to the
        plan on either side, and encoded again, so that the next step works on motion that already obeys it.
        """
        frames, bent = np.arange(len(plan)), plan.copy()

        def guide(clean: Tensor) -> Tensor:
            guess = self._decoded(torch.cat([tail, clean], 1))
            for column in np.flatnonzero(free.any(0)):
                bound = ~free[:, column]
                bent[:, column] = guess[:, column] + np.interp(frames, frames[bound], (plan - guess)[bound, column])
            return self._encoded(bent)[:, TAIL:]

        with inference(self._sampler.device):
            tail = self._encoded(plan)[:, :TAIL]
            self._window(tail, np.full((len(plan), INTONATION), np.nan), key, guide)  # a take has no sound
        return bent
