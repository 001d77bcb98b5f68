"""A speaker's style: how far and how fast they move, in a few numbers. NaN stands for what is not known."""

import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.mannerisms import COLUMNS, Mannerisms
from talkinghead.motion.channels import BROWS, CHANNELS, columns

# All are logarithms, but for the last: the spread of each curve of the pose and of the gaze, the head's speed over its
# spread, the brows' spread, blinks a minute, and the usual smileSkew.
STYLE = (*POSE, "gaze", "tempo", "brows", "blinks", "skew")
GAZE, TEMPO, BROW, BLINKS, SKEW = range(len(POSE), len(STYLE))
LEAST = (0.05, 0.05, 0.05, 0.001, 0.001, 0.001, 0.5, 0.02, 0.02, 4)  # added before the logarithm
URGE_FRAMES = 2.0


def urge(blinks: np.ndarray, frames: int) -> np.ndarray:
    """The channel for blinks at those frames."""
    far = distance_transform_edt(~np.isin(np.arange(frames), blinks)) if len(blinks) else np.full(frames, np.inf)
    return np.exp(-0.5 * (far / URGE_FRAMES) ** 2)


def stir(angles: np.ndarray) -> np.ndarray:
    """The channel for (frames, 3) turns of the head."""
    speed = np.sqrt(np.linalg.norm(gaussian_filter1d(angles, 1.5, axis=0, order=1, mode="nearest"), axis=1))
    return (speed - speed.mean()) / (speed.mean() + 1e-6)


def style_of(channels: np.ndarray) -> np.ndarray:
    """Of (frames, CHANNELS)."""
    pose, gaze, brows = (channels[:, columns(*names)] for names in (POSE, ("gazeYaw", "gazePitch"), BROWS))
    bumps, skew = channels[:, columns("blinkUrge", "smileSkew")].mean(0)
    # The median, so that a cut in the footage is not taken for a movement.
    tempo = np.median(np.linalg.norm(np.diff(pose[:, :3], axis=0), axis=1)) / (_spread(pose[:, :3]) + LEAST[0])
    blinks = 60 * FPS * bumps / (URGE_FRAMES * np.sqrt(2 * np.pi))
    amounts = [*pose.std(0), _spread(gaze), tempo, _spread(brows), blinks]
    return np.append(np.log(np.add(amounts, LEAST)), skew).astype(np.float32)


def mannered(reference: Mannerisms) -> np.ndarray:
    """The style of the parts that the reference moves."""
    channels = np.zeros((len(reference.curves), len(CHANNELS)))
    for name in POSE + BROWS:
        sides = [number for number, curve in enumerate(COLUMNS) if curve.startswith(name)]
        channels[:, CHANNELS.index(name)] = reference.curves[:, sides].mean(1)
    channels[:, CHANNELS.index("blinkUrge")] = urge(np.array([span.start for span in reference.blinks]), len(channels))
    shown = np.zeros(len(STYLE), bool)
    shown[[*range(len(POSE)), TEMPO]] = reference.moves_head
    shown[[BROW, BLINKS]] = reference.moves_brows, bool(reference.blinks)
    return np.where(shown, style_of(channels), np.nan)


def _spread(curves: np.ndarray) -> float:
    return float(np.linalg.norm(curves.std(0)))


def sizes(style: np.ndarray) -> np.ndarray:
    """(CHANNELS,): the units that the networks work in. In them every speaker's head and eyes move equally far, so
    that each teaches the others' styles too."""
    units = np.ones(len(CHANNELS), np.float32)
    units[columns(*POSE, "gazeYaw", "gazePitch")] = np.exp(style[[*range(len(POSE)), GAZE, GAZE]])
    return units
