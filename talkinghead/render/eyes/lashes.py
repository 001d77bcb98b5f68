"""The lashes of a closed eye, hair by hair: the portrait's own turned down, among as many as the network expects."""

import cv2
import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.eyes.lid import Closed, band, without_lashes
from talkinghead.render.masks import blurred, grey, with_alpha
from talkinghead.render.plane import Grid

COUNT = 80
WIDTH = 0.0016  # eye spans
FINER = 3  # a lash is thinner than a sample
REACH = 0.075  # eye spans: the longest lashes
FULL = (0.0005, 0.004)  # the depth of solid ink that a portrait's own lashes amount to: faint ones, and mascara
ROOTS = 0.005  # how far above the middle of their dark line they start


def _own(light: np.ndarray, grid: Grid, upper: np.ndarray, edge: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """The opacity of the lashes that stand above the open lid, mirrored to hang from the closed one."""
    below = grid.ys[:, None] - edge
    places = np.stack(np.broadcast_arrays(grid.xs, upper - 0.8 * below), -1)
    hairs = smoothstep(grid.sample(1 - light / without_lashes(light, grid), places), 0.08, 0.55)
    return hairs * smoothstep(below, 0, 0.01) * smoothstep(below, REACH, 0.6 * REACH) * smoothstep(eye, 0, 0.2)


def _strands(grid: Grid, edge: np.ndarray, eye: np.ndarray, outward: int, longest: np.ndarray) -> np.ndarray:
    """The coverage of lashes that fan out from the edge, up to the `longest` of each column."""
    left, right = grid.xs[eye > 0][[0, -1]]
    random = np.random.default_rng(outward + 1)
    along = (np.arange(COUNT) + random.uniform(-1, 1, COUNT)) / COUNT * 0.8 + 0.17  # from the nose
    xs = (left + right) / 2 + outward * (along - 0.5) * (right - left)
    roots = np.column_stack([xs, np.interp(xs, grid.xs, edge) - random.uniform(0, 2 * ROOTS, COUNT)])
    lengths = np.interp(xs, grid.xs, longest) * random.uniform(0.5, 1.1, COUNT)
    # Neighbours lean together, as real lashes clump.
    leans = outward * (1.5 * (along - 0.35) + 0.2 * np.sin(75 * along) + random.normal(0, 0.1, COUNT))
    canvas = np.zeros((FINER * grid.rows, FINER * grid.columns), np.uint8)
    for strength, share in ((140, 1), (215, 0.75), (255, 0.45)):  # they taper
        t = np.linspace(0, share, 5)[:, None]
        angles = leans * (0.5 + 0.7 * t)
        hairs = roots + np.stack([np.sin(angles), np.cos(angles)], -1) * (lengths * t)[..., None]
        points = ((grid.index(hairs.swapaxes(0, 1)) + 0.5) * FINER - 0.5) * 16
        width = max(1, round(WIDTH * FINER / grid.step))
        cv2.polylines(canvas, list(points.astype(np.int32)), False, (strength,), width, cv2.LINE_AA, 4)
    return cv2.resize(canvas, (grid.columns, grid.rows), interpolation=cv2.INTER_AREA) / 255


def lashes(
    crop: np.ndarray, grid: Grid, made: Closed, upper: np.ndarray, eye: np.ndarray, outward: int, blur: float
) -> np.ndarray:
    """A premultiplied layer. `eye` is 1 in the middle column of the eye, and 0 from its corners on."""
    below, middle = grid.ys[:, None] - made.edge, eye > 0.4
    line = band(grid, crop, upper, -0.018, 0.008)[:, middle]
    colour = np.median(line[grey(line).argmin(0), np.arange(middle.sum())], 0)
    colour -= 0.4 * (colour - made.ink).clip(0)  # a shut eye gathers its lashes, and they look darker
    own = _own(grey(crop) + 0.05, grid, upper, made.edge, eye)
    full = float(smoothstep(own[:, middle].sum(0).mean() * grid.step, *FULL))
    # Film shows lashes as a haze. Its depth in each column gives their length, and some of it stays as their shadow.
    longest = (2 * ROOTS + (1.7 + 0.6 * full) * (made.lashes * (below > 0)).sum(0) * grid.step).clip(max=REACH)
    hairs = np.maximum((0.75 + 0.25 * full) * _strands(grid, made.edge, eye, outward, longest), own)
    seam = np.exp(-np.square(below / ROOTS)) * smoothstep(eye, 0, 0.4)
    sharp = blurred(1 - (1 - 0.9 * hairs) * (1 - 0.85 * seam), blur / grid.step)
    return with_alpha(colour, 1 - (1 - sharp) * (1 - 0.55 * made.lashes.clip(max=1)))
