"""Lids, gaze and brows from a tracked face, each measured against what is usual for the driver."""

import numpy as np
from scipy.ndimage import find_objects, gaussian_filter1d, label, maximum_filter1d, median_filter

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.reflexes import FULL_LOOK_DEG, looks
from talkinghead.motion.transfer import trace as points
from talkinghead.motion.transfer.trace import Trace

SIDES = ("Left", "Right")
NARROWEST_EYE = 0.04  # eye spans: a face whose eyes are usually narrower has them shut
# Shares of the usual opening that an eye has lost. The tracker seldom sees more than half go in a true blink.
ORDINARY, BLINKED, SHUT = 0.25, 0.42, 0.7
BLINK_SECONDS, WINK_SECONDS = 0.5, 0.15  # the longest blink, and the shortest wink
WINK_DIFFERENCE = 0.45
LID_NOISE, FULL_SQUINT, WIDE = 0.1, 0.35, (0.2, 0.6)  # a lid's rise, as a share of the usual opening
GAZE_NOISE, BROW_NOISE, UNEVEN_BROWS = 0.05, 0.1, 0.15
GAZE_SECONDS, BROW_SECONDS = 0.03, 0.05


def _beyond(values: np.ndarray, noise: float) -> np.ndarray:
    """Zero within the noise, and unchanged from twice that on."""
    return np.sign(values) * np.clip(2 * (np.abs(values) - noise), 0, np.abs(values))


def _blinks(lost: np.ndarray, step: float) -> np.ndarray:
    """(frames, 2) eyeBlink, from the share of its usual opening that each eye has lost."""
    most = lost.max(1)
    blinks = np.zeros_like(lost)
    for (span,) in find_objects(label(most > ORDINARY)[0]):
        peak, seconds = most[span].max(), (span.stop - span.start) * step
        uneven = -np.diff(lost[span])[:, 0]
        # On a turned head the tracker often sees a blink or a squint in one eye more than in the other.
        other = lost[span].min(1)
        wink = (np.abs(uneven) > WINK_DIFFERENCE).sum() * step >= WINK_SECONDS and other.max() < ORDINARY + 0.05
        # Lids that sink slowly and only halfway belong to a smile or a glance down, unless they do shut.
        quick = seconds <= BLINK_SECONDS and (lost[span].mean(1).max() > BLINKED - 0.07 or peak > BLINKED + 0.1)
        if peak > BLINKED and (wink or quick):
            closure = smoothstep(most[span], ORDINARY - 0.1, min(np.quantile(most[span], 0.75), SHUT))
        else:
            closure = smoothstep(lost[span].mean(1), BLINKED, SHUT)
        blinks[span] = closure[:, None]
        if wink:
            blinks[span, int(uneven.mean() > 0)] = 0
    return blinks


def _steadied(values: np.ndarray, trusted: np.ndarray, frames: float) -> np.ndarray:
    """Columns about their median, smoothed, and carried across the frames that are not trusted."""
    rows = np.flatnonzero(trusted) if trusted.any() else np.arange(len(values))
    filled = np.column_stack([np.interp(np.arange(len(values)), rows, column[rows]) for column in values.T])
    filled = median_filter(filled - np.median(values[rows], axis=0), (3, 1), mode="nearest")
    return gaussian_filter1d(filled, frames, axis=0, mode="nearest")


def _brows(heights: np.ndarray, rig: Rig) -> dict[str, np.ndarray]:
    """From the heights of the inner ends, then the middles."""
    places = [lm.LEFT_BROW_INNER, lm.LEFT_BROW_MIDDLE]
    lifts = np.column_stack([rig.shape(name)[places, 1] for name in ("browInnerUp", "browOuterUp")])
    inner, outer = np.linalg.solve(lifts, heights.reshape(-1, 2, 2).mean(2).T)
    down = heights[:, :2].mean(1) / rig.shape("browDown")[lm.LEFT_BROW_INNER, 1]
    uneven = _beyond((heights[:, 2] - heights[:, 3]) / lifts[1, 1] / 2, UNEVEN_BROWS)
    curves = {"browInnerUp": _beyond(inner, BROW_NOISE)}
    for side, sign in zip(SIDES, (1, -1), strict=True):
        curves[f"browOuterUp{side}"] = _beyond(outer + sign * uneven, BROW_NOISE)
        curves[f"browDown{side}"] = _beyond(down - np.maximum(sign * uneven, 0), 1.5 * BROW_NOISE)
    return curves


def upper_curves(trace: Trace, rig: Rig) -> dict[str, np.ndarray]:
    upper, lower = points.UPPER_LIDS, points.LOWER_LIDS
    opening = (trace.at(upper) - trace.at(lower) + rig.neutral[upper] - rig.neutral[lower])[..., 1]
    # One eye may be shut for most of a short clip, so neither counts as much narrower than the other.
    usual = np.quantile(opening, 0.6, axis=0)
    usual = np.maximum(usual, max(NARROWEST_EYE, 0.8 * usual.max()))
    blinks = _blinks(1 - opening / usual, trace.step)
    # A lid that closes drags the tracker's iris and brow down with it.
    trusted = maximum_filter1d(blinks.max(1), 2 * round(0.05 / trace.step) + 1) < 0.1

    corners = (trace.at(points.INNER_CORNERS) + trace.at(points.OUTER_CORNERS)) / 2
    heights = trace.at(points.INNER_BROWS + points.MIDDLE_BROWS)[..., 1] - np.tile(corners[..., 1], 2)
    curves = _brows(_steadied(heights, trusted, BROW_SECONDS / trace.step), rig)

    # Each lid's rise, as a share of the usual opening.
    rises = np.column_stack([((trace.at(lid) - corners)[..., 1] / usual).mean(1) for lid in (upper, lower)])
    top, bottom = _steadied(rises, trusted, BROW_SECONDS / trace.step).T
    full = rig.shape("eyeLookOutLeft")[lm.LEFT_IRIS, 0], rig.shape("eyeLookDownLeft")[lm.LEFT_IRIS, 1]
    gaze = _steadied((trace.at(points.IRISES) - corners)[..., :2].mean(1) / full, trusted, GAZE_SECONDS / trace.step)
    # The tracker hardly sees an iris sink behind the lower lid, but it sees the upper lid follow.
    gaze[:, 1] += _beyond(np.maximum(-top - np.maximum(bottom, 0), 0), LID_NOISE)
    curves |= looks(_beyond(gaze, GAZE_NOISE) * FULL_LOOK_DEG, np.zeros(2))
    squint, wide = _beyond(bottom, LID_NOISE) / FULL_SQUINT, smoothstep(top, *WIDE)
    for side, blink in zip(SIDES, blinks.T, strict=True):
        curves |= {f"eyeBlink{side}": blink, f"eyeWide{side}": wide, f"eyeSquint{side}": squint}
    return {name: curve.clip(0, 1) for name, curve in curves.items()}
