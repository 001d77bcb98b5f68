"""One face of a scene: its pixels, sampled once through the flows of head and skin, with lids and mouth drawn in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.render.drawn.eyes import DrawnEye
from talkinghead.render.drawn.mouth import DrawnMouth, Muzzle
from talkinghead.render.drawn.style import Style, style_of, with_drawn_eyes
from talkinghead.render.eyes.eye import Eye
from talkinghead.render.head.turn import Head
from talkinghead.render.kernels.compile import kernel
from talkinghead.render.kernels.grid import Affine, Box, flat, mapped
from talkinghead.render.masks import remap
from talkinghead.render.mouth.opening import Mouth
from talkinghead.render.mouth.painter import Painter
from talkinghead.render.plane import FacePlane, pixel_places, transform
from talkinghead.render.scene import Controls, Picture, Window
from talkinghead.render.skin import backward
from talkinghead.render.skin.creases import Creases

SIDES = ("Left", "Right")


@dataclass(frozen=True)
class FaceLayer:
    """A part that the layer is not handed stays as the source has it."""

    plane: FacePlane  # of the portrait that the parts were made from
    mouth: Mouth | DrawnMouth | Muzzle
    eyes: Sequence[Eye | DrawnEye] = ()
    creases: Creases | None = None  # they lie where the portrait has the face
    head: Head | None = None  # it brings the person's pixels. Without one, the face is where the source has it

    def draw(self, picture: Picture, points: np.ndarray, controls: Controls) -> None:
        """Draws into `picture`, in which the source has this face at `points`."""
        if self.head:
            plane, pixels = self.plane, picture.colours[self.head.window]
            sources = self.head.sources(controls.pose, controls.breath)
        else:
            plane, pixels = FacePlane(points, self.plane.neutral), picture.colours
            sources = pixel_places(pixels.shape)
        shapes, skin = controls.shapes, self.mouth.skin
        expression, to_pixels = skin.express(shapes, controls.relaxed), plane.to_pixels * (1, 1, 0)

        face = _window(skin.grid.corners(), 0, plane, sources)
        lips = np.concatenate([expression.lips.upper, expression.lips.lower, self.mouth.extent])
        mouth = _window(lips, 0.08, plane, sources)
        reaches = ((eye, eye.reach(shapes)) for eye in self.eyes)
        lids = [(eye, _window(reach, 0.02, plane, sources)) for eye, reach in reaches if reach is not None]
        mouth_places = transform(sources[mouth], plane.from_pixels)
        mouth_sources = sources[mouth] + transform(expression.flow_at(mouth_places), to_pixels)
        # Only the mouth needs the cut resolved pixel by pixel; elsewhere the grid is fine enough.
        coarse = skin.grid.layer(transform(expression.flow_at(skin.points), to_pixels))
        box, stride = (face[0].start, face[0].stop, face[1].start, face[1].stop), round(skin.grid.step * plane.span)
        backward.displace(sources, box, flat(plane.from_pixels), coarse, max(1, stride))
        sources[mouth] = mouth_sources

        if self.head:
            self.head.draw(picture, sources)
        else:
            pixels[face] = remap(pixels, sources[face], cv2.INTER_CUBIC)
        if self.creases:
            self.creases.shade(pixels[face], sources[face], shapes)
        for eye, window in lids:
            with _patch(pixels, window) as patch:
                eye.draw(patch, transform(sources[window], plane.from_pixels), shapes)
        with _patch(pixels, mouth) as patch:
            self.mouth.paint(patch, mouth_places, expression)  # type: ignore[arg-type]  # its own skin made it


def face_of(avatar: Avatar, rig: Rig, painter: Painter) -> FaceLayer:
    """A layer with the mouth and the eyes that suit the avatar's style, and as yet no head."""
    plane, style, image = FacePlane(avatar.points, rig.neutral), style_of(avatar), avatar.image
    if style is Style.PHOTO:
        eyes = [Eye(plane, image, rig, side) for side in SIDES]
        return FaceLayer(plane, Mouth(painter, plane, image, rig), eyes, Creases(plane, image, rig.neutral))
    if style is Style.ANIMAL:
        muzzle = Muzzle(plane, image, rig)
        return FaceLayer(plane, muzzle, [DrawnEye(plane, image, side, muzzle.pen, None) for side in SIDES])
    drawn = copy(plane)
    if avatar.head_outline is None:
        drawn.points = transform(with_drawn_eyes(avatar)[:, :2], plane.from_pixels)
    mouth = DrawnMouth(drawn, image, rig)
    return FaceLayer(plane, mouth, [DrawnEye(drawn, image, side, mouth.pen, mouth.drawn.skin) for side in SIDES])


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
