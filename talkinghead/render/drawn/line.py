"""Reads the mouth of a drawing: where its line runs, what it is drawn with, and the skin under it."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_fill_holes, gaussian_filter1d

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.drawn import ink
from talkinghead.render.masks import blurred, distance_to, grey, joined_to, rim_of, with_alpha
from talkinghead.render.mouth.edges import COLUMNS, cheapest_path
from talkinghead.render.plane import FacePlane, Grid, Layer

THICKEST_LINE = 0.09  # eye spans


@dataclass(frozen=True)
class DrawnLips:
    grid: Grid
    seam: np.ndarray  # (COLUMNS, 2): the line of the closed mouth
    pen: ink.Pen
    skin: np.ndarray
    wipe: Layer  # premultiplied: skin that hides the mouth
    own: Layer | None  # premultiplied: the mouth as drawn, unless it is open
    coloured: bool  # lips with a fill of their own, and not just a line
    cavity: np.ndarray | None  # its colour, if the drawing shows it


def darkest_run(light: np.ndarray, grid: Grid, corners: np.ndarray, rise: float, sag: float) -> np.ndarray:
    """(COLUMNS, 2) points of the dark path between two corners, within `rise` above and `sag` below their chord."""
    chord = np.linspace(corners[0], corners[1], COLUMNS)
    width = np.ptp(chord[:, 0])
    offsets = np.arange(-rise, sag, width / 160)
    band = grid.sample(light, chord + np.stack([0 * offsets, offsets], -1)[:, None])
    cost = band / (np.ptp(band) + 0.02) + 0.15 * np.abs(offsets / width)[:, None]
    cost[:, [0, -1]] += 4 * np.square(offsets / (0.1 * width))[:, None]
    path = offsets[cheapest_path(cost, 0.004)]
    return chord + np.outer(gaussian_filter1d(path, 1, mode="nearest"), (0, 1))


def _mouth_mask(marks: np.ndarray, grid: Grid, corners: np.ndarray) -> np.ndarray:
    points, width = grid.points(), np.ptp(corners[:, 0])
    near = np.linalg.norm(points[:, :, None] - corners, axis=-1).min(-1) < 0.12 * width + 0.01
    chord = ink.stroke_on(grid, corners, 0.15 * width) > 0
    free = marks & ~joined_to(marks, rim_of(marks.shape))
    for candidates, seed in ((free, near), (free, near | chord)):
        mask = joined_to(candidates, seed)
        if mask.any(0).sum() * grid.step > 0.55 * width:
            return binary_fill_holes(mask)
    # It runs into a beard, a nose or the jaw's line, so only its place tells it from them.
    across = (points[..., 0] - corners[:, 0].mean()) / (0.56 * width)
    down = (points[..., 1] - np.interp(points[..., 0], *corners.T)) / width
    return binary_fill_holes(marks & (across**2 + np.square(down / np.where(down > 0, 0.4, 0.14)) < 1))


def read_lips(plane: FacePlane, image: np.ndarray) -> DrawnLips:
    corners = plane.points[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT]]
    width, level = np.ptp(corners[:, 0]), corners[:, 1].mean()
    side, bottom = 0.25 * width + 0.06, max(plane.points[lm.CHIN, 1], level + 0.15)
    top = corners[:, 1].min() - min(0.5 * width + 0.05, 0.6 * level)
    grid = Grid.over(corners[0, 0] - side, top, corners[1, 0] + side, bottom, plane.fine_step)
    crop = plane.crop(image, grid).clip(0, 1)
    skin = np.median(plane.crop(image, Grid.over(-0.3, 0.4 * level, 0.3, 0.85 * level, 0.01)).reshape(-1, 3), 0)
    marks, light = ink.marks_on(crop, skin), grey(crop)
    mask = _mouth_mask(marks, grid, corners)
    if mask.any(0).sum() * grid.step > 0.7 * width:  # the drawing knows its corners better than a click or a tracker
        for corner, column in zip(corners, np.flatnonzero(mask.any(0))[[0, -1]] + (2, -2), strict=True):
            if abs(grid.xs[column] - corner[0]) < 0.2 * width and mask[:, column].any():
                corner[:] = grid.xs[column], grid.ys[mask[:, column]].mean()
    contrast = np.where(mask, -np.abs(light - grey(skin[None, None])), 0).astype(np.float32)
    seam = darkest_run(blurred(contrast, 0.012 / grid.step), grid, corners, 0.4 * width, 0.6 * width)
    mask |= ink.stroke_on(grid, seam, 0.015) > 0

    columns = grid.index(seam)[:, 0].round().astype(int).clip(0, grid.columns - 1)
    middle = columns[COLUMNS // 4 : -COLUMNS // 4]
    thickness = np.median(mask[:, middle].sum(0)) * grid.step
    line = thickness < min(THICKEST_LINE, 0.2 * width + 0.015)
    colour = ink.darkest(crop[mask])
    if np.linalg.norm(colour - skin) < 0.15:  # a light line on a dark face, or no mouth at all
        colour = 1 - ink.darkest(1 - crop[mask]) if light[mask].max() > skin.mean() + 0.3 else 0.3 * skin
    inked = ((crop - skin) @ (colour - skin) / (np.square(colour - skin).sum() + 1e-6)).clip(0, 1) * mask
    weight, coloured, cavity = np.percentile(inked[:, middle].sum(0), 70) * grid.step, False, None
    if not line:
        tops, bottoms = grid.ys[mask[:, columns].argmax(0)], grid.ys[::-1][mask[::-1, columns].argmax(0)]
        pure = (np.linalg.norm(crop - colour, axis=-1) < 0.15) & mask
        weight = min(np.median(pure[:, middle].sum(0)) * grid.step / 2, 0.035)
        seam, coloured, cavity = _filled_mouth(crop, grid, mask, seam[:, 0], tops, bottoms)

    blur = ink.blur_of(crop, distance_to(mask) < 3, grid.step)
    margin = 1.5 + 2.5 * blur / grid.step
    plate = ink.filled_from(crop, distance_to(mask | marks) > 1.6 * margin)
    wipe = ink.wipe(plate, mask, margin, joined_to(marks & ~mask, distance_to(mask) > 2 * margin))
    own = None
    if line or coloured:
        alpha = wipe[..., 3] * smoothstep(np.linalg.norm(crop - plate, axis=-1), 0.01, 0.1)
        own = grid.layer(with_alpha(crop, alpha))
    if line and weight < 3.5 * blur:  # so thin that no pixel has its full colour
        colour = (skin + 1.25 * (colour - skin)).clip(0, 1)
    pen = ink.Pen(colour, float(np.clip(weight, 0.012, THICKEST_LINE)), blur)
    return DrawnLips(grid, seam, pen, skin, grid.layer(wipe), own, coloured, cavity)


def _filled_mouth(
    crop: np.ndarray, grid: Grid, mask: np.ndarray, xs: np.ndarray, tops: np.ndarray, bottoms: np.ndarray
) -> tuple[np.ndarray, bool, np.ndarray | None]:
    """Of a mouth that is more than a line: its seam, whether it is a pair of coloured lips, and its cavity."""
    shares = np.linspace(0.15, 0.85, 29)[:, None]
    band = grid.sample(crop, np.stack(np.broadcast_arrays(xs, tops + shares * (bottoms - tops)), -1))
    middle = band[:, COLUMNS // 3 : -COLUMNS // 3]
    above, below = np.median(middle[:3], (0, 1)), np.median(middle[-5:], (0, 1))
    parted = np.median(grey(middle)[3:-5].min(0)) < 0.8 * grey(np.minimum(above, below)[None, None])[0, 0]
    if parted and np.linalg.norm(above - below) < 0.3 and min(np.ptp(above), np.ptp(below)) > 0.12:
        ys = tops + shares[cheapest_path(grey(band), 0.002), 0] * (bottoms - tops)
        return np.column_stack([xs, gaussian_filter1d(ys, 1.5, mode="nearest")]), True, None
    ys = gaussian_filter1d(0.55 * tops + 0.45 * bottoms, 1.5, mode="nearest")
    depth = distance_to(~mask)
    inside = crop[depth > 0.4 * depth.max()]
    dark = inside[np.argsort(inside.sum(1))[len(inside) // 5]]
    return np.column_stack([xs, ys]), False, dark if dark.mean() < 0.55 else None
