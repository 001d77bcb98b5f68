"""A human mouth: the networks move and light the lower face, around rows of teeth that keep their own edges."""

from dataclasses import dataclass

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.rig import Rig
from talkinghead.render.kernels.grid import eased
from talkinghead.render.masks import blurred
from talkinghead.render.mouth import interior, look
from talkinghead.render.mouth.edges import COLUMNS, Lips, darkest_inside, find_lips
from talkinghead.render.mouth.finish import Finish
from talkinghead.render.mouth.interior import Interior
from talkinghead.render.mouth.lighting import Lighting
from talkinghead.render.mouth.network import Look
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.mouth.teeth import biting_edge, modelled_row, modelled_tongue, own_row
from talkinghead.render.plane import FacePlane, Grid, Layer, pixel_places
from talkinghead.render.scene import Window
from talkinghead.render.skin.backward import edges_of
from talkinghead.render.skin.flow import Expression, Skin

UPPER_EDGE = 0.038  # eye spans below the seam of closed lips, where a smile's upper teeth end
LONGEST_TEETH = 0.052
SEEN_THROAT = 0.7  # of the darkest colour in a filmed mouth: a wider one may be darker, but not much
SOFTNESS = 2.5  # half the width of an edge in a mouth, over the spread of the picture's sharpest edges


@dataclass(frozen=True)
class Composed(Expression):
    look: Layer
    canvas: Grid

    def light(self, pixels: np.ndarray, window: Window, places: np.ndarray) -> None:
        """Lights the skin in a window of RGB `pixels`. `places` are those of the face plane at a smaller copy of it."""
        rows, columns = window
        lines, box = pixels.reshape(len(pixels), -1), (rows.start, rows.stop, columns.start, columns.stop)
        interior.light(lines, box, places, self.look)

    def flow_at(self, places: np.ndarray) -> np.ndarray:
        steps = np.empty(places.shape, np.float32)
        interior.follow(self.flow, self.edges, self.look, np.ascontiguousarray(places, np.float32), steps)
        return steps


def upper_lip_share(lips: Lips, biting: np.ndarray | None) -> float:
    """How much of a portrait's lip gap its upper lip must close, to end where it belongs over the teeth."""
    if biting is None:
        return 0.3
    shown = biting[COLUMNS // 2 - 3 : COLUMNS // 2 + 4, 1].mean() - lips.upper[COLUMNS // 2, 1]
    return float(np.clip((shown - UPPER_EDGE) / lips.gap, 0.1, 0.45))


def _coarse_alpha(row: Layer) -> Layer:
    """With a clear rim, since a layer's edge goes on beyond it."""
    alpha = np.pad(blurred(row.values[..., 3], 0.3 * look.STEP * row.density)[1:-1, 1:-1], 1)
    return row._replace(values=alpha[..., None].astype(np.float32))


class Mouth:
    interior: Interior
    nose: np.ndarray
    has_teeth: bool  # the portrait's own
    darkest: np.ndarray

    def __init__(
        self, shape: Shape, network: Look, plane: FacePlane, image: np.ndarray, rig: Rig, other: "Mouth | None" = None
    ) -> None:
        """`other` is from another picture of the same person, which may show the teeth that this one does not."""
        lips = find_lips(plane, image)
        biting = biting_edge(plane, image, lips)
        self.skin = Skin(plane, lips, rig, shape, upper_lip_share(lips, biting), image)
        self.lighting, self.extent = Lighting(network, plane, image), np.empty((0, 2))  # it paints only at the lips
        grid, light = self.lighting.grid, self.lighting.light

        closed, finish = self.skin.closed, Finish(plane, image)
        seam = np.array([closed.upper[:, 0].mean(), closed.upper[COLUMNS // 2 - 4 : COLUMNS // 2 + 5, 1].mean()])
        # The front teeth stand ahead of the mouth's corners, which shows when the head is turned.
        seam[0] += 0.1 * plane.projection[2, 0]
        flesh = light[look.LIPS] / (light[look.WHITES] + 0.02)
        gums, (upper_edge, lower_edge) = 0.85 * flesh / (flesh.max() + 1e-6), self.skin.teeth_edges
        lower_row = modelled_row(plane, finish, seam + (0, lower_edge), gums, lower=True)
        self.nose, self.has_teeth = plane.points[lm.NOSE_BASE], biting is not None
        self.darkest = darkest_inside(plane, image, lips)
        if other:
            np.maximum(self.lighting.least_throat, SEEN_THROAT * other.darkest, out=self.lighting.least_throat)
        if other and other.has_teeth:
            (across, down), row = (self.nose - other.nose).tolist(), other.interior.upper_row
            # A closed bite can pass for one tall row, so no more of it is kept than anyone shows.
            longest = modelled_row(plane, finish, seam + (0, LONGEST_TEETH), gums, lower=False)
            places = pixel_places(row.values.shape) / row.density
            row = row._replace(left=row.left + across, top=row.top + down)
            upper_row = row._replace(values=row.values * longest.at(places + (row.left, row.top))[..., 3:])
        elif biting is None:
            upper_row = modelled_row(plane, finish, seam + (0, upper_edge), gums, lower=False)
        else:
            shown = grid.ys[:, None] < np.interp(grid.xs, *biting.T)
            lit = self.lighting(edges_of(lips), (grid.layer(shown), grid.layer(~shown)), (0.0, 0.0), 0 * grid.points())
            upper_row = own_row(plane, image, lips, biting, grid.layer(lit.values[..., look.TEETH : look.NEAR]))
            own = upper_row.at((biting[12:-12] - (0, 0.02))[None])[0]  # both rows are the same person's
            tint = np.median(own[:, :3] / own[:, 3:].clip(0.1), 0).clip(0.1)
            lower_row.values[..., :3] *= (tint / tint.mean()).clip(0.75, 1.25) * tint.mean().clip(0.7, 1.3)
        tongue = modelled_tongue(plane, finish, seam + (0, lower_edge))
        softness = float(max(1 / plane.span, SOFTNESS * finish.blur, 0.003))
        self.interior = Interior(upper_row, lower_row, tongue, softness)
        # The network is told where the teeth are as coarsely as it was in training.
        self.rows = _coarse_alpha(upper_row), _coarse_alpha(lower_row)

    def express(self, shapes: np.ndarray, relaxed: float) -> Composed:
        meshed, points = self.skin.express(shapes, relaxed), self.lighting.points
        meshed.jaw[1] += 0.04 * meshed.rounding  # a pout hides the lower row
        lit = self.lighting(meshed.edges, self.rows, tuple(meshed.jaw.tolist()), meshed.flow_at(points))
        return Composed(**vars(meshed), look=lit, canvas=self.lighting.grid)

    def paint(self, pixels: np.ndarray, places: np.ndarray, expression: Composed) -> None:
        """Paints into `pixels`, which lie at `places` of the face plane."""
        (across, drop), out = expression.jaw.tolist(), expression.tongue
        # The tongue rises to the upper teeth for "l", and passes over the lower ones for "th".
        raised = eased(out, 0.02, 0.15)
        tongue = (1 - raised) * 0.8 * drop + 0.025 + 0.025 * raised, 2.5 + 4 * raised, eased(out, 0.15, 0.27)
        # Training finds teeth by their colour, so the network never met those that a pout hides in the dark.
        shown = 1 - 0.85 * eased(expression.rounding, 0.2, 0.9) * eased(expression.lips.gap, 0.16, 0.05)
        moment = interior.Moment(expression.edges, expression.look, (across, drop), shown, *tongue)
        interior.paint(pixels, places, self.interior, moment)
