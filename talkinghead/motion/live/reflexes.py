"""The fixed rules of a performance, in forms that need to know only the past. Each takes one frame at a time."""

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import SPEECH_RELAX
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.reflexes import BLINK, BLINKS_APART, BREATH_SECONDS, LONGEST_STARE, URGE_THRESHOLD

SMILE_RETURNS = round(1.2 * FPS)  # frames after the lips last parted


class Follower:
    """Smooths a value, or an array of them, at the price of so many frames of lag."""

    def __init__(self, lag: float) -> None:
        self._share = 1 / (1 + lag / 2)
        self._between = self._value = np.zeros(())

    def __call__(self, target: np.ndarray | float) -> np.ndarray:
        self._between = self._between + self._share * (target - self._between)
        self._value = self._value + self._share * (self._between - self._value)
        return self._value


class Lids:
    """Each rise of the urge, and each stare that lasts too long, earns `rate` blinks."""

    def __init__(self, rate: float, seed: int) -> None:
        self._rate, self._rng = rate, np.random.default_rng(seed)
        self._urge, self._urged = Follower(1), False
        self._patience, self._owed = LONGEST_STARE, 0.0
        self._since, self._apart = len(BLINK), BLINKS_APART

    def __call__(self, urge: float) -> float:
        level, was_urged = self._urge(urge), self._urged
        self._urged = bool(level > (URGE_THRESHOLD / 2 if was_urged else URGE_THRESHOLD))
        self._patience -= 1
        if (self._urged and not was_urged) or not self._patience:
            self._owed = min(self._owed, 1) + self._rate
            self._patience = round(LONGEST_STARE * self._rng.uniform(0.7, 1))
        self._since += 1
        if self._owed >= 1 and self._since >= self._apart:
            self._owed, self._since = self._owed - 1, 0
            self._apart = round(BLINKS_APART * self._rng.uniform(1, 2.5))
        return float(BLINK[self._since]) if self._since < len(BLINK) else 0.0


class Lungs:
    """They empty slowly in speech and fill quickly at a pause; in a long silence they keep their own time."""

    def __init__(self) -> None:
        self._level, self._filling = 0.0, True
        self._voice, self._chest = Follower(2), Follower(7)

    def __call__(self, voice: float) -> float:
        if self._voice(voice) > 0.4:
            self._level, self._filling = self._level * (1 - 0.3 / FPS), True
        else:
            self._level += (1 if self._filling else -0.7) * 2.2 / (BREATH_SECONDS * FPS)
            self._filling = self._level < (0.9 if self._filling else 0.05)
        return float(self._chest(self._level).clip(0, 1))


class Smile:
    """How far the portrait's own smile has given way to speech. It goes quickly, and comes back slowly."""

    def __init__(self) -> None:
        self._parted = np.zeros(SMILE_RETURNS)
        self._quick, self._slow = Follower(3), Follower(8)

    def __call__(self, gap: float) -> float:
        self._parted = np.append(self._parted[1:], gap)
        near = smoothstep(self._parted, 0.005, 0.05).max()
        return SPEECH_RELAX * float(np.maximum(self._quick(near), self._slow(near)))
