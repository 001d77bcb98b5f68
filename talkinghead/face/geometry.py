"""Head space, and measures of a face in it.

Head space has X to the picture's right, Y up and Z toward the camera. Its unit is the eye span, from outer corner to
outer corner, and its origin lies between those corners.
"""

from dataclasses import dataclass

import numpy as np
import scipy

from talkinghead.face import landmarks as lm

WIDE_GAPE = 0.4  # a shout, and not a smile
NECK = np.array([0, -0.9, -1.0])  # the top of the neck, about which the head turns
TURN_SEEN = (0.7, 0.8, 1.0)  # the share of a pitch, a yaw and a roll that the tracker sees
FLIP = np.array([1, -1, -1], np.float32)  # between the picture's axes and head space's


@dataclass(frozen=True)
class Placement:
    """Where a head is in a picture: pixels = (scale * rotation @ head + shift) * FLIP. Leading axes are frames."""

    rotation: np.ndarray
    scale: np.ndarray
    shift: np.ndarray

    @classmethod
    def fit(cls, points: np.ndarray, reference: np.ndarray) -> "Placement":
        """Lays the skull of `reference`, in head space, on that of `points`, in pixels."""
        seen, known = points[..., lm.SKULL, :] * FLIP, reference[lm.SKULL]
        centre, known_centre = seen.mean(-2), known.mean(0)
        u, singular, vt = np.linalg.svd(np.swapaxes(seen - centre[..., None, :], -1, -2) @ (known - known_centre))
        rotation = u @ vt
        scale = singular.sum(-1) / np.square(known - known_centre).sum()
        return cls(rotation, scale, centre - scale[..., None] * (rotation @ known_centre))

    def to_head(self, points: np.ndarray) -> np.ndarray:
        return ((points * FLIP - self.shift[..., None, :]) @ self.rotation) / self.scale[..., None, None]

    def to_picture(self, head: np.ndarray) -> np.ndarray:
        return (self.scale * head @ self.rotation.T + self.shift) * FLIP


def rotation_of(pitch_yaw_roll_deg: np.ndarray) -> np.ndarray:
    """R = Rz Rx Ry."""
    return scipy.spatial.transform.Rotation.from_euler(
        "ZXY", pitch_yaw_roll_deg[..., [2, 0, 1]], degrees=True
    ).as_matrix()


def angles_deg(rotation: np.ndarray) -> np.ndarray:
    """Pitch, yaw and roll."""
    return scipy.spatial.transform.Rotation.from_matrix(rotation).as_euler("ZXY", degrees=True)[..., [1, 2, 0]]


def attitude_deg(rotation: np.ndarray) -> np.ndarray:
    """Pitch, yaw and roll for R = Rz Ry Rx. In these, a head that is already turned adds a nod about its ears, and a
    turn that keeps its eyes level."""
    return scipy.spatial.transform.Rotation.from_matrix(rotation).as_euler("xyz", degrees=True)


def from_attitude(attitude_deg: np.ndarray) -> np.ndarray:
    return scipy.spatial.transform.Rotation.from_euler("xyz", attitude_deg, degrees=True).as_matrix()


def eye_span(points: np.ndarray) -> np.ndarray:
    return np.linalg.norm(points[..., lm.LEFT_EYE_OUTER, :] - points[..., lm.RIGHT_EYE_OUTER, :], axis=-1)


def gape(points: np.ndarray) -> float:
    """The eye spans between the lips, from points in any space."""
    return float(np.linalg.norm(points[lm.UPPER_LIP_EDGE] - points[lm.LOWER_LIP_EDGE]) / eye_span(points))


def lip_gap(head: np.ndarray) -> np.ndarray:
    return head[..., lm.UPPER_LIP_EDGE, 1] - head[..., lm.LOWER_LIP_EDGE, 1]


def lip_thickness(head: np.ndarray) -> np.ndarray:
    return head[..., lm.UPPER_LIP_TOP, 1] - head[..., lm.LOWER_LIP_BOTTOM, 1] - lip_gap(head)


def mouth_width(head: np.ndarray) -> np.ndarray:
    return head[..., lm.MOUTH_LEFT, 0] - head[..., lm.MOUTH_RIGHT, 0]


def eye_opening(head: np.ndarray) -> np.ndarray:
    upper, lower = [lm.RIGHT_UPPER_LID[4], lm.LEFT_UPPER_LID[4]], [lm.RIGHT_LOWER_LID[4], lm.LEFT_LOWER_LID[4]]
    return (head[..., upper, 1] - head[..., lower, 1]).mean(-1)


def smile_lift(head: np.ndarray) -> np.ndarray:
    """How far the mouth's corners stand above the edge of the upper lip."""
    return head[..., [lm.MOUTH_LEFT, lm.MOUTH_RIGHT], 1].mean(-1) - head[..., lm.UPPER_LIP_EDGE, 1]


def smoothstep(x: np.ndarray, start: float | np.ndarray, end: float | np.ndarray) -> np.ndarray:
    """0 at `start` and 1 at `end`, which may lie either way round."""
    t = np.clip((x - start) / (end - start), 0, 1)
    return t * t * (3 - 2 * t)
