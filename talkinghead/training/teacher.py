"""A procedural performer. A minute of free speech cannot teach head motion, so the denoiser also learns from this."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d
from scipy.signal import find_peaks, lfilter

from talkinghead.core.clock import FPS

BLINKS_PER_MINUTE = 22
URGE_FRAMES = 3.5


def _follow(target: np.ndarray, seconds: float) -> np.ndarray:
    """Chases a target as a head does: it starts gently, and arrives without overshoot."""
    keep = np.exp(-1 / (seconds * FPS))
    for _ in range(3):
        target = lfilter([1 - keep], [1, -keep], target, axis=0)
    return target


def _held(count: int, frames: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value from its frame until the next; zero before the first."""
    return np.vstack([np.zeros(values.shape[1]), values])[np.searchsorted(frames, np.arange(count), side="right")]


def _pulses(count: int, frames: np.ndarray, sizes: np.ndarray, width: float) -> np.ndarray:
    spikes = np.zeros((count, *sizes.shape[1:]))
    spikes[frames] = sizes
    return gaussian_filter1d(spikes, width, axis=0, mode="constant") * width * np.sqrt(2 * np.pi)


def _drift(count: int, channels: int, frames: float, rng: np.random.Generator) -> np.ndarray:
    return gaussian_filter1d(rng.normal(size=(count, channels)), frames, axis=0, mode="wrap") * np.sqrt(3.5 * frames)


def _blink_frames(pause_starts: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    hazard = np.ones(count)
    hazard[pause_starts] += 45  # people blink at the ends of phrases
    due = np.cumsum(hazard) / 1.35
    gaps = rng.gamma(3.5, 60 * FPS / BLINKS_PER_MINUTE / 3.5, count // 8 + 2) + 8
    frames = np.unique(np.searchsorted(due, np.cumsum(gaps) - rng.uniform(0, gaps[0])))
    return frames[(frames < count) & (np.diff(frames, prepend=-FPS) > 0.7 * FPS)]


def perform(voice: np.ndarray, loudness: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """(frames, UPPER) and (frames, POSE). The three angles come at about unit spread, for the caller to scale."""
    count = len(voice)
    talking = gaussian_filter1d(voice, 1.5) > 0.45
    edges = np.diff(talking.astype(int), prepend=0)
    energy = gaussian_filter1d(maximum_filter1d(talking, 15).astype(float), 6)
    level = gaussian_filter1d(loudness, 1.5)
    level /= np.maximum(maximum_filter1d(level, 3 * FPS), 0.2)  # a stress is loud for its phrase
    stresses, _ = find_peaks(level, height=0.75, distance=10, prominence=0.15)
    force = (level[stresses] - 0.55) * rng.gamma(3, 0.7, len(stresses))

    # A new posture with each phrase and some stresses; in a long silence, a slow return toward the camera.
    changes = np.union1d(np.maximum(np.flatnonzero(edges > 0) - 4, 0), stresses[rng.random(len(stresses)) < 0.4])
    postures = lfilter([0.9], [1, -0.3], rng.normal(size=(len(changes), 3)).clip(-2, 2), axis=0)
    angles = _follow(_held(count, changes, postures) * (0.3 + 0.7 * _follow(energy, 0.4))[:, None], 0.12) * (
        0.85,
        0.95,
        0.85,
    )
    nods = force[:, None] * (rng.normal(size=(len(stresses), 3)) * (0.4, 0.45, 0.3) + (1.1, 0, 0))
    beats = _pulses(count, stresses, nods, 3.2)
    angles += beats - gaussian_filter1d(beats, 14, axis=0)
    angles += 0.25 * _drift(count, 3, 18, rng) + 0.2 * _drift(count, 3, 4, rng) * energy[:, None]
    shift = _drift(count, 3, 25, rng) * (0.014, 0.006, 0.03) + angles[:, [2, 0, 0]] * (-0.012, -0.005, 0.015)

    raised = (force > 0.9) & (rng.random(len(force)) < 0.6)
    lifts = np.minimum(force[raised], 1.3)[:, None] * rng.uniform(0.2, 0.45, (raised.sum(), 2))
    brows = np.column_stack(
        [_pulses(count, stresses[raised], lifts, 5), 0.1 * _drift(count, 1, 15, rng).clip(0.7, 3) - 0.07]
    )
    blinks = _blink_frames(np.flatnonzero(edges < 0), count, rng)
    urge = _pulses(count, blinks, np.ones(len(blinks)), URGE_FRAMES)
    saccades = np.flatnonzero(rng.random(count) < 1.1 / FPS)
    sizes = np.where(rng.random((len(saccades), 1)) < 0.08, 4.0, 1.2) * (1, 0.5)
    gaze = _held(count, saccades, rng.normal(size=(len(saccades), 2)) * sizes)
    return np.column_stack([brows, urge, gaze]).astype("f"), np.column_stack([angles, shift]).astype("f")
