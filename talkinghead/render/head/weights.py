"""From a pose to what each of the head's fields adds to the displacement, along x and along y."""

import math
from typing import NamedTuple

import numpy as np

from talkinghead.core.compile import inline, kernel, shared
from talkinghead.face.geometry import FLIP
from talkinghead.render.head.body import EARS
from talkinghead.render.head.swing import MAX_SWING
from talkinghead.render.head.trunk import BREATH_LIFT, carry

FREE_DEG, LIMIT_DEG = 12.0, 16.0  # a single picture does not hold what larger turns would show
SNUG_DEG = 4.0  # the neck alone takes up a turn this small; a larger one also draws on the collar
MAX_SHIFT = 0.35  # eye spans
CAMERA_DISTANCE = 8.0  # eye spans, for a move toward the camera
LENS_DISTANCE = 13.0  # the same for the perspective of a turn, which is kept mild
# Where each set of fields starts: the solid on a snug neck and on a loose one, the trunk, and what hangs.
SNUG, LOOSE, TRUNK, HANGING, FIELDS = 0, 10, 20, 23, 24

Triple = tuple[float, float, float]


class Build(NamedTuple):
    """What the weights depend on in a portrait."""

    rest: np.ndarray  # the head's attitude, in radians
    axes: np.ndarray  # the same as a rotation
    span: float
    spare: np.ndarray  # for x and then y, how far before and beyond the scene there is something to show
    cuts: np.ndarray  # (places, FIELDS) where the picture's edges cut through the head, edge by edge as in `spare`
    cut_starts: np.ndarray  # in those, of each edge, and their end


@kernel
def weigh(build: Build, pose: np.ndarray, lag: np.ndarray, breath: float, weights: np.ndarray) -> None:
    """Fills (FIELDS, 2) `weights`, which are 0."""
    most = _share(math.hypot(pose[0], pose[1]), FREE_DEG, LIMIT_DEG)
    angles = most * pose[0], most * pose[1], _share(abs(pose[2]), FREE_DEG, LIMIT_DEG) * pose[2]
    x, y = MAX_SHIFT * math.tanh(pose[3] / MAX_SHIFT), MAX_SHIFT * math.tanh(pose[4] / MAX_SHIFT)
    growth = MAX_SHIFT * math.tanh(pose[5] / MAX_SHIFT) / CAMERA_DISTANCE
    snug = _share(math.hypot(math.hypot(angles[0], angles[1]), angles[2]), 0.0, SNUG_DEG)
    _mix(build, (snug * angles[0], snug * angles[1], snug * angles[2]), 0.0, weights[SNUG:])
    _mix(build, angles, growth, weights[LOOSE:])
    for axis in range(2):
        for field in range(LOOSE):
            weights[LOOSE + field, axis] -= weights[SNUG + field, axis]
        for n in range(len(lag)):
            weights[HANGING, axis] += EARS[axis, n] * lag[n]
    swung = build.span * _share(math.hypot(weights[HANGING, 0], weights[HANGING, 1]), 0.0, MAX_SWING)
    weights[HANGING, 0], weights[HANGING, 1] = swung * weights[HANGING, 0], swung * weights[HANGING, 1]
    for _ in range(2):  # in a tight crop the head turns in full but travels less, as if the camera followed it
        weights[LOOSE, 0], weights[LOOSE, 1] = x * build.span, -(y + 0.6 * BREATH_LIFT * breath) * build.span
        carry(angles, x, y, growth, breath, build.span, weights[TRUNK:])
        x, y = x - _overshoot(build, weights, 0), y - _overshoot(build, weights, 1)


@shared
def _share(length: float, free: float, limit: float) -> float:
    """What is left of a vector that stays as it is up to a length of `free`, and is never as long as `limit`."""
    return 1.0 if length <= free else (free + (limit - free) * math.tanh((length - free) / (limit - free))) / length


@inline
def turned(rest: np.ndarray, angles_deg: Triple) -> tuple[Triple, Triple, Triple]:
    """The rotation of a head whose attitude, in radians, is `rest` plus that of `rotation_of(angles_deg)`."""
    sin_p, cos_p = _phases(math.radians(angles_deg[0]))
    sin_y, cos_y = _phases(math.radians(angles_deg[1]))
    sin_r, cos_r = _phases(math.radians(angles_deg[2]))
    # Roll after pitch after yaw, as angles about x, then y, then z.
    z = math.atan2(sin_r * cos_y + cos_r * sin_p * sin_y, cos_r * cos_y - sin_r * sin_p * sin_y)
    sin_x, cos_x = _phases(rest[0] + math.atan2(sin_p, cos_p * cos_y))
    (sin_y, cos_y), (sin_z, cos_z) = _phases(rest[1] + math.asin(cos_p * sin_y)), _phases(rest[2] + z)
    return (
        (cos_z * cos_y, cos_z * sin_y * sin_x - sin_z * cos_x, cos_z * sin_y * cos_x + sin_z * sin_x),
        (sin_z * cos_y, sin_z * sin_y * sin_x + cos_z * cos_x, sin_z * sin_y * cos_x - cos_z * sin_x),
        (-sin_y, cos_y * sin_x, cos_y * cos_x),
    )


@inline
def _phases(radians: float) -> tuple[float, float]:
    return math.sin(radians), math.cos(radians)


@shared
def _mix(build: Build, angles_deg: Triple, growth: float, weights: np.ndarray) -> None:
    """The weights of a solid's ten fields, but for the first, which is its shift across the picture."""
    rotation, axes = turned(build.rest, angles_deg), build.axes
    for row in range(3):
        for n in range(3):
            change = rotation[row][0] * axes[n, 0] + rotation[row][1] * axes[n, 1] + rotation[row][2] * axes[n, 2]
            change = change * FLIP[row] * FLIP[n] * (1 + growth) - (row == n)
            if row < 2:
                weights[1 + n, row] = change
            else:  # what comes closer to the camera spreads out from its axis
                weights[4 + n, 0] = weights[7 + n, 1] = -change / LENS_DISTANCE


@shared
def _overshoot(build: Build, weights: np.ndarray, axis: int) -> float:
    """The shift by which a head that the picture cuts through would move in further than there is of it."""
    shift = 0.0
    for edge in range(2):
        inward, spare, furthest = 1 - 2 * edge, build.spare[axis, edge], 0.0
        for place in range(build.cut_starts[2 * axis + edge], build.cut_starts[2 * axis + edge + 1]):
            moved = 0.0
            for field in range(FIELDS):
                moved += build.cuts[place, field] * weights[field, axis]
            furthest = max(furthest, inward * moved)
        shift += inward * (furthest - spare * math.tanh(furthest / spare))
    return shift * FLIP[axis] / build.span
