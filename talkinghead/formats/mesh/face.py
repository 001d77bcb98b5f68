"""The skin of the face: the tracker's points, joined into triangles, with holes for the eyes and the mouth."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.interpolate import LinearNDInterpolator, NearestNDInterpolator
from scipy.spatial import Delaunay
from scipy.spatial.distance import cdist

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_gap, mouth_width, smile_lift, smoothstep
from talkinghead.face.rig import Rig

LIDS = {"Left": (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID), "Right": (lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID)}
CREASES = {"Left": [414, 286, 258, 257, 259, 260, 467], "Right": [247, 30, 29, 27, 28, 56, 190]}  # above each lid
MOUTH = lm.UPPER_INNER + lm.LOWER_INNER[-2:0:-1]  # clockwise
LASHES = 0.35  # of the way from a lid's edge to its crease
LID_MARGINS = (0.006, -0.008)  # the tracker's lids run a little inside the eye
ROUND_EYE, INK = 0.65, 0.2  # an eye this tall for its width is drawn, and its outer fifth is a line on the lids
LOWER_LID_SHARE = 0.1  # of a blink
RELAXED_SMILE = 0.6  # speech on top of a whole smile is a grimace
JAW_SHARE, UPPER_LIP_SHARE = 0.45, 0.45  # in closing parted lips; the second is of what the jaw leaves


@dataclass(frozen=True)
class Face:
    """The tracker's 478 points, then a row along each upper lid's lashes."""

    seen: np.ndarray  # as the portrait has them
    rest: np.ndarray  # with the lips closed
    moves: np.ndarray
    triangles: np.ndarray
    twins: np.ndarray  # for each point, the number of its mirror image


def build_face(head: np.ndarray, rig: Rig) -> Face:
    seen = head.astype(float)
    for upper, lower in LIDS.values():
        eye = seen[upper + lower]
        if np.ptp(eye[:, 1]) > ROUND_EYE * np.ptp(eye[:, 0]):
            seen[upper + lower] = eye + INK * (eye.mean(0) - eye)
        else:
            seen[upper[1:-1], 1] += LID_MARGINS[0]
            seen[lower[1:-1], 1] += LID_MARGINS[1]
    rest, moves = _closed(seen, rig), rig.shapes.astype(float)
    for side, (upper, lower) in LIDS.items():
        # Each eye has its own height to close. The upper lid ends a little over the lower, so that no white shows.
        opening, blink = (rest[upper] - rest[lower])[1:-1], moves[SHAPES.index(f"eyeBlink{side}")]
        blink[upper[1:-1]] = (LOWER_LID_SHARE - 1) * opening + (0, -0.004, 0.008)
        blink[lower[1:-1]] = LOWER_LID_SHARE * opening
        blink[[upper[0], upper[-1]]] = 0
    edges = [point for upper, _ in LIDS.values() for point in upper[1:-1]]
    # Lashes move with the lid's edge, so that only the skin above them stretches.
    moves = np.concatenate([moves, moves[:, edges]], 1)
    neutral = _with_lashes(rig.neutral + 0.2 * rig.shape("jawOpen"))  # so that the lips' edges are told apart
    twins = cdist(neutral * (-1, 1, 1), neutral).argmin(1)
    return Face(_with_lashes(seen), _with_lashes(rest), moves, _triangles(rig), twins)


def depth_at(points: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """The Z of the skin at each X and Y, as if it had no holes."""
    skin = points[: lm.SKIN_COUNT]
    depth = LinearNDInterpolator(skin[:, :2], skin[:, 2])(flat)
    return np.where(np.isnan(depth), NearestNDInterpolator(skin[:, :2], skin[:, 2])(flat), depth)


def _with_lashes(points: np.ndarray) -> np.ndarray:
    rows = [(1 - LASHES) * points[upper[1:-1]] + LASHES * points[CREASES[side]] for side, (upper, _) in LIDS.items()]
    return np.vstack([points, *rows])


def _closed(head: np.ndarray, rig: Rig) -> np.ndarray:
    """The shapes describe a face whose lips start closed."""
    smile, jaw = rig.shape("mouthSmile"), rig.shape("jawOpen")
    gap = max(float(lip_gap(head)), 0)
    lift = (smile_lift(head) + gap / 2 - smile_lift(rig.neutral)) / smile_lift(smile)
    width = (mouth_width(head) - mouth_width(rig.neutral)) / mouth_width(smile)
    head = head - RELAXED_SMILE * np.clip((lift + width) / 2, 0, 1) * smile - JAW_SHARE * gap / lip_gap(jaw) * jaw
    upper, lower = head[lm.UPPER_INNER], head[lm.LOWER_INNER]
    seam = upper + UPPER_LIP_SHARE * (lower - upper)
    above = head[:, 1] > np.interp(head[:, 0], np.maximum.accumulate(seam[:, 0]), seam[:, 1])
    above[lm.UPPER_LIP], above[lm.LOWER_LIP] = True, False
    closed = head.copy()
    for edge, runs, side in ((upper, lm.UPPER_LIP_RUNS, above), (lower, lm.LOWER_LIP_RUNS, ~above)):
        distances = cdist(head[side], edge)
        weights = (distances + 0.01) ** -4
        follows = smoothstep(distances.min(1, keepdims=True), 0.42, 0.08)
        closed[side] += follows * (weights @ (seam - edge)) / weights.sum(1, keepdims=True)
        closed[runs, :] = head[runs, :] + (seam - edge)
    return closed


def _triangles(rig: Rig) -> np.ndarray:
    """Delaunay's, of the neutral face with its mouth open, seen from inside the skull so that no skin hides other."""
    points = _with_lashes(rig.neutral + 0.4 * rig.shape("jawOpen") + 0.5 * rig.shape("eyeWide"))
    # The rows of the lips crowd and cross at the mouth's corners, so they are spread out first.
    for runs in (lm.UPPER_LIP_RUNS, lm.LOWER_LIP_RUNS):
        inner, outer = points[runs[0]], points[runs[-1]]
        inner[:, 0], inner[:, 2] = 0.8 * outer[:, 0], outer[:, 2]
        points[runs, :] = np.linspace(inner, outer, len(runs))
    rays = points - (0, -0.3, -1.3)
    flat = rays[:, :2] / (np.linalg.norm(rays, axis=1) + rays[:, 2])[:, None]
    skin = np.r_[: lm.SKIN_COUNT, lm.COUNT : len(points)]
    triangles = skin[Delaunay(flat[skin]).simplices]
    for hole in (MOUTH, *(upper + lower for upper, lower in LIDS.values())):
        triangles = triangles[~np.isin(triangles, hole).all(1)]
    outline = flat[lm.OVAL].astype(np.float32)
    return triangles[[cv2.pointPolygonTest(outline, place, False) > 0 for place in flat[triangles].mean(1).tolist()]]
