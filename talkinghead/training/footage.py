"""Turns tracked videos into the channels that the networks learn."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.face.geometry import NECK, angles_deg, lip_gap, mouth_width
from talkinghead.face.rig import Rig, solve
from talkinghead.motion.channels import BROWS, traits
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.training.rig import Speaker, speakers
from talkinghead.training.workspace import Workspace

OPENING = 0.15  # every speaker is scaled toward this 90th percentile of the lip gap, in eye spans
WIDTH_SPREAD = 0.035  # and toward this standard deviation of the width


@dataclass(frozen=True)
class Clip:
    path: Path
    free_speech: bool
    traits: np.ndarray
    lips: np.ndarray  # (frames, LIPS)
    brows: np.ndarray  # (frames, BROWS)
    pose: np.ndarray  # (frames, POSE), about the clip's mean


def _pose(speaker: Speaker, index: int) -> np.ndarray:
    place = speaker.placements[index]
    angles = angles_deg(place.rotation)
    neck = place.shift / place.scale.mean() + place.rotation @ NECK
    pose = np.column_stack([angles, neck[:, :2], np.zeros(len(neck))])  # depth is too noisy to learn
    return gaussian_filter1d(pose - pose.mean(0), 1.2, axis=0, mode="nearest").astype(np.float32)


def clips(work: Workspace, rig: Rig) -> list[Clip]:
    return clips_of(speakers(work, rig.neutral), rig, lambda path: path.relative_to(work.data).parts[0] != "grid")


def clips_of(people: list[tuple[list[Path], Speaker]], rig: Rig, is_free: Callable[[Path], bool]) -> list[Clip]:
    frames = [np.concatenate(speaker.displacements) for _, speaker in people]
    gains = []
    for displacement in frames:
        gap = lip_gap(displacement)
        gains.append(np.clip(OPENING / np.quantile(gap[gap >= min(gap.max(), 0.01)], 0.88).clip(0.01), 0.6, 2.2))
    # A rest face is a guess from few frames, and its error would look like a habit of smiling or pouting.
    habits = [one[lip_gap(one) >= min(lip_gap(one).max(), 0.02)].mean(0) for one in frames]
    common = np.mean(habits, 0)
    found = []
    for (paths, speaker), gain, habit in zip(people, gains, habits, strict=True):
        spread = np.mean([mouth_width(one).std() for one in speaker.displacements])
        stretch = min((WIDTH_SPREAD / max(spread, 1e-3)) ** 0.7, 2.2)
        for index, (path, displacement) in enumerate(zip(paths, speaker.displacements, strict=True)):
            evened = displacement * np.array([1, gain, 1], np.float32)
            evened[..., [0, 2]] += 0.7 * (common - habit)[:, [0, 2]]
            across = evened[..., 0].mean(0)
            evened[..., 0] = across + stretch * (evened[..., 0] - across)
            lips = solve(lip_shapes(rig), evened)
            brows = solve(np.stack([rig.shape(name) for name in BROWS]), displacement - np.median(displacement, 0))
            brows = gaussian_filter1d(brows, 1.2, axis=0, mode="nearest")
            found.append(Clip(path, is_free(path), traits(speaker.rest), lips, brows, _pose(speaker, index)))
    return found


def variant_counts(footage: list[Clip], work: Workspace) -> list[int]:
    """How many variants to make of each clip: most for the speakers with least footage, and for free speech."""
    folders = [clip.path.parent for clip in footage]
    counts = [10 if clip.free_speech else np.clip(200 // folders.count(clip.path.parent), 2, 12) for clip in footage]
    return [max(1, round(count * min(work.effort, 1))) for count in counts]
