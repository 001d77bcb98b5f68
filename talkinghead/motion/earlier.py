"""Migrates a denoiser of format 1 or 2, which drew other channels from other conditions.

What a fine-tuned one knew of its speaker was how they move their head and brows. So it performs once, to made-up
speech, and the style of that performance is kept.
"""

import json
from pathlib import Path

import numpy as np

from talkinghead.core.models.stored import CONFIG
from talkinghead.core.take.curves import POSE
from talkinghead.motion.autoencoder import MotionAutoencoder
from talkinghead.motion.channels import BROWS, CHANNELS, columns
from talkinghead.motion.denoiser import Transformer
from talkinghead.motion.scheduler import Scheduler
from talkinghead.motion.style import BLINKS, GAZE, SKEW, style_of
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.listen import prosody

# As they were: channels and latents for the lips, the upper face and the pose, then a window's tokens.
CHANNEL_GROUPS, LATENT_GROUPS, TAIL, FRESH = (10, 6, 6), (12, 7, 6), 8, 32
TRAITS, STEPS = 7, 8
TAKES, WINDOWS = 3, 4  # 31 s in all


def is_earlier(denoiser: Path) -> bool:
    try:
        return json.loads((denoiser / CONFIG).read_text(encoding="utf-8"))["_format_version"] in (1, 2)
    except (OSError, ValueError, KeyError, TypeError):
        return False  # reading it as today's says what is wrong


def _speech(coder: MotionAutoencoder, frames: int, rng: np.random.Generator) -> np.ndarray:
    """Phrases of 2.4 s in random phonemes, as the denoiser was told of them."""
    phonemes = np.where(np.arange(frames) % 70 < 60, rng.integers(len(PHONEMES), size=frames // 2).repeat(2), SILENCE)
    rows = prosody(rng.gamma(2, 0.02, frames // 4).repeat(4), np.eye(len(PHONEMES))[phonemes.repeat(2)])
    jaw = np.pad(0.25 * rows[None, :, 2:3], ((0, 0), (0, 0), (0, sum(CHANNEL_GROUPS) - 1)))
    return np.hstack([coder.encode(jaw)[0, :, : LATENT_GROUPS[0]], 2 * rows.reshape(frames // 2, -1)])


def earlier_style(checkpoints: Path) -> np.ndarray:
    """NaN for the eyes and the mouth, which those networks never learnt from a speaker."""
    coder, denoiser = MotionAutoencoder.read(checkpoints / "autoencoder"), Transformer.read(checkpoints / "denoiser")
    scheduler, rng, lips = Scheduler(checkpoints / "scheduler", STEPS), np.random.default_rng(0), LATENT_GROUPS[0]
    speech = np.stack([_speech(coder, 2 * (TAIL + WINDOWS * FRESH), rng) for _ in range(TAKES)])
    known = np.broadcast_to(np.arange(TAIL + FRESH)[:, None] < TAIL, (TAKES, TAIL + FRESH, 1))
    no_portrait, latents = np.eye(TRAITS + 1)[-1], coder.encode(np.zeros((TAKES, 2 * TAIL, sum(CHANNEL_GROUPS))))
    for first in range(0, WINDOWS * FRESH, FRESH):
        heard = speech[:, first : first + TAIL + FRESH]
        sample: np.ndarray = rng.standard_normal((TAKES, FRESH, sum(LATENT_GROUPS)), np.float32)
        for timestep in scheduler.timesteps:
            noisy = np.dstack([heard[..., :lips], np.hstack([latents[:, -TAIL:], sample])[..., lips:]])
            clean = denoiser(noisy, np.dstack([known, heard]), denoiser.setting(timestep, no_portrait))
            sample = scheduler.step(clean[:, TAIL:], timestep, sample)
        latents = np.hstack([latents, sample])
    drawn = coder.decode(latents)[:, 2 * TAIL :].reshape(-1, sum(CHANNEL_GROUPS))
    channels, upper = np.zeros((len(drawn), len(CHANNELS))), drawn[:, CHANNEL_GROUPS[0] :]
    channels[:, columns(*BROWS, *POSE)] = np.hstack([upper[:, : len(BROWS)].clip(0), upper[:, -len(POSE) :]])
    style = style_of(channels)
    style[[GAZE, BLINKS, SKEW]] = np.nan
    return style
