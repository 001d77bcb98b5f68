"""Long hair and earrings hang from the head: they trail behind it, overshoot a little, and settle."""

import cmath
import math

import numpy as np

from talkinghead.face.geometry import smoothstep

HERTZ = 1.8  # of a pendulum of 8 cm
DAMPING = 0.35  # of the critical one
MAX_SWING = 0.06  # eye spans


class Swing:
    """A damped spring behind each value of the pose. Give it a take's or a stream's poses in order."""

    def __init__(self, fps: float) -> None:
        pole = 2 * math.pi * HERTZ * complex(-DAMPING, math.sqrt(1 - DAMPING**2))
        # The exact answer to a steady speed within each frame, so that the frame rate makes no difference.
        self._decay = cmath.exp(pole / fps)
        self._push = (1 - self._decay) / pole * fps * complex(1, pole.real / pole.imag)
        self._last: np.ndarray | None = None
        self._state: np.ndarray = np.zeros(1, complex)

    def lag(self, pose: np.ndarray) -> np.ndarray:
        """The pose that hanging things have yet to leave, less this one."""
        step = pose - (pose if self._last is None else self._last)
        self._state, self._last = self._decay * self._state + self._push * step, pose
        return self._state.real


def lags_of(poses: np.ndarray, fps: float) -> np.ndarray:
    """For a whole take. One that ends in its first pose may be a loop, so its hair is at rest by then too."""
    lags = np.array(list(map(Swing(fps).lag, poses)))
    if np.allclose(poses[:1], poses[-1:], atol=1e-3):
        lags *= smoothstep(np.arange(len(poses))[::-1, None], 0, fps / HERTZ)
    return lags
