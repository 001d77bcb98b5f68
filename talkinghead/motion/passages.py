"""A take's motion is drawn a passage at a time, each from its own sound and key, and laid over what came before.

So a passage does not depend on any other: the rest of a script outlasts an edit, and the rest of a take a retake.
"""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face.geometry import smoothstep
from talkinghead.motion.channels import CHANNELS, columns
from talkinghead.motion.intonation import vigour
from talkinghead.motion.pauses import at_clause_ends, wandering
from talkinghead.motion.readout import MOVED, URGE
from talkinghead.motion.reflexes import peaks
from talkinghead.motion.sampler import Actor, Key
from talkinghead.motion.style import urge

CHANGE = 10  # frames from one passage's pose to the next. Speakers too change theirs just before a phrase
EARLY = 4  # of those, the frames before a passage starts
CONTEXT = FPS  # frames that a retake hears on either side


def _counted(blinks: np.ndarray, drawn: np.ndarray, count: int) -> np.ndarray:
    """So many blinks. The soonest after another go, and the longest stares end where the urge is highest."""
    edges = np.array([0, *blinks, len(drawn)])
    while len(edges) - 2 > count:
        edges = np.delete(edges, np.diff(edges[:-1]).argmin() + 1)
    while len(edges) - 2 < count:
        at = np.diff(edges).argmax()
        first, last = np.linspace(edges[at], edges[at + 1], 4, dtype=int)[1:3]
        edges = np.insert(edges, at + 1, first + drawn[first : last + 1].argmax())
    return edges[1:-1]


def performed(
    actor: Actor,
    passages: Sequence[tuple[np.ndarray, int]],
    seed: int,
    retakes: Sequence[tuple[float, float]] = (),
    blinking: float | None = None,
) -> np.ndarray:
    """(frames, CHANNELS), from rest, for the intonation and the key of each passage in turn.

    A style sets the rate of blinks only roughly. `blinking` holds it to so many a frame.
    """

    def draw(heard: np.ndarray, gain: np.ndarray, key: Key) -> np.ndarray:
        channels = actor.perform(heard, key)
        channels[:, MOVED] *= gain[:, None]
        channels[:, columns("gazeYaw", "gazePitch")] *= wandering(heard[:, 0])[:, None]
        blinks = peaks(channels[:, URGE])
        if blinking:
            count = int(blinking * len(heard) + np.random.default_rng(key).random())
            blinks = _counted(blinks, channels[:, URGE], count)
        channels[:, URGE] = urge(at_clause_ends(blinks, heard[:, 0]), len(heard))
        return channels

    gains = [vigour(heard) for heard, _ in passages]
    channels, start = np.zeros((sum(map(len, gains)), len(CHANNELS)), np.float32), 0
    said = Counter[object]()  # a sentence that is repeated is acted anew
    for (heard, key), gain in zip(passages, gains, strict=True):
        said[key] += 1
        around = EARLY, CHANGE - EARLY
        drawn = draw(np.pad(heard, (around, (0, 0))), np.pad(gain, around, "edge"), (seed, key, said[key]))
        first = max(start - EARLY, 0)
        _lay(channels[first:], drawn[first - start + EARLY :], CHANGE)
        start += len(heard)

    heard, gain = np.concatenate([heard for heard, _ in passages]), np.concatenate(gains)
    for span in retakes:
        said[span] += 1
        first, last = int(np.ceil(span[0] * FPS)), int(span[1] * FPS)
        near = slice(max(first - CONTEXT, 0), last + CONTEXT)
        if first < min(last, len(heard)):
            drawn = draw(heard[near], gain[near], (seed, first, last, said[span]))[first - near.start :]
            _lay(channels[first:last], drawn, min(CHANGE, (last - first) / 2), back=last < len(heard))
    return channels


def _lay(old: np.ndarray, new: np.ndarray, change: float, back: bool = False) -> None:
    """Goes over from the old frames to the new, in place, and `back` at the end."""
    count = min(len(old), len(new))
    share = smoothstep(np.arange(count), 0, change)[:, None]
    share = share * share[::-1] if back else share
    old[:count] = (1 - share) * old[:count] + share * new[:count]
