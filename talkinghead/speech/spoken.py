"""A text that has been spoken."""

from dataclasses import dataclass, field

import numpy as np

from talkinghead.core.directing.cues import Cue
from talkinghead.core.words import Word


@dataclass(frozen=True, eq=False)
class Spoken:
    audio: tuple[int, np.ndarray]  # the rate, and mono float32 samples
    words: list[Word]
    cues: list[Cue]
    notices: list[str] = field(default_factory=list)
    # Each one's start and end in seconds, and a number that stands for what it says.
    sentences: list[tuple[float, float, int]] = field(default_factory=list)

    @property
    def seconds(self) -> float:
        return len(self.audio[1]) / self.audio[0]
