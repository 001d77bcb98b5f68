"""An eye as layers: an eyeball that turns, and a lid that slides over it with the lashes on its edge."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.compile import inline, kernel
from talkinghead.core.models.activations import exp
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.drawn import ink
from talkinghead.render.eyes.eyeball import Eyeball
from talkinghead.render.eyes.lashes import lashes
from talkinghead.render.eyes.lid import lid_skin, shut
from talkinghead.render.eyes.network import EYES, LidPainter
from talkinghead.render.kernels.grid import cell_at, ease, four, premultiplied, three
from talkinghead.render.masks import blurred, distance_to, grey, joined_to, opened, remap, rim_of
from talkinghead.render.mouth.edges import smooth_run
from talkinghead.render.plane import FacePlane, Grid, Layer, transform

LASHES = 0.02  # eye spans: the band above the lid's edge that moves without stretching
FOLD = 0.04  # the band above that, which unfolds
LEAST_CLOSED = 0.02
SHUT = 0.92  # a blink that peaks between two frames should still close


class Lid(NamedTuple):
    course: (
        Layer  # the height of its edge when open, how far that travels, where skin may move, and where it may change
    )
    skin: Layer
    lashes: Layer
    softness: float


class Eye:
    def __init__(self, painter: LidPainter, plane: FacePlane, image: np.ndarray, rig: Rig, side: str) -> None:
        (upper, lower, outward), iris = EYES[side], {"Left": lm.LEFT_IRIS, "Right": lm.RIGHT_IRIS}[side]
        self.plane, self.image = plane, image
        self.blink, self.down = SHAPES.index(f"eyeBlink{side}"), SHAPES.index(f"eyeLookDown{side}")
        # Other shapes carry the whole eye along, and the skin has done that.
        self.looks = rig.shapes[:, iris] @ plane.projection * np.char.startswith(SHAPES, "eyeLook")[:, None]
        outline = plane.points[upper + lower]
        (left, top), (right, bottom) = outline.min(0), outline.max(0)
        self.grid = grid = Grid.over(left - 0.08, top - 0.11, right + 0.08, bottom + 0.08, plane.fine_step)
        self.corners = grid.corners()
        xs = grid.xs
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
        crop = plane.crop(image, grid).clip(0, 1)
        blur = max(0.5 * ink.blur_of(crop, ink.shape_on(grid, plane.points[upper + lower[::-1]]) > 0, grid.step), 0.001)
        made = shut(painter, plane, image, side, grid)
        travel = np.maximum(made.edge - self.upper, 0) * smoothstep(eye, 0, 0.2)
        course = np.broadcast_arrays(self.upper, travel, *self._free(crop, eye))
        self.lid = Lid(
            course=grid.layer(np.dstack(course)),
            skin=grid.layer(lid_skin(plane, image, grid, made, np.array([self.upper, self.lower]), eye)),
            lashes=grid.layer(lashes(crop, grid, made, self.upper, eye, outward, blur)),
            softness=max(1.5 / plane.span, 0.006),
        )

    def _free(self, crop: np.ndarray, eye: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Where the lid pulls on the skin, and where it may be drawn: not on spectacles, brows or hair that pass it."""
        grid, y = self.grid, self.grid.ys[:, None]
        away = distance_to((y > self.upper) & (y < self.lower) & (eye > 0)) * grid.step
        light = blurred(grey(crop), 0.002 / grid.step) + 0.03
        skin = np.median(crop[(away > 0.02) & (away < 0.08)], 0)
        foreign = light < 0.55 * (grey(skin[None, None]) + 0.03)
        foreign = opened(foreign, 0.006 / grid.step)
        passing = joined_to(foreign, rim_of(foreign.shape)) & ~joined_to(foreign, away < 0.012)
        clear = distance_to(passing) * grid.step
        spared = smoothstep(clear / (clear + away + 1e-6), 0, 0.7)
        inward = distance_to(rim_of(away.shape)) * grid.step
        return smoothstep(away, LASHES + FOLD, 0.03) * spared, smoothstep(inward, 0, 0.03) * smoothstep(spared, 0, 0.3)

    def _closed(self, shapes: np.ndarray) -> float:
        blink = min(1.0, float(shapes[self.blink]) / SHUT)
        return blink + 0.3 * float(shapes[self.down]) * (1 - blink)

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
            stretched = np.empty_like(places)
            _stretch(places, self.lid, closed, stretched)
            own = remap(self.image, transform(stretched, self.plane.to_pixels), cv2.INTER_CUBIC)
            _draw_lid(pixels, places, own, self.lid, closed)


@kernel
def _stretch(places: np.ndarray, lid: Lid, closed: float, stretched: np.ndarray) -> None:
    """A lid that has only begun to move is the portrait's own, stretched. Further down that would streak."""
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            upper, travel, free, _ = _course(lid, x, y)
            unfolded = min(max((y - upper + LASHES + FOLD) / (closed * travel + FOLD), 0.0), 1.0)
            stretched[row, column, 0], stretched[row, column, 1] = x, y - closed * travel * free * unfolded


@kernel
def _draw_lid(pixels: np.ndarray, places: np.ndarray, own: np.ndarray, lid: Lid, closed: float) -> None:
    """Draws the lid, which turns from the portrait's `own` into the made one as it closes, and then its lashes."""
    made, meeting = ease(closed, 0.15, 0.55), ease(closed, 0.7, 1.0)
    # The portrait's own lid ends in a soft shadow; the made one ends under its lashes.
    soft = lid.softness / 2 + 0.005 * (1 - made)
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            upper, travel, free, allowed = _course(lid, x, y)
            if allowed <= 0:
                continue
            drop, top = closed * travel, upper - LASHES - FOLD
            edge = upper + drop
            rolled = cell_at(lid.skin, x, y + (travel - drop) * free * min(max((y - top) / (edge - top), 0.0), 1.0))
            alpha = ease(y - edge - 0.004 * (1 - made), soft, -soft)
            shadow = 0.35 * exp(min(edge - y, 0.0) / 0.012) * ease(drop, 0.0, 0.03) * free * (1 - meeting)
            # The lower lid rises the last of the way.
            here, risen = cell_at(lid.skin, x, y), meeting * allowed * ease(y - upper - travel, -soft - soft, -soft)
            # Lashes point at the viewer on the way down, and look shorter.
            hang = 1.0 if y < edge else 2 - closed
            lashes = premultiplied(lid.lashes, x, upper + travel + (y - edge) * hang)
            inked, made_skin, lower_skin = made * allowed, three(lid.skin, rolled, 0), three(lid.skin, here, 0)
            for channel in range(3):
                skin, under = float(own[row, column, channel]), pixels[row, column, channel] * (1 - shadow)
                skin += (255 * made_skin[channel] - skin) * inked
                under += (255 * lower_skin[channel] - under) * risen
                colour = under + (skin - under) * alpha * max(inked, ease(free, 0.0, 0.1))
                colour = min(max(colour, 0.0), 255.0) * (1 - inked * lashes[3]) + 255 * inked * lashes[channel]
                pixels[row, column, channel] = min(colour + 0.5, 255.0)


@inline
def _course(lid: Lid, x: float, y: float) -> tuple[float, float, float, float]:
    return four(lid.course, cell_at(lid.course, x, y), 0)
