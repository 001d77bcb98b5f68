"""Turns a recording of any length into the few numbers a frame that motion is generated from."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d, grey_closing, maximum_filter1d, minimum_filter1d

from talkinghead.core.clock import FRAME
from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.articulation import ARTICULATION

WINDOW, OVERLAP = 250, 25  # frames: 10 s, heard with a second more on each side
LINGER = 8  # frames for which lips stay free after speech
PROSODY = 2 + ARTICULATION.shape[1]


@dataclass(frozen=True)
class Window:
    sound: np.ndarray  # a whole number of frames
    keep: slice  # the frames that are this window's own


def windows(chunks: Iterable[np.ndarray]) -> Iterator[Window]:
    """Overlapping windows that do not depend on how the sound was cut into chunks."""
    held, past = np.zeros(0, np.float32), 0
    for chunk in chunks:
        held = np.concatenate([held, chunk])
        while len(held) >= (past + WINDOW + OVERLAP) * FRAME:
            yield Window(held[: (past + WINDOW + OVERLAP) * FRAME], slice(past, past + WINDOW))
            held, past = held[(past + WINDOW - OVERLAP) * FRAME :], OVERLAP
    if len(held):
        yield Window(np.pad(held, (0, -len(held) % FRAME)), slice(past, None))


def levels(sound: np.ndarray) -> np.ndarray:
    """The root mean square around each frame's time."""
    frames = -(-len(sound) // FRAME)
    return np.pad(sound, (FRAME // 2, FRAME))[: frames * FRAME].reshape(frames, FRAME).std(1)


def prosody(level: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """(frames, PROSODY): whether someone speaks, how loudly, and what the phonemes ask of the mouth."""
    voice = 1 - posteriors[::2, SILENCE]
    loudness = np.sqrt(np.minimum(10 * level, 2)) * voice
    return np.column_stack([voice, loudness, posteriors[::2] @ ARTICULATION]).astype(np.float32)


def speaking(voice: np.ndarray, lead: int, pause: int = 0) -> np.ndarray:
    """1 from `lead` frames before speech until a moment after it, exactly 0 in silence, and smooth between.

    Speech goes on through a silence of fewer than `pause` frames.
    """
    heard = minimum_filter1d(maximum_filter1d(voice > 0.5, 5), 7, mode="nearest")  # a blip of two frames is no word
    span = pause + 2  # that took a frame off each end of the speech
    heard = grey_closing(np.pad(heard, span), span)[span:-span]
    near = maximum_filter1d(heard, lead + LINGER + 1, mode="constant", origin=LINGER - (lead + LINGER + 1) // 2)
    return gaussian_filter1d(near.astype(np.float32), 1.3, truncate=2.5, mode="nearest")
