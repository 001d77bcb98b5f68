"""The blink of a drawing or an animal: skin or fur closes over the eye from both sides, and meets in a line."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.distance import cdist

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.drawn import ink
from talkinghead.render.masks import blurred, disc, distance_to, grey, joined_to, opened
from talkinghead.render.plane import FacePlane, Grid

LIDS = {"Left": lm.LEFT_UPPER_LID + lm.LEFT_LOWER_LID[::-1], "Right": lm.RIGHT_UPPER_LID + lm.RIGHT_LOWER_LID[::-1]}
STARTS = 0.12  # a smaller blink would only swap the artist's lashes for ours
MEETS = 0.6  # of the way down the eye


def _hair(crop: np.ndarray, outside: np.ndarray, eye: np.ndarray, thinnest: float) -> np.ndarray:
    """What hangs over the eye: the colours of a broad fill beside it, as far as they run on into it."""
    broad = cv2.erode(outside.astype(np.uint8), disc(thinnest)) > 0
    broad &= distance_to(eye) < 6 * thinnest
    # Not its lines, which have the colour of lashes, nor white paper, which has that of the eye.
    even = cv2.morphologyEx(crop, cv2.MORPH_GRADIENT, disc(thinnest / 2)).max(-1) < 0.12
    if not (broad := broad & even & (crop.min(-1) < 0.95)).any():
        return broad
    palette = crop[broad][:: max(1, broad.sum() // 24)]
    alike = cdist(crop.reshape(-1, 3), palette).min(1).reshape(eye.shape) < 0.1
    hair = joined_to(opened(alike, 1.3 * thinnest), broad)
    tips = opened(alike, 0.3 * thinnest)
    hair |= joined_to(tips & (distance_to(hair & eye) < 5 * thinnest), hair & eye)
    hair = distance_to(hair) < 1.5
    return hair if hair[eye].mean() < 0.5 else hair & ~eye


def _fur(crop: np.ndarray, eye: np.ndarray, margin: float) -> np.ndarray:
    """The fine detail of the coat, as a factor. The eye gets that of the fur above and below it, moved in."""
    light = grey(crop) + 0.03
    detail = (light / blurred(light, margin / 2)).clip(0.7, 1.35)
    rows = np.flatnonzero(eye.any(1))
    middle, shift = rows[len(rows) // 2], len(rows) // 2 + round(margin)
    sources = np.arange(len(eye)) + np.where(np.arange(len(eye)) < middle, -shift, shift)
    return detail[len(eye) - 1 - np.abs(len(eye) - 1 - np.abs(sources))][..., None]


class DrawnEye:
    def __init__(self, plane: FacePlane, image: np.ndarray, side: str, pen: ink.Pen, skin: np.ndarray | None) -> None:
        """`skin` is the colour of a flat face, and None for fur."""
        self.blink = SHAPES.index(f"eyeBlink{side}")
        outline = plane.points[LIDS[side]]
        size = float(np.ptp(outline, axis=0).max())
        self.grid = grid = Grid.around(outline, 0.7 * size, plane.fine_step)
        crop, eye = plane.crop(image, grid).clip(0, 1), ink.shape_on(grid, outline) > 0.5
        margin = 1.5 + 2.5 * pen.blur / grid.step
        if skin is None:
            margin += 0.025 * size / grid.step
            fur = _fur(crop, eye, margin)
            plate = ink.filled_from(crop, distance_to(eye) > 1.5 * margin) * fur
            plate *= 0.97 + 0.12 * smoothstep(distance_to(~eye), 0, 0.4 * size / grid.step)[..., None]
            self.wipe, self.pen = ink.wipe(plate, eye, margin), pen
            self.free = (2.4 - 1.6 * fur[..., 0]).clip(0, 0.9)  # light hairs cross the line
        else:
            marks, away = ink.marks_on(crop, skin) & ~ink.shaded_skin(crop, skin), distance_to(eye)
            loose = marks & (away > margin)
            outside = joined_to(loose, away > 0.3 * size / grid.step)
            self.pen = self._lash_pen(crop, eye, pen, size)
            hair = _hair(crop, outside, eye, max(0.6 * self.pen.weight, 0.015) / grid.step)
            # The tips of lashes and the rest of the white belong to the eye, though they stick out of its outline.
            eye |= joined_to(marks & ~outside, eye) & (distance_to(outside) > away) & ~hair
            plate = ink.filled_from(crop, distance_to(eye | marks) > 1.6 * margin)
            keep = hair | (distance_to(outside) < np.minimum(distance_to(eye) - margin, margin))
            self.wipe = ink.wipe(plate, eye, margin, keep)
            self.free = 1 - ink.smoothed(hair)
        # Only what the lids cover is needed from here on.
        reach = distance_to(self.wipe[..., 3] > 0) < (self.pen.weight + 3 * pen.blur) / grid.step
        x, y, columns, rows = cv2.boundingRect(reach.astype(np.uint8))
        self.wipe, self.free = (layer[y : y + rows, x : x + columns].copy() for layer in (self.wipe, self.free))
        self.grid = Grid(float(grid.xs[x]), float(grid.ys[y]), grid.step, columns, rows)
        self.corners = self.grid.corners()

        left, right = outline[:, 0].min(), outline[:, 0].max()
        self.xs = np.linspace(left, right, 33)
        runs = outline[:9], outline[:8:-1]
        self.top, self.bottom = (gaussian_filter1d(np.interp(self.xs, *run.T), 1, mode="nearest") for run in runs)
        self.arch = 1 - np.linspace(-1, 1, len(self.xs)) ** 2
        self.level = self.top.min() + MEETS * (self.bottom.max() - self.top.min())
        slant = np.linspace(-0.25, 0.25, len(self.xs)) * (self.top[-1] - self.top[0])
        self.shut = self.level + slant + 0.16 * (right - left) * (self.arch - 0.5)

    def _lash_pen(self, crop: np.ndarray, eye: np.ndarray, mouth: ink.Pen, size: float) -> ink.Pen:
        """The line along the top of the eye. A dot has none, and takes the mouth's."""
        rows = np.flatnonzero(eye.any(1))
        rim = eye & (distance_to(~eye) < 0.2 * size / self.grid.step)
        rim[rows[len(rows) // 2] :] = False
        colour = ink.darkest(crop[rim if rim.any() else eye])
        inked = np.linalg.norm(crop - colour, axis=-1) < 0.25
        if colour.mean() > 0.6 or not (inked & rim).any():
            return mouth
        weight = np.median((inked & rim).sum(0)[(inked & rim).any(0)]) * self.grid.step
        if inked[eye].mean() > 0.6:
            weight = mouth.weight
        return ink.Pen(colour, float(np.clip(weight, min(mouth.weight, 0.3 * size), 0.35 * size)), mouth.blur)

    def reach(self, shapes: np.ndarray) -> np.ndarray | None:
        """Places of the face plane around all that `draw` would change."""
        return self.corners if shapes[self.blink] > STARTS else None

    def draw(self, pixels: np.ndarray, places: np.ndarray, shapes: np.ndarray) -> None:
        """Draws the lids into `pixels`, which show `places` of the portrait's face plane."""
        closed = min(1.0, shapes[self.blink] / 0.85)
        grid, pen, y = self.grid, self.pen, self.grid.ys[:, None]
        start = self.top.min() + 0.4 * (self.level - self.top.min()) * (1 - self.arch)
        upper = np.maximum(start + closed * (self.shut - start), self.top + closed**4 * (self.shut - self.top))
        rise = float(smoothstep(np.array(closed), 0.6, 1))
        lower = self.shut + (1 - rise) * (self.bottom.max() + 0.04 - self.shut)
        above, below = (np.interp(grid.xs, self.xs, run) for run in (upper, lower))
        soft = 1.5 * pen.blur
        hidden = np.maximum(smoothstep(y - above, soft, -soft), (rise > 0) * smoothstep(y - below, -soft, soft))
        layer = self.wipe * (hidden[..., None].astype(np.float32) if closed < 1 else 1)
        weights = pen.weight * (0.6 + 0.45 * self.arch**0.5)
        stroke = ink.stroke_on(grid, np.column_stack([self.xs, upper]), weights)
        line = blurred(stroke, 0.8 * pen.blur / grid.step) * self.free
        ink.lay(pixels, grid.sample(ink.tint(layer, pen.colour, line), places, cv2.BORDER_CONSTANT))
