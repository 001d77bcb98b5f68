"""How much of a picture moves with the head."""

import numpy as np

from talkinghead.face.avatar import Avatar
from talkinghead.render.plane import FacePlane, transform

REACH = (-3.6, -3.6, 3.6, 5.5)  # left, top, right and bottom, in the face plane
AROUND_MARKED = 1.5  # eye spans beyond the outline of a marked head


def reach(avatar: Avatar, plane: FacePlane) -> np.ndarray:
    """REACH, widened for a head that is larger than a human's."""
    if avatar.head_outline is None:
        return np.array(REACH)
    places = transform(avatar.head_outline, plane.from_pixels)
    return np.r_[
        np.minimum(REACH[:2], places.min(0) - AROUND_MARKED), np.maximum(REACH[2:], places.max(0) + AROUND_MARKED)
    ]


def moving_box(avatar: Avatar, plane: FacePlane) -> tuple[int, int, int, int]:
    """Left, top, right and bottom pixels of the part of the picture that can change."""
    left, top, right, bottom = reach(avatar, plane)
    corners = transform(np.array([[left, top], [right, top], [left, bottom], [right, bottom]]), plane.to_pixels)
    return tuple(
        np.r_[corners.min(0).clip(0), np.minimum(corners.max(0), avatar.image.shape[1::-1])].astype(int).tolist()
    )
