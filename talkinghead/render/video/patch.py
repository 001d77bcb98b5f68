"""Draws a new mouth on a reference frame, and lays it into another frame of the video.

The skull's pose carries the reference's lower face to the frame, and the nose's pixels settle it there. The frame keeps
its own outline, whose chin moves from the old opening to the new one. What is smooth is worked out on a coarse grid.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import FLIP, lip_gap, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.face.video.measures import CHIN, NOSE, OUTLINE
from talkinghead.render.face import FaceLayer
from talkinghead.render.head.steady import Steady
from talkinghead.render.masks import blurred, distance_to, remap
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.render.scene import Controls, Picture, Window
from talkinghead.render.video import matching

CELLS = 24  # of the coarse grid, to an eye span
# The points that the carry is fitted to: the nose's foot, the lips' outline, and the skin around them.
CARRIED = [2, 98, 327, 0, 17, *OUTLINE, 57, 287, 216, 436, 207, 427, 214, 434, 211, 431, 18, 200, 199, 205, 425]
NOSTRILS = [1, 4, 45, 275, 129, 358, 98, 327, 97, 326, 2, 195]
# In eye spans.
CORE, NEAR = (0.04, 0.12), (0.2, 0.42)  # around the lips: what is always replaced, and what is if it lies on the face
CLEARANCE = (0.01, 0.06)  # from a thing in front of the reference, over which the frame's own pixels give way
RIM = (0.03, 0.15)  # inside the face's outline, over which the frame's own skin takes over
BEARD, NECK, NECK_PER_MOVE = (
    0.08,
    0.18,
    1.8,
)  # beyond the outline: what goes with the chin, and where its move has died away
MAX_JAW, DRAWN_AROUND, DRAWN_BELOW = 0.35, 0.08, 0.2
UNSEEN = 0.05  # pixels
JAW_SHARE = 0.5  # of a gap between the lips


@dataclass(frozen=True)
class Carry:
    """From a frame's pixels to a reference's: a quadratic, which holds the curve of a face but none of its jitter."""

    centre: np.ndarray
    span: float
    weights: np.ndarray

    @classmethod
    def fit(cls, seen: np.ndarray, known: np.ndarray, span: float) -> "Carry":
        terms = _terms((seen - seen.mean(0)) / span)
        ridge = np.diag([0, 0, 0, 1e-3, 1e-3, 1e-3])
        return cls(seen.mean(0), span, np.linalg.solve(terms.T @ terms + ridge, terms.T @ known))

    def __call__(self, places: np.ndarray) -> np.ndarray:
        return (_terms((places - self.centre) / self.span) @ self.weights).astype(np.float32)


def _terms(places: np.ndarray) -> np.ndarray:
    """Away from the points that were fitted, the curve levels off."""
    x, y = np.moveaxis(places.clip(-0.55, 0.55), -1, 0)
    return np.stack([np.ones_like(x), places[..., 0], places[..., 1], x * x, x * y, y * y], -1)


class Patch:
    """Threads may share it."""

    def __init__(self, avatar: Avatar, filled: np.ndarray, blur: np.ndarray, layer: FaceLayer, rig: Rig) -> None:
        """The avatar's pixels are `filled` in where a thing was in front. It is likely there in other frames too."""
        self._avatar, self._blur = avatar, blur
        self._plane = plane = FacePlane(avatar.points, rig.neutral)
        self._drops = -rig.shapes[:, CHIN, 1].mean(1)  # of the chin, by each shape
        self._parted = JAW_SHARE * max(float(lip_gap(plane.head)), 0)  # the layer shuts the reference's lips first
        self._chin = plane.head[CHIN].mean(0) - plane.head[NOSE].mean(0)
        self._soft = blurred(avatar.image, plane.span / CELLS / 2.5)
        self._grey = matching.softly(avatar.image, plane.span)
        self._grid = Grid.around(plane.points[lm.OVAL], 1, 0.5 / CELLS)
        self._fields, self._jaw = self._regions(filled)
        used = self._grid.points()[self._fields[..., 0] > 0]
        used = transform(np.vstack([used, used + (0, DRAWN_BELOW)]), plane.to_pixels)
        self._corner = np.clip(used.min(0) - DRAWN_AROUND * plane.span, 0, None).astype(int)
        self._lower = avatar.cropped(*self._corner, *(used.max(0) + DRAWN_AROUND * plane.span).astype(int))
        own, head = FacePlane(self._lower.points, rig.neutral), Steady(self._lower.image, plane.span)
        self._layer = replace(layer, plane=own, eyes=(), creases=None, head=head)

    def _regions(self, filled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What is replaced, the lips, the skin and the way to it; then the jaw's share of a move, and what is clear."""
        grid, points = self._grid, self._plane.points

        def away(indices: list[int]) -> np.ndarray:
            return blurred(distance_to(grid.mask(cv2.convexHull(points[indices])[:, 0])) * grid.step, 1)

        face, lips = grid.mask(points[lm.OVAL]), away(lm.LIPS)
        inside, off_nose = blurred(distance_to(~face) * grid.step, 1), smoothstep(away(NOSTRILS), 0.005, 0.06)
        core, near = smoothstep(lips, *CORE[::-1]), smoothstep(away([*lm.LIPS, 199]), *NEAR[::-1])
        from_thing = remap(distance_to(filled), transform(grid.points(), self._plane.to_pixels)) / self._plane.span
        replaced = np.maximum(core, near * smoothstep(inside, *RIM)) * off_nose
        x, y = cv2.split(grid.points())
        jaw = smoothstep(y, points[lm.NOSE_BASE, 1], points[lm.LOWER_LIP_BOTTOM, 1] + 0.15)
        jaw *= smoothstep(from_thing, 0, NECK) * smoothstep(np.abs(x - points[lm.CHIN, 0]), 1.0, 0.2)
        skin, outside = smoothstep(inside, 0.02, 0.06), blurred(distance_to(face) * grid.step, 1)
        return np.dstack([replaced, core, skin, outside]), np.dstack([jaw, smoothstep(from_thing, *CLEARANCE)])

    def window(self, moment: np.ndarray, shape: tuple[int, ...]) -> Window:
        """The part of the frame that may change."""
        span, jaw = float(moment["scale"]), self._placed(moment, [*lm.OVAL[11:26], *NOSTRILS, *OUTLINE])
        down = _axes(moment)[1]
        reach = np.vstack([jaw, jaw + 0.6 * down])
        left, top = np.clip(reach.min(0) - 0.15 * span, 0, shape[1::-1]).astype(int)
        right, bottom = np.clip(reach.max(0) + 0.15 * span, 0, shape[1::-1]).astype(int)
        return np.s_[top:bottom, left:right]

    def _placed(self, moment: np.ndarray, indices: list[int]) -> np.ndarray:
        return (self._plane.head[indices] @ (moment["scale"] * moment["rotation"][:2].T) + moment["shift"][:2]) * FLIP[
            :2
        ]

    def _aligned(self, old: np.ndarray, corner: np.ndarray, moment: np.ndarray) -> tuple[Carry, float]:
        """The carry for a window at `corner`, and how far the old speech has dropped the chin there."""
        span, axes = float(moment["scale"]), _axes(moment)
        carry = Carry.fit(self._placed(moment, CARRIED) - corner, self._avatar.points[CARRIED, :2], span)
        seen = matching.softly(old, span)

        def known(places: np.ndarray) -> np.ndarray:
            return remap(self._grey, carry(places))

        offset = matching.nose_offset(seen, known, self._placed(moment, NOSTRILS).mean(0) - corner, axes)
        carry = replace(carry, centre=carry.centre + offset)
        guess = ((moment["chin"] - self._chin) @ moment["rotation"].T * FLIP)[:2] * span @ axes[1] / (axes[1] @ axes[1])
        chin = self._placed(moment, [lm.CHIN])[0] - corner + offset
        return carry, matching.chin_drop(seen, known, chin, axes, float(guess))

    def dub(self, pixels: np.ndarray, corner: np.ndarray, moment: np.ndarray, controls: Controls, seed: int) -> None:
        """Changes the `pixels` of a frame's window, whose top left is at the (x, y) `corner`."""
        span, size, down = float(moment["scale"]), pixels.shape[1::-1], _axes(moment)[1]
        cells = _Cells(size, span)
        carry, was = self._aligned(pixels, corner, moment)
        drop = float(controls.shapes @ self._drops) - self._parted
        move = float(np.clip(was - drop, -MAX_JAW, MAX_JAW))

        known = carry(cells.middles)
        places = transform(known, self._plane.from_pixels)
        jaw, clear = cv2.split(self._grid.sample(self._jaw, places))
        places[..., 1] -= drop * jaw  # to where they are with the lips shut
        replaced, lips, skin, away = cv2.split(self._grid.sample(self._fields, places))
        jaw *= smoothstep(away, NECK + NECK_PER_MOVE * abs(move), BEARD) * cells.inside
        flow = (move * jaw[..., None] * down).astype(np.float32)

        # The clip's own lips are never left showing, however far they reach.
        sources = cells.index(cells.middles + flow)
        spoke = smoothstep(remap(cells.away_from(moment["lips"] - corner), sources), *CORE[::-1])
        lips, replaced = np.maximum(lips, spoke), np.maximum(replaced, spoke)
        seen, shut = remap(cells.means(pixels), sources), remap(self._soft, transform(places, self._plane.to_pixels))
        gain, foreign = matching.light(seen, shut, skin * (1 - lips), replaced)
        share = clear * replaced * (1 - foreign * (1 - lips))

        if box := cells.box(abs(move) * span * jaw > UNSEEN):
            steps = cells.enlarged(flow, box)
            pixels[box] = remap(pixels[box], steps, cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP)
        if box := cells.box(share > 0.004):
            new = remap(self._drawn(controls, span), cells.enlarged(known - self._corner, box), cv2.INTER_CUBIC)
            new = matching.softened(new, moment["blur"], self._blur * span)
            gain, share = cells.enlarged(gain, box), cells.enlarged(share, box)
            new = matching.grained(cv2.multiply(new, gain, dtype=cv2.CV_8U), float(moment["grain"]), seed)
            pixels[box] = cv2.blendLinear(new, pixels[box], share, 1 - share)

    def _drawn(self, controls: Controls, span: float) -> np.ndarray:
        """The reference's lower face with the new mouth, for a frame in which the face has that eye span."""
        image = self._lower.image
        self._layer.draw(drawn := Picture(image.copy(), np.full_like(image[..., 0], 255)), controls)
        return matching.sharp_enough(drawn.colours, self._plane.span / span)


class _Cells:
    """The coarse grid over a window of (width, height) `size`."""

    def __init__(self, size: tuple[int, ...], span: float) -> None:
        self._size, self._count = size, [max(2, round(side * CELLS / span)) for side in size]
        self._step = np.divide(size, self._count)
        columns, rows = map(np.arange, self._count)
        self.middles = (np.dstack(np.meshgrid(columns, rows)) + 0.5) * self._step - 0.5
        self.inside = np.outer(*(smoothstep(np.minimum(n, n[::-1]), 0, 2.5) for n in (rows, columns)))

    def index(self, places: np.ndarray) -> np.ndarray:
        return ((places + 0.5) / self._step - 0.5).astype(np.float32)

    def means(self, pixels: np.ndarray) -> np.ndarray:
        return cv2.resize(cv2.resize(pixels, [4 * n for n in self._count]), self._count, interpolation=cv2.INTER_AREA)

    def away_from(self, outline: np.ndarray) -> np.ndarray:
        """In eye spans."""
        sixteenths = np.rint(16 * self.index(outline)).astype(np.int32)
        return distance_to(cv2.fillPoly(np.zeros(self._count[::-1], np.uint8), [sixteenths], (1,), shift=4) > 0) / CELLS

    def box(self, wanted: np.ndarray) -> Window | None:
        """The pixels that those cells reach."""
        cells = np.reshape(cv2.boundingRect(wanted.view(np.uint8)), (2, 2))
        (left, top), (right, bottom) = np.clip((cells.cumsum(0) + [[-1], [1]]) * self._step, 0, self._size).astype(int)
        return np.s_[top:bottom, left:right] if cells[1].all() else None

    def enlarged(self, values: np.ndarray, box: Window) -> np.ndarray:
        """For each pixel of the box."""
        rows, columns = box
        to_cells = np.column_stack([np.diag(1 / self._step), self.index(np.array([columns.start, rows.start]))])
        size, flags = (columns.stop - columns.start, rows.stop - rows.start), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(values.astype(np.float32), to_cells, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _axes(moment: np.ndarray) -> np.ndarray:
    """An eye span across the face, and one down it, in the frame's pixels."""
    return moment["scale"] * (moment["rotation"] * np.outer(FLIP, FLIP))[:2, :2].T
