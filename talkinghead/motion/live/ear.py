"""Hears the latest moments of a sound, at fixed places in it, so that the size of its chunks does not matter."""

from collections import deque
from collections.abc import Iterator

import numpy as np
import soxr

from talkinghead.core.clock import FPS, FRAME, RATE, STEP
from talkinghead.motion.generate import Animator, Speech
from talkinghead.speech.encoder import MAX_GAIN, TARGET_LEVEL
from talkinghead.speech.listen import WINDOW

# In frames. A hearing settles HOP of them, and takes in the sound from PAST before the first to AHEAD after it.
# Whisper's cost is in proportion to (PAST + AHEAD) / HOP, and lips get worse with less of either.
HOP, AHEAD, PAST = 4, 5, 45
REACH = 20  # of the past, which is more than the phoneme head and the articulator see together
STEPS = FRAME // STEP  # in a frame


class Ear:
    def __init__(self, animator: Animator, rate: int) -> None:
        self._animator, self._rate = animator, rate
        self._frame = 0  # the first of the next hearing
        self._sound = np.zeros((PAST + AHEAD) * rate // FPS, np.float32)
        self._missing = self._samples(AHEAD)  # at the end of _sound
        self._levels: deque[float] = deque(maxlen=WINDOW * STEPS)
        self._silence = self._heard(np.zeros((PAST + AHEAD) * FRAME, np.float32))  # the first hearing is slow

    def _samples(self, frames: int) -> int:
        return frames * self._rate // FPS

    def feed(self, sound: np.ndarray) -> Iterator[Speech]:
        """AHEAD frames for each hearing that the sound completes. All but the first HOP will be heard again."""
        while len(sound) >= self._missing:
            self._sound[-self._missing :], sound = sound[: self._missing], sound[self._missing :]
            speech = self._hearing()
            self._missing = self._samples(self._frame + HOP + AHEAD) - self._samples(self._frame + AHEAD)
            self._sound = np.roll(self._sound, -self._missing)
            self._frame += HOP
            yield speech
        self._sound[-self._missing :][: len(sound)] = sound
        self._missing -= len(sound)

    def forget(self) -> None:
        """Silences what has been fed and not yet settled."""
        self._sound[-self._samples(AHEAD) :] = 0

    def _hearing(self) -> Speech:
        if self._sound.any():
            return self._heard(self._levelled())
        self._levels.extend([0] * HOP * STEPS)
        return self._silence

    def _levelled(self) -> np.ndarray:
        # The whole window is resampled each time: a resampler that keeps state holds sound back, which is delay.
        sound = self._sound if self._rate == RATE else soxr.resample(self._sound, self._rate, RATE)
        steps = np.resize(sound - sound.mean(), ((PAST + AHEAD) * STEPS, STEP))
        recent = steps.std(1)
        self._levels.extend(recent[-HOP * STEPS :].tolist())
        # The longer view keeps a pause quiet, and the shorter one follows a voice that has only just begun.
        loud = max(np.quantile(self._levels, 0.95), np.quantile(recent, 0.95), TARGET_LEVEL / MAX_GAIN)
        return (steps.ravel() * (TARGET_LEVEL / loud)).astype(np.float32)

    def _heard(self, sound: np.ndarray) -> Speech:
        return next(self._animator.read([sound], skipped=PAST - REACH))[REACH:]
