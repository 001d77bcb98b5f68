"""Makes a take pass through keyframes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.directing.cues import KeyCue
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.motion import lip_state as lips
from talkinghead.motion.channels import BROWS
from talkinghead.motion.direct.infill import infilled
from talkinghead.motion.direct.layer import all_curves, hold_camera
from talkinghead.motion.direct.pins import Pins, bent, nearness, taken_over

if TYPE_CHECKING:
    from talkinghead.motion.sampler import Sampler

REACH_SECONDS = 0.9
QUICK_REACH_SECONDS = 0.4  # for the lids and the parting of the lips, which have other work to do nearby
CALM_SECONDS = 0.2
SAME_DEG, SAME = 0.5, 0.025  # keys on one frame that differ by less are one key


def apply_keys(motion: Motion, cues: Sequence[KeyCue], sampler: Callable[[], Sampler], seed: int) -> Motion:
    fps, count, curves = float(motion.fps), motion.frames, all_curves(motion)
    pinned = _pinned(curves, cues, fps, count)
    # A key moves to its nearest frame, and its effect must still end within a second of it.
    reach = min(REACH_SECONDS * fps, fps - 1)
    if generated := {name: pins for name, pins in pinned.items() if name.startswith(POSE + BROWS)}:
        curves |= infilled(motion, generated, reach, sampler(), seed)

    def pin(name: str) -> None:
        if name in lips.parting() or name.startswith("eyeBlink"):
            curve = taken_over(curves[name], pinned[name], min(QUICK_REACH_SECONDS * fps, reach))
        else:
            curve = bent(curves[name], pinned[name], reach, CALM_SECONDS * fps)
        curves[name] = curve if name in POSE else np.where(curve == curves[name], curve, curve.clip(0, 1))

    looks = [name for name in pinned if name.startswith("eyeLook")]
    for name in pinned.keys() - looks:
        pin(name)
    turns = np.stack([curves["headYaw"], curves["headPitch"]]) - motion.matrix(("headYaw", "headPitch")).T
    if looks:  # a key on the eyes is a look, and says for itself where they point
        turns *= 1 - nearness(np.unique(np.concatenate([pinned[name].frames for name in looks])), reach, count)
    hold_camera(curves, *turns)
    for name in looks:
        pin(name)
    return Motion(motion.fps, curves, motion.phonemes)


def _pinned(curves: dict[str, np.ndarray], cues: Sequence[KeyCue], fps: float, count: int) -> dict[str, Pins]:
    targets: dict[str, np.ndarray] = {}
    for cue in cues:
        first, last = (min(round(time * fps), count - 1) for time in (cue.at, cue.until or cue.at))
        for name, value in cue.pose.items() if cue.strength else ():
            if name not in targets:
                targets[name] = np.full(count, np.nan)
            own, earlier = curves[name][first : last + 1], targets[name][first : last + 1]
            wanted = own + cue.strength * (value - own.astype(float))
            if (clash := np.abs(earlier - wanted) > (SAME_DEG if name in POSE[:3] else SAME)).any():
                raise cue.refusal(
                    f"another key gives {name} the value {earlier[clash][0]:g} in the same frame, at "
                    f"{(first + clash.argmax()) / fps:.2f} s. Move them apart, or keep one."
                )
            earlier[:] = wanted
    return {name: Pins(np.flatnonzero(~np.isnan(row)), row[~np.isnan(row)]) for name, row in targets.items()}
