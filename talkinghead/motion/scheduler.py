"""Deterministic DDIM steps, as diffusers' `DDIMScheduler` takes them with the settings that training saves.

Importing diffusers would add 2.6 s of CPU time to every cold start.
"""

import json
import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.motion.denoiser import TIMESTEPS

# They leave the scheduler's other settings without effect.
SETTINGS = {
    "num_train_timesteps": TIMESTEPS,
    "beta_schedule": "squaredcos_cap_v2",
    "trained_betas": None,
    "rescale_betas_zero_snr": False,
    "prediction_type": "sample",
    "thresholding": False,
    "clip_sample": False,
    "timestep_spacing": "trailing",
    "set_alpha_to_one": True,
}
_COSINE_OFFSET, _MAX_BETA = 0.008, 0.999  # Nichol and Dhariwal's


def _check_settings(folder: Path) -> None:
    try:
        saved = json.loads((folder / "scheduler_config.json").read_text(encoding="utf-8"))
        changed = [name for name, value in SETTINGS.items() if saved[name] != value]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder}: the scheduler's settings are damaged. Reinstall the weights.") from error
    if changed:
        name = changed[0]
        raise InputError(
            f"{folder}: {name} is {json.dumps(saved[name])}, and the denoiser works only with "
            f"{json.dumps(SETTINGS[name])}. Set it back, or reinstall the weights."
        )


class Scheduler:
    def __init__(self, folder: Path, steps: int) -> None:
        _check_settings(folder)
        self._stride = TIMESTEPS // steps
        self.timesteps = (np.arange(TIMESTEPS, 0, -TIMESTEPS / steps).round().astype(int) - 1).tolist()
        times = (np.arange(TIMESTEPS + 1) / TIMESTEPS + _COSINE_OFFSET) / (1 + _COSINE_OFFSET)
        shares = np.cos(times * np.pi / 2) ** 2
        betas = np.minimum(1 - shares[1:] / shares[:-1], _MAX_BETA).astype(np.float32)
        self._shares: list[float] = (1 - betas).cumprod(0).tolist()  # of each timestep's variance, that is not noise

    def step(self, clean: np.ndarray, now: int, noisy: np.ndarray) -> np.ndarray:
        """The next and less noisy sample, given the denoiser's guess at the clean one."""
        share, following = self._shares[now], self._shares[now - self._stride] if now >= self._stride else 1
        noise = (noisy - math.sqrt(share) * clean) / math.sqrt(1 - share)
        return math.sqrt(following) * clean + math.sqrt(1 - following) * noise

    def solve(self, guess: Callable[[np.ndarray, int], np.ndarray], noise: np.ndarray) -> np.ndarray:
        """From noise to a sample. `guess` gives the clean one for a noisy one and the number of the step.

        Plain steps lag behind a guess that changes, which leaves motion too small. So each carries on half of the
        guess's last change (Adams and Bashforth's method), but for the final one, which must land on it.
        """
        sample, last = noise, None
        for number, timestep in enumerate(self.timesteps):
            clean = guess(sample, number)
            ahead = clean if last is None or number == len(self.timesteps) - 1 else 1.5 * clean - 0.5 * last
            sample, last = self.step(ahead, timestep, sample), clean
        return sample
