"""Measures the mouth in close-up, on pixels: whether the upper teeth keep to the skull, and how sharp it is."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.render.masks import blurred, grey, remap
from talkinghead.render.mouth.edges import meshed_lips
from talkinghead.render.plane import FacePlane, Grid, transform

SIDE, SPANS = 1080, 3.0  # a face that fills the frame: its side in pixels and in eye spans
STEP = SPANS / SIDE
OPEN = 0.09  # the least lip gap, in eye spans, at which the upper teeth stand clear against the cavity
DARK_SKIN = 50  # a lower CIE lightness of the cheeks
SKULL = Grid.over(-0.3, 0.1, 0.3, 0.4, STEP)  # the nose and the cheekbones, clear of the lids and the lips


def skin_tone(plane: FacePlane, image: np.ndarray) -> str:
    lightness = cv2.cvtColor(plane.crop(image, SKULL).clip(0, 1), cv2.COLOR_RGB2Lab)[..., 0]
    return "dark" if np.median(lightness) < DARK_SKIN else "light"


def _detail(picture: np.ndarray, region: np.ndarray) -> float:
    return float(np.abs(cv2.Laplacian(blurred(picture, 0.8), cv2.CV_32F))[region].mean())


def mouth_detail(plane: FacePlane, frame: np.ndarray) -> float:
    """Fine detail between the lips, their edges left out, as a share of that of the skin beside the mouth."""
    lips = meshed_lips(plane)
    (left, level), (right, _) = plane.points[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT]]
    grid = Grid.over(left - 0.15, level - 0.15, right + 0.15, lips.lower[:, 1].max(), STEP)
    picture, (x, y) = grey(plane.crop(frame, grid)), grid.points().transpose(2, 0, 1)
    upper, lower = lips.heights(x)
    beside = ((x < left - 0.05) | (x > right + 0.05)) & (np.abs(y - level) < 0.12)
    return _detail(picture, (y > upper + 0.015) & (y < lower - 0.015)) / max(_detail(picture, beside), 1e-6)


def _peak(values: np.ndarray) -> float:
    """The place of the largest value, between samples."""
    index = int(values[1:-1].argmax()) + 1
    before, at, after = values[index - 1 : index + 2]
    return index + float(np.clip((after - before) / (2 * (2 * at - before - after) + 1e-9), -0.5, 0.5))


def teeth_drift(plane: FacePlane, frame: np.ndarray, following: np.ndarray) -> float:
    """Pixels by which the upper teeth slip from one frame to the next, once the nose is laid on the nose."""
    first, second = (grey(plane.crop(picture, SKULL)) for picture in (frame, following))
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-5)
    try:
        _, warp = cv2.findTransformECC(first, second, np.eye(2, 3, dtype=np.float32), cv2.MOTION_EUCLIDEAN, criteria)
    except cv2.error:  # a nose without texture
        return np.nan
    x, top = plane.points[lm.UPPER_LIP_EDGE]
    places = Grid.over(x - 0.11, top, x + 0.11, top + 0.1, STEP).points()
    carried = transform(SKULL.index(places), warp) * STEP + np.array([SKULL.left, SKULL.top], np.float32)
    views = [
        blurred(remap(grey(picture), transform(at, plane.to_pixels), cv2.INTER_CUBIC).astype("f"), 1)
        for picture, at in ((frame, places), (following, carried))
    ]
    # Down: the biting edge, where light ends. Across: the lines between the teeth, just above that edge.
    edges = [_peak(-np.diff(view.mean(1))) for view in views]
    if min(edges) < 8:  # the lip hides them
        return np.nan
    lines = [
        np.diff(view[round(edge) - 6 : round(edge) - 1].mean(0))[None] for view, edge in zip(views, edges, strict=True)
    ]
    across = _peak(cv2.matchTemplate(lines[1], lines[0][:, 8:-8], cv2.TM_CCOEFF_NORMED)[0]) - 8
    return float(np.hypot(across, edges[1] - edges[0]))


def close_up(frames: Iterable[tuple[np.ndarray, np.ndarray]], neutral: np.ndarray) -> dict[str, float]:
    """Medians over consecutive frames, each with its tracked points. NaN if the mouth never opens."""
    rows = [(np.nan, np.nan)]
    for (frame, points), (following, next_points) in pairwise(frames):
        if np.isfinite([points, next_points]).all():
            plane = FacePlane(points, neutral)
            if min(meshed_lips(one).gap for one in (plane, FacePlane(next_points, neutral))) > OPEN:
                rows.append((teeth_drift(plane, frame, following), mouth_detail(plane, frame)))
    found = [column[np.isfinite(column)] for column in np.array(rows).T]
    drift, detail = (float(np.median(column)) if len(column) else np.nan for column in found)
    return {"teeth_drift_pixels": drift, "mouth_detail": detail}
