"""The lips of filmed speakers, as `--drive` reads them, with each speaker's size and habits evened out."""

from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig, sides
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.motion.transfer.mouth import mouth_curves
from talkinghead.motion.transfer.trace import KEPT, Trace
from talkinghead.training.footage import Speaker, bridged
from talkinghead.training.scores import exact_lag

# What each speaker is scaled toward, in eye spans.
OPENING = 0.14  # the usual 90th percentile of the lip gap
WIDTH_SPREAD = 0.05  # the standard deviation of the width in a speaker who rounds and spreads clearly
MAX_OFFSET = 6  # frames by which a web clip's sound may be off
PUCKER, SPREADING = LIPS.index("mouthPucker"), [LIPS.index("mouthSmile"), LIPS.index("mouthStretch")]


def with_width(lips: np.ndarray, width: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """The lips at that width, either spread or puckered but never both. `widths` are those of the shapes."""
    lips, blend = lips.copy(), lips[:, SPREADING] + 0.01
    lips[:, [PUCKER, *SPREADING]] = 0
    wanted = width - lips @ widths
    lips[:, SPREADING] = blend * (wanted.clip(0) / (blend @ widths[SPREADING]))[:, None]
    lips[:, PUCKER] = (wanted / widths[PUCKER]).clip(0)
    return lips


def played(curves: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """The curves at fractional frames. Beyond their ends they stay as they are."""
    frames = frames.clip(0, len(curves) - 1)
    before, part = frames.astype(int), (frames % 1).astype(np.float32)[:, None]
    return (1 - part) * curves[before] + part * curves[np.minimum(before + 1, len(curves) - 1)]


def synchronised(lips: np.ndarray, heard_gap: np.ndarray, rig: Rig) -> np.ndarray:
    """Filmed lips, moved to match the lip gap that their sound suggests, and cut to its length."""
    offset = exact_lag(lips @ lip_gap(lip_shapes(rig)), heard_gap, MAX_OFFSET)
    return played(lips, np.arange(min(len(lips), len(heard_gap))) + offset)


def filmed_lips(tracks: dict[Path, np.ndarray], rig: Rig) -> dict[Path, np.ndarray]:
    """(frames, LIPS) for each of one speaker's tracked videos, NaN where the face is lost."""
    speaker = Speaker({path: bridged(points) for path, points in tracks.items()}, rig.neutral)
    gap = lip_gap(np.concatenate(speaker.displacements))
    gain = np.clip(OPENING / np.quantile(gap[gap >= min(gap.max(), 0.01)], 0.88).clip(0.01), 0.6, 2.2)
    spread = np.mean([mouth_width(one).std() for one in speaker.displacements])
    stretch = min((WIDTH_SPREAD / max(spread, 1e-3)) ** 0.8, 2.2)
    found = {}
    for (path, points), place, moved in zip(tracks.items(), speaker.placements, speaker.displacements, strict=True):
        moved = moved * np.array([stretch, gain, 1], np.float32)
        frames = len(moved)
        trace = Trace(np.arange(frames) / FPS, np.ones(frames, bool), place, moved[:, KEPT], np.zeros(frames))
        curves = mouth_curves(trace, rig)
        lips = np.column_stack([np.mean([curves.get(s, np.zeros(frames)) for s in sides(name)], 0) for name in LIPS])
        # A rest face is a guess from few frames, and its error would look like a habit of smiling or pouting.
        width = mouth_width(moved) - mouth_width(moved).mean()
        lips = with_width(lips, width, mouth_width(lip_shapes(rig)))
        found[path] = np.where(np.isfinite(points[:, :1, 0]), lips, np.nan).astype(np.float32)
    return found
