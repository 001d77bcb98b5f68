"""Shades the folds that a strong expression makes. A warp can only move the skin, and smooth skin stays smooth."""

from functools import cached_property

import cv2
import numpy as np

from talkinghead.core.compile import kernel
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.kernels.grid import Blend, cell_at, value
from talkinghead.render.masks import blurred, grey
from talkinghead.render.plane import FacePlane, Grid, Layer

STEP = 0.008  # eye spans
ONSET = 0.3  # of a shape: talking alone seldom passes it, and then costs nothing
POINTS = 24  # along a fold
UNSEEN = 0.002  # a change of brightness
WARMTH = (0.9, 1.05, 1.1)  # light that has passed through skin is red, so a fold is warmer than a grey shadow

# For a shape on the subject's left: each fold's start, middle and end on the neutral face, its width and its depth.
# Places and widths are in eye spans, in head space.
Fold = tuple[tuple[float, float], tuple[float, float], tuple[float, float], float, float]
FOLDS: dict[str, tuple[Fold, ...]] = {
    "browDown": (
        ((0.085, 0.38), (0.05, 0.23), (0.07, 0.08), 0.016, 0.29),
        ((0.09, 0.13), (0.17, 0.09), (0.36, 0.12), 0.04, 0.2),
        ((-0.04, 0.055), (0.02, 0.06), (0.08, 0.045), 0.01, 0.14),
    ),
    "browInnerUp": (
        ((-0.14, 0.345), (0.05, 0.36), (0.3, 0.32), 0.009, 0.13),
        ((-0.16, 0.41), (0.08, 0.42), (0.36, 0.385), 0.01, 0.15),
        ((-0.14, 0.48), (0.06, 0.485), (0.32, 0.46), 0.01, 0.1),
    ),
    "browOuterUp": (
        ((0.14, 0.34), (0.38, 0.36), (0.58, 0.3), 0.009, 0.11),
        ((0.12, 0.41), (0.36, 0.425), (0.56, 0.38), 0.01, 0.12),
    ),
    "noseSneer": (
        ((0.02, 0.0), (0.08, -0.05), (0.14, -0.14), 0.01, 0.18),
        ((0.02, -0.07), (0.08, -0.12), (0.14, -0.21), 0.01, 0.14),
        ((0.17, -0.27), (0.3, -0.44), (0.38, -0.72), 0.03, 0.17),
    ),
    "mouthSmile": (((0.22, -0.38), (0.34, -0.6), (0.35, -0.9), 0.024, 0.13),),
    "mouthFrown": (((0.25, -0.75), (0.32, -0.83), (0.35, -1.0), 0.02, 0.22),),
    "mouthShrugLower": (((-0.06, -0.955), (0.07, -0.96), (0.22, -1.02), 0.022, 0.14),),
}
_SIDED = [(name, side, mirror) for name in FOLDS for side, mirror in (("Left", 1), ("Right", -1))]
_COLUMNS = np.array([SHAPES.index(name if name in SHAPES else name + side) for name, side, _ in _SIDED])


class Creases:
    def __init__(self, plane: FacePlane, image: np.ndarray, neutral: np.ndarray) -> None:
        self.plane, self.image, self.neutral = plane, image, neutral[: lm.SKIN_COUNT, :2]
        self.grid = Grid.around(plane.points[lm.OVAL], 0, STEP)

    @cached_property
    def _shades(self) -> Blend:
        """One for each of _SIDED, made when a frame first needs them."""
        skin = self._skin(self.plane.crop(self.image, self.grid), self.plane.points[lm.OVAL])
        shades = [skin * sum(self._fold(fold, mirror) for fold in FOLDS[name]) for name, _, mirror in _SIDED]
        return Blend(self.grid, np.array(shades), UNSEEN)

    def _skin(self, picture: np.ndarray, oval: np.ndarray) -> np.ndarray:
        """1 on bare skin, and 0 on a fringe, a beard or the frame of a pair of glasses."""
        samples = self._placed(np.array([(0, 0.2), (0, 0), (0, -0.2), (0.3, -0.3), (-0.3, -0.3)]))
        level = np.log(blurred(grey(picture), 1.5) + 0.03)
        bare = smoothstep(level - np.median(self.grid.sample(level, samples[None])), -0.9, -0.4)
        inside = self.grid.mask(oval).astype(np.float32)
        return bare * smoothstep(cv2.GaussianBlur(inside, (0, 0), 4, borderType=cv2.BORDER_CONSTANT), 0.55, 0.95)

    def _placed(self, places: np.ndarray) -> np.ndarray:
        """Places on the neutral face, in this portrait's plane: each goes with the mesh around it."""
        rigid = np.linalg.lstsq(_lifted(self.neutral), self.plane.points[: lm.SKIN_COUNT], rcond=None)[0]
        rest = self.plane.points[: lm.SKIN_COUNT] - _lifted(self.neutral) @ rigid
        near = np.exp(-np.square(places[:, None] - self.neutral).sum(-1) / 0.09**2)
        return _lifted(places) @ rigid + near @ rest / near.sum(1, keepdims=True)

    def _fold(self, fold: Fold, mirror: int) -> np.ndarray:
        """The change of brightness: a groove that tapers to both ends, with its lower bank catching the light."""
        *line, width, depth = fold
        along = np.linspace(0, 1, POINTS)
        run = np.vander(along, 3) @ np.polyfit([0, 0.5, 1], np.array(line) * (mirror, 1), 2)
        points = self.grid.index(self._placed(run))
        finer = np.linspace(0, 1, 16 * POINTS)
        x, y = (np.interp(finer, along, axis) for axis in points.T)
        ink = np.zeros((self.grid.rows, self.grid.columns), np.float32)
        rows, columns = y.round().astype(int).clip(0, len(ink) - 1), x.round().astype(int).clip(0, ink.shape[1] - 1)
        np.add.at(ink, (rows, columns), np.sin(np.pi * finer).clip(0) ** 0.8)
        groove, banks = (blurred(ink, spread * width / STEP) for spread in (0.8, 1.8))
        shade = 0.75 * np.roll(banks, round(width / STEP), 0) - groove
        return depth * shade / max(-shade.min(), 1e-6)

    def show(self, shapes: np.ndarray) -> bool:
        return bool(shapes[_COLUMNS].max() > ONSET)

    def shade(self, pixels: np.ndarray, places: np.ndarray, shapes: np.ndarray) -> None:
        """Shades the RGB `pixels`, which show `places` of the portrait's face plane, so folds move with the skin."""
        _shade(pixels, places, self._shades.of(((shapes[_COLUMNS] - ONSET) / (1 - ONSET)).clip(0, 1)))


@kernel
def _shade(pixels: np.ndarray, places: np.ndarray, changes: Layer) -> None:
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            change = value(changes, cell_at(changes, places[row, column, 0], places[row, column, 1]), 0)
            if abs(change) > UNSEEN:
                for channel in range(3):
                    shaded = pixels[row, column, channel] * (1 + WARMTH[channel] * change)
                    pixels[row, column, channel] = min(max(shaded + 0.5, 0.0), 255.0)


def _lifted(places: np.ndarray) -> np.ndarray:
    return np.column_stack([places, np.ones(len(places))])
