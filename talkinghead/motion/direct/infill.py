"""Draws the head and the brows anew around keyframes, with the diffusion model."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import scipy
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS, STEPS_PER_SECOND
from talkinghead.core.directing.cues import sided
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state as lips
from talkinghead.motion.channels import CHANNELS, FRESH, LIPS, STRIDE, TAIL
from talkinghead.motion.direct.pins import Pins, bent, nearness
from talkinghead.motion.reflexes import POSE_SMOOTHING
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.listen import prosody

if TYPE_CHECKING:
    from talkinghead.motion.sampler import Sampler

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

    speech = np.hstack([plan[:, : len(LIPS)], _prosody(motion, places)])
    drawn, end = plan.copy(), 0
    for start in np.flatnonzero(free.any(1)):
        if start >= end:
            window, end = np.s_[start - LEAD : start + WINDOW], start + WINDOW - AHEAD
            fresh = sampler.guided(drawn[window], free[window], speech[window], np.random.default_rng([seed, start]))
            drawn[start:end] = fresh[LEAD:-AHEAD]
    smooth = gaussian_filter1d(drawn - plan, POSE_SMOOTHING, axis=0, mode="nearest")
    changes = scipy.interpolate.CubicSpline(places, smooth[:, [column_of[name] for name in pinned]])(range(count))
    return {name: plain[name] + smoothstep(near[name], 0, 0.5) * changes[:, n] for n, name in enumerate(pinned)}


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
