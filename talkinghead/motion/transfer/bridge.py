"""The stretches of a video in which its face is not seen."""

from collections.abc import Iterable

import numpy as np

Gap = tuple[float, float]  # from the last sight of the face to the next, in seconds

BRIEF_SECONDS = 0.5  # a gap up to this long is crossed directly
EASE_SECONDS = 0.4


def ease(share: np.ndarray) -> np.ndarray:
    """From 0 to 1, at rest at both ends."""
    return (1 - np.cos(np.pi * np.clip(share, 0, 1))) / 2


def presence(unseen: Iterable[Gap], times: np.ndarray) -> np.ndarray:
    """1 where the face is seen or only briefly lost, 0 well inside a long gap, and smooth between."""
    weight = np.ones(len(times))
    for start, end in unseen:
        if end - start > BRIEF_SECONDS:
            span = slice(*np.searchsorted(times, (start, end)))
            after = ease(1 - (times[span] - start) / EASE_SECONDS) if start > 0 else 0
            before = ease(1 - (end - times[span]) / EASE_SECONDS) if end <= times[-1] else 0
            weight[span] = np.minimum(after + before, 1)
    return weight
