"""Finishes the articulator's lips: as large as a speaker's, and at rest when nobody speaks or draws breath."""

import numpy as np

from talkinghead.face.geometry import lip_gap, mouth_width, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.channels import LIPS
from talkinghead.speech.listen import speaking

PUCKER, ROLL_LOWER, UPPER_UP = map(LIPS.index, ("mouthPucker", "mouthRollLower", "mouthUpperUp"))
JAW, LOWER_DOWN = LIPS.index("jawOpen"), LIPS.index("mouthLowerDown")
SPREADING = [LIPS.index("mouthSmile"), LIPS.index("mouthStretch")]
# The networks give the mean of what lips might do, and a mean moves less than any real mouth.
OPENING, WIDENING = 1.08, 1.6
# Of the lower lip's own drop. With it, the chin drops about a third as far as the lips part, as on film.
JAW_SHARE = 0.42
NARROWEST, WIDEST = -0.17, 0.14  # eye spans that the width may change by, short of a grimace
BREATH_GAPS = (0.065, 0.105)  # eye spans, from a murmur to a breath
READY, BREATHING = 6, 19  # frames before speech in which lips may part, and may draw breath, round or spread
PAUSE = 25  # frames. In a shorter one, a speaker's lips do not come to rest


def lip_shapes(rig: Rig) -> np.ndarray:
    return np.stack([rig.shape(name) for name in LIPS])


def widened(lips: np.ndarray, change: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Wider by `change`, with the lips either spread or puckered but never both. `widths` are those of the shapes."""
    wanted = lips[:, SPREADING] @ widths[SPREADING] + lips[:, PUCKER] * widths[PUCKER] + change
    blend = lips[:, SPREADING] + 0.01
    lips = lips.copy()
    lips[:, SPREADING] = blend * (wanted.clip(0) / (blend @ widths[SPREADING]))[:, None]
    lips[:, PUCKER] = (wanted / widths[PUCKER]).clip(0)
    return lips


def _jawed(lips: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The same gap, with more of it made by the jaw. The mesh follows a chin poorly, and credits the lip."""
    lips, moved = lips.copy(), JAW_SHARE * lips[:, LOWER_DOWN]
    lips[:, LOWER_DOWN] -= moved
    lips[:, JAW] += moved * gaps[LOWER_DOWN] / gaps[JAW]
    return lips


def _limited(change: np.ndarray) -> np.ndarray:
    """Up to half of its limit a change of width passes nearly whole, so that ordinary vowels stay apart."""
    return change / (1 + (change / np.where(change < 0, NARROWEST, WIDEST)) ** 4) ** 0.25


def shaped(lips: np.ndarray, rig: Rig) -> np.ndarray:
    """Each of (frames, LIPS) by itself, as it is in speech."""
    gaps, widths = lip_gap(lip_shapes(rig)), mouth_width(lip_shapes(rig))
    lips = lips.clip(0)
    # Lips that nearly meet are meant to, unless they are rounded. A lip that rolls in for "f" shows the teeth on it.
    parted = np.maximum(smoothstep(lips @ gaps, 0.012, 0.04), smoothstep(lips[:, PUCKER], 0.1, 0.3))
    lips[:, gaps > 0.02] *= OPENING * (0.5 + 0.5 * parted)[:, None]
    bite = smoothstep(lips[:, ROLL_LOWER], 0.07, 0.17)
    lips[:, ROLL_LOWER] = np.maximum(lips[:, ROLL_LOWER], 0.28 * bite)
    lips[:, UPPER_UP] = np.maximum(lips[:, UPPER_UP], 0.42 * bite)
    wanted = _limited(WIDENING * (lips @ widths))
    lips = _jawed(lips, gaps)
    return widened(lips, wanted - lips @ widths, widths)


def finished(lips: np.ndarray, voice: np.ndarray, rig: Rig) -> np.ndarray:
    """The lips of a whole recording, in which it is known whether speech will follow."""
    lips, gaps = shaped(lips, rig), lip_gap(lip_shapes(rig))
    soon = speaking(voice, BREATHING)
    free = np.maximum(speaking(voice, READY, PAUSE), soon * smoothstep(lips @ gaps, *BREATH_GAPS))
    gates = np.where(np.isin(np.arange(len(LIPS)), [PUCKER, *SPREADING]), soon[:, None], free[:, None])
    return (lips * gates).clip(0, 1)
