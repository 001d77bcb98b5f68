"""The mouth's curves from a tracked face. They measure the way from the driver's own rest, so their shape stays out."""

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig, sides, solve
from talkinghead.motion.transfer.trace import MOUTH, Trace

# A name without a side moves both. The others of the 52 are smaller than the tracker's errors.
SOLVED = (
    "jawOpen", "mouthClose", "mouthFunnel", "mouthPucker", "mouthLowerDown", "mouthUpperUp", "mouthStretch",
    "mouthSmileLeft", "mouthSmileRight", "mouthFrown", "mouthRollLower", "mouthLeft", "mouthRight",
)  # fmt: skip
JAW, CLOSE, STRETCH = (SOLVED.index(name) for name in ("jawOpen", "mouthClose", "mouthStretch"))
PARTING = [SOLVED.index(name) for name in ("mouthFunnel", "mouthLowerDown", "mouthUpperUp")]
ROUNDING = [SOLVED.index(name) for name in ("mouthFunnel", "mouthPucker")]
NOISE = {"mouthLeft": 0.12, "mouthRight": 0.12, "mouthFrown": 0.15, "mouthRollLower": 0.2}
USUAL_NOISE = 0.03
CLOSED_GAP = 0.025  # eye spans: the most that the tracker sees between lips that touch
GAP_NOISE = 0.004
JAW_SHARE = 0.5  # of a gap, as opposed to the lips' own
PLAIN_SMILE = 0.3  # the mouthSmile that a face's shape alone can look like: 19 in 20 plain faces stay below it
SMILE_NOISE = 0.08
BLOCK = 1024  # frames


def _whole(points: np.ndarray) -> np.ndarray:
    """The mouth's points among the 478, with zero for the others."""
    mesh = np.zeros((*points.shape[:-2], lm.COUNT, 3), np.float32)
    mesh[..., MOUTH, :] = points
    return mesh


def _smiles(offsets: np.ndarray, rig: Rig) -> np.ndarray:
    """What mouthSmile each mouth looks like, by its width and the height of its corners."""

    def measures(mouth: np.ndarray) -> np.ndarray:
        named = (lm.MOUTH_LEFT, lm.MOUTH_RIGHT, lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE)
        left, right, upper, lower = (mouth[..., MOUTH.index(point), :] for point in named)
        return np.stack([(left - right)[..., 0], (left + right - upper - lower)[..., 1], (left + right)[..., 1]], -1)

    return (measures(offsets) / measures(rig.shape("mouthSmile")[MOUTH])).mean(-1)


def _rest(offsets: np.ndarray, gaps: np.ndarray, rig: Rig) -> np.ndarray:
    """How the driver's closed, plain mouth differs from the rig's."""
    closest = gaps <= max(np.quantile(gaps, 0.1), CLOSED_GAP / 2)
    rest = np.median(offsets[closest], axis=0)
    # A smile on closed lips may be the face's shape. It counts if few faces are so shaped, and it is seen to fade.
    usual = float(_smiles(rest, rig))
    fades = usual - np.quantile(_smiles(offsets, rig), 0.02) - SMILE_NOISE
    rest -= max(0, min(usual, 2 * (usual - PLAIN_SMILE), 2 * fades)) * rig.shape("mouthSmile")[MOUTH]
    jaw, lips = rig.shape("jawOpen"), rig.shape("mouthLowerDown") + rig.shape("mouthUpperUp")
    opened = JAW_SHARE * jaw / lip_gap(jaw) + (1 - JAW_SHARE) * lips / lip_gap(lips)
    return rest - np.median(gaps[closest]) * opened[MOUTH]


def _cancel(values: np.ndarray, widths: np.ndarray) -> None:
    """Takes out a stretch and a rounding that undo each other. They fit the points, and mislead any other rig."""
    narrower = -values[:, ROUNDING] @ widths[ROUNDING]
    both = np.minimum(narrower, values[:, STRETCH] * widths[STRETCH])
    values[:, STRETCH] -= both / widths[STRETCH]
    values[:, ROUNDING] *= 1 - (both / np.maximum(narrower, 1e-6))[:, None]


def _meet(values: np.ndarray, gaps: np.ndarray, opens: np.ndarray) -> None:
    """Makes the lip gap just what was seen. A least-squares fit leaves a closure ajar."""
    values[:, CLOSE] = np.minimum(values[:, CLOSE], values[:, JAW])
    excess = values @ opens - gaps
    parted = values[:, PARTING] @ opens[PARTING]
    values[:, PARTING] *= 1 - (excess / np.maximum(parted, 1e-6)).clip(0, 1)[:, None]
    close = values[:, CLOSE] + (gaps - values @ opens) / opens[CLOSE]
    values[:, CLOSE] = close.clip(0, values[:, JAW])
    values[:, JAW] = (values[:, JAW] + (gaps - values @ opens) / opens[JAW]).clip(0, 1)


def mouth_curves(trace: Trace, rig: Rig) -> dict[str, np.ndarray]:
    offsets = trace.at(MOUTH)
    gaps = -np.diff(trace.at([lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE])[..., 1])[:, 0]
    rest = _rest(offsets, gaps, rig)
    lowest = np.quantile(gaps, 0.03)
    gaps = np.maximum(gaps - GAP_NOISE - (max(lowest, 0) if lowest < CLOSED_GAP else 0), 0)
    shapes = _whole(np.stack([rig.shape(name)[MOUTH] for name in SOLVED]))
    values = np.concatenate([solve(shapes, _whole(offsets[n : n + BLOCK] - rest)) for n in range(0, len(gaps), BLOCK)])
    noise = np.array([NOISE.get(name, USUAL_NOISE) for name in SOLVED], np.float32)
    values = np.clip(2 * (values - noise), 0, values)
    _cancel(values, mouth_width(shapes))
    _meet(values, gaps, lip_gap(shapes))
    values[values < 1e-4] = 0
    return {side: curve for name, curve in zip(SOLVED, values.T, strict=True) for side in sides(name)}
