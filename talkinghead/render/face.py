"""One face of a scene: its pixels, sampled once through the flows of head and skin, with lids and mouth drawn in."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass

import numpy as np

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
from talkinghead.render.mouth.network import Look
from talkinghead.render.mouth.opening import Composed, Mouth
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.plane import FacePlane, pixel_places, transform
from talkinghead.render.scene import Controls, Picture, Window
from talkinghead.render.skin.creases import Creases
from talkinghead.render.warp import Warp

SIDES = ("Left", "Right")
LIT = (84, 72)  # the size at which light is looked up


@dataclass(frozen=True)
class FaceLayer:
    """A part that the layer is not handed stays as the picture has it."""

    plane: FacePlane  # of the portrait that the parts were made from
    mouth: Mouth | DrawnMouth | Muzzle
    eyes: Sequence[Eye | DrawnEye] = ()
    creases: Creases | None = None  # they lie where the portrait has the face
    head: Head | Steady | None = None  # it brings the person's pixels, so nothing is drawn without one
    fronts: Sequence[Front] = ()  # from back to front. They need a head that turns

    def draw(self, picture: Picture, controls: Controls) -> None:
        plane, head, shapes = self.plane, self.head, controls.shapes
        assert head is not None
        pixels, warp, fronts = picture.colours[head.window], head.warp(controls), []
        if isinstance(head, Head):
            fronts = [(front, *_placed(front, head, plane, warp, controls)) for front in self.fronts]
        expression, to_pixels = self.mouth.express(shapes, controls.relaxed), plane.to_pixels * (1, 1, 0)

        face = warp.window(self.mouth.skin.grid.corners(), 0, plane)
        mouth = warp.window(
            np.concatenate([expression.lips.upper, expression.lips.lower, self.mouth.extent]), 0.08, plane
        )
        reaches = ((eye, eye.reach(shapes)) for eye in self.eyes)
        lids = [(eye, warp.window(reach, 0.02, plane)) for eye, reach in reaches if reach is not None]
        if isinstance(expression, Composed):
            lit = warp.window(expression.canvas.corners(), 0, plane)
            lit_places = warp.shrunk(lit, LIT, plane.from_pixels)
        # Only the mouth needs the cut resolved pixel by pixel; elsewhere the nodes are close enough.
        mouth_places = warp.places(mouth, plane.from_pixels)
        warp.patch = transform(mouth_places + expression.flow_at(mouth_places), plane.to_pixels)
        warp.patch_corner, nodes = (mouth[0].start, mouth[1].start), warp.nodes_in(face)
        nodes += transform(expression.flow_at(transform(nodes, plane.from_pixels)), to_pixels)

        head.draw(picture, warp)
        if isinstance(expression, Composed):
            expression.light(picture.colours, _in_scene(lit, head.window), lit_places)
        if self.creases and self.creases.show(shapes):
            with _patch(pixels, face) as patch:
                self.creases.shade(patch, warp.places(face, plane.from_pixels), shapes)
        for eye, window in lids:
            with _patch(pixels, window) as patch:
                eye.draw(patch, warp.places(window, plane.from_pixels), shapes)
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
    front: Front, head: Head, plane: FacePlane, warp: Warp, controls: Controls
) -> tuple[tuple[int, int], np.ndarray]:
    """The row and column of the scene from which a thing shows, and the place in it of each pixel from there on."""
    if front.carrier is Carrier.HEAD:
        rows, columns = warp.window(front.outline, OVERHANG / 3, plane)
        places = warp.places((rows, columns))
    else:
        start = np.array([head.seen[1].start, head.seen[0].start])
        start = start - head.shoulders(controls) if front.carrier is Carrier.TRUNK else start
        outline = transform(front.outline, plane.to_pixels) - start
        (left, top), (right, bottom) = np.clip([outline.min(0) - 2, outline.max(0) + 3], 0, warp.shape[::-1]).astype(
            int
        )
        rows, columns = np.s_[top:bottom, left:right]
        places = pixel_places((bottom - top, right - left)) + (start + (left, top)).astype(np.float32)
    corner = int(head.window[0].start + rows.start), int(head.window[1].start + columns.start)
    return corner, places - (front.corner + plane.to_pixels[:, 2]).round().astype(np.float32)


def _in_scene(window: Window, within: Window) -> Window:
    rows, columns = (
        slice(part.start + int(whole.start), part.stop + int(whole.start))
        for part, whole in zip(window, within, strict=True)
    )
    return rows, columns


@contextmanager
def _patch(pixels: np.ndarray, window: Window) -> Iterator[np.ndarray]:
    """The window as an array of its own, as kernels need it, which is then put back."""
    patch = pixels[window].copy()
    yield patch
    pixels[window] = patch
