"""Loudness as ITU-R BS.1770 defines it, and a limiter for true peaks. Sound is blocks of (samples, channels)."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
import soxr
from scipy.ndimage import minimum_filter1d, uniform_filter1d

SPEECH_LUFS = -16.0
HOP = 0.1  # seconds; the standard's blocks are four of these
CEILING_DB = -2.0  # a lossy encoder adds to the peaks, which must stay under -1 dB
TOLERANCE, TRIES = 0.2, 6  # in LU, for making up what the limiter takes away
MAX_MADE_UP_DB = 12
_OFFSET, _SILENT, _GATE = -0.691, -70, 0.1
# The standard's two filters at 48 kHz, each as its numerator and denominator: the head's shelf, and a high-pass.
_WEIGHTING = (
    ((1.53512485958697, -2.69169618940638, 1.19839281085285), (1, -1.69065929318241, 0.73248077421585)),
    ((1, -2, 1), (1, -1.99004745483398, 0.99007225036621)),
)
_OVERSAMPLING, _EASE_SECONDS = 4, 0.01

Sound = Callable[[], Iterable[np.ndarray]]  # each call gives the same blocks


def powers(blocks: Iterable[np.ndarray], rate: int) -> np.ndarray:
    """The weighted mean square in each hop, summed over the channels. It is weighed in the spectrum."""
    size = round(HOP * rate)
    delay = np.exp(-2j * np.pi * np.fft.rfftfreq(size, 1 / rate) / 48_000)
    gains = np.prod([np.polyval(top[::-1], delay) / np.polyval(under[::-1], delay) for top, under in _WEIGHTING], 0)
    weights, found = 2 * np.abs(gains / size) ** 2, []
    for block in cut(blocks, 10 * size):
        hops = np.pad(block, ((0, -len(block) % size), (0, 0))).T.reshape(block.shape[1], -1, size)
        found.append((np.abs(np.fft.rfft(hops)) ** 2 * weights).sum(axis=(0, 2)))
    return np.concatenate(found)


def lufs(power: np.ndarray) -> float:
    """The integrated loudness of those `powers`, without the pauses. Silence is minus infinity."""
    blocks = np.convolve(power, np.full(4, 1 / 4), "valid")
    blocks = blocks[blocks > 10 ** ((_SILENT - _OFFSET) / 10)]
    return _OFFSET + 10 * math.log10(blocks[blocks > _GATE * blocks.mean()].mean()) if len(blocks) else -math.inf


def cut(blocks: Iterable[np.ndarray], size: int) -> Iterator[np.ndarray]:
    """The same samples in blocks of that size. The last may be shorter."""
    held = None
    for block in blocks:
        held = block if held is None else np.concatenate([held, block])
        while len(held) >= size:
            yield held[:size]
            held = held[size:]
    if held is not None and len(held):
        yield held


def limited(blocks: Iterable[np.ndarray], rate: int, gain_db: float) -> Iterator[np.ndarray]:
    """The sound with that gain, and turned down smoothly around each peak that would pass the ceiling."""
    ease, gain = round(_EASE_SECONDS * rate), np.float32(10 ** (gain_db / 20))
    margin, pieces = 4 * ease, (block * gain for block in cut(blocks, rate))
    block = next(pieces, None)
    before = None if block is None else block[:0]
    while block is not None and before is not None:
        following = next(pieces, None)
        around = np.concatenate([before, block, block[:0] if following is None else following[:margin]])
        yield block * _gains(around, ease)[len(before) : len(before) + len(block), None]
        before, block = block[-margin:], following


def _gains(sound: np.ndarray, ease: int) -> np.ndarray:
    ceiling = np.float32(10 ** (CEILING_DB / 20))
    if 2 * np.abs(sound).max() < ceiling:  # no peak between samples is that much higher than they are
        return np.ones(len(sound), np.float32)
    between = np.abs(soxr.resample(sound, 1, _OVERSAMPLING)).reshape(len(sound), -1)
    peaks = np.maximum.reduce([*between.T, *np.abs(sound).T])
    # Each gain that is averaged is low enough for every peak within reach, so their mean is too.
    lowest = minimum_filter1d(ceiling / np.maximum(peaks, ceiling), 2 * ease + 3)
    return uniform_filter1d(uniform_filter1d(lowest, ease), ease)


def gain_for(sound: Sound, rate: int, target: float) -> tuple[float, float]:
    """The gain in dB for `limited` to bring the sound to the target, and the loudness that it then has."""
    if (own := lufs(powers(sound(), rate))) == -math.inf:
        return 0, own
    gain, most = target - own, target - own + MAX_MADE_UP_DB
    for tries_left in reversed(range(TRIES)):
        reached = lufs(powers(limited(sound(), rate, gain), rate))
        if abs(target - reached) < TOLERANCE or gain == most or not tries_left:
            break
        gain = min(gain + 1.5 * (target - reached), most)  # the limiter takes a part of what is added
    return gain, reached


def at_loudness(samples: np.ndarray, rate: int, target: float) -> np.ndarray:
    """A short mono sound, as it will be between pauses."""
    pause = round(2 * HOP * rate)
    padded = np.pad(samples, pause)[:, None]
    gain, _ = gain_for(lambda: [padded], rate, target)
    return np.concatenate(list(limited([padded], rate, gain)))[pause:-pause, 0]
