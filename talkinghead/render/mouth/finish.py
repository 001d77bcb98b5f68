"""A picture's sharpness, grain and light, so that teeth and tongue can be made to belong in it."""

from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.render.masks import blurred, grey
from talkinghead.render.plane import FacePlane, Grid, Layer

PATCH = 0.22  # eye spans
MAX_GRAIN = 0.08


@dataclass(frozen=True)
class Finish:
    blur: float  # the spread of the picture's sharpest edges, in eye spans
    sidelight: float  # the slope of the light's logarithm, for each eye span toward the picture's right
    patch: Layer  # fine texture of plain skin, around 0: noise, pores, cracks or brush strokes

    def grain(self, grid: Grid) -> np.ndarray:
        """That texture, repeated over a grid."""
        return self.patch.at(grid.points(), cv2.BORDER_REFLECT)


def _blur(plane: FacePlane, image: np.ndarray) -> float:
    """A known blur flattens a sharp edge much more than a soft one."""
    step = max(1 / plane.span, 0.0015)
    face = grey(plane.crop(image, Grid.over(-0.55, -0.15, 0.55, plane.points[lm.LOWER_LIP_BOTTOM, 1], step)))
    known = max(1.5, 0.01 / step)
    sharp, soft = (np.quantile(np.abs(np.diff(x, axis=0)), 0.998) for x in (face, blurred(face, known)))
    return float(max(min(known * step / np.sqrt(max((sharp / (soft + 1e-6)) ** 2 - 1, 0.1)), 0.02), 0.4 / plane.span))


def finish_of(plane: FacePlane, image: np.ndarray) -> Finish:
    step = min(0.004, 0.8 / plane.span)
    cheeks = plane.points[[lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER]] * 0.66 + (0, 0.34)
    middles = np.vstack([cheeks, (0, -0.45)])
    grids = [Grid.over(x - PATCH / 2, y - PATCH / 2, x + PATCH / 2, y + PATCH / 2, step) for x, y in middles]
    crops = [grey(plane.crop(image, grid)).clip(0) + 0.04 for grid in grids]
    textures = [crop / blurred(crop, max(0.008, 1.5 / plane.span) / step) - 1 for crop in crops]
    plainest = int(np.argmin([texture.std() for texture in textures]))  # the others may hold hair or glasses
    slope = np.log(np.median(crops[1]) / np.median(crops[0])) / np.ptp(cheeks[:, 0])
    patch = grids[plainest].layer(textures[plainest].clip(-MAX_GRAIN, MAX_GRAIN))
    return Finish(_blur(plane, image), float(np.clip(slope, -1.5, 1.5)), patch)
