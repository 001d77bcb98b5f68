"""All that dubbing needs to know of one person in a video, from what was noted in each frame."""

import io
import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import scipy
from PIL import Image

from talkinghead.face.avatar import MAX_YAW_DEG, Avatar
from talkinghead.face.video.follower import COVERED
from talkinghead.face.video.measures import OUTLINE, discoloured

CLEAR, ABSENT, PROFILE, HIDDEN = range(4)
EASE_SECONDS = 0.16  # from the clip's own mouth to the new one, and back
SHORTEST_SECONDS = 0.4  # a briefer sight of the face, between two without it, is not worth the change
POSE_SECONDS, CHIN_SECONDS, BLUR_SECONDS = 0.05, 0.02, 0.03  # the spreads over which each is smoothed
YAW_SECONDS, NEARING_SECONDS, USUAL_SECONDS = 0.2, 0.08, 20
VIEW_DEG = 5
FOREIGN_COLOUR, FOREIGN_SHARE = 0.45, 0.27  # no speech changes so much of the lower face by that logarithm
MOMENT = np.dtype(
    [
        ("state", "u1"),
        ("run", "<i4"),  # the same while the face is followed without a break
        ("eyes", "<f4"),  # how far they are shut
        ("presence", "<f4"),  # how much of the new mouth shows
        ("rotation", "<f4", (3, 3)),
        ("scale", "<f4"),
        ("shift", "<f4", 3),
        ("lips", "<f4", (len(OUTLINE), 2)),
        ("chin", "<f4", 3),
        ("blur", "<f4", 2),
        ("grain", "<f4"),
        ("stir", "<f4"),  # how much the picture and the head move
        ("references", "<i4", 2),  # the mouth is drawn on the first,
        ("fade", "<f4"),  # and by this share on the second
    ]
)


@dataclass(frozen=True, eq=False)
class Cutout:
    """The head, cut from one frame."""

    encoded: bytes  # a JPEG, since a long video has hundreds
    points: np.ndarray  # (478, 3) in its own pixels

    def avatar(self) -> Avatar:
        return Avatar(np.array(Image.open(io.BytesIO(self.encoded), formats=["JPEG"]).convert("RGB")), self.points)


@dataclass(frozen=True, eq=False)
class Reference:
    """A frame to draw the new mouth on, and one that shows the person's teeth."""

    face: Cutout
    teeth: Cutout | None
    blur: np.ndarray  # along x and y, in eye spans


@dataclass(frozen=True, eq=False)
class Track:
    first: int  # the number of the first moment's frame
    moments: np.ndarray  # a MOMENT for each frame
    references: list[Reference]


def stretches(values: np.ndarray) -> list[slice]:
    """Those in which the values are the same."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return [slice(*ends) for ends in pairwise(edges)]


def _smooth(values: np.ndarray, frames: float) -> np.ndarray:
    return scipy.ndimage.gaussian_filter1d(values, frames, axis=0, mode="nearest")


def _states(rows: np.ndarray, fps: float) -> np.ndarray:
    """Of one run. Between two looks for something in front of the mouth, it counts as there if either saw it."""
    looked = np.flatnonzero(~np.isnan(rows["covered"]))
    hidden = np.interp(np.arange(len(rows)), looked, rows["covered"][looked] > COVERED) > 0
    for part in np.array_split(np.arange(len(rows)), math.ceil(len(rows) / (USUAL_SECONDS * fps))):
        views = np.rint(rows["yaw_deg"][part] / VIEW_DEG)  # a turn takes some of the points off the face
        for view in np.unique(views):
            usual = rows[part[np.abs(rows["yaw_deg"][part] / VIEW_DEG - view) < 1.5]]
            hidden[part[views == view]] |= discoloured(rows[part[views == view]], usual, FOREIGN_COLOUR) > FOREIGN_SHARE
    hidden = scipy.ndimage.binary_dilation(hidden, iterations=math.ceil(NEARING_SECONDS * fps))
    aside = np.abs(_smooth(rows["yaw_deg"], YAW_SECONDS * fps)) > MAX_YAW_DEG
    return np.select([aside, hidden], [PROFILE, HIDDEN], CLEAR)


def moments_of(rows: np.ndarray, change: np.ndarray, cuts: np.ndarray, fps: float) -> np.ndarray:
    """As yet without references. `change` is the picture's since the frame before, and `cuts` begin shots."""
    moments = np.zeros(len(rows), MOMENT)
    moments["state"], moments["lips"], moments["stir"] = ABSENT, rows["lips"], change
    for run in stretches(rows["run"]):
        if rows["run"][run.start]:
            moments["run"][run] = rows["run"][run]
            moments["eyes"][run] = (1 - rows["eyes"][run] / (np.quantile(rows["eyes"][run], 0.7) + 1e-3)).clip(0, 1)
            moments["state"][run] = _states(rows[run], fps)
            for name, seconds in (("rotation", POSE_SECONDS), ("scale", POSE_SECONDS), ("blur", BLUR_SECONDS)):
                moments[name][run] = _smooth(rows[name][run], seconds * fps)
            for name in ("shift", "chin"):
                moments[name][run] = _smooth(rows[name][run], CHIN_SECONDS * fps)
            moments["grain"][run] = np.quantile(rows["grain"][run], 0.3)
            steps = np.diff(moments["shift"][run], axis=0, prepend=moments["shift"][run][:1])
            moments["stir"][run] += 100 * np.linalg.norm(steps, axis=1) / moments["scale"][run]
    for shot in stretches(np.cumsum(cuts)):
        _ease(moments[shot], fps)
    return moments


def _ease(shot: np.ndarray, fps: float) -> None:
    """At a cut the new mouth is there at once."""
    states = shot["state"]
    if (states == CLEAR).all():
        shot["presence"] = 1
        return
    for part in stretches(states == CLEAR):
        if states[part.start] == CLEAR and part.stop - part.start < SHORTEST_SECONDS * fps:
            states[part] = states[part.start - 1 if part.start else part.stop]
    shot["presence"] = np.minimum(scipy.ndimage.distance_transform_edt(states == CLEAR) / (EASE_SECONDS * fps), 1)
