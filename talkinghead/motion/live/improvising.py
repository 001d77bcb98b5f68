"""A stream's head, eyes and brows: the denoiser plans a little way ahead at each hop, without the voice to come."""

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import reflexes
from talkinghead.motion.generate import HEARD, Speech
from talkinghead.motion.intonation import USUAL_FRAMES, vigour
from talkinghead.motion.passages import CHANGE
from talkinghead.motion.readout import MOVED, URGE
from talkinghead.motion.sampler import Actor

REMEMBERED = 3 * USUAL_FRAMES
SETTLING = 4  # frames, over which a change of vigour comes in
JOINS = 1.0  # frames of smoothing, since each hop is a plan of its own
# A plan sees too little of the past to know of a long stare, so after this many frames it is asked for more blinks.
STARE, OVERDUE = 3 * FPS, 2.5


class Improviser:
    def __init__(self, actor: Actor, seed: int) -> None:
        self._actor, self._seed, self._tail, self._frame = actor, seed, actor.start, 0
        self._staring, self._blinked, self._smooth = actor.blinking(OVERDUE), 0, reflexes.Smoother(JOINS, ahead=0)
        self._past, self._gain = np.zeros((REMEMBERED, HEARD), np.float32), reflexes.Smoother(SETTLING, ahead=0)

    def __call__(self, hop: Speech) -> np.ndarray:
        """(frames, CHANNELS) for the frames of a hop."""
        count = len(hop.frames)
        self._past = np.vstack([self._past[count:], hop.frames])
        heard = Speech(self._past, hop.phonemes).intonation
        actor = self._staring if self._frame - self._blinked > STARE else self._actor
        channels, self._tail = actor.foreseen(self._tail, heard, (self._seed, self._frame), count)
        channels[:, MOVED] = self._smooth(channels[:, MOVED]) * self._gain(vigour(heard)[-count:])[:, None]
        self._frame += count
        if channels[:, URGE].max() > 2 * reflexes.URGE_THRESHOLD:
            self._blinked = self._frame
        return channels * smoothstep(np.arange(self._frame - count, self._frame), 0, CHANGE)[:, None]


class Lids:
    """Blinks where a take would, but only once that is known, which is a little late."""

    def __init__(self, rate: float) -> None:
        self._rate, self._passed, self._since = rate, 0, 0  # blinks that were called for, and frames since the last
        self._urge = np.zeros(2 * reflexes.BLINKS_APART)
        self._due = np.zeros(0, int)  # the frames of recent and coming blinks, counted from the next

    def __call__(self, urge: np.ndarray) -> np.ndarray:
        self._urge, self._since = np.append(self._urge[len(urge) :], urge), self._since + len(urge)
        found = reflexes.peaks(self._urge) - len(self._urge) + self._since
        for frame in found[found >= reflexes.BLINKS_APART][:1]:
            # The blinks that a higher rate places before this one come as long after it.
            for delay in frame - reflexes.at_rate(np.array([0, frame]), self._rate, self._passed):
                if (np.abs(self._due - delay - reflexes.BLINK_PEAK) > len(reflexes.BLINK)).all():
                    self._due = np.append(self._due, delay + reflexes.BLINK_PEAK)
            self._since, self._passed = self._since - frame, self._passed + 1
        lids = reflexes.lids(self._due, len(urge))
        self._due = self._due[self._due > -reflexes.BLINKS_APART] - len(urge)
        return lids
