"""How shoulders and chest carry the head."""

import math

import numpy as np

from talkinghead.core.compile import inline

SHOULDERS = np.array([0, 2.1])  # their middle, in the face plane
# Fitted to real speakers by benchmarks/shoulders.py: what a degree of the head's yaw and of its roll, and an eye span
# of its sway, do to the shoulders.
ACROSS = np.array([0.003, 0.002, 0.71])  # eye spans
TILT_DEG = np.array([-0.02, 0.073, -3.8])
NECK_GIVE = 0.05  # eye spans up or down that the neck takes alone, as it does in that footage
LEAN = 0.7  # the shoulders' share of a move toward the camera
BREATH_LIFT = 0.022  # eye spans
BREATH_WIDENS = 0.006  # of the chest's width


@inline
def carry(
    angles_deg: tuple[float, float, float],
    x: float,
    y: float,
    growth: float,
    breath: float,
    span: float,
    made: np.ndarray,
) -> None:
    """Fills (3, 2) `made` with the trunk's displacement at SHOULDERS, and its change along x and y, in pixels.

    The head has shifted by `x` and `y`, and looks larger by the share `growth`.
    """
    _, yaw, roll = angles_deg
    tilt = math.radians(TILT_DEG[0] * yaw + TILT_DEG[1] * roll + TILT_DEG[2] * x)
    made[0, 0] = span * (ACROSS[0] * yaw + ACROSS[1] * roll + ACROSS[2] * x)
    made[0, 1] = span * (NECK_GIVE * math.tanh(y / NECK_GIVE) - y - BREATH_LIFT * breath)
    made[1, 0], made[1, 1] = span * (LEAN * growth + BREATH_WIDENS * breath), -span * tilt
    made[2, 0], made[2, 1] = span * tilt, span * LEAN * growth
