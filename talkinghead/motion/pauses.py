"""What the eyes do at a recording's pauses. Speakers who read from a prompter, as in the footage, hardly show it."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS

CLAUSE_PAUSE = 4  # frames of silence that end a clause
REACH, AFTER = 8, 2  # frames: a blink so near a clause's end comes just after it
HESITATION = (FPS // 2, 3 * FPS)  # the frames of a pause that speech goes on from
WANDERING = 3.0  # times as far as otherwise, for the gaze in one


def _pauses(voice: np.ndarray) -> np.ndarray:
    """(n, 2): the first frame of each silence after speech, and the one after its last."""
    edges = np.flatnonzero(np.diff(voice < 0.5, prepend=False, append=False)).reshape(-1, 2)
    return edges[(edges[:, 0] > 0) & (edges[:, 1] - edges[:, 0] >= CLAUSE_PAUSE)]


def at_clause_ends(blinks: np.ndarray, voice: np.ndarray) -> np.ndarray:
    """The blinks' frames, of which the nearest to each clause's end has moved there."""
    blinks = blinks.copy()
    for end in _pauses(voice)[:, 0] if len(blinks) else ():
        nearest = np.abs(blinks - end - AFTER).argmin()
        if abs(blinks[nearest] - end - AFTER) <= REACH:
            blinks[nearest] = end + AFTER
    return blinks


def wandering(voice: np.ndarray) -> np.ndarray:
    """How much further than otherwise the gaze strays in each frame."""
    gain = np.ones(len(voice))
    for first, last in _pauses(voice):
        if HESITATION[0] <= last - first <= HESITATION[1] and last < len(voice):
            gain[first:last] = WANDERING
    return gaussian_filter1d(gain, 1, mode="nearest")
