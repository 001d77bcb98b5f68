"""What is noted of a face in each frame of a video: under a kilobyte, so that an hour fits in memory."""

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import yaw_deg
from talkinghead.face.geometry import Placement, eye_opening, lip_gap, lip_thickness, mouth_width
from talkinghead.face.video.likeness import colours_at

OUTLINE = [61, 40, 37, 267, 270, 291, 321, 314, 84, 91]  # of the lips
CHIN = [152, 148, 377, 175, 171, 396]
NOSE = [2, 98, 327, 19, 94, 4]
UPPER_SKIN = [108, 337, 9, 6, 197, 117, 346, 118, 347, 50, 280]
# The lips, and the skin on all sides of them.
LOWER_SKIN = [
    *(37, 267, 39, 269, 84, 314, 181, 405, 164, 167, 393, 92, 322, 186, 410),
    *(57, 287, 43, 273, 182, 406, 18, 200, 199, 194, 418, 212, 432, 216, 436),
]
ROW = np.dtype(
    [
        ("run", "i4"),  # the number of the unbroken stretch in which the face was followed; 0 where it is not seen
        ("rotation", "f4", (3, 3)),
        ("scale", "f4"),
        ("shift", "f4", 3),
        ("yaw_deg", "f4"),
        ("lips", "f4", (len(OUTLINE), 2)),  # in pixels
        ("chin", "f4", 3),  # from the nose, in head space
        ("mouth", "f4", 3),  # the lips' gap, width and thickness
        ("seam", "f4"),  # how far the line between the lips is from their colour. The mesh can miss a slit
        ("eyes", "f4"),  # their opening
        ("teeth", "f4"),  # how plainly the upper ones show, from 0 to 1
        ("blur", "f4", 2),  # the spread of its edges along x and y, in pixels
        ("grain", "f4"),  # in grey levels
        ("upper", "f2", (len(UPPER_SKIN), 3)),  # the logarithms of colours
        ("lower", "f2", (len(LOWER_SKIN), 3)),
        ("covered", "f4"),  # the share of the mouth that something is in front of; NaN if it was not looked for
    ]
)
_BLUR_PIXELS, _KNOWN_BLUR = 96, 1.5  # the least eye span at which edges are measured, and a blur there
_FINEST = np.outer((1, -2, 1), (1, -2, 1)) / 6  # it passes white noise at its own strength, and little else


def _part(frame: np.ndarray, centre: np.ndarray, half: np.ndarray) -> np.ndarray:
    """In grey. It is cut on whole pixels, since resampling would blur it by a varying amount."""
    size = np.array(frame.shape[1::-1])
    left, top = np.clip(centre - half, 0, np.maximum(size - 8, 0)).astype(int)
    width, height = np.maximum(2 * half, 8).astype(int)
    return cv2.cvtColor(frame[top : top + height, left : left + width], cv2.COLOR_RGB2GRAY).astype(np.float32)


def _blur(frame: np.ndarray, points: np.ndarray, span: float) -> np.ndarray:
    """A known blur flattens a sharp edge much more than a soft one."""
    part, step = _part(frame, points[197, :2], span * np.array([0.55, 0.4])), max(1, int(span / _BLUR_PIXELS))
    part = np.ascontiguousarray(cv2.blur(part, (step, step))[::step, ::step])
    spreads = []
    for order in ((1, 0), (0, 1)):
        slopes = cv2.Sobel(part, -1, *order)
        soft = cv2.GaussianBlur(slopes, (1 + 8 * order[0], 1 + 8 * order[1]), _KNOWN_BLUR)
        ratio = (cv2.norm(slopes) + 1) / (cv2.norm(soft) + 1)
        spreads.append(step * _KNOWN_BLUR / np.sqrt(max(ratio**4 - 1, 0.05)))
    return np.array(spreads)


def _grain(frame: np.ndarray, before: np.ndarray, points: np.ndarray, span: float) -> float:
    """What changes finely on a cheek from one frame to the next. A head that moves adds its pores to that."""
    cheek, half = points[50 if yaw_deg(points) < 0 else 280, :2], np.full(2, min(0.1 * span, 16))
    change = cv2.filter2D(_part(frame, cheek, half) - _part(before, cheek, half), -1, _FINEST)
    return float(np.abs(change[1:-1, 1:-1]).mean() * np.sqrt(np.pi) / 2)


def _teeth(image: np.ndarray, places: np.ndarray, gap: float) -> float:
    """Just under the upper lip, teeth are lighter than the lips and less red."""
    upper, lower = places[lm.UPPER_INNER[3:-3]], places[lm.LOWER_INNER[3:-3]]
    under = colours_at(image, upper + (lower - upper) * min(0.5, 0.03 / max(gap, 1e-3))).mean(0)
    red, green, _ = under - colours_at(image, places[lm.LOWER_LIP_RUNS[2][3:-3]]).mean(0)
    return float(np.clip(0.3 + green + (green - red), 0, 1) * np.interp(gap, (0.04, 0.1, 0.2, 0.35), (0, 1, 1, 0)))


def discoloured(rows: np.ndarray, usual: np.ndarray, by: float) -> np.ndarray:
    """The share of each row's lower face whose colours are so far from the `usual` rows', and not by the light."""
    upper, lower = (rows[name] - np.median(usual[name].astype(np.float32), 0) for name in ("upper", "lower"))
    change = np.minimum(np.abs(lower), np.abs(lower - np.median(upper, -2, keepdims=True)))
    return (change.max(-1) > by).mean(-1)


def measured(
    frame: np.ndarray, before: np.ndarray, points: np.ndarray, near: tuple[np.ndarray, np.ndarray], neutral: np.ndarray
) -> np.ndarray:
    """A ROW. `before` is the previous frame, and `near` what `likeness.around` gives."""
    row, place, (image, places) = np.zeros((), ROW), Placement.fit(points, neutral), near
    head, span = place.to_head(points), float(place.scale)
    row["rotation"], row["scale"], row["shift"], row["yaw_deg"] = place.rotation, span, place.shift, yaw_deg(points)
    row["lips"], row["chin"] = points[OUTLINE, :2], head[CHIN].mean(0) - head[NOSE].mean(0)
    row["mouth"] = lip_gap(head), mouth_width(head), lip_thickness(head)
    between, lip = (places[lm.UPPER_INNER] + places[lm.LOWER_INNER]) / 2, places[lm.LOWER_LIP_RUNS[2]]
    row["seam"] = np.abs(colours_at(image, between) - colours_at(image, lip))[2:-2].mean()
    row["eyes"] = eye_opening(head)
    row["teeth"] = _teeth(image, places, float(lip_gap(head)))
    row["blur"], row["grain"] = _blur(frame, points, span), _grain(frame, before, points, span)
    row["upper"], row["lower"] = colours_at(image, places[UPPER_SKIN]), colours_at(image, places[LOWER_SKIN])
    row["covered"] = np.nan
    return row
