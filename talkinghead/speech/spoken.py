"""A text that has been spoken."""

from dataclasses import dataclass

import numpy as np

from talkinghead.core.directing.cues import Cue
from talkinghead.core.words import Word


@dataclass(frozen=True, eq=False)
class Spoken:
    audio: tuple[int, np.ndarray]  # the rate, and mono float32 samples
    words: list[Word]
    cues: list[Cue]

    @property
    def seconds(self) -> float:
        return len(self.audio[1]) / self.audio[0]
