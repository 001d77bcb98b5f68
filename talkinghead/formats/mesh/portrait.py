"""The part of a portrait that textures the head."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar, yaw_deg
from talkinghead.face.geometry import eye_span, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.drawn.line import read_lips
from talkinghead.render.drawn.style import Style, style_of, with_drawn_eyes
from talkinghead.render.masks import distance_to
from talkinghead.render.matte.fill import spread
from talkinghead.render.matte.silhouette import likelihood
from talkinghead.render.mouth.edges import Lips, find_lips
from talkinghead.render.plane import FacePlane, transform

MAX_PIXELS = 2048
TURNED_DEG = 14  # from here on, the picture holds too little of the far cheek
# In eye spans.
AROUND_FACE = 1.0
FRINGE = 0.025  # of the person's edge, where the background shows through
LIP_INSET = 0.006  # so that no sliver of a tooth stays on a lip


class Portrait:
    def __init__(self, avatar: Avatar, rig: Rig) -> None:
        avatar = _around_face(avatar)
        flat = style_of(avatar) is Style.FLAT
        if flat and avatar.head_outline is None:
            avatar = replace(avatar, points=with_drawn_eyes(avatar))
        plane = FacePlane(avatar.points, rig.neutral)
        self.placement, self.picture = plane.placement, avatar.image
        self.person = (likelihood(avatar, plane) if avatar.alpha is None else avatar.alpha / 255) > 0.5
        # Whatever triangle strays past the person's edge gets their colours, and not the room's.
        kept = distance_to(~self.person) > (0 if flat else FRINGE * plane.span)
        self.image = spread(avatar.image, kept).round().clip(0, 255).astype(np.uint8) if kept.any() else avatar.image
        places = _on_drawn_lips(plane, avatar.image) if flat else _on_lips(plane.points, find_lips(plane, avatar.image))
        self.head = self.placement.to_head(np.column_stack([transform(places, plane.to_pixels), avatar.points[:, 2]]))
        yaw = yaw_deg(avatar.points)
        self.far_side = float(np.sign(yaw)) if abs(yaw) > TURNED_DEG else 0.0  # the sign of X there, if it is hidden

    def pixels(self, head: np.ndarray) -> np.ndarray:
        return self.placement.to_picture(head)[..., :2]

    def at(self, values: np.ndarray, pixels: np.ndarray) -> np.ndarray:
        """The nearest of `values`, which are laid out as the picture is."""
        x, y = np.moveaxis(pixels.round().astype(int).clip(0, np.array(values.shape[1::-1]) - 1), -1, 0)
        return values[y, x]


def _around_face(avatar: Avatar) -> Avatar:
    room = AROUND_FACE * eye_span(avatar.points)
    left, top = (avatar.points[:, :2].min(0) - room).clip(0).astype(int)
    right, bottom = (avatar.points[:, :2].max(0) + room).astype(int)
    avatar = avatar.cropped(left, top, right, bottom)
    height, width = avatar.image.shape[:2]
    factor = MAX_PIXELS / max(width, height)
    return avatar.scaled((round(factor * width), round(factor * height))) if factor < 1 else avatar


def _on_lips(places: np.ndarray, lips: Lips) -> np.ndarray:
    """The mesh in the face plane, with its lips parting just where the picture's do."""
    places, inset = places.copy(), LIP_INSET * (lips.gap > 0)
    for side, (runs, outward) in enumerate(((lm.UPPER_LIP_RUNS, -1), (lm.LOWER_LIP_RUNS, 1))):
        rows = np.array(runs)[:, 1:-1]
        edge = lips.heights(places[rows[0], 0])[side] + outward * inset
        outline = edge + outward * np.maximum(outward * (places[rows[-1], 1] - edge), 0.015)
        places[rows, 1] = np.linspace(edge, outline, len(rows))
    return places


def _on_drawn_lips(plane: FacePlane, image: np.ndarray) -> np.ndarray:
    """A drawn mouth may curve far from the mesh's, so the skin around it comes along."""
    seam = read_lips(plane, image).seam
    meshed = (plane.points[lm.UPPER_INNER] + plane.points[lm.LOWER_INNER]) / 2
    xs = np.interp(meshed[:, 0], meshed[[0, -1], 0], seam[[0, -1], 0])
    shifts = np.column_stack([xs, np.interp(xs, *seam.T)]) - meshed
    distances = cdist(plane.points, meshed)
    weights, follows = (distances + 0.01) ** -4, smoothstep(distances.min(1, keepdims=True), 0.45, 0.05)
    return _on_lips(plane.points + follows * (weights @ shifts) / weights.sum(1, keepdims=True), Lips(seam, seam))
