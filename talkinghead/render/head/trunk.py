"""How shoulders and chest carry the head."""

import math

import numpy as np

SHOULDERS = np.array([0, 2.1])  # their middle, in the face plane
# Fitted to real speakers by benchmarks/shoulders.py: what a degree of the head's yaw and of its roll, and an eye span
# of its sway, do to the shoulders.
ACROSS = np.array([0.003, 0.002, 0.71])  # eye spans
TILT_DEG = np.array([-0.02, 0.073, -3.8])
NECK_GIVE = 0.05  # eye spans up or down that the neck takes alone, as it does in that footage
LEAN = 0.7  # the shoulders' share of a move toward the camera
BREATH_LIFT = 0.022  # eye spans
BREATH_WIDENS = 0.006  # of the chest's width


def carriage(angles_deg: np.ndarray, shift: np.ndarray, growth: float, breath: float) -> np.ndarray:
    """(3, 2) in eye spans, y down: the trunk's displacement at SHOULDERS, and its change along x and along y.

    `growth` is the share by which the head looks larger.
    """
    causes = np.array([angles_deg[1], angles_deg[2], shift[0]])
    tilt, rise = math.radians(TILT_DEG @ causes), shift[1] - NECK_GIVE * math.tanh(shift[1] / NECK_GIVE)
    growth *= LEAN
    return np.array(
        [[ACROSS @ causes, -rise - BREATH_LIFT * breath], [growth + BREATH_WIDENS * breath, -tilt], [tilt, growth]]
    )
