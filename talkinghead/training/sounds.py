"""Reads whole recordings, for training and evaluation."""

from pathlib import Path

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.media.audio import open_audio
from talkinghead.speech.encoder import levelled


def read_sound(path: Path, max_seconds: int = 3600) -> np.ndarray:
    """16 kHz mono."""
    return np.concatenate([*open_audio(path, first_seconds=max_seconds).chunks()])[: max_seconds * RATE]


def read_backgrounds(data: Path) -> np.ndarray:
    """A data folder's music and ambience, end to end."""
    sounds = [levelled(read_sound(path)) for path in sorted(data.glob("background/*.opus"))]
    return np.concatenate([np.zeros(0, np.float32), *sounds])
