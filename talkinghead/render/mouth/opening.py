"""Fills the opening between the lips: the rows of teeth, coloured by the painter, in front of its cavity."""

import numpy as np
import torch

from talkinghead.core.models.inference import inference
from talkinghead.face import landmarks as lm
from talkinghead.face.rig import Rig
from talkinghead.render.kernels.grid import eased
from talkinghead.render.masks import grey, remap
from talkinghead.render.mouth import interior
from talkinghead.render.mouth.edges import COLUMNS, Lips, enamel, find_lips, lip_colour
from talkinghead.render.mouth.finish import Finish
from talkinghead.render.mouth.lighting import Lighting
from talkinghead.render.mouth.painter import STEP, Painter, canvas, guides, light_of
from talkinghead.render.mouth.teeth import biting_edge, flesh_colour, modelled_row, modelled_tongue, own_row
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.render.skin.flow import Expression, Skin

# Below the line of closed lips, in eye spans.
UPPER_EDGE, LOWER_EDGE = 0.038, 0.012
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
WET_LIP = np.array([1, 0.85, 0.88], np.float32)
PINKEST = np.array([1, 0.94, 0.9], np.float32)  # enamel, over ivory in the same light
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
    return float(np.quantile(grey(remap(image, transform(places, plane.to_pixels))), 0.9)) / 255


class Mouth:
    extent = np.empty((0, 2))  # what it paints besides its lips

    def __init__(self, painter: Painter, plane: FacePlane, image: np.ndarray, rig: Rig) -> None:
        lips = find_lips(plane, image)
        biting = biting_edge(plane, image, lips)
        self.skin = Skin(plane, lips, rig, upper_lip_share(lips, biting), image)
        closed, finish = self.skin.closed, Finish(plane, image)
        self.painter, self.light = painter, light_of(plane, image)
        (left, top), (right, bottom) = lips.upper.min(0) - 0.45, lips.lower.max(0) + 0.5
        self.around = Grid.over(left, top, right, bottom, STEP)
        self.picture = plane.crop(image, self.around)
        middle = np.array([closed.upper[:, 0].mean(), closed.upper[COLUMNS // 2 - 4 : COLUMNS // 2 + 5, 1].mean()])
        # The front teeth stand ahead of the mouth's corners, which shows when the head is turned.
        middle[0] += 0.1 * plane.projection[2, 0]
        self.enamel = self._enamel(closed, middle)
        self.level = float(self.enamel @ LUMA)
        # The painter dims teeth with the skin. The whites of the eyes tell how much light there really is.
        self.enamel *= np.clip(0.85 * _whites(plane, image) / self.level, 1, 1.35)
        self.lower_row = modelled_row(plane, finish, middle + (0, LOWER_EDGE), lower=True)
        if biting is None:
            self.upper_row = modelled_row(plane, finish, middle + (0, UPPER_EDGE), lower=False)
        else:
            grid = canvas(lips)
            picture = plane.crop(image, grid)
            guide = guides(lips, grid, enamel(picture, lip_colour(plane, picture, grid)))
            teeth = self._shade(self._colours([picture], [guide])[0][0])[..., None] * self.enamel
            self.upper_row = own_row(plane, image, lips, biting, grid.layer(teeth))
            # Both rows are the same person's.
            own = self.upper_row.at((biting[12:-12] - (0, 0.02))[None])[0]
            self.lower_row.values[..., :3] *= (np.median(own[:, :3] / own[:, 3:].clip(0.1), 0) / 1.05).clip(0.7, 1.3)
        self.lighting = Lighting(self.skin, self._painted)
        monochrome = eased(float(np.ptp(self.light[:3])), 0.04, 0.01)
        lip = np.median(self.around.sample(self.picture, (lips.lower[10:-10] + (0, 0.03))[None])[0], 0)
        self.interior = interior.Interior(
            upper_row=self.upper_row,
            lower_row=self.lower_row,
            tongue=modelled_tongue(plane, finish, middle + (0, LOWER_EDGE)),
            enamel=tuple(self.enamel.tolist()),
            flesh=tuple(flesh_colour(self.light).tolist()),
            wet_lip=tuple((0.85 * lip * WET_LIP ** (1 - monochrome)).tolist()),
            seam_shade=tuple((SEAM_SHADE + monochrome * (SEAM_SHADE.mean() - SEAM_SHADE)).tolist()),
            seam=lips.gap > 0,
            softness=float(max(1.3 / plane.span, 2.6 * finish.blur, 0.004)),
            monochrome=monochrome,
        )

    def _enamel(self, closed: Lips, middle: np.ndarray) -> np.ndarray:
        """The colour that the painter gives a plain band of teeth. From frame to frame only its shade changes."""
        bulge = np.outer(np.sin(np.linspace(0, np.pi, COLUMNS)) ** 0.7, (0, 1))
        lips = Lips(closed.upper - 0.02 * bulge, closed.lower + 0.07 * bulge)
        grid = canvas(lips)
        guide = guides(lips, grid, np.ones((grid.rows, grid.columns)))
        teeth = self._colours([self.around.sample(self.picture, grid.points())], [guide])[0][0]
        colour = grid.sample(teeth, (middle + np.outer(np.linspace(-0.1, 0.1, 7), (1, 0)) + (0, 0.025))[None])
        # On dark skin it leans to lavender. Teeth are never much cooler than the face, nor as pink as it.
        ivory = colour[0].mean(0)[0] * ((self.light[:3] + 0.01) / (self.light[0] + 0.01)) ** np.array([0, 0.12, 0.23])
        return np.clip(colour[0].mean(0), ivory * PINKEST, ivory).astype(np.float32)

    def _shade(self, teeth: np.ndarray) -> np.ndarray:
        return (teeth @ LUMA / self.level) ** 0.4

    def _colours(self, pictures: list[np.ndarray], guide: list[np.ndarray]) -> list[np.ndarray]:
        """The painter's colours of teeth and of cavity, for each picture."""
        batch = (np.stack(arrays) for arrays in (pictures, guide, [self.light] * len(pictures)))
        with inference(self.painter.device):
            colours = self.painter(*(torch.from_numpy(array).to(self.painter.device) for array in batch))
            return [colour.contiguous().cpu().numpy() for colour in colours]

    def _painted(self, expressions: list[Expression]) -> np.ndarray:
        """The painter's shade of the teeth and colour of the cavity, on each one's canvas."""
        pictures, guide = [], []
        for expression in expressions:
            grid = canvas(expression.lips)
            points = grid.points()
            upper, lower = self.upper_row.at(points)[..., 3], self.lower_row.at(points - expression.jaw)[..., 3]
            guide.append(guides(expression.lips, grid, upper + lower * (1 - upper)))
            pictures.append(self.around.sample(self.picture, points + expression.flow_at(points)))
        teeth, cavity = self._colours(pictures, guide)
        # Its cavity is a mean of throats and tongues. The tongue has a layer, so only the throat is wanted.
        brightest = 0.12 * float(self.light[:3] @ LUMA + 0.01)
        cavity = cavity * THROAT * ((1 + (cavity @ LUMA / brightest) ** 3) ** (-1 / 3))[..., None]
        return np.concatenate([self._shade(teeth)[..., None], cavity], -1)

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: Expression) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        gap, (across, drop), out = expression.lips.gap, expression.jaw.tolist(), expression.tongue
        pout = eased(expression.rounding, 0.4, 1) * eased(gap, 0.16, 0.06)
        now = interior.Moment(
            expression.edges,
            self.lighting.of(expression.lips),
            jaw=(across, drop),
            # A tongue stays low as the jaw begins to drop, and is seen only when light gets past the teeth.
            tongue_drop=0.03 - 0.25 * min(drop, 0.12) - 0.2 * min(out, 0.3),
            tongue_seen=min(1.0, 0.22 + 0.78 * eased(gap, 0.09, 0.24) + 3 * out),
            let_in=1 - 0.8 * pout,
        )
        interior.paint(pixels, places, self.interior, now)
