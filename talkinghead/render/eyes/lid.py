"""Makes what a portrait with open eyes does not show: the skin of a closed lid, and lashes that point down."""

import cv2
import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.drawn import ink
from talkinghead.render.masks import blurred, grey, remap, with_alpha
from talkinghead.render.plane import FacePlane, Grid, transform

LASH_COUNT = 90
FINER = 3  # a lash is thinner than a sample


def _band(grid: Grid, values: np.ndarray, run: np.ndarray, start: float, end: float) -> np.ndarray:
    """`values` from `start` to `end` below a run that has a y for each column."""
    offsets = np.linspace(start, end, 14)[:, None]
    return grid.sample(values, np.stack(np.broadcast_arrays(grid.xs, run + offsets), -1))


def _grain(plane: FacePlane, image: np.ndarray, grid: Grid, lower: np.ndarray) -> np.ndarray:
    """Pores and fine lines, as a factor. The skin under the eye is the most like a lid's, and curves the same way."""
    depth = 0.055 + np.abs((lower - grid.ys[:, None]) % 0.26 - 0.13)  # mirrored, to cover an eye of any height
    places = np.stack(np.broadcast_arrays(grid.xs, lower + depth), -1)
    light = grey(remap(image, transform(places, plane.to_pixels), cv2.INTER_CUBIC)).astype(np.float32) + 12
    detail = np.log(light / blurred(light, 0.011 / grid.step))
    usual = np.median(np.abs(detail)) + 1e-4
    # What is far stronger than the rest is a spectacle frame or a lower lash.
    detail *= 0.1 + 0.9 * smoothstep(blurred(np.abs(detail), 0.008 / grid.step), 7 * usual, 2.5 * usual)
    limit = min(4 * usual, 0.3)
    return np.exp(limit * np.tanh(1.2 * detail / limit))


def lid_skin(
    plane: FacePlane, image: np.ndarray, grid: Grid, upper: np.ndarray, lower: np.ndarray, eye: np.ndarray
) -> np.ndarray:
    """The closed lid on the grid. `eye` is 1 in the middle column of the eye, and 0 from its corners on."""
    crop, y = plane.crop(image, grid).clip(0, 1), grid.ys[:, None]
    # Without the lashes, which stand upright, but with the crease, which does not.
    bare = cv2.morphologyEx(crop, cv2.MORPH_CLOSE, np.ones((1, 2 * round(0.009 / grid.step) + 1), np.uint8))
    bare = blurred(0.6 * bare + 0.4 * crop, 0.009 / grid.step, sigma_y=0.002 / grid.step)
    colours = np.concatenate([_band(grid, bare, upper, -0.075, -0.018), _band(grid, bare, lower, 0.03, 0.06)[::3]])
    weights = (grey(colours)[..., None] + 0.02) ** 1.5
    own = blurred(((colours * weights).sum(0) / weights.sum(0))[None], 0.03 / grid.step)
    tint = np.median((own / (grey(own)[..., None] + 1e-3))[:, eye > 0], 1)
    own = 0.35 * own + 0.65 * tint * grey(own)[..., None]
    covered = (y > upper - 0.032 * eye**0.3) & (y < lower + 0.02) & (eye > 0)
    around = blurred(ink.filled_from(bare, ~covered), 0.003 / grid.step)
    # The lid lies on a ball: it takes the light in its middle, and turns away from it toward the lashes.
    down = (y - upper + 0.04) / (lower - upper + 0.04)
    dome = smoothstep(down, 0, 0.5) * smoothstep(eye, 0, 0.8)
    skin = around + (1.06 * own - around) * 0.8 * dome[..., None]
    shade = 1 - 0.36 * smoothstep(down, 0.5, 1.05) * eye**0.5
    shade *= 1 - 0.1 * np.exp(-np.square((down - 0.42) / 0.07)) * eye  # what is left of the crease
    return (skin * (shade * _grain(plane, image, grid, lower))[..., None]).astype(np.float32)


def lashes(
    crop: np.ndarray, grid: Grid, upper: np.ndarray, lower: np.ndarray, eye: np.ndarray, outward: int, blur: float
) -> np.ndarray:
    """A premultiplied layer of the lid's edge along `lower`, with lashes as dark and as full as the portrait's."""
    middle = eye > 0.4
    edge = _band(grid, crop, upper, -0.018, 0.008)[:, middle]
    colour = np.median(edge[grey(edge).argmin(0), np.arange(middle.sum())], 0)
    light = grey(crop) + 0.05
    skin = np.percentile(_band(grid, light, upper, -0.09, -0.02)[:, middle], 70)
    dark = 1 - _band(grid, light, upper, -0.03, -0.004)[:, middle].mean() / skin
    # Lashes are the only upright lines above a lid.
    upright = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((1, 2 * round(0.007 / grid.step) + 1), np.uint8))
    streaks = _band(grid, upright, upper, -0.04, -0.012)[:, middle].mean() / skin
    full = float(0.55 * smoothstep(dark, 0.2, 0.6) + 0.45 * smoothstep(streaks, 0.01, 0.06))

    left, right = grid.xs[eye > 0][[0, -1]]
    random = np.random.default_rng(outward + 1)
    along = (np.arange(LASH_COUNT) + random.uniform(-1, 1, LASH_COUNT)) / LASH_COUNT * 0.82 + 0.15  # from the nose
    xs = (left + right) / 2 + outward * (along - 0.5) * (right - left)
    roots = np.column_stack([xs, np.interp(xs, grid.xs, lower) - random.uniform(0.001, 0.009, LASH_COUNT)])
    lengths = (0.026 + 0.03 * full) * np.sin(np.pi * (0.05 + 0.75 * along)) * random.uniform(0.55, 1.1, LASH_COUNT)
    # Neighbours lean together, as real lashes clump.
    leans = outward * (1.5 * (along - 0.35) + 0.2 * np.sin(75 * along) + random.normal(0, 0.1, LASH_COUNT))
    canvas = np.zeros((FINER * grid.rows, FINER * grid.columns), np.uint8)
    for strength, share in ((140, 1), (215, 0.75), (255, 0.45)):  # they taper
        t = np.linspace(0, share, 5)[:, None]
        angles = leans * (0.6 + 0.5 * t)
        hairs = roots + np.stack([np.sin(angles), np.cos(angles)], -1) * (lengths * t)[..., None]
        points = ((grid.index(hairs.swapaxes(0, 1)) + 0.5) * FINER - 0.5) * 16
        width = max(1, round(0.0016 * FINER / grid.step))
        cv2.polylines(canvas, list(points.astype(np.int32)), False, (strength,), width, cv2.LINE_AA, 4)
    alpha = cv2.resize(canvas, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA) / 255 * (0.68 + 0.3 * full)
    height = lower - 0.002 - grid.ys[:, None]
    thickness = np.where(height > 0, (0.006 + 0.009 * full) * (0.4 + 0.6 * eye), 0.005)
    thickness *= 1 + 0.5 * blurred(random.normal(size=(1, grid.columns)), 0.003 / grid.step).clip(-1, 1)
    line = 0.9 * np.exp(-(np.abs(height / thickness) ** 1.4)) * smoothstep(eye, 0, 0.4)
    alpha = blurred(1 - (1 - alpha) * (1 - line), blur / grid.step)
    return with_alpha(0.85 * colour, alpha)
