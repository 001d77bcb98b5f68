"""Makes what a portrait with open eyes does not show: the network's closed lid, under the portrait's own grain."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.face.geometry import smoothstep
from talkinghead.render.eyes.network import EYES, STEP, Closed, LidPainter, inside, lids_in, view_of
from talkinghead.render.masks import blurred, grey, remap
from talkinghead.render.plane import FacePlane, Grid, transform

CHEEK = (0.055, 0.13)  # eye spans below the lower lid at which skin is borrowed from, and the height of that band
STRIP = (-0.04, -0.012)  # eye spans below the open upper lid
CREASE_STAYS = 0.6  # the share of its contrast that a closed lid keeps


def _among(colours: np.ndarray, picture: np.ndarray) -> np.ndarray:
    """Held to the range of hues that the picture has, which in a grey or a sepia one is none."""
    known = picture.reshape(-1, 3)
    axes = np.linalg.eigh(np.cov(known.T))[1].astype(np.float32)
    seen = known @ axes
    low, high = np.r_[seen.min(0)[:2], -np.inf], np.r_[seen.max(0)[:2], np.inf]  # the last axis is that of light
    return ((colours @ axes).clip(low, high) @ axes.T).clip(0).astype(np.float32)


def shut(painter: LidPainter, plane: FacePlane, image: np.ndarray, side: str, grid: Grid) -> Closed:
    view, outward = view_of(plane, side), EYES[side][2]
    crop = plane.crop(image, view)
    picture, lids = crop[:, ::outward].copy(), lids_in(view, plane.points, side)
    # No iris in the footage is a strong blue or green, and one that is would tint the lid.
    picture -= inside(lids, 1)[..., None] * (picture - picture[..., :1]).clip(0)
    edge, *pictures, ink = painter(picture, lids)
    edge = np.interp(grid.xs, view.xs, view.top + STEP * gaussian_filter1d(edge[::outward], 1.5))
    places = view.index(grid.points())
    skin, share, gain, lashes = (remap(one[:, ::outward].copy(), places, cv2.INTER_CUBIC).clip(0) for one in pictures)
    return Closed(edge, _among(skin, crop), share, gain, lashes, _among(ink, crop))


def band(grid: Grid, values: np.ndarray, run: np.ndarray, start: float, end: float) -> np.ndarray:
    """`values` from `start` to `end` below a run that has a y for each column."""
    offsets = np.linspace(start, end, 14)[:, None]
    return grid.sample(values, np.stack(np.broadcast_arrays(grid.xs, run + offsets), -1))


def without_lashes(picture: np.ndarray, grid: Grid) -> np.ndarray:
    """Lashes are the only upright dark lines around an eye."""
    return cv2.morphologyEx(picture, cv2.MORPH_CLOSE, np.ones((1, 2 * round(0.007 / grid.step) + 1), np.uint8))


def _grain(plane: FacePlane, image: np.ndarray, grid: Grid, edge: np.ndarray, lower: np.ndarray) -> np.ndarray:
    """Pores and fine lines, as a factor. The skin under the eye is the most like a lid's, and curves the same way."""
    start, height = CHEEK
    depth = start + np.abs((edge - grid.ys[:, None]) % (2 * height) - height)  # mirrored, to cover a lid of any height
    places = np.stack(np.broadcast_arrays(grid.xs, lower + depth), -1)
    light = grey(remap(image, transform(places, plane.to_pixels), cv2.INTER_CUBIC)).astype(np.float32) + 12
    detail = np.log(light / blurred(light, 0.011 / grid.step))
    usual = np.median(np.abs(detail)) + 1e-4
    # What is far stronger than the rest is a spectacle frame or a lower lash.
    detail *= 0.1 + 0.9 * smoothstep(blurred(np.abs(detail), 0.008 / grid.step), 7 * usual, 2.5 * usual)
    limit = min(4 * usual, 0.3)
    return np.exp(limit * np.tanh(1.2 * detail / limit))


def lid_skin(
    plane: FacePlane, image: np.ndarray, grid: Grid, made: Closed, lids: np.ndarray, eye: np.ndarray
) -> np.ndarray:
    """The closed eye on the grid, without its upper lashes. `lids` are the y of both open lids in each column."""
    crop, (upper, lower), y = plane.crop(image, grid).clip(0, 1), lids, grid.ys[:, None]
    bare, grain = without_lashes(crop, grid), _grain(plane, image, grid, made.edge, lower)[..., None]
    # Film is too soft to show the crease, so the network wipes it out.
    fold = np.minimum(bare / blurred(bare + 1e-3, 0.015 / grid.step), 1.08)
    skin = made.skin * grain * (1 + CREASE_STAYS * smoothstep(upper - y, 0.02, 0.04)[..., None] * (fold - 1))
    # The strip that shows above the open lashes is the lid's own skin, with its shine and its make-up.
    strip = band(grid, blurred(bare, 0.004 / grid.step), upper, *STRIP)
    shine = blurred(np.take_along_axis(strip, grey(strip).argmax(0)[None, :, None], 0), 0.02 / grid.step)
    down = (y - upper - STRIP[0]) / (made.edge - upper - STRIP[0]).clip(0.01)
    dome = (np.sin(np.pi * down.clip(0, 1)) ** 2 * eye)[..., None]
    skin += 0.5 * dome * (shine - made.skin).clip(0) * grain**3
    own = crop * made.gain[..., None]
    return own + (skin - own) * made.share.clip(max=1)[..., None]
