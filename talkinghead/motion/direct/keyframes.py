"""Makes a take pass through keyframes, and leaves it exactly as it was further away."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.directing.cues import KeyCue, sided
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.geometry import smoothstep
from talkinghead.motion import lip_state as lips
from talkinghead.motion.channels import BROWS, CHANNELS, FRESH, STRIDE, TAIL
from talkinghead.motion.direct.layer import all_curves, hold_camera

if TYPE_CHECKING:
    from talkinghead.motion.sampler import Sampler

REACH_SECONDS = 0.9
QUICK_REACH_SECONDS = 0.4  # for the lids and the parting of the lips, which have other work to do nearby
CALM_SECONDS = 0.2
SAME_DEG, SAME = 0.5, 0.025  # keys on one frame that differ by less are one key
LEAD, WINDOW = TAIL * STRIDE, FRESH * STRIDE  # frames
AHEAD = 12  # frames at a window's end that are drawn again by the next, which sees the keys that follow
SMOOTHING = 2.0  # frames


@dataclass(frozen=True)
class Pins:
    frames: np.ndarray  # rising
    values: np.ndarray


def apply_keys(motion: Motion, cues: Sequence[KeyCue], sampler: Callable[[], Sampler], seed: int) -> Motion:
    fps, count, curves = float(motion.fps), motion.frames, all_curves(motion)
    pinned = _pinned(curves, cues, fps, count)
    # A key moves to its nearest frame, and its effect must still end within a second of it.
    reach = min(REACH_SECONDS * fps, fps - 1)
    if generated := {name: pins for name, pins in pinned.items() if name.startswith(POSE + BROWS)}:
        curves |= _infilled(motion, generated, reach, sampler(), seed)

    def pin(name: str) -> None:
        if name in lips.parting() or name.startswith("eyeBlink"):
            curve = _taken_over(curves[name], pinned[name], min(QUICK_REACH_SECONDS * fps, reach))
        else:
            curve = _bent(curves[name], pinned[name], reach, CALM_SECONDS * fps)
        curves[name] = curve if name in POSE else np.where(curve == curves[name], curve, curve.clip(0, 1))

    looks = [name for name in pinned if name.startswith("eyeLook")]
    for name in pinned.keys() - looks:
        pin(name)
    turns = np.stack([curves["headYaw"], curves["headPitch"]]) - motion.matrix(("headYaw", "headPitch")).T
    if looks:  # a key on the eyes is a look, and says for itself where they point
        turns *= 1 - _nearness(np.unique(np.concatenate([pinned[name].frames for name in looks])), reach, count)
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


def _spread(frames: np.ndarray, values: np.ndarray, reach: float, count: int) -> np.ndarray:
    """A smooth curve through the values that never overshoots them, and is 0 from `reach` frames away."""
    reach = max(reach, 0.5)
    apart = np.diff(frames) > 2 * reach + 0.01
    before, after = frames[np.append(True, apart)] - reach, frames[np.append(apart, True)] + reach
    # Two zeros in a row make the curve leave 0 without a kink.
    zeros = np.concatenate([before, after, [before[0] - 1, after[-1] + 1]])
    places, heights = np.append(frames, zeros), np.append(values, np.zeros(len(zeros)))
    order = places.argsort()
    spline = scipy.interpolate.PchipInterpolator(places[order], heights[order], extrapolate=False)
    return np.nan_to_num(spline(np.arange(count)))


def _nearness(frames: np.ndarray, reach: float, count: int) -> np.ndarray:
    return _spread(frames, np.ones(len(frames)), reach, count)


def _taken_over(curve: np.ndarray, pins: Pins, reach: float) -> np.ndarray:
    """Around the pins, the curve's own motion gives way to a plain path between them."""
    count = len(curve)
    path = scipy.interpolate.PchipInterpolator([-1, *pins.frames, count], np.pad(pins.values, 1, "edge"))(
        np.arange(count)
    )
    return curve + _nearness(pins.frames, reach, count) * (path - curve)


def _bent(curve: np.ndarray, pins: Pins, reach: float, calm: float) -> np.ndarray:
    """The curve keeps its own motion on the way to the pins, except within `calm` frames of them."""
    own = curve[pins.frames].astype(float)
    calmed = _taken_over(curve, Pins(pins.frames, own), min(calm, reach))
    return calmed + _spread(pins.frames, pins.values - own, reach, len(curve))


def _infilled(
    motion: Motion, pinned: dict[str, Pins], reach: float, sampler: Sampler, seed: int
) -> dict[str, np.ndarray]:
    """The curves as the diffusion model draws them within `reach` frames of their pins: near those, not through."""
    ratio, count = FPS / float(motion.fps), motion.frames
    length = LEAD + int(count * ratio) + 2 * WINDOW
    # Where the model's frames lie among the take's. Before its start and after its end, the pose is held.
    places = (np.arange(length) - LEAD) / ratio

    def at_model_rate(values: np.ndarray) -> np.ndarray:
        return np.interp(places, np.arange(count), values)

    plan = np.column_stack([at_model_rate(motion.matrix(sided(name)).mean(1)) for name in CHANNELS])
    column_of = {curve: column for column, name in enumerate(CHANNELS) for curve in sided(name)}
    free, fixed = np.zeros(plan.shape, bool), np.zeros(plan.shape, bool)
    own = dict(zip(pinned, motion.matrix(list(pinned)).T, strict=True))
    plain = {name: _bent(own[name], pins, reach, 0) for name, pins in pinned.items()}
    near = {name: _nearness(pins.frames, reach, count) for name, pins in pinned.items()}
    for name, pins in pinned.items():
        column = column_of[name]
        plan[:, column] += at_model_rate(plain[name] - own[name]) / len(sided(CHANNELS[column]))
        free[LEAD:, column] |= ((at_model_rate(near[name]) > 0) & (places < count))[LEAD:]
        fixed[LEAD + (pins.frames * ratio).round().astype(int), column] = True
    free &= ~fixed

    drawn, end, actor = plan.copy(), 0, sampler.actor(seed)
    for start in np.flatnonzero(free.any(1)).tolist():
        if start >= end:
            window, end = np.s_[start - LEAD : start + WINDOW], start + WINDOW - AHEAD
            fresh = actor.guided(drawn[window], free[window], (seed, start))
            drawn[start:end] = fresh[LEAD:-AHEAD]
    smooth = gaussian_filter1d(drawn - plan, SMOOTHING, axis=0, mode="nearest")
    changes = scipy.interpolate.CubicSpline(places, smooth[:, [column_of[name] for name in pinned]])(range(count))
    return {name: plain[name] + smoothstep(near[name], 0, 0.5) * changes[:, n] for n, name in enumerate(pinned)}
