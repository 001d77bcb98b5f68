"""A picture's sharpness, grain and light, so that teeth and tongue can be made to belong in it."""

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.render.masks import blurred, grey
from talkinghead.render.plane import FacePlane, Grid

PATCH = 0.22  # eye spans
MAX_GRAIN = 0.08


def _blur(plane: FacePlane, image: np.ndarray) -> float:
    """A known blur flattens a sharp edge much more than a soft one."""
    step = max(1 / plane.span, 0.0015)
    face = grey(plane.crop(image, Grid.over(-0.55, -0.15, 0.55, plane.points[lm.LOWER_LIP_BOTTOM, 1], step)))
    known = max(1.5, 0.01 / step)
    sharp, soft = (np.quantile(np.abs(np.diff(x, axis=0)), 0.998) for x in (face, blurred(face, known)))
    return float(max(min(known * step / np.sqrt(max((sharp / (soft + 1e-6)) ** 2 - 1, 0.1)), 0.02), 0.4 / plane.span))


class Finish:
    def __init__(self, plane: FacePlane, image: np.ndarray) -> None:
        step = min(0.004, 0.8 / plane.span)
        cheeks = plane.points[[lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER]] * 0.66 + (0, 0.34)
        middles = np.vstack([cheeks, (0, -0.45)])
        grids = [Grid.over(x - PATCH / 2, y - PATCH / 2, x + PATCH / 2, y + PATCH / 2, step) for x, y in middles]
        crops = [grey(plane.crop(image, grid)).clip(0) + 0.04 for grid in grids]
        textures = [crop / blurred(crop, max(0.008, 1.5 / plane.span) / step) - 1 for crop in crops]
        plainest = int(np.argmin([texture.std() for texture in textures]))  # the others may hold hair or glasses
        slope = np.log(np.median(crops[1]) / np.median(crops[0])) / np.ptp(cheeks[:, 0])
        self.blur = _blur(plane, image)  # the spread of the picture's sharpest edges, in eye spans
        self.sidelight = float(np.clip(slope, -1.5, 1.5))  # the slope of the light's logarithm, toward the right
        self.patch = grids[plainest].layer(textures[plainest].clip(-MAX_GRAIN, MAX_GRAIN))

    def grain(self, grid: Grid) -> np.ndarray:
        """The fine texture of plain skin, around 0, repeated over a grid: noise, pores, cracks or brush strokes."""
        return self.patch.at(grid.points(), cv2.BORDER_REFLECT)
