"""The network that sees an open eye and tells how it looks closed. It works small: sharp layers go over its light."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.special import expit

from talkinghead.core.models.stored import Config, Stored, Trained
from talkinghead.face import landmarks as lm
from talkinghead.render.plane import FacePlane, Grid
from talkinghead.render.unet import UNet

COLUMNS, ROWS, STEP = 64, 48, 0.008  # STEP in eye spans
ABOVE = 0.22  # eye spans of the view above the eye's corners
BLACK = 0.04  # added before a logarithm, which noise in the dark would swamp
LASH_ROWS = (-4.5, 9.0)  # how far below the closed edge the lashes and their line may start and end
# The upper lid, the lower lid, and the way from the nose along x.
EYES = {
    "Left": (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID, 1),
    "Right": (lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID, -1),
}


class Closed(NamedTuple):
    """A closed eye, in the view or on a grid of the face plane."""

    edge: np.ndarray  # for each column, where the lids meet: a row of the view, or a y of the plane
    skin: np.ndarray  # without lashes
    share: np.ndarray  # how much of a pixel is that skin, and not the portrait's own
    gain: np.ndarray  # on the portrait's own
    lashes: np.ndarray  # their opacity
    ink: np.ndarray  # their one colour


def view_of(plane: FacePlane, side: str) -> Grid:
    upper = EYES[side][0]
    x, y = plane.points[[upper[0], upper[-1]]].mean(0).tolist()
    return Grid(x - STEP * (COLUMNS - 1) / 2, y - ABOVE, STEP, COLUMNS, ROWS)


def lids_in(view: Grid, points: np.ndarray, side: str) -> np.ndarray:
    """(3, COLUMNS) from the nose outward: the rows of the mesh's two lids, and a run from -1 to 1 between corners."""
    *lids, outward = EYES[side]
    upper, lower = (view.index(points[lid]) for lid in lids)
    columns, (left, right) = np.arange(COLUMNS), upper[[0, -1], 0]
    rows = [np.interp(columns, np.maximum.accumulate(lid[:, 0]), lid[:, 1]) for lid in (upper, lower)]
    along = outward * (2 * columns - left - right) / max(right - left, 1)
    return np.array([*rows, along], np.float32)[:, ::outward].copy()


def _rows_below(run: np.ndarray) -> np.ndarray:
    """(ROWS, COLUMNS): how far each pixel lies below a run."""
    return np.arange(ROWS, dtype=np.float32)[:, None] - run


def inside(lids: np.ndarray, margin: float) -> np.ndarray:
    """The eye's opening, widened by `margin` pixels."""
    upper, lower, along = lids
    depth = np.minimum(_rows_below(upper), -_rows_below(lower))
    return (np.minimum(depth, 18 * (1 - np.abs(along))) + margin + 0.5).clip(0, 1)


class LidPainter(Trained):
    def __init__(self, stored: Stored, config: Config) -> None:
        self._unet = UNet(stored / "unet")

    def __call__(self, picture: np.ndarray, lids: np.ndarray) -> Closed:
        """`picture` is the view from the nose outward, from 0 to 1, and `lids` are from `lids_in`."""
        (upper, lower, along), light = lids, np.log(picture + BLACK)
        ring = inside(lids, 9) - inside(lids, 3)
        # All colours are relative to the skin's, so that any tint or exposure carries over.
        tone = (light * ring[..., None]).sum((0, 1)) / max(ring.sum(), 1)
        guides = [np.tanh(_rows_below(lid) / 8) for lid in (upper, lower)] + [np.broadcast_to(along, ring.shape)]
        x = self._unet(np.dstack([2 * (light - tone), inside(lids, 1), *guides]))
        (share, gain, lashes), (ink, bend) = cv2.split(x)[3:6], np.split(x[..., 6:].mean((0, 1)), [3])

        edge = lower + 4 * np.polyval(bend[::-1], along.clip(-1, 1))
        below = _rows_below(edge)
        fringe = ((below - LASH_ROWS[0]) / 3).clip(0, 1) * ((LASH_ROWS[1] - below) / 3).clip(0, 1)
        near, core = (np.mean([inside(lids, n) for n in margins], 0) for margins in ((8, 10, 12, 14), (1, 2)))
        return Closed(
            edge=edge,
            skin=np.exp(tone + x[..., :3] / 2) - BLACK,
            share=near * (core + (1 - core) * expit(share)),
            gain=np.exp(gain / 4 * near),
            lashes=expit(lashes - 1) * fringe * (4 * (1.4 - np.abs(along))).clip(0, 1),
            ink=np.exp(tone - 0.9 - expit(ink)) - BLACK / 2,
        )
