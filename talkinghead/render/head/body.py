"""What turns with the skull, what stays with the shoulders, and how the neck and long hair bend between them."""

import cv2
import numpy as np
from scipy.spatial import cKDTree

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.tracker import hands
from talkinghead.render.masks import blurred, diffused, distance_to, joined_to
from talkinghead.render.plane import FacePlane, Grid, transform

# The eye spans over which each material gives up the head's motion.
CLOTH_GIVE, SKIN_GIVE, HAIR_GIVE, ARM_GIVE = 0.05, 0.3, 0.7, 1.5
AIR_STIFFNESS = 0.03  # against the person's 1: an earring hangs from the ear, and not from the shoulder below it
ALIKE = 7.0  # in CIELAB
# What each value of the pose does to the x and y of what hangs beside the face, in eye spans. Hair swings sideways more
# than it bounces, and it hangs from above and in front of the neck's pivot.
EARS = np.array([[0, 0.008, -0.015, 1, 0, 0], [0.003, 0, 0, 0, -0.4, 0]])


def skull(plane: FacePlane, places: np.ndarray) -> np.ndarray:
    """Which places turn as one solid: all that is above the jaw, and beside it all that is above the shoulders."""
    jaw = plane.points[lm.OVAL[8:29]][::-1]
    x, y = places[..., 0] - jaw[:, 0].mean(), places[..., 1]
    jaw_y = np.interp(places[..., 0], np.maximum.accumulate(jaw[:, 0]), jaw[:, 1], left=0, right=0)
    sides = 0.7 - 0.7 * (np.abs(x) - 1).clip(0)
    upright = transform(places, plane.to_pixels * (1, 1, 0))[..., 1] / plane.span  # shoulders do not tilt with the head
    return (y < jaw_y + 0.05) | (np.maximum(y, upright) < sides)


def touching_hand(image: np.ndarray, plane: FacePlane) -> np.ndarray | None:
    """The wrist of a hand that the head rests on, and the place on the jaw where it does, in the face plane."""
    view = Grid.over(-1.6, 0, 1.6, 3.2, 1 / 64)
    for joints in hands((255 * plane.crop(image, view)).astype(np.uint8)):
        places = joints * view.step + (view.left, view.top)
        away, nearest = cKDTree(plane.points).query(places)
        # The fingers are only guessed where the chin hides them. With its wrist on the face, it is no hand at all.
        if away.min() < 0.2 and away[0] > 0.25:
            return np.array([places[0], plane.points[nearest[0]]])
    return None


def _alike(colours: np.ndarray, samples: np.ndarray) -> np.ndarray:
    if samples.sum() < 8:
        return np.zeros(samples.shape, bool)
    return cKDTree(colours[samples]).query(colours, [4], distance_upper_bound=ALIKE)[0][..., 0] < ALIKE


def give(image: np.ndarray, plane: FacePlane, places: np.ndarray, person: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """The give at each of a grid's `places`, by whether its colour in `image` continues the skin or the hair."""
    colours = cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab) * (0.6, 1, 1)
    from_face = cKDTree(plane.points).query(places, distance_upper_bound=1)[0]
    inside = distance_to(~person) > 1
    cheeks, crown = inside & (from_face < 0.05) & (places[..., 1] > 0.2), inside & solid & (from_face > 0.15)
    skin = joined_to(_alike(colours, cheeks) & person, cheeks, 4)
    hair = joined_to(_alike(colours, crown & (places[..., 1] < 0.3)) & person, crown, 4)
    return np.select([hair, skin], [HAIR_GIVE, SKIN_GIVE], CLOTH_GIVE).astype(np.float32)


def hanging(plane: FacePlane, places: np.ndarray, give: np.ndarray) -> np.ndarray:
    """How freely each place could swing: beside the face and the neck, and the more the further below the ears."""
    from_face = cKDTree(plane.points).query(places, distance_upper_bound=1)[0].clip(max=1)
    x, y = np.abs(places[..., 0] - plane.points[[lm.RIGHT_CHEEK_EDGE, lm.LEFT_CHEEK_EDGE], 0].mean()), places[..., 1]
    neck = blurred(((give == np.float32(SKIN_GIVE)) & (y > 0.9)).astype(np.float32), 1)
    return smoothstep(y, 0.3, 1.1) * smoothstep(from_face, 0.05, 0.25) * smoothstep(x, 0.5, 0.8) * (1 - neck)


def bent(fields: np.ndarray, solid: np.ndarray, person: np.ndarray, springs: np.ndarray) -> np.ndarray:
    """Carries `fields` on from the solid, through a body that `springs` pull back to zero."""
    down, across = (
        np.where(both, 1, AIR_STIFFNESS) for both in (person[:-1] & person[1:], person[:, :-1] & person[:, 1:])
    )
    return blurred(diffused(fields, solid, down, across, springs), 0.5)
