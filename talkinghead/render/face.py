"""The expression: where the skin's pixels come from, and the mouth and the lids that are drawn over them."""

from copy import copy
from dataclasses import dataclass

import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.creases import Creases
from talkinghead.render.drawn_eyes import DrawnEye
from talkinghead.render.drawn_mouth import DrawnMouth
from talkinghead.render.drawn_skin import DrawnExpression
from talkinghead.render.eyes import Eye
from talkinghead.render.mouth import Mouth
from talkinghead.render.muzzle import Muzzle
from talkinghead.render.painter import Painter
from talkinghead.render.plane import FacePlane, transform
from talkinghead.render.skin import Expression
from talkinghead.render.style import Style, style_of, with_drawn_eyes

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

    def _window(self, places: np.ndarray, margin: float, head_flow: np.ndarray) -> Window:
        """The pixels where those places of the face plane are, now that the head has moved."""
        limit = np.array(head_flow.shape[1::-1])
        resting = moved = transform(places, self.plane.to_pixels)
        for _ in range(3):
            x, y = moved.round().astype(int).clip(0, limit - 1).T
            moved = resting - head_flow[y, x]
        reach = margin * self.plane.span + 2
        left, top = (moved.min(0) - reach).astype(int).clip(0, limit - 1)
        right, bottom = (moved.max(0) + reach).astype(int).clip((left + 1, top + 1), limit)
        return np.s_[top:bottom, left:right]

    def move(self, sources: np.ndarray, head_flow: np.ndarray, shapes: np.ndarray, relaxed: float) -> Posed:
        """Adds the expression to `sources`, the places that the turned head's pixels come from."""
        expression, grid = self.skin.express(shapes, relaxed), self.skin.grid
        lips = expression.lips
        to_pixels = self.plane.to_pixels * (1, 1, 0)  # for displacements

        face = self._window(self.skin.points[[0, 0, -1, -1], [0, -1, 0, -1]], 0, head_flow)
        mouth = self._window(np.vstack([lips.upper, lips.lower, self.extent]), 0.08, head_flow)
        mouth_places = transform(sources[mouth], self.plane.from_pixels)
        mouth_sources = sources[mouth] + transform(expression.flow_at(mouth_places), to_pixels)
        # Only the mouth needs the cut resolved pixel by pixel; elsewhere the grid is fine enough.
        coarse = transform(expression.flow_at(self.skin.points), to_pixels)
        sources[face] += grid.sample(coarse, transform(sources[face], self.plane.from_pixels))
        sources[mouth] = mouth_sources

        eyes = []
        for eye in self.eyes:
            if (reach := eye.reach(shapes)) is not None:
                window = self._window(reach, 0.02, head_flow)
                eyes.append((eye, window, transform(sources[window], self.plane.from_pixels)))
        return Posed(shapes, expression, (face, sources[face]), (mouth, mouth_places), eyes)

    def draw(self, pixels: np.ndarray, posed: Posed) -> None:
        """Draws creases, lids and the inside of the mouth into the RGB `pixels` that were sampled."""
        if self.creases:
            self.creases.shade(pixels[posed.skin[0]], posed.skin[1], posed.shapes)
        for eye, window, places in posed.eyes:
            eye.draw(pixels[window], places, posed.shapes)
        window, places = posed.mouth
        self.mouth.paint(pixels[window], places, posed.expression)  # type: ignore[arg-type]  # its own skin made it
