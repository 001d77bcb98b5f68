"""Resamples the head and the brows around keyframes with the diffusion model.

The denoiser is not trained on keys. At each step its guess at the clean motion is decoded, bent through the keys and
back to the take on either side, and encoded again, so that the next step works on motion that already obeys them.
"""

import numpy as np
import torch
from scipy.interpolate import CubicSpline
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS, STEPS_PER_SECOND
from talkinghead.core.directing.cues import sided
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.autoencoder import LATENTS, STRIDE
from talkinghead.motion.channels import CHANNELS, TRAITS
from talkinghead.motion.denoiser import FRESH, TAIL
from talkinghead.motion.direct import lip_state as lips
from talkinghead.motion.direct.pins import Pins, bent, nearness
from talkinghead.motion.generate import POSE_SMOOTHING
from talkinghead.motion.sampler import Sampler, speech_tokens
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.listen import prosody

LEAD, WINDOW = TAIL * STRIDE, FRESH * STRIDE  # frames
AHEAD = 12  # frames at a window's end that are drawn again by the next, which sees the keys that follow
LEVEL_PER_GAP, LEAST_LEVEL = 0.6, 0.03  # a take has no sound, so the lips' gap stands in for loudness


def infilled(
    motion: Motion, pinned: dict[str, Pins], reach: float, sampler: Sampler, seed: int
) -> dict[str, np.ndarray]:
    """The pinned curves, drawn anew within `reach` frames of their pins. They pass near the pins, not through them."""
    ratio, count = FPS / float(motion.fps), motion.frames
    length = LEAD + int(count * ratio) + 2 * WINDOW
    # Where the model's frames lie among the take's. Before its start and after its end, the pose is held.
    places = (np.arange(length) - LEAD) / ratio

    def at_model_rate(values: np.ndarray) -> np.ndarray:
        return np.interp(places, np.arange(count), values)

    plan = np.column_stack([at_model_rate(motion.matrix(sided(name)).mean(1)) for name in CHANNELS])
    column_of = {curve: column for column, name in enumerate(CHANNELS) for curve in sided(name)}
    free, fixed = np.zeros(plan.shape, bool), np.zeros(plan.shape, bool)
    own = dict(zip(pinned, motion.matrix(list(pinned)).T, strict=True))
    plain = {name: bent(own[name], pins, reach, 0) for name, pins in pinned.items()}
    near = {name: nearness(pins.frames, reach, count) for name, pins in pinned.items()}
    for name, pins in pinned.items():
        column = column_of[name]
        plan[:, column] += at_model_rate(plain[name] - own[name]) / len(sided(CHANNELS[column]))
        free[LEAD:, column] |= ((at_model_rate(near[name]) > 0) & (places < count))[LEAD:]
        fixed[LEAD + (pins.frames * ratio).round().astype(int), column] = True
    free &= ~fixed

    speech = np.hstack([plan[:, : CHANNELS.index("browInnerUp")], _prosody(motion, places)])
    drawn, end = plan.copy(), 0
    for start in np.flatnonzero(free.any(1)):
        if start >= end:
            window, end = np.s_[start - LEAD : start + WINDOW], start + WINDOW - AHEAD
            fresh = _window(sampler, drawn[window], free[window], speech[window], np.random.default_rng([seed, start]))
            drawn[start:end] = fresh[LEAD:-AHEAD]
    change = gaussian_filter1d(drawn - plan, POSE_SMOOTHING, axis=0, mode="nearest")
    return {
        name: plain[name]
        + smoothstep(near[name], 0, 0.5) * CubicSpline(places, change[:, column_of[name]])(range(count))
        for name in pinned
    }


def _prosody(motion: Motion, places: np.ndarray) -> np.ndarray:
    """What the take still tells of its speech, as the denoiser was given it."""
    rows, steps = places.round().astype(int).clip(0, motion.frames - 1), STEPS_PER_SECOND // FPS
    heard = np.full(steps * len(places), SILENCE)
    if not motion.phonemes:
        heard[lips.talking(motion)[rows].repeat(steps)] = PHONEMES.index("AH")
    for start, end, label in motion.phonemes:
        if label in PHONEMES:
            first, last = (steps * LEAD + round(time * STEPS_PER_SECOND) for time in (start, end))
            heard[first:last] = PHONEMES.index(label)
    level = LEAST_LEVEL + LEVEL_PER_GAP * lips.gap(motion)[rows].clip(0)
    return prosody(level, np.eye(len(PHONEMES), dtype=np.float32)[heard])


@torch.inference_mode()
def _window(
    sampler: Sampler, plan: np.ndarray, free: np.ndarray, speech: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(frames, CHANNELS): the plan, with the model's motion where it is `free`."""

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(values).float()[None].to(sampler.device)

    coder, frames = sampler.autoencoder, np.arange(len(plan))
    condition, tail = speech_tokens(coder, tensor(speech)), coder.encode(tensor(plan))[:, :TAIL]
    known, no_portrait = tensor(np.arange(TAIL + FRESH)[:, None] < TAIL), tensor(np.full(TRAITS, np.nan))
    x, guided = tensor(rng.standard_normal((FRESH, LATENTS))), plan.copy()
    for timestep in sampler.scheduler.timesteps:
        clean = sampler.denoiser(torch.cat([tail, x], 1), timestep[None].to(x.device), condition, no_portrait, known)
        guess = coder.decode(torch.cat([tail, clean[:, TAIL:]], 1))[0].cpu().numpy()
        for column in np.flatnonzero(free.any(0)):
            bound = ~free[:, column]
            miss = (plan - guess)[bound, column]
            guided[:, column] = guess[:, column] + np.interp(frames, frames[bound], miss)
        x = sampler.scheduler.step(coder.encode(tensor(guided))[:, TAIL:], timestep, x).prev_sample
    return guided
