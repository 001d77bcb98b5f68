"""Finds things in pictures: face boxes, the 478-point mesh, hands and the person's silhouette.

Points are in pixels, with pixel centres at whole numbers: x to the right, y down, z away from the camera.
"""

from collections.abc import Iterable, Iterator
from functools import cached_property

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import WIDE_GAPE, gape
from talkinghead.face.networks import FAR_FACES, NEAR_FACES, PALMS, Detector, Mesh, Network, Region

CROP_SIDE = 512
CROP_FACES = 2.2  # a crop's side, in widths of the detector's box
TILE_SIDE = 384
MIN_FACE_PIXELS = 24
MIN_SCORE = 0.7  # portraits score more, and dice less
_FAINT_SCORE = 0.3  # enough where a face is known to be, and for a hand, which scores low when it is curled


def _square(image: np.ndarray, centre: np.ndarray, side: float, pixels: int) -> tuple[np.ndarray, np.ndarray, float]:
    """A square of the picture at a size of `pixels`, its top left corner, and picture pixels for each of its own."""
    size = max(2, round(side))
    left, top = (np.asarray(centre) - size / 2).round().astype(int)
    inside = image[max(top, 0) : top + size, max(left, 0) : left + size]
    above, before = max(-top, 0), max(-left, 0)
    below, after = size - above - inside.shape[0], size - before - inside.shape[1]
    step = size / pixels
    if step > 2:  # shrink first, or a huge photo would be padded to several times its size
        shrunk = [max(1, round(n / step)) for n in inside.shape[1::-1]]
        inside = cv2.resize(inside, shrunk, interpolation=cv2.INTER_AREA)
        above, before = min(round(above / step), pixels - shrunk[1]), min(round(before / step), pixels - shrunk[0])
        below, after = pixels - above - shrunk[1], pixels - before - shrunk[0]
    padded = cv2.copyMakeBorder(inside, above, below, before, after, cv2.BORDER_REPLICATE)
    square = cv2.resize(padded, (pixels, pixels), interpolation=cv2.INTER_AREA if step > 1 else cv2.INTER_CUBIC)
    return square, np.array([left, top]), step


def _tiles(height: int, width: int, finest: int) -> Iterator[tuple[np.ndarray, float]]:
    """The whole picture, then ever smaller overlapping squares: the detector misses faces under 1/15 of its view."""
    yield np.array([width, height]) / 2, 1.6 * max(height, width)  # it also misses a face that fills its view
    for divisions in (1, 2, 4):
        side = max(height, width) / divisions
        if divisions > finest or (divisions > 1 and side < 8 * MIN_FACE_PIXELS):
            return
        xs, ys = (
            np.linspace(side / 2, n - side / 2, int(np.ceil((n - side) / (0.7 * side))) + 1) if n > side else [n / 2]
            for n in (width, height)
        )
        yield from ((np.array([x, y]), side) for y in ys for x in xs)


class FaceFinder:
    """Finds the faces in still pictures. Not for sharing between threads."""

    def __init__(self) -> None:
        self._near, self._far, self._mesh = Detector(NEAR_FACES), Detector(FAR_FACES), Mesh()

    def boxes(self, image: np.ndarray, finest: int = 4) -> list[tuple[float, np.ndarray, float]]:
        """The score, centre and width of each face, surest first. The smallest tile is 1 / `finest` of the picture."""
        shrink = min(1.0, 4 * TILE_SIDE / max(image.shape[:2]))
        size = [max(1, round(n * shrink)) for n in image.shape[1::-1]]
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        found = []
        for centre, side in _tiles(small.shape[0], small.shape[1], finest):
            whole = side >= max(size)
            tile, corner, step = _square(small, centre, side, TILE_SIDE)
            for detector in (self._near, self._far) if whole else (self._far,):
                for face in detector.detect(tile):
                    middle = face.centre * step + corner
                    inside = (middle >= 0).all() and (middle < size).all()
                    # Tiles are there for small faces; of a large one they show only a part.
                    if inside and face.score > MIN_SCORE and (whole or face.size[0] < 0.4 * TILE_SIDE):
                        found.append((face.score, middle / shrink, face.size[0] * step / shrink))
        kept: list[tuple[float, np.ndarray, float]] = []
        for score, middle, width in sorted(found, key=lambda face: -face[0]):
            if all(np.linalg.norm(middle - other) > 0.6 * max(width, wide) for _, other, wide in kept):
                kept.append((score, middle, width))
        return kept

    def fit(self, image: np.ndarray, centre: np.ndarray, width: float) -> np.ndarray | None:
        """The mesh of the face in that box, if one fits."""
        crop, corner, step = _square(image, centre, CROP_FACES * width, CROP_SIDE)

        def nearest(squash: float) -> np.ndarray | None:
            meshes = self._fits(cv2.resize(crop, None, fx=1, fy=squash, interpolation=cv2.INTER_AREA))
            fits = [(p + (0.5, 0.5, 0)) * (step, step / squash, step) + (*(corner - 0.5), 0) for p in meshes]
            near = [p for p in fits if np.linalg.norm(p[lm.NOSE_TIP, :2] - centre) < 0.6 * width]
            return near[0].astype(np.float32) if near else None

        points = nearest(1)
        if points is not None and gape(points) > WIDE_GAPE:
            # The mesh cannot stretch as far as a scream does, and takes the tongue for a lip. Squashed, it fits.
            again = nearest(0.625)
            if again is not None and gape(again) > gape(points):
                return again
        return points

    def fit_portrait(self, image: np.ndarray) -> np.ndarray | None:
        """The mesh of a picture that is cropped to one head."""
        return next(self._fits(image), None)

    def _fits(self, image: np.ndarray) -> Iterator[np.ndarray]:
        fits = (self._mesh.fit(image, region) for region in self._near.regions(image, 4, _FAINT_SCORE))
        return (points for points in fits if points is not None)


def track(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The mesh of one face in each frame of a video; NaN where it is lost."""
    detector, mesh, points = Detector(NEAR_FACES), Mesh(), None
    for index, frame in enumerate(frames):
        for _ in range(1 if index else 2):  # the first fit starts from a rough box
            regions = detector.regions(frame, 1) if points is None else [Region.around(points)]
            points = mesh.fit(frame, regions[0], quick=True) if regions else None
        yield np.full((lm.COUNT, 3), np.nan, np.float32) if points is None else points.copy()


def silhouettes(images: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each picture, how surely each pixel belongs to a person, from 0 to 1."""
    segmenter, masks = Network("silhouette", "mask"), []
    for image in images:
        size = image.shape[1::-1]
        (mask,) = segmenter(Region(np.divide(size, 2), size).crop(image, 256, cv2.BORDER_CONSTANT))
        masks.append(cv2.resize(mask.reshape(256, 256), size))
    return masks


class HandFinder:
    """Not for sharing between threads."""

    def __init__(self) -> None:
        self._palms = Detector(PALMS)

    @cached_property
    def _joints(self) -> Network:
        return Network("hand", "joints", "presence")

    def hands(self, image: np.ndarray) -> list[np.ndarray]:
        """The (21, 2) joints of each hand, wrist first."""
        side, found = 224, []
        for region in self._palms.regions(image, 2, _FAINT_SCORE):
            joints, presence = self._joints(region.crop(image, side))
            if presence.item() > 0.5:
                found.append(region.to_picture(joints.reshape(-1, 3)[:, :2] / side) - 0.5)
        return found


def hands(image: np.ndarray) -> list[np.ndarray]:
    return HandFinder().hands(image)
