"""Finds the inner edges of a portrait's lips to the pixel. Where the mesh is off, teeth would stick to a lip."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d, minimum_filter1d

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, grey
from talkinghead.render.plane import FacePlane, Grid

COLUMNS = 41
STEP = 0.005  # eye spans
PARTED = 0.022  # a smaller gap in the mesh means closed lips
MARGIN = 0.006


@dataclass(frozen=True)
class Lips:
    """Two runs of (COLUMNS, 2) points in the face plane, from corner to corner."""

    upper: np.ndarray
    lower: np.ndarray

    @property
    def gap(self) -> float:
        return float(self.lower[COLUMNS // 2, 1] - self.upper[COLUMNS // 2, 1])

    def heights(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The y of the upper and the lower edge at each x. Beyond the corners they coincide."""
        upper, lower = (np.interp(x, run[:, 0], run[:, 1]).astype(np.float32) for run in (self.upper, self.lower))
        return upper, lower


def coverage(y: np.ndarray, top: np.ndarray, bottom: np.ndarray, softness: float) -> np.ndarray:
    """The share of a sample of height `softness` that lies between `top` and `bottom`."""
    return np.clip((np.minimum(y + softness / 2, bottom) - np.maximum(y - softness / 2, top)) / softness, 0, 1)


def smooth_run(points: np.ndarray, xs: np.ndarray) -> np.ndarray:
    """The y at each x of a curve through mesh points, which on a turned head may double back.

    SciPy's PchipInterpolator gives the same, but importing it costs a cold run 0.2 s.
    """
    rising, heights = np.maximum.accumulate(points[:, 0]) + 1e-4 * np.arange(len(points)), points[:, 1].astype(float)
    widths = np.diff(rising)
    rises, slopes = np.diff(heights) / widths, np.zeros(len(points))
    before, after, onward = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1], rises[:-1] * rises[1:]
    np.divide((before + after) * onward, before * rises[1:] + after * rises[:-1], slopes[1:-1], where=onward > 0)
    for end, inner in ((0, 1), (-1, -2)):
        slope = rises[end] + (rises[end] - rises[inner]) * widths[end] / (widths[end] + widths[inner])
        slopes[end] = np.median([0, slope, 3 * rises[end]])
    at = np.searchsorted(rising[1:-1], xs)
    t, rise = ((xs - rising[at]) / widths[at]).clip(0, 1), rises[at]
    return heights[at] + widths[at] * t * (
        rise + (1 - t) * ((1 - t) * (slopes[at] - rise) - t * (slopes[at + 1] - rise))
    )


def meshed_lips(plane: FacePlane) -> Lips:
    xs = np.linspace(plane.points[lm.UPPER_INNER[0], 0], plane.points[lm.UPPER_INNER[-1], 0], COLUMNS)
    upper, lower = (smooth_run(plane.points[run], xs) for run in (lm.UPPER_INNER, lm.LOWER_INNER))
    return Lips(np.column_stack([xs, upper]), np.column_stack([xs, np.maximum(upper, lower)]))


def cheapest_path(cost: np.ndarray, bend: float) -> np.ndarray:
    """The row for each column of the connected path of least cost."""
    rows = np.arange(len(cost))
    jump = bend * np.square(rows[:, None] - rows)
    total, came_from = cost[:, 0], []
    for column in cost.T[1:]:
        options = total + jump
        came_from.append(options.argmin(1))
        total = options.min(1) + column
    path = [total.argmin()]
    for origins in reversed(came_from):
        path.append(origins[path[-1]])
    return np.array(path[::-1])


def trace(cost: np.ndarray, grid: Grid, guess: np.ndarray, reach: float, pull: float, smooth: float) -> np.ndarray:
    """The y for each point of `guess` of the cheapest path within `reach` of it."""
    offsets = np.arange(-reach, reach + STEP / 2, STEP / 2)
    band = grid.sample(cost, guess + np.stack([0 * offsets, offsets], -1)[:, None])
    path = cheapest_path(band + pull * np.square(offsets / reach)[:, None], 0.012)
    return guess[:, 1] + gaussian_filter1d(offsets[path], smooth, mode="nearest")


def redness(colour: np.ndarray) -> np.ndarray:
    return (colour[..., 0] - colour[..., 1]) / (colour[..., 0] + colour[..., 1] + 0.04)


def enamel(crop: np.ndarray, lip_colour: np.ndarray) -> np.ndarray:
    """How much each pixel looks like a tooth: about as light as the lips or lighter, and less red."""
    lighter = (crop[..., 1] + 0.02) / (lip_colour[1] + 0.02)
    if redness(lip_colour) < 0.04:  # a picture without colour
        return smoothstep(lighter, 1.1, 1.5)
    return smoothstep(redness(crop) / redness(lip_colour), 0.85, 0.55) * smoothstep(lighter, 0.5, 0.9)


def lip_colour(plane: FacePlane, crop: np.ndarray, grid: Grid) -> np.ndarray:
    # The lit lip, which is likelier to pass for a tooth.
    middles = lm.LOWER_LIP_RUNS[1][2:-2] + lm.LOWER_LIP_RUNS[2][2:-2]
    return np.median(grid.sample(crop, plane.points[middles][None])[0], 0)


def _pinkness(colour: np.ndarray) -> np.ndarray:
    return (colour[..., 0] - 1.5 * colour[..., 1] + 0.5 * colour[..., 2]) / (colour.mean(-1) + 0.1)


def _entering(teeth: np.ndarray, light: np.ndarray) -> np.ndarray:
    """How much more each pixel has of the mouth's inside below it than above."""
    interior = np.maximum(teeth, smoothstep(light, 0.6, 0.3))
    return cv2.filter2D(interior, -1, np.array([[-1], [-1], [-1], [0], [1], [1], [1]], np.float32) / 3)


def _sliver(bright: np.ndarray, grid: Grid, meshed: Lips) -> Lips | None:
    """The lips around a bright line of teeth from corner to corner, which the mesh can take for closed lips."""
    xs = np.linspace(meshed.upper[0, 0] - 0.03, meshed.upper[-1, 0] + 0.03, COLUMNS)
    middle = np.column_stack([xs, trace(-bright, grid, np.column_stack([xs, meshed.heights(xs)[0]]), 0.04, 0.2, 0.7)])
    column = grid.sample(bright, middle + np.outer(np.arange(-0.03, 0.03, STEP / 2), (0, 1))[:, None])
    if (column.max(0) > 0.6).mean() < 0.8:
        return None
    middle[:, 1] += gaussian_filter1d(np.linspace(-0.03, 0.03, len(column)) @ column / (column.sum(0) + 0.1), 1)
    half = np.outer(gaussian_filter1d(column.sum(0) * STEP / 4, 1) + 1.5 * MARGIN, (0, 1))
    half[[0, -1]] = 0
    return Lips(middle - half, middle + half)


def find_lips(plane: FacePlane, image: np.ndarray) -> Lips:
    meshed, grid = meshed_lips(plane), Grid.around(plane.points[lm.LIPS], 0.08, STEP)
    crop = blurred(plane.crop(image, grid), 1.5, sigma_y=0.7)
    colour = lip_colour(plane, crop, grid)
    light = (grey(crop) + 0.02) / (grey(colour[None, None]) + 0.02)
    teeth = enamel(crop, colour)
    xs = meshed.upper[:, 0]
    seam = trace(np.log(light), grid, (meshed.upper + meshed.lower) / 2, 0.03 + min(meshed.gap, 0.05) / 2, 0.5, 0.7)
    if meshed.gap < PARTED:
        sliver = _sliver(teeth * smoothstep(grey(crop) / np.quantile(grey(crop), 0.9), 1.15, 1.35), grid, meshed)
        return sliver or Lips(np.column_stack([xs, seam]), np.column_stack([xs, seam]))

    upper = trace(-_entering(teeth, light), grid, meshed.upper, 0.03, 0.5, 1.5) - MARGIN
    lower = trace(_entering(teeth, light), grid, meshed.lower, 0.03, 0.5, 1.5) + MARGIN
    # The wet side of a dark lip is paler than the lip, and passes for teeth. But it is no less pink.
    pink = smoothstep(_pinkness(crop) - _pinkness(colour), -0.08, -0.03)
    band = np.column_stack([xs, lower])[10:-10] - np.outer(MARGIN + np.arange(0.005, 0.03, STEP), (0, 1))[:, None]
    if meshed.gap < 0.25 and grid.sample(pink * smoothstep(light, 0.6, 0.9), band).mean() > 0.7:
        lower = trace(_entering(teeth * (1 - pink), light), grid, meshed.lower, 0.06, 0.7, 1.5) + MARGIN
    # Where the path wavers between a tooth and the gap beside it, the outer choice is the lip.
    upper = gaussian_filter1d(minimum_filter1d(upper - meshed.upper[:, 1], 3), 1.2) + meshed.upper[:, 1]
    lower = gaussian_filter1d(-minimum_filter1d(meshed.lower[:, 1] - lower, 3), 1.2) + meshed.lower[:, 1]
    middle, half = (upper + lower) / 2, np.maximum(lower - upper, 0) / 2
    half[[0, -1]] = 0
    # The sides of a gape are steep, and there a margin above and below is no margin at all.
    xs = xs + np.linspace(-1, 1, COLUMNS) * 0.025 * smoothstep(np.array(meshed.gap), 0.25, 0.5)
    return Lips(np.column_stack([xs, middle - half]), np.column_stack([xs, middle + half]))


def darkest_inside(plane: FacePlane, image: np.ndarray, lips: Lips) -> np.ndarray:
    """The colour of the darkest twentieth of what lies between the lips, or black if they are closed."""
    grid = Grid.around(plane.points[lm.LIPS], 0.02, STEP)
    inside = plane.crop(image, grid).clip(0, 1)[coverage(grid.ys[:, None], *lips.heights(grid.xs), STEP) > 0.5]
    return inside[np.argsort(inside.sum(1))[: len(inside) // 20]].mean(0) if len(inside) >= 20 else 0 * image[0, 0]
