"""Migrates a denoiser of format 1 or 2, which drew other channels from other conditions.

What a fine-tuned one knew of its speaker was how they move their head and brows. So it performs once, to made-up
speech, and the style of that performance is kept.
"""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch.nn import functional

from talkinghead.core.errors import InputError
from talkinghead.core.models.inference import inference
from talkinghead.core.models.networks import CONFIG, WEIGHTS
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
SPEECH, TRAITS, STEPS = 38, 7, 8
TAKES, WINDOWS = 3, 4  # 31 s in all


def is_earlier(denoiser: Path) -> bool:
    try:
        return json.loads((denoiser / CONFIG).read_text(encoding="utf-8"))["_format_version"] in (1, 2)
    except (OSError, ValueError, KeyError, TypeError):
        return False  # reading it as today's says what is wrong


def _read(checkpoints: Path) -> tuple[MotionAutoencoder, Transformer]:
    try:
        narrow, wide = (
            json.loads((checkpoints / name / CONFIG).read_text(encoding="utf-8"))
            for name in ("autoencoder", "denoiser")
        )
        with torch.device("meta"):
            coder = MotionAutoencoder(narrow["width"], CHANNEL_GROUPS, LATENT_GROUPS)
            denoiser = Transformer(
                wide["width"], wide["depth"], wide["heads"], sum(LATENT_GROUPS), SPEECH + 1, TRAITS + 1
            )
        for network, name in ((coder, "autoencoder"), (denoiser, "denoiser")):
            stored = load_file(checkpoints / name / WEIGHTS)
            network.load_state_dict({key: stored[key].float() for key in network.state_dict()}, assign=True)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{checkpoints}: these weights are damaged. Reinstall them, or train them again.") from error
    return coder, denoiser


def _speech(coder: MotionAutoencoder, frames: int, rng: np.random.Generator) -> torch.Tensor:
    """Phrases of 2.4 s in random phonemes, as the denoiser was told of them."""
    phonemes = np.where(np.arange(frames) % 70 < 60, rng.integers(len(PHONEMES), size=frames // 2).repeat(2), SILENCE)
    rows = prosody(rng.gamma(2, 0.02, frames // 4).repeat(4), np.eye(len(PHONEMES))[phonemes.repeat(2)])
    heard = torch.from_numpy(rows)[None]
    lips = coder.encode(functional.pad(0.25 * heard[..., 2:3], (0, sum(CHANNEL_GROUPS) - 1)))  # the jaw alone
    return torch.cat([lips[..., : LATENT_GROUPS[0]], 2 * heard.reshape(1, frames // 2, -1)], -1)


def earlier_style(checkpoints: Path) -> np.ndarray:
    """NaN for the eyes and the mouth, which those networks never learnt from a speaker."""
    (coder, denoiser), rng, lips = _read(checkpoints), np.random.default_rng(0), LATENT_GROUPS[0]
    scheduler = Scheduler(checkpoints / "scheduler", STEPS)
    with inference("cpu"):
        speech = torch.cat([_speech(coder, 2 * (TAIL + WINDOWS * FRESH), rng) for _ in range(TAKES)])
        known = (torch.arange(TAIL + FRESH) < TAIL).float().expand(TAKES, -1)[..., None]
        no_portrait, nearness = torch.eye(TRAITS + 1)[-1:], denoiser.nearness(TAIL + FRESH)
        latents = coder.encode(torch.zeros(TAKES, 2 * TAIL, sum(CHANNEL_GROUPS)))
        for heard in speech.unfold(1, TAIL + FRESH, FRESH).permute(1, 0, 3, 2):
            sample = torch.from_numpy(rng.standard_normal((TAKES, FRESH, sum(LATENT_GROUPS)), np.float32))
            for timestep in scheduler.timesteps:
                noisy = torch.cat([heard[..., :lips], torch.cat([latents[:, -TAIL:], sample], 1)[..., lips:]], -1)
                clean = denoiser(
                    noisy, torch.cat([known, heard], -1), denoiser.setting(timestep[None], no_portrait), nearness
                )
                sample = scheduler.step(clean[:, TAIL:], timestep, sample)
            latents = torch.cat([latents, sample], 1)
        drawn = coder.decode(latents)[:, 2 * TAIL :].flatten(0, 1).numpy()
    channels, upper = np.zeros((len(drawn), len(CHANNELS))), drawn[:, CHANNEL_GROUPS[0] :]
    channels[:, columns(*BROWS, *POSE)] = np.hstack([upper[:, : len(BROWS)].clip(0), upper[:, -len(POSE) :]])
    style = style_of(channels)
    style[[GAZE, BLINKS, SKEW]] = np.nan
    return style
