"""The head's depth, from the nose out to the hair and the ears."""

import cv2
import numpy as np
from scipy.ndimage import grey_dilation
from scipy.spatial import cKDTree

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import NECK, smoothstep
from talkinghead.render.masks import blurred, distance_to, polygon_mask
from talkinghead.render.plane import FacePlane

MAX_SLOPE = 2.6  # steeper, and the far cheek would fold over within the turns that are allowed
EAR_SLOPE, CROWN_SLOPE = 0.6, 1.4
SKULL_CENTRE = np.array([0, 0, -1.0])
DEEPENING = 0.3  # of the nose and the eye sockets, which the mesh and the smoothing both flatten


def _behind_glasses(depth: np.ndarray, places: np.ndarray, plane: FacePlane) -> np.ndarray:
    """Lays the part of the face that a frame covers in the frame's own plane."""
    eyes = [lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER]
    lenses = plane.placement.to_picture(plane.head[eyes] + (0, 0, 0.17))
    right, left = (plane.placement.to_picture(NECK)[2] - lenses[:, 2]) / plane.span
    x, y = places[..., 0] - 0.5 * plane.points[lm.NOSE_BRIDGE, 0], places[..., 1]
    flat = (left + right) / 2 + (left - right) * x - 0.2 * x**2
    return depth + (flat - depth) * smoothstep(np.abs(x), 0.85, 0.66) * smoothstep(np.abs(y - 0.03), 0.45, 0.24)


def depth_map(plane: FacePlane, mesh: np.ndarray, places: np.ndarray, person: np.ndarray, glasses: bool) -> np.ndarray:
    """How far each of a grid's `places` stands in front of the neck's pivot, in eye spans."""
    cell = float(np.linalg.norm(places[0, 1] - places[0, 0]))
    pivot = plane.placement.to_picture(NECK)[2]
    heights = (pivot - mesh[: lm.SKIN_COUNT, 2]) / plane.span
    away, nearest = cKDTree(plane.points[: lm.SKIN_COUNT]).query(places, 12)
    weights = np.exp((away[..., :1] ** 2 - away**2) / (2 * (0.04 + 0.3 * away[..., :1]) ** 2))
    face = (weights * heights[nearest]).sum(2) / weights.sum(2)
    face += DEEPENING * (face - blurred(face, 0.25 / cell))

    # A round skull's outline stays where it is in a turn, so the depth falls to the skull's centre there.
    outline = (pivot - plane.placement.to_picture(SKULL_CENTRE)[2]) / plane.span
    hull = cv2.convexHull(plane.points[: lm.SKIN_COUNT])[:, 0]
    steps = np.array([places[0, 1] - places[0, 0], places[1, 0] - places[0, 0]])
    from_face = cell * distance_to(polygon_mask((hull - places[0, 0]) @ np.linalg.inv(steps), person.shape))
    crown = smoothstep(places[..., 1], 0, -0.5)
    to_outline = np.minimum(cell * distance_to(~person), (0.45 + 0.4 * crown - from_face).clip(0))
    out = from_face / (from_face + to_outline + 1e-6)
    depth = outline + (face - outline) * (1 - out ** (1 + 0.5 * crown))
    # Ears and hair would stretch like rubber if they took the whole fall.
    depth = np.maximum(depth, face - from_face * (EAR_SLOPE + (CROWN_SLOPE - EAR_SLOPE) * crown))
    if glasses:
        depth = _behind_glasses(depth, places, plane)

    cone = -MAX_SLOPE * cell * np.hypot(*np.mgrid[-2:3, -2:3])
    for _ in range(4):
        depth = grey_dilation(depth, structure=cone, mode="nearest")
    return blurred(depth.astype(np.float32), 0.7)
