"""Moulds the neutral mesh onto marked points, whatever the face's proportions."""

import numpy as np
import scipy

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import FLIP, rotation_of
from talkinghead.face.sketch import Sketch

LIDS = ((lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID), (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID))  # from the picture's left
IRISES = (lm.RIGHT_IRIS, lm.LEFT_IRIS)
MAX_GUESSED_YAW_DEG = 25

Pins = dict[int, np.ndarray]  # where mesh points must go, in the sketch's places


def five_of(points: np.ndarray) -> np.ndarray:
    """The five marks that a mesh would be given."""
    eyes = [points[upper + lower, :2].mean(0) for upper, lower in LIDS]
    return np.array([*eyes, *points[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT, lm.CHIN], :2]])


def _turned(neutral: np.ndarray, pitch_deg: float, yaw_deg: float) -> np.ndarray:
    """The mesh in a sketch's places, with depth."""
    mesh = neutral @ rotation_of(np.array([pitch_deg, yaw_deg, 0.0])).T * FLIP
    eyes = five_of(mesh)[:2]
    return (mesh - (*eyes.mean(0), 0)) / (eyes[1, 0] - eyes[0, 0])


def _bent(mesh: np.ndarray, pins: Pins) -> np.ndarray:
    held, wanted = list(pins), np.array(list(pins.values()))
    # A linear kernel does not overshoot, which matters when an eye grows to five times its height.
    start = mesh[held, :2]
    bend = scipy.interpolate.RBFInterpolator(start, wanted - start, kernel="linear", degree=0, smoothing=1e-4)
    bent = np.column_stack([mesh[:, :2] + bend(mesh[:, :2]), mesh[:, 2]])
    bent[held, :2] = wanted
    return bent


def _lid_pins(outline: np.ndarray, side: int) -> Pins:
    hull = outline[scipy.spatial.ConvexHull(outline).vertices]
    left, right = hull[:, 0].min(), hull[:, 0].max()
    # Closer together at the corners, where a round eye is steep.
    xs = left + (right - left) * (0.5 - 0.5 * np.cos(np.linspace(0, np.pi, 9))).clip(1e-4, 1 - 1e-4)
    start, step = hull, np.roll(hull, -1, 0) - hull
    along = (xs[:, None] - start[:, 0]) / np.where(step[:, 0] == 0, 1e-12, step[:, 0])
    crossings = np.where((along >= 0) & (along <= 1), start[:, 1] + along * step[:, 1], np.nan)
    heights = np.array([np.nanmin(crossings, 1), np.nanmax(crossings, 1)])
    heights[:, [0, -1]] = heights[:, [0, -1]].mean(0)
    runs = zip(LIDS[side], heights, strict=True)
    return {point: np.array([x, y]) for run, ys in runs for point, x, y in zip(run, xs, ys, strict=True)}


def _run_pins(mesh: np.ndarray, run: list[int], pins: Pins) -> Pins:
    """All of a run, on a smooth curve through those of its points that are pinned."""
    along = np.append(0, np.cumsum(np.abs(np.diff(mesh[run, 0])) + 1e-4))
    known = [n for n, point in enumerate(run) if point in pins]
    curve = scipy.interpolate.PchipInterpolator(along[known], [pins[run[n]] for n in known])
    return dict(zip(run, curve(along), strict=True))


def _with_irises(mesh: np.ndarray, centres: np.ndarray) -> np.ndarray:
    for (upper, lower), iris, centre in zip(LIDS, IRISES, centres, strict=True):
        width, height = np.ptp(mesh[upper + lower, :2], axis=0)
        radius = min(max(0.21 * width, 0.4 * height), 0.45 * width)
        mesh[iris : iris + 5, :2] = centre + radius * np.array([[0, 0], [1, 0], [0, -1], [-1, 0], [0, 1]])
    return mesh


def _in_pixels(mesh: np.ndarray, sketch: Sketch) -> np.ndarray:
    return np.column_stack([sketch.pixels(mesh[:, :2]), mesh[:, 2] * sketch.distance]).astype(np.float32)


def from_68(neutral: np.ndarray, sketch: Sketch, full: np.ndarray) -> np.ndarray:
    places = sketch.places(full)

    def misfit(angles_deg: np.ndarray) -> np.ndarray:
        seen = _turned(neutral, *angles_deg)[lm.SIXTY_EIGHT, :2]
        return (seen - places)[[0, 1, 15, 16, *range(27, 48)]].ravel()

    best = scipy.optimize.least_squares(misfit, np.zeros(2), bounds=([-25, -40], [25, 40]), diff_step=1e-3)
    mesh = _turned(neutral, *best.x)
    pins = dict(zip(lm.SIXTY_EIGHT, places, strict=True))
    for run in (*LIDS[0], *LIDS[1], lm.UPPER_OUTER, lm.LOWER_OUTER, lm.UPPER_INNER, lm.LOWER_INNER):
        pins |= _run_pins(mesh, run, pins)
    return _in_pixels(_with_irises(_with_lips(_bent(mesh, pins)), sketch.five[:2]), sketch)


def _with_lips(mesh: np.ndarray) -> np.ndarray:
    """Spreads each lip's middle runs between its edges: where lips part, a smooth bend cannot tell them apart."""
    for inner, second, third, outer in (lm.UPPER_LIP_RUNS, lm.LOWER_LIP_RUNS):
        for run, share in ((second, 0.3), (third, 0.6)):
            mesh[run, :2] = mesh[inner, :2] + share * (mesh[outer, :2] - mesh[inner, :2])
    return mesh


def from_five(neutral: np.ndarray, sketch: Sketch, eyes: list[np.ndarray | None]) -> np.ndarray:
    """`eyes` are outlines in pixels. An eye without one keeps the neutral face's shape."""
    outlines = [None if eye is None else sketch.places(eye) for eye in eyes]
    # The mouth stands ahead of the eyes, and the far eye is narrower: both hint at a turn.
    yaw_deg = 60 * sketch.mouth[0]
    if outlines[0] is not None and outlines[1] is not None:
        yaw_deg += 50 * np.log(np.ptp(outlines[0][:, 0]) / np.ptp(outlines[1][:, 0]))
    mesh = _turned(neutral, 0, float(np.clip(yaw_deg, -MAX_GUESSED_YAW_DEG, MAX_GUESSED_YAW_DEG)))
    own = five_of(mesh)
    heights, wanted = [-9, 0, own[2:4, 1].mean(), own[4, 1], 9], [-9, 0, sketch.mouth[1], sketch.five[4, 1], 9]
    mesh[:, 1] = np.interp(mesh[:, 1], heights, wanted)

    pins = {point: mesh[point, :2] for point in lm.OVAL[:11] + lm.OVAL[-10:]} | {lm.CHIN: sketch.five[4]}
    # The lips keep their own shape, at the size and slant of the marked corners and along the picture's own seam.
    lips, corners = (points @ np.array([1, 1j]) for points in (neutral[:, :2] * FLIP[:2], sketch.five[2:4]))
    first, last = lips[[lm.MOUTH_RIGHT, lm.MOUTH_LEFT]]
    shares = (lips[lm.LIPS] - first) / (last - first)
    sags = np.where(np.isin(lm.LIPS, lm.UPPER_LIP), *((0, 0) if sketch.flat else sketch.lip_sags()))
    seam = 4 * shares.real * (1 - shares.real) * shares.imag[lm.LIPS.index(lm.UPPER_LIP_EDGE)]
    downs = (shares.imag - seam) * min(1, 0.8 / abs(corners[1] - corners[0])) + 4 * sags * shares.real * (
        1 - shares.real
    )
    lips = corners[0] + (shares.real + 1j * downs) * (corners[1] - corners[0])
    pins |= dict(zip(lm.LIPS, np.column_stack([lips.real, lips.imag]), strict=True))
    for side, (outline, (upper, lower)) in enumerate(zip(outlines, LIDS, strict=True)):
        if outline is None:
            pins |= {point: neutral[point, :2] * FLIP[:2] / 0.7 for point in upper + lower}
        else:
            pins |= _lid_pins(outline, side)
    return _in_pixels(_with_irises(_bent(mesh, pins), sketch.five[:2]), sketch)


def with_eyes(points: np.ndarray, sketch: Sketch, eyes: list[np.ndarray | None]) -> np.ndarray:
    """A fitted mesh, with its lids moved onto the outlines that are given."""
    mesh = np.column_stack([sketch.places(points[:, :2]), points[:, 2] / sketch.distance])
    pins = {point: mesh[point, :2] for point in lm.OVAL + lm.UPPER_OUTER + lm.EYES + [*IRISES, lm.NOSE_TIP]}
    for side, eye in enumerate(eyes):
        pins |= {} if eye is None else _lid_pins(sketch.places(eye), side)
    return _in_pixels(_bent(mesh, pins), sketch)
