"""Deterministic DDIM steps, from the settings that diffusers' scheduler saved in training.

diffusers takes longer to import than PyTorch does; a test holds this class to its `DDIMScheduler`.
"""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.errors import InputError
from talkinghead.motion.denoiser import TIMESTEPS

# What diffusers takes for a setting that the file leaves out.
_DEFAULTS: dict[str, Any] = {
    "num_train_timesteps": 1000,
    "beta_schedule": "linear",
    "trained_betas": None,
    "rescale_betas_zero_snr": False,
    "prediction_type": "epsilon",
    "thresholding": False,
    "timestep_spacing": "leading",
    "steps_offset": 0,
    "set_alpha_to_one": True,
    "clip_sample": True,
    "clip_sample_range": 1.0,
}
# Every denoiser is trained with these. They leave beta_start, beta_end and the limits of thresholding without effect.
_REQUIRED = {
    "num_train_timesteps": TIMESTEPS,
    "beta_schedule": "squaredcos_cap_v2",
    "trained_betas": None,
    "rescale_betas_zero_snr": False,
    "prediction_type": "sample",
    "thresholding": False,
}
_COSINE_OFFSET, _MAX_BETA = 0.008, 0.999  # Nichol and Dhariwal's


class Step(NamedTuple):
    prev_sample: Tensor


def _signal_shares() -> list[float]:
    """For each timestep, the share of the variance that is not noise."""
    times = (np.arange(TIMESTEPS + 1) / TIMESTEPS + _COSINE_OFFSET) / (1 + _COSINE_OFFSET)
    shares = np.cos(times * np.pi / 2) ** 2
    betas = torch.tensor(np.minimum(1 - shares[1:] / shares[:-1], _MAX_BETA), dtype=torch.float32)
    return (1 - betas).cumprod(0).tolist()


class Scheduler:
    def __init__(self, settings: Mapping[str, Any], steps: int) -> None:
        self._stride = TIMESTEPS // steps
        timesteps = {
            "trailing": np.arange(TIMESTEPS, 0, -TIMESTEPS / steps).round() - 1,
            "leading": np.arange(steps)[::-1] * self._stride + settings["steps_offset"],
            "linspace": np.linspace(0, TIMESTEPS - 1, steps).round()[::-1],
        }[settings["timestep_spacing"]]
        if timesteps.min() < 0 or timesteps.max() >= TIMESTEPS:
            raise ValueError("steps_offset is out of range")
        self.timesteps = torch.tensor(timesteps.astype(int).tolist())
        self._shares = _signal_shares()
        self._last_share = 1.0 if settings["set_alpha_to_one"] else self._shares[0]
        self._limit = float(settings["clip_sample_range"]) if settings["clip_sample"] else None

    @classmethod
    def read(cls, folder: Path, steps: int) -> Self:
        try:
            settings = _DEFAULTS | json.loads((folder / "scheduler_config.json").read_text(encoding="utf-8"))
            for name, value in _REQUIRED.items():
                if settings[name] != value:
                    raise InputError(
                        f"{folder}: {name} is {json.dumps(settings[name])}, and the denoiser works only with "
                        f"{json.dumps(value)}. Set it back, or reinstall the weights."
                    )
            return cls(settings, steps)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise InputError(f"{folder}: the scheduler's settings are damaged. Reinstall the weights.") from error

    def step(self, clean: Tensor, timestep: Tensor | int, noisy: Tensor) -> Step:
        """The next and less noisy sample, given the denoiser's guess at the clean one."""
        now = int(timestep)
        share = self._shares[now]
        following = self._shares[now - self._stride] if now >= self._stride else self._last_share
        noise = (noisy - math.sqrt(share) * clean) / math.sqrt(1 - share)
        if self._limit is not None:
            clean = clean.clamp(-self._limit, self._limit)
        return Step(math.sqrt(following) * clean + math.sqrt(1 - following) * noise)
