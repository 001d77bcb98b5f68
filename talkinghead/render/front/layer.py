"""Lifts what covers a face off the portrait, so that the face moves behind it."""

from dataclasses import replace
from enum import Enum, auto

import cv2
import numpy as np
from scipy.spatial import KDTree

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import smoothstep
from talkinghead.render.drawn.style import Style, style_of
from talkinghead.render.front.cover import Cover, find_cover
from talkinghead.render.front.network import STEP, VIEW, Segmenter
from talkinghead.render.head.body import touching_hand
from talkinghead.render.head.overhang import continued
from talkinghead.render.kernels.sampling import Texture
from talkinghead.render.masks import blurred, distance_to, rim_of
from talkinghead.render.matte.fill import painted_out
from talkinghead.render.matte.split import lifted_off
from talkinghead.render.plane import FacePlane, pixel_places, transform
from talkinghead.render.scene import Picture
from talkinghead.render.warp import Warp

DOUBT = 0.04  # eye spans by which the network's outline may be wrong
FRINGE = 0.012  # around a thing, in which the face has some of its colour
FADE = 0.12  # from the rim of the network's view, over which a thing passes into the rest of the person
OVERHANG = 0.15  # that are made up where the picture's edge cuts through a thing
SAMPLES = 3000  # of the colours on each side of the outline
NOISE_LEVELS = 4


class Carrier(Enum):
    HEAD = auto()
    TRUNK = auto()
    NOTHING = auto()


class Front:
    """One thing, as a layer."""

    def __init__(self, cut_out: np.ndarray, corner: np.ndarray, plane: FacePlane, carrier: Carrier) -> None:
        """`cut_out` is premultiplied RGBA, whose top left pixel is at the (x, y) `corner` of the portrait."""
        margin = round(OVERHANG * plane.span) + 1
        self.texture, self.carrier = Texture(continued(cut_out, margin, plane.span), margin, plane.span), carrier
        self.corner = corner - plane.to_pixels[:, 2]  # from between the eyes, so it holds in a crop
        outline = cv2.convexHull(cv2.findNonZero(cut_out[..., 3])).reshape(-1, 2)
        self.outline = transform(outline + corner, plane.from_pixels)

    def draw(self, picture: Picture, corner: tuple[int, int], places: np.ndarray) -> None:
        """Into the picture from a row and column on, where it shows `places` of the cut-out."""
        if places.size:
            self.texture.lay(picture.colours, picture.alpha, corner, Warp(places, 1, (len(places), places.shape[1])))


def _carrier(thing: np.ndarray, plane: FacePlane, image: np.ndarray) -> Carrier:
    """What comes in from below or from the side stands free of the head, unless the head rests on it."""
    places = VIEW.points()[thing]
    x, y = places.T
    free = (y > plane.points[lm.CHIN, 1] + 0.3) | (np.abs(x) > 1.1)
    if y.min() < 0.1 or not free.any() or touching_hand(image, plane) is not None:
        return Carrier.HEAD
    # What goes on beyond the view moves with the body there. Only a thing that is known whole can stay still.
    pixels, at_rim = transform(places, plane.to_pixels), distance_to(rim_of(thing.shape))[thing] * STEP < FADE
    return Carrier.TRUNK if (at_rim & ((pixels > 0) & (pixels < image.shape[1::-1])).all(1)).any() else Carrier.NOTHING


def _opacity(seen: np.ndarray, chance: np.ndarray, span: float) -> np.ndarray:
    """The network's rough outline, redrawn by whether each pixel's colour is found inside it or outside."""
    inside = chance > 0.5
    depth = (distance_to(~inside) - distance_to(inside)) / (DOUBT * span)
    core = min(1, 0.6 * depth.max())
    unsure, sides = (depth > -1.5) & (depth < core + 1), (depth > core, (depth < -1.5) & (depth > -3))
    if not all(side.any() for side in sides):
        return inside.astype(np.float32)
    own, other = (
        KDTree(seen[side][:: 1 + side.sum() // SAMPLES]).query(seen[unsure], 3, eps=1)[0].clip(max=255).mean(1)
        for side in sides
    )
    odds = np.where(depth > 0, 4, -4).astype(np.float32)
    odds[unsure] = 3 * np.log((other + NOISE_LEVELS) / (own + NOISE_LEVELS)) + 2 * depth[unsure] / core
    return smoothstep(blurred(odds.clip(-4, 4), 0.004 * span), -2, 2)


def _sketch_eyes(bare: np.ndarray, seen: np.ndarray, hidden: np.ndarray, places: np.ndarray, plane: FacePlane) -> None:
    """The mouth takes its black from the pupils and its white from the eyeballs, so hidden eyes need both."""
    for iris in plane.points[[lm.RIGHT_IRIS, lm.LEFT_IRIS]]:
        across, down = np.abs(places - iris).transpose(2, 0, 1)
        bare[hidden & (across < 0.13) & (down < 0.04)] = np.quantile(bare.mean(2), 0.95)
        bare[hidden & (np.hypot(across, down) < 0.05)] = np.quantile(seen, 0.02, (0, 1))


def _lift(image: np.ndarray, plane: FacePlane, cover: Cover, thing: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Paints the thing out of `image`. Gives it as premultiplied RGBA, and the corner at which that lies."""
    at, reach = transform(VIEW.points()[thing], plane.to_pixels), 4 * DOUBT * plane.span
    size = image.shape[1::-1]
    (left, top), (right, bottom) = np.clip([at.min(0) - reach, at.max(0) + reach], 0, size).astype(int)
    part = image[top:bottom, left:right]
    places = transform(pixel_places(part.shape) + (left, top), plane.from_pixels)
    away = distance_to(thing) * STEP
    within = smoothstep(distance_to(rim_of(thing.shape)) * STEP, 0, FADE)
    fields = np.dstack([cover.chance * (away < 3 * STEP), smoothstep(away, 3 * DOUBT, DOUBT), within])
    chance, near, within = cv2.split(VIEW.sample(fields.astype(np.float32), places))
    seen, soft = part.astype(np.float32), blurred(part, 0.5 * STEP * plane.span).astype(np.float32)
    guess = soft + near[..., None] * (255 * VIEW.sample(cover.behind, places) - soft)
    opacity = _opacity(seen, chance, plane.span)

    # What the guess lacks around the hole, pores included, is carried into it.
    hole = distance_to(opacity > 0.15) < FRINGE * plane.span + 1
    lacking = painted_out((seen - guess + 128).clip(0, 255).astype(np.uint8), hole, plane.span)
    bare = (seen + (hole * within)[..., None] * (guess + lacking - 128 - seen)).clip(0, 255).round().astype(np.uint8)
    _sketch_eyes(bare, part, distance_to(opacity < 1) > DOUBT * plane.span, places, plane)
    cut_out = lifted_off(part, bare, opacity * smoothstep(within, 0, 0.3))
    part[:] = bare
    return cut_out, np.array([left, top])


def uncovered(segmenter: Segmenter, avatar: Avatar, neutral: np.ndarray) -> tuple[Avatar, list[Front]]:
    """The portrait with its face filled in, and the things that were in front of it, from back to front.

    A clear face comes back as it is, and so does a drawing or an animal.
    """
    plane = FacePlane(avatar.points, neutral)
    cover = find_cover(segmenter, plane, avatar.image)
    if not cover.things.any() or avatar.head_outline is not None or style_of(avatar) is not Style.PHOTO:
        return avatar, []
    bare, fronts = avatar.image.copy(), list[Front]()
    for number in np.unique(cover.things[cover.things > 0]):
        thing = cover.things == number
        fronts.insert(0, Front(*_lift(bare, plane, cover, thing), plane, _carrier(thing, plane, avatar.image)))
    return replace(avatar, image=bare), fronts
