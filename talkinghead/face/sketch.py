"""Reads a face's style and outlines from the pixels around five points, for faces that no tracker knows."""

from functools import cached_property

import cv2
import numpy as np
import scipy

from talkinghead.face.geometry import smoothstep

RAYS = 48
RADII = np.geomspace(0.025, 0.6, 90)  # of an eye, in eye distances
FLAT_SHARE = 0.3
LEAST_EDGE = {True: 0.4, False: 0.55}  # for an eye's outline, by whether the face is flat: shadows make edges too
HEAD_PIXELS = 160


class Sketch:
    """The picture with the eyes level. Places are in eye distances from between the eyes, y down."""

    def __init__(self, image: np.ndarray, five: np.ndarray) -> None:
        """`five` holds the pixels of both eyes, both corners of the mouth and the chin, from the picture's left."""
        self.image = image
        across = five[1] - five[0]
        self.distance = float(np.linalg.norm(across))
        self.axes, self.origin = np.array([across, [-across[1], across[0]]]), five[:2].mean(0)
        self.five = self.places(five)
        self.mouth = self.five[2:4].mean(0)
        # Both cheeks and the nose: skin in most faces, whatever the hair does.
        self.cheeks = self.crop(self.mouth[0] / 2 - 0.5, 0.45 * self.mouth[1], (64, 24), (1, 0.5 * self.mouth[1]))
        self.skin = np.median(self.cheeks.reshape(-1, 3), 0)

    def places(self, pixels: np.ndarray) -> np.ndarray:
        return (pixels - self.origin) @ self.axes.T / self.distance**2

    def pixels(self, places: np.ndarray) -> np.ndarray:
        return places @ self.axes + self.origin

    def crop(self, left: float, top: float, size: tuple[int, int], extent: tuple[float, float]) -> np.ndarray:
        """From 0 to 1, at (width, height) `size`."""
        steps = np.divide(extent, size)
        finer = int(np.clip(round(steps.max() * self.distance), 1, 6))
        corner = self.pixels(np.array([left, top]) + steps / finer / 2)
        affine = np.column_stack([self.axes.T * steps / finer, corner])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        fine = cv2.warpAffine(
            self.image, affine, (size[0] * finer, size[1] * finer), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        return cv2.resize(fine, size, interpolation=cv2.INTER_AREA).astype(np.float32) / 255

    @cached_property
    def flatness(self) -> float:
        """The share of the cheeks that is one even fill. Light on a solid face leaves almost none."""
        smooth = cv2.medianBlur(self.cheeks, 3)
        change = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)).max(-1)
        return float((change < 0.022 * (smooth.max(-1) + 0.02)).mean())

    @property
    def flat(self) -> bool:
        return self.flatness > FLAT_SHARE

    def eye_outline(self, side: int) -> np.ndarray | None:
        """Pixels around the eye on the picture's left (0) or right (1), its drawn line included, if it has an edge."""
        # A click or a tracker is seldom in the very middle, and from off centre a near edge is easily missed.
        centre, outline = self.five[side], None
        for _ in range(3):
            if (ring := self._ring(centre, side)) is None:
                break
            centre, outline = (ring.min(0) + ring.max(0)) / 2, self.pixels(ring)
        return outline

    def _ring(self, centre: np.ndarray, side: int) -> np.ndarray | None:
        reach, side_pixels = RADII[-1], 200
        left, top = centre - reach
        crop = self.crop(left, top, (side_pixels, side_pixels), (2 * reach, 2 * reach))
        crop = cv2.GaussianBlur(crop, (0, 0), 0.6 if self.flat else 1.5)
        angles = np.linspace(0, 2 * np.pi, RAYS, endpoint=False)
        rays = np.column_stack([np.cos(angles), np.sin(angles)])
        where = ((RADII[:, None, None] * rays / reach + 1) * side_pixels / 2 - 0.5).astype(np.float32)
        polar = cv2.remap(crop, where[..., 0], where[..., 1], cv2.INTER_LINEAR)
        # An eye ends where its colours give way to skin, or where its dark rim gives way to anything.
        foreign = smoothstep(np.linalg.norm(polar - self.skin, axis=-1), 0.05, 0.35)
        foreign = np.maximum(foreign, 0.7 * smoothstep(polar.min(-1) - self.skin.min(), 0.03, 0.09))  # white on pale
        dark = smoothstep(polar.mean(-1) / (self.skin.mean() + 0.02), 0.75, 0.25)
        edge = np.zeros_like(dark)
        edge[2:-2] = np.maximum(foreign[:-4] - foreign[4:] if self.flat else 0, dark[:-4] - dark[4:]).clip(0)
        edge[RADII[:, None] * rays[:, 0] * (1 - 2 * side) > 0.5] = -1  # the other eye's half
        sideways = np.abs(rays[:, 1]) < 0.2
        rings = np.array([_best_ring(edge - np.outer(least > RADII, sideways)) for least in RADII[:-12:5]])
        scores = np.minimum(edge[rings, np.arange(RAYS)] / 0.6, 1).mean(1)
        if scores.max() < LEAST_EDGE[self.flat]:
            return None
        # A pupil and an iris are rings too, so the eye is the widest good one. A brow makes it only taller.
        widths = RADII[rings[:, sideways]].mean(1) * (scores > max(LEAST_EDGE[self.flat] - 0.01, 0.7 * scores.max()))
        ring = rings[np.argmax(scores * (widths > 0.85 * widths.max()))]
        return centre + scipy.ndimage.gaussian_filter1d(RADII[ring], 0.8, mode="wrap")[:, None] * rays

    def lip_sags(self) -> tuple[float, float]:
        """How far the inner edges of the upper and the lower lip hang below the corners, in widths of the mouth."""
        left, right = self.five[2:4]
        width, sags, along = np.linalg.norm(right - left), np.linspace(-0.15, 0.35, 51), np.linspace(-0.6, 0.6, 25)
        arcs = (
            self.mouth
            + np.outer(along, right - left) / 2
            + width * np.multiply.outer(np.outer(sags, 1 - along**2), (0, 1))
        )
        x, y = np.moveaxis(self.pixels(arcs).astype(np.float32), -1, 0)
        colours = np.median(cv2.remap(self.image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), 1) / 255
        redness, usual = ((c[..., 0] - c[..., 1]) / (c[..., 0] + c[..., 1] + 0.04) for c in (colours, self.skin))
        teeth = sags[(redness < 0.5 * usual) & (colours[:, 1] > self.skin[1]) & (usual > 0.05)]
        if len(teeth) > 6 and np.ptp(teeth) < 0.3:
            return teeth[0] - 0.02, teeth[-1] + 0.03
        seam = sags[np.argmin(colours.mean(1) * (1 + 4 * sags**2))]
        return seam, seam

    def head_outline(self, oval: np.ndarray) -> np.ndarray:
        """Pixels around the head with its hair and ears, grown from the face's `oval`."""
        oval, chin = self.places(oval), self.five[4, 1]
        unit = max(1.0, chin / 1.1)
        left, top, side = oval[:, 0].mean() - 2.8 * unit, chin - 4.8 * unit, 5.6 * unit
        crop = (255 * self.crop(left, top, (HEAD_PIXELS, HEAD_PIXELS), (side, side))).astype(np.uint8)

        def filled(places: np.ndarray) -> np.ndarray:
            corners = ((places - (left, top)) * HEAD_PIXELS / side).astype(np.int32)
            return cv2.fillConvexPoly(np.zeros(crop.shape[:2], np.uint8), cv2.convexHull(corners), (1,)) > 0

        middle, low = oval.mean(0), np.array([oval[:, 0].mean(), chin])
        core = filled((oval - middle) * 0.7 + middle) | filled(self.five)
        labels = np.full(crop.shape[:2], cv2.GC_PR_BGD, np.uint8)
        labels[filled((oval - low) * 1.3 + low)] = cv2.GC_PR_FGD
        labels[:2] = labels[: HEAD_PIXELS // 2, :2] = labels[: HEAD_PIXELS // 2, -2:] = cv2.GC_BGD
        backdrop = np.median(crop[labels == cv2.GC_BGD], 0)
        plain = np.abs(crop - backdrop).max(-1) < 14
        if plain[labels == cv2.GC_BGD].mean() > 0.85:
            parts = cv2.connectedComponents(plain.astype(np.uint8), connectivity=4)[1]
            head = ~np.isin(parts, parts[(labels == cv2.GC_BGD) & plain])
        else:
            labels[core] = cv2.GC_FGD
            cv2.setRNGSeed(0)
            cv2.grabCut(crop, labels, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 2, cv2.GC_INIT_WITH_MASK)
            head = (labels & 1).astype(bool) | filled(oval)
        head[round((chin - top) * HEAD_PIXELS / side) + 1 :] = False
        parts = cv2.connectedComponents((head | core).astype(np.uint8))[1]
        whole = cv2.dilate((parts == parts[core][0]).astype(np.uint8), np.ones((3, 3), np.uint8))
        contour = max(cv2.findContours(whole, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea)
        return self.pixels((cv2.approxPolyDP(contour, 0.7, True)[:, 0] + 0.5) * side / HEAD_PIXELS + (left, top))


def _best_ring(gain: np.ndarray) -> np.ndarray:
    """The row for each column of the smooth closed path that gains most. Going round thrice lets it close."""
    rows = np.arange(len(gain))
    jump = 0.035 * np.square(rows[:, None] - rows)
    total, came_from = np.zeros(len(gain)), []
    for column in np.tile(gain.T, (3, 1)):
        options = total - jump
        came_from.append(options.argmax(1))
        total = options.max(1) + column
    path = [total.argmax()]
    for origins in came_from[:0:-1]:
        path.append(origins[path[-1]])
    return np.array(path[::-1][RAYS : 2 * RAYS])
