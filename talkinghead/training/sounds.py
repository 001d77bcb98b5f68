"""Reads whole recordings, for training and evaluation."""

from contextlib import closing
from pathlib import Path

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.media.audio import open_audio


def read_sound(path: Path, max_seconds: int = 3600) -> np.ndarray:
    """16 kHz mono."""
    pieces, missing = [], max_seconds * RATE
    with closing(open_audio(path).chunks()) as chunks:
        while missing and (chunk := next(chunks, None)) is not None:
            pieces.append(chunk[:missing])
            missing -= len(pieces[-1])
    return np.concatenate(pieces)
