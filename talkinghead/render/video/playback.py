"""Which of a clip's frames each frame of the output shows. A clip that is too short plays forward and back."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import scipy

TURN_SHARE, TURN_SECONDS = 0.25, 4.0  # how much of each end may be left out for a calmer turn
CALM_SECONDS = 0.12


@dataclass(frozen=True)
class Playback:
    pace: Fraction  # the clip's frames for each of the output's
    low: int  # the frames at which it turns
    high: int

    @classmethod
    def turning(cls, stir: np.ndarray, fps: Fraction, pace: Fraction, whole: bool) -> "Playback":
        """It turns where the clip moves least, or if the `whole` must be seen, only at its end."""
        reach = max(1, int(min(TURN_SHARE * len(stir), TURN_SECONDS * fps)))
        calm = scipy.ndimage.gaussian_filter1d(stir, CALM_SECONDS * float(fps), mode="nearest")
        return cls(pace, int(calm[:reach].argmin()), len(stir) - 1 - (0 if whole else int(calm[::-1][:reach].argmin())))

    def __getitem__(self, n: int) -> int:
        number, length = int(n * self.pace + Fraction(1, 2)), max(self.high - self.low, 1)
        return min(
            number if number <= self.high else self.low + abs((number - self.high) % (2 * length) - length), self.high
        )
