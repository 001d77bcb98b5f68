"""Samples motion of any length, a window at a time, each continuing the last one's tail."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from talkinghead.core.models import weights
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
    def __init__(self, checkpoints: Path) -> None:
        self._given = np.full(len(STYLE), np.nan, np.float32)
        if is_earlier(checkpoints / "denoiser"):
            self._given, checkpoints = earlier_style(checkpoints), weights.packaged()
        self.autoencoder = MotionAutoencoder.read(checkpoints / "autoencoder")
        self.denoiser = MotionDenoiser.read(checkpoints / "denoiser")
        self.scheduler = Scheduler(checkpoints / "scheduler", STEPS)

    def style(self, seed: int, mannerisms: Mannerisms | None = None) -> np.ndarray:
        """The seed draws what the mannerisms do not show. Seed 0, which most takes have, gives the usual style."""
        usual, axes = self.denoiser.usual_style, self.denoiser.style_axes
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
        style = style + denoiser.shortfall
        self._sizes = sizes(style)
        overall = denoiser.overall(style, np.full(TRAITS, np.nan) if traits is None else traits)
        self._settings = [denoiser.transformer.setting(timestep, overall) for timestep in sampler.scheduler.timesteps]
        self.start = np.zeros((1, 0, LATENTS), np.float32)  # the tail of a performance that has yet to begin

    def blinking(self, times: float) -> "Actor":
        """The same, but for blinking so many times as often."""
        return Actor(self._sampler, self._style + np.log(times) * np.eye(len(STYLE))[BLINKS], self._traits)

    def _decoded(self, latents: np.ndarray) -> np.ndarray:
        return self._sizes * self._sampler.autoencoder.decode(latents)[0]

    def _encoded(self, channels: np.ndarray) -> np.ndarray:
        return self._sampler.autoencoder.encode((channels / self._sizes)[None])

    def _window(
        self, tail: np.ndarray, heard: np.ndarray, key: Key, guide: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> np.ndarray:
        """The tail and the latents after it. `heard` covers both."""
        sampler, known, tokens = self._sampler, tail.shape[1], len(heard) // STRIDE
        states = np.where(np.arange(tokens) < known, KNOWN, NOISY)[:, None].repeat(len(GROUPS), 1)
        # Each guess is made twice: with the voice, and without.
        local = sampler.denoiser.local(np.stack([states] * 2), np.stack([heard, np.full_like(heard, np.nan)]))

        def guess(noisy: np.ndarray, step: int) -> np.ndarray:
            both = np.hstack([tail, noisy]).repeat(2, 0)
            hearing, deaf = sampler.denoiser.transformer(both, local, self._settings[step])[:, None, known:]
            clean = deaf + GUIDANCE * (hearing - deaf)
            return guide(clean) if guide else clean

        noise = np.random.default_rng(key).standard_normal((1, tokens - known, LATENTS)).astype(np.float32)
        return np.hstack([tail, sampler.scheduler.solve(guess, noise)])

    def continued(self, tail: np.ndarray, heard: np.ndarray, key: Key, kept: int) -> tuple[np.ndarray, np.ndarray]:
        """Plans all of `heard`, which begins with the tail. Gives the frames of `kept` tokens, and the new tail."""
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

    def foreseen(self, tail: np.ndarray, heard: np.ndarray, key: Key, frames: int) -> tuple[np.ndarray, np.ndarray]:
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

        def guide(clean: np.ndarray) -> np.ndarray:
            guess = self._decoded(np.hstack([tail, clean]))
            for column in np.flatnonzero(free.any(0)):
                bound = ~free[:, column]
                bent[:, column] = guess[:, column] + np.interp(frames, frames[bound], (plan - guess)[bound, column])
            return self._encoded(bent)[:, TAIL:]

        tail = self._encoded(plan)[:, :TAIL]
        self._window(tail, np.full((len(plan), INTONATION), np.nan), key, guide)  # a take has no sound
        return bent
