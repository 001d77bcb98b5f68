"""One face of a scene: its pixels, sampled once through the flows of head and skin, with lids and mouth drawn in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.core.compile import kernel
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.drawn.eyes import DrawnEye
from talkinghead.render.drawn.mouth import DrawnMouth, Muzzle
from talkinghead.render.drawn.style import Style, style_of, with_drawn_eyes
from talkinghead.render.eyes.eye import Eye
from talkinghead.render.eyes.network import LidPainter
from talkinghead.render.front.layer import OVERHANG, Carrier, Front
from talkinghead.render.head.steady import Steady
from talkinghead.render.head.turn import Head
from talkinghead.render.kernels.grid import Affine, Box, flat, mapped
from talkinghead.render.mouth.look import Look
from talkinghead.render.mouth.opening import Composed, Mouth
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.plane import FacePlane, pixel_places, transform
from talkinghead.render.scene import Controls, Picture, Window
from talkinghead.render.skin import backward
from talkinghead.render.skin.creases import Creases

SIDES = ("Left", "Right")
LIT = (84, 72)  # the size at which light is looked up


@dataclass(frozen=True)
class FaceLayer:
    """A part that the layer is not handed stays as the source has it."""

    plane: FacePlane  # of the portrait that the parts were made from
    mouth: Mouth | DrawnMouth | Muzzle
    eyes: Sequence[Eye | DrawnEye] = ()
    creases: Creases | None = None  # they lie where the portrait has the face
    head: Head | Steady | None = None  # it brings the person's pixels. Without one, they are the source's
    fronts: Sequence[Front] = ()  # from back to front. They need a head

    def draw(self, picture: Picture, points: np.ndarray, controls: Controls) -> None:
        """Draws into `picture`, in which the source has this face at `points`."""
        plane = self.plane if self.head else FacePlane(points, self.plane.neutral)
        head = self.head or Steady(picture.colours, plane.span)
        pixels, sources, fronts = picture.colours[head.window], head.sources(controls), []
        if isinstance(head, Head):
            fronts = [(front, *_placed(front, head, plane, sources, controls)) for front in self.fronts]
        shapes, skin = controls.shapes, self.mouth.skin
        expression, to_pixels = self.mouth.express(shapes, controls.relaxed), plane.to_pixels * (1, 1, 0)

        face = _window(skin.grid.corners(), 0, plane, sources)
        lips = np.concatenate([expression.lips.upper, expression.lips.lower, self.mouth.extent])
        mouth = _window(lips, 0.08, plane, sources)
        reaches = ((eye, eye.reach(shapes)) for eye in self.eyes)
        lids = [(eye, _window(reach, 0.02, plane, sources)) for eye, reach in reaches if reach is not None]
        if isinstance(expression, Composed):
            lit = _window(expression.canvas.corners(), 0, plane, sources)
            lit_places = transform(cv2.resize(sources[lit], LIT), plane.from_pixels)
        mouth_places = transform(sources[mouth], plane.from_pixels)
        mouth_sources = sources[mouth] + transform(expression.flow_at(mouth_places), to_pixels)
        # Only the mouth needs the cut resolved pixel by pixel; elsewhere the grid is fine enough.
        coarse = skin.grid.layer(transform(expression.flow_at(skin.points), to_pixels))
        box, stride = (face[0].start, face[0].stop, face[1].start, face[1].stop), round(skin.grid.step * plane.span)
        backward.displace(sources, box, flat(plane.from_pixels), coarse, max(4, stride))
        sources[mouth] = mouth_sources

        head.draw(picture, sources)
        if isinstance(expression, Composed):
            with _patch(pixels, lit) as patch:
                expression.light(patch, lit_places)
        if self.creases:
            self.creases.shade(pixels[face], sources[face], shapes)
        for eye, window in lids:
            with _patch(pixels, window) as patch:
                eye.draw(patch, transform(sources[window], plane.from_pixels), shapes)
        with _patch(pixels, mouth) as patch:
            self.mouth.paint(patch, mouth_places, expression)  # type: ignore[arg-type]  # its own skin made it
        for front, corner, places in fronts:
            front.draw(picture, corner, places)


def face_of(
    avatar: Avatar, rig: Rig, shape: Shape, look: Look, lids: LidPainter, teeth: Avatar | None = None
) -> FaceLayer:
    """A layer with the mouth and the eyes that suit the avatar's style, and as yet no head.

    `teeth` is another picture of the same person, which shows them.
    """
    plane, style, image = FacePlane(avatar.points, rig.neutral), style_of(avatar), avatar.image
    if style is Style.PHOTO:
        eyes = [Eye(lids, plane, image, rig, side) for side in SIDES]
        other = Mouth(shape, look, FacePlane(teeth.points, rig.neutral), teeth.image, rig) if teeth else None
        return FaceLayer(plane, Mouth(shape, look, plane, image, rig, other), eyes, Creases(plane, image, rig.neutral))
    if style is Style.ANIMAL:
        muzzle = Muzzle(plane, image, rig)
        return FaceLayer(plane, muzzle, [DrawnEye(plane, image, side, muzzle.pen, None) for side in SIDES])
    drawn = copy(plane)
    if avatar.head_outline is None:
        drawn.points = transform(with_drawn_eyes(avatar)[:, :2], plane.from_pixels)
    mouth = DrawnMouth(drawn, image, rig)
    return FaceLayer(plane, mouth, [DrawnEye(drawn, image, side, mouth.pen, mouth.drawn.skin) for side in SIDES])


def _placed(
    front: Front, head: Head, plane: FacePlane, sources: np.ndarray, controls: Controls
) -> tuple[tuple[int, int], np.ndarray]:
    """The row and column of the scene from which a thing shows, and the place in it of each pixel from there on."""
    if front.carrier is Carrier.HEAD:
        rows, columns = _window(front.outline, OVERHANG / 3, plane, sources)
        places = sources[rows, columns]
    else:
        start = np.array([head.seen[1].start, head.seen[0].start])
        start = start - head.shoulders(controls) if front.carrier is Carrier.TRUNK else start
        outline = transform(front.outline, plane.to_pixels) - start
        (left, top), (right, bottom) = np.clip(
            [outline.min(0) - 2, outline.max(0) + 3], 0, sources.shape[1::-1]
        ).astype(int)
        rows, columns = np.s_[top:bottom, left:right]
        places = pixel_places((bottom - top, right - left)) + (start + (left, top)).astype(np.float32)
    corner = int(head.window[0].start + rows.start), int(head.window[1].start + columns.start)
    return corner, places - (front.corner + plane.to_pixels[:, 2]).round().astype(np.float32)


@contextmanager
def _patch(pixels: np.ndarray, window: Window) -> Iterator[np.ndarray]:
    """The window as an array of its own, as kernels need it, which is then put back."""
    patch = pixels[window].copy()
    yield patch
    pixels[window] = patch


def _window(places: np.ndarray, margin: float, plane: FacePlane, sources: np.ndarray) -> Window:
    """The pixels where those places of the face plane are, now that the head has moved."""
    places, reach = np.ascontiguousarray(places, np.float32), margin * plane.span + 2
    top, bottom, left, right = _box(places, flat(plane.to_pixels), sources, reach)
    return np.s_[top:bottom, left:right]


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
