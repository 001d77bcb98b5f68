"""Chooses the video's size, and crops the portrait to its shape or finds the room that it takes between bars."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from talkinghead.core.options import DEFAULT_MAX_SIDE, Fit, Size
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import eye_span
from talkinghead.render.overlay.layout import HAIR, Box

HEADROOM = 0.04  # of the frame's height, above the crown

_LOWEST_CHIN = 0.88  # of the frame's height: headroom is not bought with the room that the jaw needs
_EARS = 0.2  # hair and ears beside the face mesh, in its widths
# Where the middle of the face goes in a crop, as a share of its width and height: hair needs less room than a neck.
_FACE_PLACE = np.array([0.5, 0.48])
_THINNEST_BARS = 0.01  # of a side. Thinner ones would look like a fault, so the portrait is cropped by that much.
_MARGIN = 0.6  # eye spans beyond a crop that may move into it: as far as the largest tilt swings the crown
_TRIM = 4  # pixels. A crop that takes less off a side only evens the size.


class Framing(NamedTuple):
    size: tuple[int, int]  # the video's width and height
    inner: tuple[int, int]  # those of the portrait in it, which are smaller if it is padded
    crop: tuple[int, int, int, int]  # left, top, right and bottom of the portrait's part that shows
    notices: tuple[str, ...]
    corner: tuple[int, int] = (0, 0)  # the (x, y) in the video at which that part starts

    @property
    def scale(self) -> float:
        left, top, right, bottom = self.crop
        return max(self.inner[0] / (right - left), self.inner[1] / (bottom - top))

    def shown(self, points: np.ndarray) -> np.ndarray:
        """Where places of the portrait are in the video."""
        start, end = np.reshape(self.crop, (2, 2))
        return (points[:, :2] - start) * self.inner / (end - start) + self.corner

    def with_margin(self, avatar: Avatar) -> tuple[Avatar, np.ndarray]:
        """The crop and a margin around it, at the video's scale, and the (x, y) at which the crop starts in that."""
        start, end = np.reshape(self.crop, (2, 2))
        spare = np.array([start, avatar.image.shape[1::-1] - end])
        margin = np.minimum(spare * (spare >= _TRIM), round(_MARGIN * eye_span(avatar.points)))
        scaled = np.rint(margin * self.inner / (end - start)).astype(int)
        width, height = (self.inner + scaled.sum(0)).tolist()
        return avatar.cropped(*(start - margin[0]), *(end + margin[1])).scaled((width, height)), scaled[0]


def head_of(avatar: Avatar) -> Box:
    """From crown to chin, in the portrait's pixels."""
    face = Box(*avatar.points[:, :2].min(0).tolist(), *avatar.points[:, :2].max(0).tolist())
    if avatar.head_outline is not None:
        return Box(*avatar.head_outline.min(0).tolist(), *avatar.head_outline.max(0).tolist())
    ears = _EARS * face.width
    return Box(face.left - ears, max(face.top - HAIR * face.height, 0), face.right + ears, face.bottom)


def lowered(offset: float, head: Box, height: int) -> float:
    """The offset of a head in a frame of that height, made larger as far as the crown needs and the chin allows."""
    return offset + max(0, min(HEADROOM * height - head.top, _LOWEST_CHIN * height - head.bottom) - offset)


def frame(
    avatar: Avatar, size: Size | None, aspect: Fraction | None = None, fit: Fit = "crop", stands: bool = False
) -> Framing:
    """A person who `stands` is cut out, so that a body that the portrait cuts off must not end in mid-air."""
    source = np.array(avatar.image.shape[1::-1])
    if isinstance(size, tuple):
        wanted = np.array(size)
        scale = (wanted / source).max()
    elif aspect is not None:
        shape = np.array([float(aspect), 1]) / max(float(aspect), 1)
        natural = (source / shape).max() if fit == "pad" else (source / shape).min()
        longer = max(int(size or min(natural + 1e-6, DEFAULT_MAX_SIDE)) // 2, 1) * 2
        wanted = np.rint(shape * longer / 2).astype(int) * 2
        scale = (wanted / source).max()
    else:
        scale = (size or min(source.max(), DEFAULT_MAX_SIDE)) / source.max()
        wanted = np.rint(source * scale).astype(int)
    # H.264 in yuv420p stores colour for blocks of 2 by 2 pixels.
    target = np.maximum(wanted // 2 * 2, 2)
    width, height = target.tolist()
    notices = list(avatar.notices)
    if size is not None and np.any(np.array(size) % 2):
        notices.append(f"Video needs even sides, so the size is {width}x{height}.")
    inner = _room(source, target) if fit == "pad" and (aspect or isinstance(size, tuple)) else (width, height)
    if inner != (width, height):
        stands = stands and (avatar.alpha is None or avatar.alpha[-1].any())
        corner = (width - inner[0]) // 2, (height - inner[1]) // (1 if stands else 2)
        return Framing((width, height), inner, (0, 0, source[0], source[1]), tuple(notices), corner)

    # An odd row is trimmed: squeezing it in would blur every pixel.
    crop = np.clip(np.rint(target / scale).astype(int), 1, source)
    low, high = avatar.points[:, :2].min(axis=0), avatar.points[:, :2].max(axis=0)
    x, y = crop * _FACE_PLACE - (low + high) / 2
    left, top = np.clip(np.rint([-x, -lowered(y, head_of(avatar), crop[1])]).astype(int), 0, source - crop)
    if np.any(crop < np.minimum(high - low, source - 2)):
        notices.append(f"A {width}x{height} crop cuts off part of the face. Use --fit pad, or another shape.")
    return Framing(inner, inner, (left, top, left + crop[0], top + crop[1]), tuple(notices))


def _room(source: np.ndarray, target: np.ndarray) -> tuple[int, int]:
    """The (width, height) that a whole portrait of size `source` takes in a video of size `target`."""
    inner = np.maximum(np.rint(source * (target / source).min()).astype(int), 2)
    width, height = np.where(target - inner <= np.maximum(_THINNEST_BARS * target, 2), target, inner).tolist()
    return width, height
