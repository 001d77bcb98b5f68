"""An animal's mouth: the jaw drops along the line of the muzzle, and shows a tongue but no human teeth."""

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.drawn import ink
from talkinghead.render.drawn.line import darkest_run
from talkinghead.render.drawn.skin import DrawnExpression, DrawnSkin
from talkinghead.render.masks import blurred, grey, with_alpha
from talkinghead.render.mouth.edges import COLUMNS, coverage
from talkinghead.render.plane import FacePlane, Grid

THROAT, TONGUE = np.array([[0.13, 0.04, 0.045], [0.85, 0.38, 0.38]], np.float32)  # in full light


class Muzzle:
    extent = np.empty((0, 2))  # what it paints besides its lips

    def __init__(self, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        corners = plane.points[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT]]
        width = np.ptp(corners[:, 0])
        grid = Grid.around(corners, 0.4 * width, width / 100)
        light = grey(plane.crop(image, grid))
        seam = darkest_run(blurred(light, 2), grid, corners, 0.13 * width, 0.25 * width)
        self.skin = DrawnSkin(plane, seam, rig, brows=True, cut=True)
        self.pen = ink.Pen(np.full(3, 0.06), 0.025, max(0.005, 0.6 / plane.span))
        self.light = float(np.clip(1.3 * np.percentile(light, 90), 0.35, 1))
        # Hairs hang over the opening where the fur above it is light.
        self.xs = grid.xs
        fur = grid.sample(light, np.column_stack([self.xs, np.interp(self.xs, *seam.T) - 0.02])[None])
        strands = fur - blurred(fur, 2)
        self.fringe = 0.004 * np.tanh(strands[0] / (strands.std() + 1e-4))

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: DrawnExpression) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        lips = expression.lips
        if lips.gap <= 0:
            return
        x, y = places[..., 0], places[..., 1]
        upper, lower = lips.heights(x)
        parted = smoothstep(lower - upper, 0, 0.03)
        opening = coverage(y, upper + parted * np.interp(x, self.xs, self.fringe), lower, 3.5 * self.pen.blur)
        shadow = 0.5 * parted * np.exp(-np.maximum(upper - y, y - lower).clip(0) / 0.014)
        across = (x - lips.lower[COLUMNS // 2, 0]) / (0.3 * self.skin.width)
        height = (lips.lower[:, 1].max() - y) / (lips.gap + 0.02)
        tongue = smoothstep(across**2 + np.square((height - 0.25) / 0.5), 1.1, 0.3) * smoothstep(height, 0.9, 0.1)
        tongue *= (1 - 0.25 * np.exp(-np.square(across / 0.12))) * smoothstep(lower - y, 0.004, 0.025)
        colour = self.light * (THROAT + tongue[..., None] * (TONGUE - THROAT))
        ink.lay(pixels, with_alpha(colour, np.maximum(opening, shadow)))
