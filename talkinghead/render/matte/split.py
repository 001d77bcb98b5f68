"""Separates the person from the background, which stays still while they move."""

from dataclasses import replace

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, distance_to, polygon_mask, resized, shrunk
from talkinghead.render.matte.fill import painted_out, spread
from talkinghead.render.matte.matting import earrings, foreground, opacity
from talkinghead.render.matte.silhouette import likelihood, working
from talkinghead.render.plane import FacePlane, pixel_places, transform

# The most pixels for each eye span, and in all, at which each step works.
ROUGH = (80, 400_000)
QUICK = (48, 50_000)
EARRINGS = (120, 270_000)
FINE = (230, 1_200_000)
PLAIN_REACH = 0.3  # eye spans of a plain background that go along with the head, stray hairs and all


def _cut_out(colours: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return np.dstack([colours * alpha[..., None], 255 * alpha]).round().astype(np.uint8)


def is_cut_out(avatar: Avatar, span: float) -> bool:
    """Whether the picture's alpha outlines the person. A photo in a round or rounded frame has alpha too."""
    if avatar.alpha is None or (avatar.alpha < 128).mean() < 0.01 or (avatar.alpha < 128).all():
        return False
    shown = (avatar.alpha >= 128).astype(np.uint8)
    area, hull = int(shown.sum()), cv2.contourArea(cv2.convexHull(cv2.findNonZero(shown)))
    return area < 0.985 * hull or area < 5 * span**2


def _own_colours(avatar: Avatar) -> np.ndarray:
    """The picture without the white that it was laid on, run on into what is transparent."""
    if avatar.alpha is None:
        return avatar.image
    alpha = avatar.alpha[..., None].astype(np.float32) / 255
    colours = (255 - (255 - avatar.image) / np.maximum(alpha, 1 / 255)).clip(0, 255)
    return np.where(alpha > 0.03, colours, spread(colours, alpha[..., 0] > 0.5)).round().astype(np.uint8)


def _around_face(avatar: Avatar, neutral: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where hair can be, and where earrings can."""
    plane = FacePlane(avatar.points, neutral)
    x, y = cv2.split(transform(pixel_places(avatar.image.shape), plane.from_pixels))
    right, left = plane.points[[lm.RIGHT_CHEEK_EDGE, lm.LEFT_CHEEK_EDGE], 0]
    hair = (y < plane.points[lm.CHIN, 1]) & ~polygon_mask(avatar.points[lm.OVAL, :2], y.shape)
    hair &= (y < 0.7) | (x < right) | (x > left)
    return hair, (y > 0.35) & (y < 1.5) & (x > right - 0.35) & (x < left + 0.35)


def find_matte(avatar: Avatar, neutral: np.ndarray, careful: bool) -> np.ndarray:
    """The person's opacity, from 0 to 1. Over the portrait's own background, it need not be `careful`."""
    avatar, whole_span = replace(avatar, alpha=None), FacePlane(avatar.points, neutral).span
    small, _ = working(avatar, whole_span, ROUGH)
    rough = likelihood(small, FacePlane(small.points, neutral))
    small, span = working(avatar, whole_span, FINE if careful else QUICK)
    hair = _around_face(small, neutral)[0] & (avatar.head_outline is None)
    matte = opacity(small.image, resized(rough, hair.shape[::-1]), hair, span, careful)
    small, span = working(avatar, whole_span, FINE if careful else EARRINGS)
    matte = resized(matte, small.image.shape[1::-1])
    matte = np.maximum(matte, earrings(small.image, matte, _around_face(small, neutral)[1], span))
    return resized(matte, avatar.image.shape[1::-1])


def _hole(image: np.ndarray, matte: np.ndarray, span: float) -> np.ndarray:
    """What must not stay behind: the person, closely where the background has detail, and widely where it is plain."""
    small = shrunk(image, QUICK[0] / span).astype(np.float32)
    span *= small.shape[1] / image.shape[1]
    away = distance_to(resized((matte > 0.2).astype(np.float32), small.shape[1::-1]) > 0) / span
    detail = np.abs(small - blurred(small, 2)).max(2, keepdims=True)
    # In a tight crop all the background is near the person, and some must be left to fill the hole from.
    furthest = min(PLAIN_REACH, 0.5 * away.max())
    busy = spread(cv2.dilate(detail, np.ones((5, 5), np.uint8))[..., None], away > furthest)[..., 0]
    reach = 0.03 + (furthest - 0.03) * smoothstep(cv2.dilate(busy, np.ones((9, 9), np.uint8)), 4, 2)
    return resized(away - reach, image.shape[1::-1]) < 0


def lifted_off(image: np.ndarray, plate: np.ndarray, matte: np.ndarray) -> np.ndarray:
    """Premultiplied RGBA that gives the image when it is laid over the plate."""
    lifted = cv2.cvtColor(image, cv2.COLOR_RGB2RGBA)
    clear = (matte <= 0) & (cv2.cvtColor(plate, cv2.COLOR_RGB2RGBA).view(np.uint32) == lifted.view(np.uint32))[..., 0]
    lifted[clear], partly = 0, np.nonzero(~clear & (matte < 1))
    seen, behind = image[partly].astype(np.float32), plate[partly].astype(np.float32)
    # Whatever the plate lacks goes with the layer, at no less than the opacity that it needs to show.
    needed = np.maximum((behind - seen) / np.maximum(behind, 1), (seen - behind) / np.maximum(255 - behind, 1))
    alpha = np.ceil(255 * np.maximum.reduce([matte[partly], *needed.T]))[:, None]
    lifted[partly] = np.hstack([seen - behind * (1 - alpha / 255), alpha]).round().clip(0, 255)
    return lifted


def _lifted(image: np.ndarray, matte: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The person as premultiplied RGBA, and the background with them painted out. Together they give the picture."""
    hole = _hole(image, matte, span)
    plate = painted_out(image, hole, span)
    return lifted_off(image, plate, smoothstep(matte, 0.1, 0.7) * hole), plate


def split(
    avatar: Avatar, neutral: np.ndarray, box: tuple[int, int, int, int], keep_background: bool
) -> tuple[np.ndarray, np.ndarray | None]:
    """The person, who moves within `box`, as premultiplied RGBA, and the RGB background if one is kept."""
    span, size = FacePlane(avatar.points, neutral).span, avatar.image.shape[:2]
    colours = _own_colours(avatar)
    shown = np.ones(size, np.float32) if avatar.alpha is None else avatar.alpha / np.float32(255)
    if is_cut_out(avatar, span):
        return _cut_out(colours, shown), None
    avatar = replace(avatar, image=colours)
    if not keep_background:
        matte = find_matte(avatar, neutral, careful=True)
        return _cut_out(foreground(colours, matte), matte * shown), None
    near, window = avatar.cropped(*box), np.s_[box[1] : box[3], box[0] : box[2]]
    person, plate = np.zeros((*size, 4), np.uint8), colours.copy()
    person[window], plate[window] = _lifted(near.image, find_matte(near, neutral, careful=False), span)
    return person, plate
