"""The mouths of drawings and animals."""

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.drawn import ink
from talkinghead.render.drawn.line import darkest_run, read_lips
from talkinghead.render.drawn.skin import DrawnExpression, DrawnSkin
from talkinghead.render.masks import blurred, grey, with_alpha
from talkinghead.render.mouth.edges import COLUMNS, Lips, coverage
from talkinghead.render.plane import FacePlane, Grid, Layer

CAVITY, TONGUE, TEETH = np.array([[0.45, 0.12, 0.16], [0.92, 0.47, 0.5], [1, 0.99, 0.97]], np.float32)
TEETH_HEIGHT = 0.05  # eye spans, in a mouth of human width
LIPS_REACH = 0.16  # eye spans from the opening to the outline of coloured lips
THROAT, FLESH = np.array([[0.13, 0.04, 0.045], [0.85, 0.38, 0.38]], np.float32)  # in full light


class DrawnMouth:
    """The mouth of flat art: wiped off, and drawn again in the picture's own line, with flat fills."""

    def __init__(self, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        self.drawn = drawn = read_lips(plane, image)
        top = plane.points[lm.EYES, 1].min()
        forehead = plane.crop(image, Grid.over(-0.45, top - 0.2, 0.45, top - 0.02, 0.01))
        brows = bool(ink.marks_on(forehead, drawn.skin).mean() < 0.4)  # or a fringe would move with them
        self.skin = DrawnSkin(plane, drawn.seam, rig, brows, cut=False)
        self.express = self.skin.express
        self.pen = pen = drawn.pen
        self.step = max(0.6 / plane.span, min(pen.blur, pen.weight / 5))
        cavity = 0.7 * CAVITY + 0.3 * pen.colour if drawn.cavity is None else drawn.cavity
        fills = [cavity, TONGUE * (0.6 + 0.4 * drawn.skin.max()), TEETH]
        if max(np.ptp(drawn.skin), np.ptp(pen.colour), np.ptp(cavity) * (drawn.cavity is not None)) < 0.06:
            paper = max(drawn.skin.max(), 0.9)  # a picture without colour gets none
            fills = [pen.colour, np.full(3, 0.7 * paper), np.full(3, paper)]
        self.colours = [*fills, pen.colour]
        wiped = drawn.grid.points()[drawn.wipe.values[..., 3] > 0]
        reach = LIPS_REACH * drawn.coloured + 0.03
        self.extent = np.array([wiped.min(0) - reach, wiped.max(0) + reach + (0, 0.3 * self.skin.room)])

    def _own(self, own: Layer, places: np.ndarray, lips: Lips) -> np.ndarray:
        """The mouth as it was drawn, its halves carried by the two lips."""
        seam, x, y = self.drawn.seam, places[..., 0], places[..., 1]
        (left, right), (upper, lower) = lips.upper[[0, -1], 0], lips.heights(x)
        within = x.clip(left, right)
        source = seam[0, 0] + (within - left) * np.ptp(seam[:, 0]) / (right - left) + x - within
        height = np.interp(source, *seam.T) + y - y.clip(upper, np.maximum(upper, lower))
        return own.at(np.dstack([source, height]))

    def _opening(self, places: np.ndarray, expression: DrawnExpression) -> np.ndarray:
        lips, pen, scale = expression.lips, self.pen, self.skin.scale
        outline = np.vstack([lips.upper, lips.lower[::-1]])
        margin = pen.weight + 3 * pen.blur
        grid = Grid.around(outline, margin, self.step)
        opening = ink.shape_on(grid, outline)
        x, y = grid.xs, grid.ys[:, None]
        middle, width = lips.lower[COLUMNS // 2], np.ptp(outline[:, 0])
        # Rounded lips hide the teeth, and a narrow slit shows little else.
        shown = min(TEETH_HEIGHT * scale, (0.4 + 0.6 * expression.biting) * lips.gap) * (1 - expression.roundness)
        bite = 0.5 * lips.heights(x)[0] + 0.5 * lips.upper[COLUMNS // 2, 1] + shown + pen.weight / 3
        teeth = smoothstep(y - bite, self.step, -self.step) * float(smoothstep(np.array(shown), 0.004, 0.012))
        hump = 0.4 * lips.gap * float(smoothstep(np.array(lips.gap / scale), 0.05, 0.12)) * (1 - expression.roundness)
        tongue = smoothstep(y - middle[1] + hump * (1 - np.square((x - middle[0]) / (0.36 * width))), 0, self.step)
        layer = np.zeros((grid.rows, grid.columns, 4), np.float32)
        alphas = opening, opening * tongue, opening * teeth, ink.stroke_on(grid, outline, pen.weight)
        for colour, alpha in zip(self.colours, alphas, strict=True):
            layer = ink.tint(layer, colour, alpha)
        return grid.sample(blurred(layer, 0.8 * pen.blur / self.step), places, cv2.BORDER_CONSTANT)

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: DrawnExpression) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        drawn = self.drawn
        ink.lay(pixels, drawn.wipe.at(places + expression.flow_at(places)))
        redrawn = 1.0
        if drawn.own is not None:
            redrawn = float(smoothstep(np.array(expression.lips.gap), 0, 0.012))
            if drawn.coloured or redrawn < 1:
                own = self._own(drawn.own, places, expression.lips)
                ink.lay(pixels, own * (1 if drawn.coloured else 1 - redrawn**2))
        if redrawn:
            ink.lay(pixels, redrawn * self._opening(places, expression))


class Muzzle:
    """An animal's mouth: the jaw drops along the line of the muzzle, and shows a tongue but no human teeth."""

    extent = np.empty((0, 2))  # what it paints besides its lips

    def __init__(self, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        corners = plane.points[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT]]
        width = np.ptp(corners[:, 0])
        grid = Grid.around(corners, 0.4 * width, width / 100)
        light = grey(plane.crop(image, grid))
        seam = darkest_run(blurred(light, 2), grid, corners, 0.13 * width, 0.25 * width)
        self.skin = DrawnSkin(plane, seam, rig, brows=True, cut=True)
        self.express = self.skin.express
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
        colour = self.light * (THROAT + tongue[..., None] * (FLESH - THROAT))
        ink.lay(pixels, with_alpha(colour, np.maximum(opening, shadow)))
