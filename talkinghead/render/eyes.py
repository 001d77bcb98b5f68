"""An eye as layers: an eyeball that turns, and a lid that slides over it with the lashes on its edge."""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.curves import SHAPES
from talkinghead.render import ink
from talkinghead.render.eyeball import Eyeball
from talkinghead.render.lid import lashes, lid_skin
from talkinghead.render.lips import smooth_run
from talkinghead.render.plane import FacePlane, Grid, grey, remap, transform

LASHES = 0.02  # eye spans: the band above the lid's edge that moves without stretching
FOLD = 0.04  # the band above that, which unfolds
LEAST_CLOSED = 0.02
SHUT = 0.92  # a blink that peaks between two frames should still close


class Eye:
    def __init__(self, plane: FacePlane, image: np.ndarray, rig: Rig, side: str) -> None:
        upper, lower, iris, outward = {
            "Left": (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID, lm.LEFT_IRIS, 1),
            "Right": (lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID, lm.RIGHT_IRIS, -1),
        }[side]
        self.plane, self.image = plane, image
        self.blink, self.down = SHAPES.index(f"eyeBlink{side}"), SHAPES.index(f"eyeLookDown{side}")
        # Other shapes carry the whole eye along, and the skin has done that.
        self.looks = rig.shapes[:, iris] @ plane.projection * np.char.startswith(SHAPES, "eyeLook")[:, None]
        self.softness = max(1.5 / plane.span, 0.006)
        outline = plane.points[upper + lower]
        (left, top), (right, bottom) = outline.min(0), outline.max(0)
        self.grid = grid = Grid.over(left - 0.08, top - 0.1, right + 0.08, bottom + 0.07, ink.fine_step(plane))
        self.corners = grid.points()[[0, 0, -1, -1], [0, -1, 0, -1]]
        self.xs = xs = grid.xs
        self.upper, self.lower = (smooth_run(plane.points[lid], xs) for lid in (upper, lower))
        # On a turned head the nose hides the far eye's inner corner, though the mesh has it.
        hidden = np.clip(0.15 * (outward * plane.projection[2, 0] - 0.2), 0, 0.2 * (right - left))
        within = (xs >= left + hidden * (outward > 0)) & (xs <= right - hidden * (outward < 0))
        self.ball = Eyeball(plane, image, iris, np.array([xs, self.upper, self.lower])[:, within])

        # The mesh runs a little inside the eye, and a sliver of white left showing is what a viewer notices.
        start, end = left - (0.02 if outward > 0 else 0.035), right + (0.035 if outward > 0 else 0.02)
        eye = (1 - np.square((2 * xs - start - end) / (end - start))).clip(0)
        self.upper = gaussian_filter1d(self.upper - 0.005 * eye**0.3, 0.012 / grid.step)
        self.lower = gaussian_filter1d(self.lower + 0.011 * eye**0.3, 0.012 / grid.step)
        self.travel = np.maximum(self.lower - self.upper, 0)
        crop = plane.crop(image, grid).clip(0, 1)
        self.skin = lid_skin(plane, image, grid, self.upper, self.lower, eye)
        blur = max(0.5 * ink.blur_of(crop, ink.shape_on(grid, plane.points[upper + lower[::-1]]) > 0, grid.step), 0.001)
        self.lashes = lashes(crop, grid, self.upper, self.lower, eye, outward, blur)
        self.free = self._free(crop, eye)

    def _free(self, crop: np.ndarray, eye: np.ndarray) -> np.ndarray:
        """Where the lid may be drawn: close around the eye, and not on the spectacles, brows or hair that pass it."""
        grid, y = self.grid, self.grid.ys[:, None]
        away = ink.away_from((y > self.upper) & (y < self.lower) & (eye > 0)) * grid.step
        light = cv2.GaussianBlur(grey(crop), (0, 0), 0.002 / grid.step) + 0.03
        skin = np.median(crop[(away > 0.02) & (away < 0.08)], 0)
        foreign = light < 0.55 * (grey(skin[None, None]) + 0.03)
        foreign = cv2.morphologyEx(foreign.astype(np.uint8), cv2.MORPH_OPEN, ink.disc(0.006 / grid.step)) > 0
        passing = ink.touching(foreign, ink.rim_of(foreign.shape)) & ~ink.touching(foreign, away < 0.012)
        clear = ink.away_from(passing) * grid.step
        return (smoothstep(away, LASHES + FOLD, 0.03) * smoothstep(clear / (clear + away + 1e-6), 0, 0.7)).astype("f")

    def _closed(self, shapes: np.ndarray) -> float:
        blink = min(1.0, shapes[self.blink] / SHUT)
        return float(blink + 0.3 * shapes[self.down] * (1 - blink))

    def reach(self, shapes: np.ndarray) -> np.ndarray | None:
        """Places of the face plane around all that `draw` would change."""
        if self._closed(shapes) >= LEAST_CLOSED:
            return self.corners
        return self.ball.corners if (shapes @ self.looks).any() else None

    def draw(self, pixels: np.ndarray, places: np.ndarray, shapes: np.ndarray) -> None:
        """Draws the eyeball and the lid into `pixels`, which show `places` of the portrait's face plane."""
        shift, closed = shapes @ self.looks, self._closed(shapes)
        if shift.any() and closed < 1:
            self.ball.draw(pixels, places, shift)
        if closed >= LEAST_CLOSED:
            self._close(pixels, places, closed)

    def _close(self, pixels: np.ndarray, places: np.ndarray, closed: float) -> None:
        grid, x, y = self.grid, places[..., 0], places[..., 1]
        upper, travel = (np.interp(x, self.xs, run).astype(np.float32) for run in (self.upper, self.travel))
        drop, free = closed * travel, grid.sample(self.free, places, cv2.BORDER_CONSTANT)
        top, edge = upper - LASHES - FOLD, upper + drop
        # A lid that has only begun to move is the portrait's own, stretched. Further down that would streak.
        source = np.dstack([x, y - drop * free * np.clip((y - top) / (edge - LASHES - top), 0, 1)])
        lid = remap(self.image, transform(source, self.plane.to_pixels), cv2.INTER_CUBIC).astype(np.float32)
        made = float(smoothstep(np.array(closed), 0.15, 0.55))
        if made:
            rolled = np.dstack([x, y + (travel - drop) * np.clip((y - top) / (edge - top), 0, 1)])
            lid += (255 * grid.sample(self.skin, rolled) - lid) * (made * free)[..., None]
        # The portrait's own lid ends in a soft shadow; the made one ends under its lashes.
        soft = self.softness / 2 + 0.005 * (1 - made)
        cover = smoothstep(y - edge - 0.004 * (1 - made), soft, -soft) * (free > 0)
        shadow = 0.35 * np.exp(-np.maximum(y - edge, 0) / 0.012) * smoothstep(drop, 0, 0.03) * free
        under = pixels * (1 - shadow)[..., None]
        pixels[:] = np.clip(under + (lid - under) * cover[..., None] + 0.5, 0, 255)
        if made:
            ink.lay(pixels, made * grid.sample(self.lashes, np.dstack([x, y + travel - drop]), cv2.BORDER_CONSTANT))
