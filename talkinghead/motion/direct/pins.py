"""Bends a curve through given values at given frames, and leaves it exactly as it was further away."""

from dataclasses import dataclass

import numpy as np
import scipy


@dataclass(frozen=True)
class Pins:
    frames: np.ndarray  # rising
    values: np.ndarray


def spread(frames: np.ndarray, values: np.ndarray, reach: float, count: int) -> np.ndarray:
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


def nearness(frames: np.ndarray, reach: float, count: int) -> np.ndarray:
    return spread(frames, np.ones(len(frames)), reach, count)


def taken_over(curve: np.ndarray, pins: Pins, reach: float) -> np.ndarray:
    """Around the pins, the curve's own motion gives way to a plain path between them."""
    count = len(curve)
    path = scipy.interpolate.PchipInterpolator([-1, *pins.frames, count], np.pad(pins.values, 1, "edge"))(
        np.arange(count)
    )
    return curve + nearness(pins.frames, reach, count) * (path - curve)


def bent(curve: np.ndarray, pins: Pins, reach: float, calm: float) -> np.ndarray:
    """The curve keeps its own motion on the way to the pins, except within `calm` frames of them."""
    own = curve[pins.frames].astype(float)
    calmed = taken_over(curve, Pins(pins.frames, own), min(calm, reach))
    return calmed + spread(pins.frames, pins.values - own, reach, len(curve))
