"""Labelled recordings, laid end to end on the device, from which stretches are drawn for training."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from talkinghead.core.clock import FRAME, MEL_HOP
from talkinghead.speech.alphabet import SILENCE

UNKNOWN = -100  # a phoneme that cross_entropy ignores
HOPS = FRAME // MEL_HOP  # labels of 10 ms in a frame
LONGEST_GAP = 40  # frames of silence between two recordings
TRUSTED_GAP = 10  # frames. Nearer than this to a recording, nobody knows what the lips did


@dataclass(frozen=True)
class Recording:
    sound: np.ndarray  # levelled
    lips: np.ndarray  # (frames, LIPS), NaN where they are not known
    phonemes: np.ndarray | None = None  # an index, or UNKNOWN, for every 10 ms
    share: float = 1  # how often it is drawn
    filmed: bool = False


def _fitted(values: np.ndarray, length: int, filler: float) -> np.ndarray:
    padding = [(0, max(length - len(values), 0))] + [(0, 0)] * (values.ndim - 1)
    return np.pad(values[:length], padding, constant_values=filler)


class Tape:
    """Times are in samples. A stretch that runs off the end goes on at the start."""

    def __init__(self, recordings: list[Recording], device: str) -> None:
        rng, rows = np.random.default_rng(0), []
        for one in recordings:
            frames, gap = min(len(one.lips), len(one.sound) // FRAME), int(rng.integers(2, LONGEST_GAP))
            lips = _fitted(one.lips[:frames], frames + gap, np.nan)
            lips[frames + TRUSTED_GAP : -TRUSTED_GAP] = 0
            said = _fitted(np.zeros(0, int) if one.phonemes is None else one.phonemes, frames * HOPS, UNKNOWN)
            rows.append(
                (
                    _fitted(one.sound[: frames * FRAME], len(lips) * FRAME, 0),
                    lips,
                    _fitted(said, len(lips) * HOPS, SILENCE),
                    np.full(len(lips), one.filmed),
                    np.full(len(lips), one.share / len(lips)),
                )
            )
        sound, lips, said, filmed, self._shares = map(np.concatenate, zip(*rows, strict=True))
        self._aligned = self._shares * (said[::HOPS] > SILENCE)
        self._sound, self._lips, self._said, self._filmed = (
            torch.from_numpy(array.astype(np.float32)).to(device) for array in (sound, lips, said, filmed)
        )

    def places(self, rng: np.random.Generator, count: int, aligned: bool = False) -> Tensor:
        """Random moments; if `aligned`, in speech whose phonemes are known, where there is any."""
        sums = (self._aligned if aligned and self._aligned.any() else self._shares).cumsum()
        frames = np.searchsorted(sums, rng.random(count) * sums[-1])
        return torch.from_numpy(frames * FRAME + rng.integers(FRAME, size=count)).to(self._sound.device)

    def sound(self, starts: Tensor, times: Tensor) -> Tensor:
        """The sound at (rows, samples) `times` after each start, by Lanczos interpolation."""
        whole, total = times.floor(), torch.zeros_like(times)
        index = starts[:, None] + whole.long()
        for tap in range(-2, 4):
            distance = times - whole - tap
            total += self._sound[(index + tap) % len(self._sound)] * distance.sinc() * (distance / 3).sinc()
        return total

    def phonemes(self, starts: Tensor, times: Tensor) -> Tensor:
        # The aligner's frames are 25 ms long, so frame n is centred near the start of frame n + 1.
        index = (starts[:, None] + times.long() - MEL_HOP // 4) // MEL_HOP
        return self._said[index % len(self._said)].long()

    def lips(self, starts: Tensor, times: Tensor) -> tuple[Tensor, Tensor]:
        """The lips, and whether they were filmed. Cubic interpolation keeps a closure of one frame closed."""
        samples = starts[:, None] + times.long()
        frame, t = samples // FRAME, (samples % FRAME / FRAME)[..., None]
        a, b, c, d = (self._lips[(frame + tap) % len(self._lips)] for tap in range(-1, 3))
        lips = b + t / 2 * (c - a + t * (2 * a - 5 * b + 4 * c - d + t * (3 * (b - c) + d - a)))
        return lips.clamp(min=0), self._filmed[frame % len(self._lips)]
