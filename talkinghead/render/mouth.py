"""Fills the opening between the lips: the rows of teeth, coloured by the painter, in front of its cavity."""

import cv2
import numpy as np
import torch

from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.lips import COLUMNS, Lips, coverage, enamel, find_lips, lip_colour
from talkinghead.render.painter import STEP, Painter, canvas, guides, light_of
from talkinghead.render.plane import FacePlane, Grid, grey
from talkinghead.render.skin import Expression, Skin
from talkinghead.render.teeth import biting_edge, modelled_row, own_row

# Below the line of closed lips, in eye spans.
UPPER_EDGE, LOWER_EDGE = 0.038, 0.028
SEAM_DEPTH = 0.6  # of the shadow between lips that the portrait had apart


def upper_lip_share(lips: Lips, biting: np.ndarray | None) -> float:
    """How much of a portrait's lip gap its upper lip must close, to end where it belongs over the teeth."""
    if biting is None:
        return 0.3
    shown = biting[COLUMNS // 2 - 3 : COLUMNS // 2 + 4, 1].mean() - lips.upper[COLUMNS // 2, 1]
    return float(np.clip((shown - UPPER_EDGE) / lips.gap, 0.1, 0.45))


class Mouth:
    def __init__(self, painter: Painter, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        lips = find_lips(plane, image)
        biting = biting_edge(plane, image, lips)
        self.skin = Skin(plane, lips, rig, upper_lip_share(lips, biting))
        closed = self.skin.closed
        self.painter, self.device = painter, painter.device
        self.light = light_of(plane, image)
        self.skin_level = float(grey(self.light[None, None, :3])[0, 0]) + 0.01
        (left, top), (right, bottom) = lips.upper.min(0) - 0.45, lips.lower.max(0) + 0.5
        self.around = Grid.over(left, top, right, bottom, STEP)
        self.picture = plane.crop(image, self.around)
        self.softness = max(1.3 / plane.span, 0.007)
        self.seam = lips.gap > 0  # closed lips bring their own
        self.monochrome = float(smoothstep(np.ptp(self.light[:3]), 0.04, 0.01))
        middle = np.array([closed.upper[:, 0].mean(), closed.upper[COLUMNS // 2 - 4 : COLUMNS // 2 + 5, 1].mean()])
        # The front teeth stand ahead of the mouth's corners, which shows when the head is turned.
        middle[0] += 0.1 * plane.projection[2, 0]
        self.enamel = self._enamel(closed, middle)
        self.lower_row = modelled_row(plane, middle + (0, LOWER_EDGE), lower=True)
        if biting is None:
            self.upper_row = modelled_row(plane, middle + (0, UPPER_EDGE), lower=False)
        else:
            grid = canvas(lips)
            picture = plane.crop(image, grid)
            teeth, _ = self._colours(picture, guides(lips, grid, enamel(picture, lip_colour(plane, picture, grid))))
            teeth = self._shade(teeth)[..., None] * self.enamel
            self.upper_row = own_row(plane, image, lips, biting, (grid, teeth))

    def _enamel(self, closed: Lips, middle: np.ndarray) -> np.ndarray:
        """The colour that the painter gives a plain band of teeth. From frame to frame only its shade changes."""
        bulge = np.outer(np.sin(np.linspace(0, np.pi, COLUMNS)) ** 0.7, (0, 1))
        lips = Lips(closed.upper - 0.02 * bulge, closed.lower + 0.07 * bulge)
        grid = canvas(lips)
        guide = guides(lips, grid, np.ones((grid.rows, grid.columns)))
        teeth, _ = self._colours(self.around.sample(self.picture, grid.points()), guide)
        colour = grid.sample(teeth, (middle + np.outer(np.linspace(-0.1, 0.1, 7), (1, 0)) + (0, 0.025))[None])
        # On dark skin it leans to lavender. Teeth are never much cooler than the face around them.
        ivory = colour[0].mean(0)[0] * ((self.light[:3] + 0.01) / (self.light[0] + 0.01)) ** np.array([0, 0.1, 0.22])
        return np.minimum(colour[0].mean(0), ivory).astype(np.float32)

    def _shade(self, teeth: np.ndarray) -> np.ndarray:
        return (grey(teeth) / grey(self.enamel[None, None])) ** 0.6

    def _colours(self, picture: np.ndarray, guide: np.ndarray) -> list[np.ndarray]:
        inputs = (torch.from_numpy(array[None]).to(self.device) for array in (picture, guide, self.light))
        with torch.inference_mode():
            return [colour[0].contiguous().cpu().numpy() for colour in self.painter(*inputs)]

    def _teeth(self, points: np.ndarray, jaw: np.ndarray) -> np.ndarray:
        # Upper teeth belong to the skull, so they follow the head and not the lip.
        upper, lower = self.upper_row.at(points), self.lower_row.at(points - jaw)
        overhang = self.upper_row.at(points - np.array([0, 0.012], np.float32))[..., 3:]
        lower[..., :3] *= 1 - 0.55 * overhang
        return upper + lower * (1 - upper[..., 3:])

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: Expression) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        lips = expression.lips
        upper, lower = lips.heights(places[..., 0])
        left, right = lips.upper[[0, -1], 0]
        y = places[..., 1]
        opening = coverage(y, upper, lower, self.softness)
        if self.seam:
            along = smoothstep(np.minimum(places[..., 0] - left, right - places[..., 0]), -0.01, 0.02)
            off_lips = np.maximum(np.maximum(upper - y, 1.5 * (y - lower)), 0)
            opening = np.maximum(opening, SEAM_DEPTH * along * np.exp(-off_lips / self.softness))
        if not opening.any():
            return
        grid = canvas(lips)
        sources = grid.points() + expression.flow_at(grid.points())
        guide = guides(lips, grid, self._teeth(grid.points(), expression.jaw)[..., 3])
        picture = self.around.sample(self.picture, sources)
        shade, cavity = self._colours(picture, guide)
        # The painter has seen few deep mouths, and fewer paintings: it may not light the throat like a tongue.
        ceiling = self.skin_level * (
            0.2 + 0.4 * smoothstep(guide[..., 4], 0.6, 0.15) * smoothstep(guide[..., 3], 0.2, 0.8)
        )
        cavity = cavity * ((1 + (grey(cavity) / ceiling) ** 3) ** (-1 / 3))[..., None]
        shade, cavity = grid.sample(self._shade(shade), places), grid.sample(cavity, places)
        teeth = self._teeth(places, expression.jaw)
        # Lips shade what is behind them, and little light gets through a slit. The painter is too coarse for either.
        lit = smoothstep(lower - upper, 0.003, 0.03) * (1 - 0.4 * np.exp(-np.maximum(y - upper, 0) / 0.008))
        lit *= 1 - 0.25 * np.exp(-np.maximum(lower - y, 0) / 0.006)
        inside = (
            cavity * (1 - teeth[..., 3:] * lit[..., None]) + teeth[..., :3] * self.enamel * (shade * lit)[..., None]
        )
        if self.monochrome:
            inside += self.monochrome * (inside.mean(-1, keepdims=True) - inside)
        inside = np.minimum(255 * inside, 255).astype(np.uint8)
        pixels[:] = cv2.blendLinear(inside, np.ascontiguousarray(pixels), opening, 1 - opening)
