"""Fills the opening between the lips: the rows of teeth, coloured by the painter, in front of its cavity."""

import cv2
import numpy as np
import torch

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.finish import finish_of
from talkinghead.render.glasses import freedom
from talkinghead.render.lips import COLUMNS, Lips, coverage, enamel, find_lips, lip_colour
from talkinghead.render.painter import STEP, Painter, canvas, guides, light_of
from talkinghead.render.plane import FacePlane, Grid, grey, remap, transform
from talkinghead.render.skin import Expression, Skin
from talkinghead.render.teeth import biting_edge, modelled_row, own_row
from talkinghead.render.tongue import flesh_colour, modelled_tongue

# Below the line of closed lips, in eye spans.
UPPER_EDGE, LOWER_EDGE = 0.038, 0.044
THROAT = np.array([1.1, 0.85, 0.85], np.float32)
SEAM_SHADE = np.array([0.55, 0.66, 0.66], np.float32)  # between lips that the portrait had apart


def upper_lip_share(lips: Lips, biting: np.ndarray | None) -> float:
    """How much of a portrait's lip gap its upper lip must close, to end where it belongs over the teeth."""
    if biting is None:
        return 0.3
    shown = biting[COLUMNS // 2 - 3 : COLUMNS // 2 + 4, 1].mean() - lips.upper[COLUMNS // 2, 1]
    return float(np.clip((shown - UPPER_EDGE) / lips.gap, 0.1, 0.45))


def _whites(plane: FacePlane, image: np.ndarray) -> float:
    """The grey level of the whites of the eyes, short of their catchlights."""
    lids = ((lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID), (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID))
    upper, lower = plane.points[np.array(lids)[..., 1:-1]].swapaxes(0, 1).reshape(2, -1, 2)
    places = upper + np.linspace(0.4, 0.8, 5)[:, None, None] * (lower - upper)
    return float(np.quantile(grey(remap(image, transform(places, plane.to_pixels), cv2.INTER_LINEAR)), 0.9)) / 255


class Mouth:
    def __init__(self, painter: Painter, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        lips = find_lips(plane, image)
        biting = biting_edge(plane, image, lips)
        self.skin = Skin(plane, lips, rig, upper_lip_share(lips, biting))
        self.skin.hold(freedom(plane, image, self.skin.points))
        closed, finish = self.skin.closed, finish_of(plane, image)
        self.painter, self.device = painter, painter.device
        self.light = light_of(plane, image)
        self.skin_level = float(grey(self.light[None, None, :3])[0, 0]) + 0.01
        (left, top), (right, bottom) = lips.upper.min(0) - 0.45, lips.lower.max(0) + 0.5
        self.around = Grid.over(left, top, right, bottom, STEP)
        self.picture = plane.crop(image, self.around)
        self.softness = max(1.3 / plane.span, 2.6 * finish.blur, 0.004)
        self.seam = lips.gap > 0  # closed lips bring their own
        self.monochrome = float(smoothstep(np.ptp(self.light[:3]), 0.04, 0.01))
        self.seam_shade = SEAM_SHADE + self.monochrome * (SEAM_SHADE.mean() - SEAM_SHADE)
        middle = np.array([closed.upper[:, 0].mean(), closed.upper[COLUMNS // 2 - 4 : COLUMNS // 2 + 5, 1].mean()])
        # The front teeth stand ahead of the mouth's corners, which shows when the head is turned.
        middle[0] += 0.1 * plane.projection[2, 0]
        self.enamel = self._enamel(closed, middle)
        self.level = float(grey(self.enamel[None, None])[0, 0])
        # The painter dims teeth with the skin. The whites of the eyes tell how much light there really is.
        self.enamel *= np.clip(0.85 * _whites(plane, image) / self.level, 1, 1.35)
        self.lower_row = modelled_row(plane, finish, middle + (0, LOWER_EDGE), lower=True)
        self.tongue, self.flesh = modelled_tongue(plane, finish, middle + (0, LOWER_EDGE)), flesh_colour(self.light)
        lip = self.around.sample(self.picture, (lips.lower[10:-10] + (0, 0.03))[None])[0]
        self.wet_lip = (0.85 * 255 * np.median(lip, 0) * (1, 0.85, 0.88) ** np.array(1 - self.monochrome)).astype("f")
        if biting is None:
            self.upper_row = modelled_row(plane, finish, middle + (0, UPPER_EDGE), lower=False)
        else:
            grid = canvas(lips)
            picture = plane.crop(image, grid)
            teeth, _ = self._colours(picture, guides(lips, grid, enamel(picture, lip_colour(plane, picture, grid))))
            teeth = self._shade(teeth)[..., None] * self.enamel
            self.upper_row = own_row(plane, image, lips, biting, (grid, teeth))
            # Both rows are the same person's.
            own = self.upper_row.at((biting[12:-12] - (0, 0.02))[None])[0]
            self.lower_row.layer[..., :3] *= (np.median(own[:, :3] / own[:, 3:].clip(0.1), 0) / 1.05).clip(0.7, 1.3)

    def _enamel(self, closed: Lips, middle: np.ndarray) -> np.ndarray:
        """The colour that the painter gives a plain band of teeth. From frame to frame only its shade changes."""
        bulge = np.outer(np.sin(np.linspace(0, np.pi, COLUMNS)) ** 0.7, (0, 1))
        lips = Lips(closed.upper - 0.02 * bulge, closed.lower + 0.07 * bulge)
        grid = canvas(lips)
        guide = guides(lips, grid, np.ones((grid.rows, grid.columns)))
        teeth, _ = self._colours(self.around.sample(self.picture, grid.points()), guide)
        colour = grid.sample(teeth, (middle + np.outer(np.linspace(-0.1, 0.1, 7), (1, 0)) + (0, 0.025))[None])
        # On dark skin it leans to lavender. Teeth are never much cooler than the face around them.
        ivory = colour[0].mean(0)[0] * ((self.light[:3] + 0.01) / (self.light[0] + 0.01)) ** np.array([0, 0.12, 0.23])
        return np.minimum(colour[0].mean(0), ivory).astype(np.float32)

    def _shade(self, teeth: np.ndarray) -> np.ndarray:
        return (grey(teeth) / self.level) ** 0.4

    def _colours(self, picture: np.ndarray, guide: np.ndarray) -> list[np.ndarray]:
        inputs = (torch.from_numpy(array[None]).to(self.device) for array in (picture, guide, self.light))
        with torch.inference_mode():
            return [colour[0].contiguous().cpu().numpy() for colour in self.painter(*inputs)]

    def _teeth(self, points: np.ndarray, jaw: np.ndarray) -> np.ndarray:
        # Upper teeth belong to the skull, so they follow the head and not the lip.
        upper, lower = self.upper_row.at(points), self.lower_row.at(points - jaw)
        overhang = self.upper_row.at(points - np.array([0, 0.01], np.float32))[..., 3:]
        lower[..., :3] *= 1 - 0.5 * overhang
        return upper + lower * (1 - upper[..., 3:])

    def _painted(self, places: np.ndarray, expression: Expression) -> tuple[np.ndarray, np.ndarray]:
        """The painter's shade of the teeth and colour of the cavity."""
        grid = canvas(expression.lips)
        points = grid.points()
        guide = guides(expression.lips, grid, self._teeth(points, expression.jaw)[..., 3])
        shade, cavity = self._colours(self.around.sample(self.picture, points + expression.flow_at(points)), guide)
        # Its cavity is a mean of throats and tongues. The tongue has a layer, so only the throat is wanted.
        cavity = cavity * THROAT * ((1 + (grey(cavity) / (0.17 * self.skin_level)) ** 3) ** (-1 / 3))[..., None]
        return grid.sample(self._shade(shade), places), grid.sample(cavity, places)

    def _inside(self, places: np.ndarray, expression: Expression, upper: np.ndarray, lower: np.ndarray) -> np.ndarray:
        shade, inside = self._painted(places, expression)
        y, gap, out = places[..., 1], expression.lips.gap, expression.tongue
        # Lips shade what is behind them, the more as they stand out, and little light gets through a slit.
        lit = smoothstep(lower - upper, 0.0, 0.016) * (1 - 0.4 * np.exp(-np.maximum(y - upper, 0) / 0.007))
        pout = float(smoothstep(np.array(expression.rounding), 0.4, 1) * smoothstep(np.array(gap), 0.16, 0.06))
        lit *= (1 - 0.2 * np.exp(-np.maximum(lower - y, 0) / 0.005)) * (1 - 0.8 * pout)
        # A tongue stays low as the jaw begins to drop, and is seen only when light gets past the teeth.
        drop = float(expression.jaw[1])
        tongue = self.tongue.at(
            places - expression.jaw - np.array([0, 0.03 - 0.25 * min(drop, 0.12) - 0.2 * min(out, 0.3)], "f")
        )
        seen = min(1.0, 0.22 + 0.78 * float(smoothstep(np.array(gap), 0.09, 0.24)) + 3 * out)
        inside = inside * (1 - tongue[..., 3:]) + np.maximum(
            tongue[..., :3] * self.flesh * (seen * lit)[..., None], inside * tongue[..., 3:]
        )
        teeth = self._teeth(places, expression.jaw)
        # What light is left in a shadow has bounced off lips.
        light = np.maximum(shade * lit, 1e-3)
        light = cv2.merge([light, light * np.minimum(light, 1) ** 0.22, light * np.minimum(light, 1) ** 0.32])
        return inside * (1 - teeth[..., 3:] * lit[..., None]) + teeth[..., :3] * self.enamel * light

    def _lit_lips(
        self, pixels: np.ndarray, places: np.ndarray, lips: Lips, upper: np.ndarray, lower: np.ndarray
    ) -> np.ndarray:
        """Lips that the portrait had apart gain the shadow of a seam. Lips that touched lose theirs as they part."""
        x, y = places[..., 0], places[..., 1]
        if self.seam:
            left, right = lips.upper[[0, -1], 0]
            middle = (upper + lower) / 2
            off_lips = np.maximum(np.minimum(upper, middle) - y, 1.5 * (y - np.maximum(lower, middle))).clip(0)
            depth = smoothstep(np.minimum(x - left, right - x), -0.01, 0.02) * np.exp(
                -off_lips / (self.softness + 0.003)
            )
            depth *= 1 - 0.5 * smoothstep(lower - upper, 0.02, 0.08)
            return (pixels * (1 - depth[..., None] * self.seam_shade)).astype(np.uint8)
        share = (
            0.4 * smoothstep(lower - upper, 0.012, 0.06) * np.exp((lower - y).clip(max=0) / 0.012) * (y > lower - 0.01)
        )
        return (pixels + share[..., None] * np.maximum(self.wet_lip - pixels, 0)).astype(np.uint8)

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: Expression) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        upper, lower = expression.lips.heights(places[..., 0])
        opening = coverage(places[..., 1], upper, lower, self.softness)
        around = self._lit_lips(pixels, places, expression.lips, upper, lower)
        if opening.any():
            inside = self._inside(places, expression, upper, lower)
            if self.monochrome:
                inside += self.monochrome * (inside.mean(-1, keepdims=True) - inside)
            around = cv2.blendLinear(np.minimum(255 * inside, 255).astype(np.uint8), around, opening, 1 - opening)
        pixels[:] = around
