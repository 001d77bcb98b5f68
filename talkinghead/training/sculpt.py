"""The 52 shapes modelled by geometry, so that each means what its name says. Footage then refines them."""

import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import rotation_of, smoothstep

JAW_HINGE = np.array([0, -0.3, -0.8])
JAW_OPEN_DEG = 20.0


def mirrored(displacement: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    return displacement[..., mirror, :] * (-1, 1, 1)


def _move(weight: np.ndarray, x: float | np.ndarray = 0, y: float | np.ndarray = 0, z: float = 0) -> np.ndarray:
    return np.stack([weight * x, weight * y, weight * z], -1)


def _near(face: np.ndarray, point: int, wide: float, tall: float) -> np.ndarray:
    return np.exp(-np.square((face[:, :2] - face[point, :2]) / (wide, tall)).sum(1))


def _mouth_shapes(face: np.ndarray) -> dict[str, np.ndarray]:
    x, below = face[:, 0], face[lm.UPPER_LIP_EDGE, 1] - face[:, 1]
    half_width = face[lm.MOUTH_LEFT, 0]
    lower = (below > 0).astype(float)
    lower[lm.LOWER_LIP], lower[lm.UPPER_LIP] = 1, 0
    # The skin is cut between the lips; the cut heals toward the corners.
    cut = np.clip(1 - np.abs(x / face[lm.UPPER_INNER[-1], 0]) ** 2.4, 0, 1) ** 0.8
    cut[lm.MOUTH_CORNERS] = 0
    cut = np.maximum(cut, smoothstep(np.abs(below), 0.05, 0.4) * smoothstep(np.abs(x), 0.6, 0.1))
    gradual = smoothstep(below, -0.33, 0.42)
    jaw = gradual + cut * (lower - gradual)
    jaw_open = ((face - JAW_HINGE) @ (rotation_of(np.array([JAW_OPEN_DEG, 0, 0])) - np.eye(3)).T) * jaw[:, None]

    lips = np.exp(-np.square(np.maximum(np.abs(x) - half_width, 0) / 0.22) - np.square(below / 0.27))
    upper_lip = (1 - lower) * cut * smoothstep(-below, 0.34, 0.04)
    lower_lip = lower * cut * smoothstep(below, 0.46, 0.08)
    outline = smoothstep(np.abs(below), 0, 0.1)  # 0 on a lip's edge, 1 from its outline on
    left = smoothstep(x, -0.18, 0.18)
    corner = _near(face, lm.MOUTH_LEFT, 0.24, 0.24) * smoothstep(x, -0.08, 0.2)
    cheek = _near(face, lm.LEFT_CHEEK, 0.26, 0.32) * smoothstep(x, 0.05, 0.35)
    inward = -np.clip(x, -half_width, half_width)
    shut = -jaw_open[lm.LOWER_LIP_EDGE, 1]
    thicker = (upper_lip - lower_lip) * outline
    return {
        "jawOpen": jaw_open + _move(lips, x=0.1 * inward),
        "jawForward": _move(jaw, z=0.09),
        "jawLeft": _move(jaw, x=0.12),
        "mouthClose": _move(lower_lip, y=0.75 * shut, z=0.1) + _move(upper_lip, y=-0.25 * shut),
        "mouthFunnel": _move(lips, x=0.24 * inward, z=0.05) + _move(upper_lip, y=0.04) + _move(lower_lip, y=-0.05),
        "mouthPucker": _move(lips, x=0.36 * inward, z=0.09) + _move(thicker, y=0.015),
        "mouthLeft": _move(lips, x=0.14),
        "mouthSmileLeft": _move(corner, 0.085, 0.085, -0.06) + _move(cheek, 0.025, 0.04, 0.02),
        "mouthFrownLeft": _move(corner, 0.005, -0.07),
        "mouthDimpleLeft": _move(corner, 0.05, 0.005, -0.05),
        "mouthStretchLeft": _move(corner, 0.075, -0.04, -0.02) + _move(lower_lip * left, y=-0.01),
        "mouthRollLower": _move(lower_lip * outline, y=0.055) + _move(lower_lip, z=-0.05),
        "mouthRollUpper": _move(upper_lip * outline, y=-0.04) + _move(upper_lip, z=-0.04),
        "mouthShrugLower": _move(lower * _near(face, lm.LOWER_LIP_BOTTOM, 0.3, 0.4), y=0.05, z=0.03),
        "mouthShrugUpper": _move(upper_lip, y=0.035, z=0.03),
        "mouthPressLeft": _move(thicker * left, y=-0.025) + _move(corner, x=0.015),
        "mouthLowerDownLeft": _move(lower_lip * left, y=-0.1),
        "mouthUpperUpLeft": _move(upper_lip * left, y=0.08),
        "cheekPuff": _move(np.exp(-np.square((np.abs(x) - 0.55) / 0.25) - np.square(below / 0.3)), 0.14 * x, z=0.05),
        "tongueOut": np.zeros_like(face),  # the mesh has no tongue
    }


def _upper_shapes(face: np.ndarray) -> dict[str, np.ndarray]:
    upper, lower = lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID
    order = face[upper, 0]
    top, bottom = (np.interp(face[:, 0], order, face[lid, 1]) for lid in (upper, lower))
    height = np.interp(face[:, 0], order, face[upper, 1] - face[lower, 1], left=0, right=0)
    upper_lid = height * (face[:, 1] > (top + bottom) / 2) * smoothstep(face[:, 1] - top, 0.13, 0)
    lower_lid = height * (face[:, 1] < (top + bottom) / 2) * smoothstep(bottom - face[:, 1], 0.2, 0)
    iris = np.zeros(lm.COUNT)
    iris[lm.LEFT_IRIS : lm.LEFT_IRIS + 5] = 1
    upper_lid[lm.SKIN_COUNT :] = lower_lid[lm.SKIN_COUNT :] = 0
    forehead = smoothstep(face[:, 1], 0.04, 0.2)
    below_eye = smoothstep(face[:, 1], -0.02, -0.14)
    inner = _near(face, lm.LEFT_BROW_INNER, 0.2, 0.3) * forehead
    inner_right = np.exp(-np.square((face[:, :2] - face[lm.LEFT_BROW_INNER, :2] * (-1, 1)) / (0.2, 0.3)).sum(1))
    return {
        "eyeBlinkLeft": _move(upper_lid, y=-0.85) + _move(lower_lid, y=0.15),
        "eyeSquintLeft": _move(lower_lid, y=0.35),
        "eyeWideLeft": _move(upper_lid, y=0.3),
        "eyeLookInLeft": _move(iris, x=-0.07),
        "eyeLookOutLeft": _move(iris, x=0.07),
        "eyeLookUpLeft": _move(iris, y=0.05) + _move(upper_lid, y=0.15),
        "eyeLookDownLeft": _move(iris, y=-0.05) + _move(upper_lid, y=-0.3),
        "browDownLeft": _move(inner, -0.025, -0.04)
        + _move(_near(face, lm.LEFT_BROW_MIDDLE, 0.22, 0.3) * forehead, y=-0.04),
        "browInnerUp": _move(inner + inner_right * forehead, y=0.07),
        "browOuterUpLeft": _move(_near(face, lm.LEFT_BROW_MIDDLE, 0.24, 0.3) * forehead, y=0.08),
        "cheekSquintLeft": _move(_near(face, lm.LEFT_CHEEKBONE, 0.24, 0.22) * below_eye, y=0.045, z=0.015),
        "noseSneerLeft": _move(_near(face, lm.LEFT_NOSTRIL, 0.14, 0.2) * below_eye, y=0.05),
    }


def sculpt(face: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """(52, 478, 3) for a symmetric face with closed lips."""
    shapes = _mouth_shapes(face) | _upper_shapes(face)
    shapes |= {name[:-4] + "Right": mirrored(shape, mirror) for name, shape in shapes.items() if name.endswith("Left")}
    return np.stack([shapes[name] for name in SHAPES]).astype(np.float32)
