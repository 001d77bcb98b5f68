"""Finishes the articulator's lips: at rest when nobody speaks or draws breath, and with a tongue."""

import numpy as np
from scipy.ndimage import convolve1d

from talkinghead.face.geometry import lip_gap, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.channels import LIPS
from talkinghead.speech.alphabet import PHONEMES
from talkinghead.speech.listen import speaking

WIDTH_SHAPES = np.isin(LIPS, ("mouthPucker", "mouthSmile", "mouthStretch"))
ROLL_LOWER, UPPER_UP, FUNNEL = map(LIPS.index, ("mouthRollLower", "mouthUpperUp", "mouthFunnel"))
BITING, BITE_ROLL, BITE_LIFT = (0.11, 0.17), 0.28, 0.32  # the roll that tells a bite, and its least roll and lift
ROUNDED, HOLE = np.isin(PHONEMES, ("UW", "UH", "OW", "W")), 0.016  # and their least gap, in eye spans
BREATH_GAPS = (0.065, 0.105)  # eye spans, from a murmur to a breath
READY, BREATHING = 6, 19  # frames before speech in which lips may part, and may draw breath, round or spread
PAUSE = 25  # frames. In a shorter one, a speaker's lips do not come to rest
FREEING = 0.6  # of the way between rest and speech that a stream's lips may go in one frame
# A tracker cannot see the tongue, so footage cannot teach it.
TONGUE = np.array([{"TH": 0.3, "DH": 0.3, "L": 0.15}.get(name, 0) for name in PHONEMES], np.float32)


def lip_shapes(rig: Rig) -> np.ndarray:
    return np.stack([rig.shape(name) for name in LIPS])


def _bitten(lips: np.ndarray) -> np.ndarray:
    """A lip that rolls in for "f" shows the teeth on it. A tracker sees only a closure there."""
    lips, bite = lips.copy(), smoothstep(lips[:, ROLL_LOWER], *BITING)
    lips[:, ROLL_LOWER] = np.maximum(lips[:, ROLL_LOWER], BITE_ROLL * bite)
    lips[:, UPPER_UP] = np.maximum(lips[:, UPPER_UP], BITE_LIFT * bite)
    return lips


def _holed(lips: np.ndarray, phonemes: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """Lips that round for "oo" leave a small hole. A tracker sees a closure there too."""
    lips, rounded = lips.copy(), ROUNDED[phonemes].reshape(len(lips), -1).all(1)
    lips[:, FUNNEL] += rounded * np.maximum(HOLE - lips @ gaps, 0) / gaps[FUNNEL]
    return lips


def finished(lips: np.ndarray, voice: np.ndarray, phonemes: np.ndarray, rig: Rig) -> np.ndarray:
    """The lips of a whole recording, in which it is known whether speech will follow."""
    gaps, soon = lip_gap(lip_shapes(rig)), speaking(voice, BREATHING)
    free = np.maximum(speaking(voice, READY, PAUSE), soon * smoothstep(lips @ gaps, *BREATH_GAPS))
    lips = _holed(_bitten(lips), phonemes, gaps)
    return (lips * np.where(WIDTH_SHAPES, soon[:, None], free[:, None])).clip(0, 1)


class LiveLips:
    """The lips of a stream, in which nobody can tell yet whether speech will follow."""

    def __init__(self, rig: Rig) -> None:
        self._gaps = lip_gap(lip_shapes(rig))
        self.freed = 0.0  # how far they have left their rest

    def __call__(self, lips: np.ndarray, voice: np.ndarray, phonemes: np.ndarray, now: slice) -> np.ndarray:
        """The frames `now` of what has been heard, finished."""
        lips = _holed(_bitten(lips), phonemes, self._gaps)[now].clip(0, 1)
        breath = smoothstep(lips @ self._gaps, *BREATH_GAPS)
        for row, free in zip(lips, np.maximum(speaking(voice, BREATHING)[now], breath), strict=True):
            self.freed = float(np.clip(free, self.freed - FREEING, self.freed + FREEING))
            row *= self.freed
        return lips

    def rest(self) -> None:
        self.freed = 0.0


def tongue(phonemes: np.ndarray) -> np.ndarray:
    """`tongueOut` in each frame, from a phoneme's index for each step. It takes a frame to come and to go."""
    wanted = TONGUE[phonemes].reshape(-1, 2).max(1)
    return np.maximum(wanted, convolve1d(wanted, [0.4, 0, 0.4], mode="nearest"))
