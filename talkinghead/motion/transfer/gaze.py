"""Keeps the eyes on what they were looking at when the head's motion is replaced."""

from collections.abc import Mapping

import numpy as np

from talkinghead.motion.reflexes import FULL_LOOK_DEG, HOLDS_CAMERA, looks

SHOWN_TURN_DEG = 16  # the renderer turns the head no further, so the eyes have no more to undo

Curves = Mapping[str, np.ndarray]


def _turn(curves: Curves, frames: int) -> np.ndarray:
    angles = np.column_stack([curves.get(name, np.zeros(frames)) for name in ("headYaw", "headPitch")])
    return angles.clip(-SHOWN_TURN_DEG, SHOWN_TURN_DEG)


def aimed_again(eyes: Curves, head: Curves, frames: int) -> dict[str, np.ndarray]:
    """The eyeLook curves of `eyes`, moved from their own head into that of `head`."""
    aimed: dict[str, np.ndarray] = {}
    for side, rightward, leftward in (("Left", "Out", "In"), ("Right", "In", "Out")):
        right, left, down, up = (
            eyes.get(f"eyeLook{way}{side}", np.zeros(frames)) for way in (rightward, leftward, "Down", "Up")
        )
        gaze = np.column_stack([right - left, down - up]) * FULL_LOOK_DEG + HOLDS_CAMERA * _turn(eyes, frames)
        aimed |= {name: curve for name, curve in looks(gaze, _turn(head, frames)).items() if name.endswith(side)}
    return aimed
