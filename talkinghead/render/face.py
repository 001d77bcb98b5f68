"""The expression: where the skin's pixels come from, and the mouth and the lids that are drawn over them."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.drawn.eyes import DrawnEye
from talkinghead.render.drawn.mouth import DrawnMouth
from talkinghead.render.drawn.muzzle import Muzzle
from talkinghead.render.drawn.skin import DrawnExpression
from talkinghead.render.drawn.style import Style, style_of, with_drawn_eyes
from talkinghead.render.eyes.eye import Eye
from talkinghead.render.kernels.compile import kernel
from talkinghead.render.kernels.grid import Affine, Box, flat, layer_on, mapped
from talkinghead.render.mouth.opening import Mouth
from talkinghead.render.mouth.painter import Painter
from talkinghead.render.plane import FacePlane, transform
from talkinghead.render.skin import sheets
from talkinghead.render.skin.creases import Creases
from talkinghead.render.skin.flow import Expression

Window = tuple[slice, slice]
SIDES = ("Left", "Right")


@dataclass(frozen=True)
class Posed:
    """What `Face.move` found out and `Face.draw` needs: each part's pixels, and their places in the face plane."""

    shapes: np.ndarray
    expression: Expression | DrawnExpression
    skin: tuple[Window, np.ndarray]  # its places are pixels of the portrait
    mouth: tuple[Window, np.ndarray]
    eyes: list[tuple[Eye | DrawnEye, Window, np.ndarray]]


@kernel
def _box(places: np.ndarray, to_pixels: Affine, sources: np.ndarray, reach: float) -> Box:
    rows, columns, _ = sources.shape
    top, bottom, left, right = float(rows), 0.0, float(columns), 0.0
    for index in range(len(places)):
        x, y = resting = mapped(to_pixels, places[index, 0], places[index, 1])
        for _ in range(3):
            row, column = min(max(int(y + 0.5), 0), rows - 1), min(max(int(x + 0.5), 0), columns - 1)
            x, y = column + resting[0] - sources[row, column, 0], row + resting[1] - sources[row, column, 1]
        top, bottom, left, right = min(top, y), max(bottom, y), min(left, x), max(right, x)
    row, column = min(max(int(top - reach), 0), rows - 1), min(max(int(left - reach), 0), columns - 1)
    return row, min(max(int(bottom + reach), row + 1), rows), column, min(max(int(right + reach), column + 1), columns)


class Face:
    def __init__(self, avatar: Avatar, plane: FacePlane, rig: Rig, painter: Painter) -> None:
        self.plane = plane
        self.style, image = style_of(avatar), avatar.image
        self.mouth: Mouth | DrawnMouth | Muzzle
        self.eyes: list[Eye | DrawnEye]
        self.creases: Creases | None = None
        self.extent = np.empty((0, 2))  # what the mouth paints besides its lips
        if self.style is Style.FLAT:
            if avatar.head_outline is None:
                plane = copy(plane)
                plane.points = transform(with_drawn_eyes(avatar)[:, :2], plane.from_pixels)
            self.mouth = drawn = DrawnMouth(plane, image, rig)
            self.extent = drawn.extent
            self.eyes = [DrawnEye(plane, image, side, drawn.pen, drawn.drawn.skin) for side in SIDES]
        elif self.style is Style.ANIMAL:
            self.mouth = muzzle = Muzzle(plane, image, rig)
            self.eyes = [DrawnEye(plane, image, side, muzzle.pen, None) for side in SIDES]
        else:
            self.mouth = Mouth(painter, plane, image, rig)
            self.eyes = [Eye(plane, image, rig, side) for side in SIDES]
            self.creases = Creases(plane, image, rig.neutral)
        self.skin = self.mouth.skin
        self.corners = self.skin.points[[0, 0, -1, -1], [0, -1, 0, -1]]
        self.stride = max(1, round(self.skin.grid.step * plane.span))

    def _window(self, places: np.ndarray, margin: float, sources: np.ndarray) -> Window:
        """The pixels where those places of the face plane are, now that the head has moved."""
        places, reach = np.ascontiguousarray(places, np.float32), margin * self.plane.span + 2
        top, bottom, left, right = _box(places, flat(self.plane.to_pixels), sources, reach)
        return np.s_[top:bottom, left:right]

    def move(self, sources: np.ndarray, shapes: np.ndarray, relaxed: float) -> Posed:
        """Adds the expression to `sources`, the places that the turned head's pixels come from."""
        expression, grid = self.skin.express(shapes, relaxed), self.skin.grid
        lips = expression.lips
        to_pixels = self.plane.to_pixels * (1, 1, 0)  # for displacements

        face = self._window(self.corners, 0, sources)
        mouth = self._window(np.concatenate([lips.upper, lips.lower, self.extent]), 0.08, sources)
        reaches = ((eye, eye.reach(shapes)) for eye in self.eyes)
        lids = [(eye, self._window(reach, 0.02, sources)) for eye, reach in reaches if reach is not None]
        mouth_places = transform(sources[mouth], self.plane.from_pixels)
        mouth_sources = sources[mouth] + transform(expression.flow_at(mouth_places), to_pixels)
        # Only the mouth needs the cut resolved pixel by pixel; elsewhere the grid is fine enough.
        coarse = transform(expression.flow_at(self.skin.points), to_pixels)
        box = face[0].start, face[0].stop, face[1].start, face[1].stop
        sheets.displace(sources, box, flat(self.plane.from_pixels), layer_on(grid, coarse), self.stride)
        sources[mouth] = mouth_sources
        eyes = [(eye, window, transform(sources[window], self.plane.from_pixels)) for eye, window in lids]
        return Posed(shapes, expression, (face, sources[face]), (mouth, mouth_places), eyes)

    def draw(self, pixels: np.ndarray, posed: Posed) -> None:
        """Draws creases, lids and the inside of the mouth into the RGB `pixels` that were sampled."""
        if self.creases:
            self.creases.shade(pixels[posed.skin[0]], posed.skin[1], posed.shapes)
        for eye, window, places in posed.eyes:
            eye.draw(pixels[window], places, posed.shapes)
        window, places = posed.mouth
        self.mouth.paint(pixels[window], places, posed.expression)  # type: ignore[arg-type]  # its own skin made it
