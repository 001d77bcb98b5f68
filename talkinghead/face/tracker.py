"""The only module that knows MediaPipe: face boxes, the 478-point mesh, hands and the person's silhouette.

Points are in pixels, with pixel centres at whole numbers: x to the right, y down, z away from the camera.
"""

import os
import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import cv2
import numpy as np

from talkinghead.core.imports import import_without
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import WIDE_GAPE, gape

CROP_SIDE = 512
CROP_FACES = 2.2  # a crop's side, in widths of the detector's box
TILE_SIDE = 384
MIN_FACE_PIXELS = 24
# Portraits score more, and dice less. We compare it ourselves: min_detection_confidence has no effect.
MIN_SCORE = 0.7
# These bring matplotlib and the sound card's library, and are five sixths of MediaPipe's import.
_UNUSED = {"mediapipe.tasks": "mediapipe.tasks.python"} | {
    name: name for name in ("mediapipe.python.solutions.drawing_styles", "mediapipe.python.solutions.drawing_utils")
}
_MUTING = threading.Lock()
_FIRST_FACE_SEEN = threading.Event()


@contextmanager
def _native_log_muted() -> Iterator[None]:
    """MediaPipe's C++ logs to descriptor 2 while a graph starts, and has no switch for it."""
    with _MUTING, open(os.devnull, "w") as null:
        sys.stderr.flush()
        saved = os.dup(2)
        os.dup2(null.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(saved, 2)
            os.close(saved)


def _start(solution: str, name: str, **settings: Any) -> Any:
    warnings.filterwarnings("ignore", message="SymbolDatabase.GetPrototype")
    with _native_log_muted():
        mediapipe = import_without("mediapipe", _UNUSED)
        graph = getattr(getattr(mediapipe.solutions, solution), name)(**settings)
        graph.process(np.zeros((32, 32, 3), np.uint8))  # the models load, and log, on the first picture
    return graph


def _mesh_points(mesh: Any, image: np.ndarray) -> list[np.ndarray]:
    height, width = image.shape[:2]
    with nullcontext() if _FIRST_FACE_SEEN.is_set() else _native_log_muted():  # a process's first face logs a warning
        faces = mesh.process(np.ascontiguousarray(image)).multi_face_landmarks or []
    if faces:
        _FIRST_FACE_SEEN.set()
    shares = [np.array([(p.x, p.y, p.z) for p in face.landmark]) for face in faces]
    return [(share * (width, height, width) - (0.5, 0.5, 0)).astype(np.float32) for share in shares]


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


def _tiles(height: int, width: int) -> Iterator[tuple[np.ndarray, float]]:
    """The whole picture, then ever smaller overlapping squares: the detector misses faces under 1/15 of its view."""
    yield np.array([width, height]) / 2, 1.6 * max(height, width)  # it also misses a face that fills its view
    for divisions in (1, 2, 4):
        side = max(height, width) / divisions
        if divisions > 1 and side < 8 * MIN_FACE_PIXELS:
            return
        xs, ys = (
            np.linspace(side / 2, n - side / 2, int(np.ceil((n - side) / (0.7 * side))) + 1) if n > side else [n / 2]
            for n in (width, height)
        )
        yield from ((np.array([x, y]), side) for y in ys for x in xs)


class FaceFinder:
    """Finds the faces in still pictures. Not for sharing between threads."""

    def __init__(self) -> None:
        self._near, self._far = (_start("face_detection", "FaceDetection", model_selection=n) for n in (0, 1))
        self._mesh = _start(
            "face_mesh", "FaceMesh", static_image_mode=True, refine_landmarks=True, max_num_faces=4,
            min_detection_confidence=0.3,
        )  # fmt: skip

    def __enter__(self) -> "FaceFinder":
        return self

    def __exit__(self, *_: object) -> None:
        for graph in (self._near, self._far, self._mesh):
            graph.close()

    def boxes(self, image: np.ndarray) -> list[tuple[float, np.ndarray, float]]:
        """The score, centre and width of each face, surest first."""
        shrink = min(1.0, 4 * TILE_SIDE / max(image.shape[:2]))
        size = [max(1, round(n * shrink)) for n in image.shape[1::-1]]
        small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        found = []
        for centre, side in _tiles(*small.shape[:2]):
            whole = side >= max(size)
            tile, corner, step = _square(small, centre, side, TILE_SIDE)
            for detector in (self._near, self._far) if whole else (self._far,):
                for face in detector.process(tile).detections or []:
                    box = face.location_data.relative_bounding_box
                    middle = np.array([box.xmin + box.width / 2, box.ymin + box.height / 2]) * TILE_SIDE * step + corner
                    inside = (middle >= 0).all() and (middle < size).all()
                    # Tiles are there for small faces; of a large one they show only a part.
                    if inside and face.score[0] > MIN_SCORE and (whole or box.width < 0.4):
                        found.append((face.score[0], middle / shrink, box.width * TILE_SIDE * step / shrink))
        kept: list[tuple[float, np.ndarray, float]] = []
        for score, middle, width in sorted(found, key=lambda face: -face[0]):
            if all(np.linalg.norm(middle - other) > 0.6 * max(width, wide) for _, other, wide in kept):
                kept.append((score, middle, width))
        return kept

    def fit(self, image: np.ndarray, centre: np.ndarray, width: float) -> np.ndarray | None:
        """The mesh of the face in that box, if one fits."""
        crop, corner, step = _square(image, centre, CROP_FACES * width, CROP_SIDE)

        def nearest(squash: float) -> np.ndarray | None:
            fits = _mesh_points(self._mesh, cv2.resize(crop, None, fx=1, fy=squash, interpolation=cv2.INTER_AREA))
            fits = [(p + (0.5, 0.5, 0)) * (step, step / squash, step) + (*(corner - 0.5), 0) for p in fits]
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
        fits = _mesh_points(self._mesh, image)
        return fits[0] if fits else None


def track(frames: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """The mesh of one face in each frame of a video; NaN where it is lost."""
    with _start("face_mesh", "FaceMesh", refine_landmarks=True) as mesh:
        for index, frame in enumerate(frames):
            if not index:
                _mesh_points(mesh, frame)  # the first fit starts from a rough box
            fits = _mesh_points(mesh, frame)
            yield fits[0] if fits else np.full((lm.COUNT, 3), np.nan, np.float32)


def silhouettes(images: Iterable[np.ndarray]) -> list[np.ndarray]:
    """For each picture, how surely each pixel belongs to a person, from 0 to 1."""
    with _start("selfie_segmentation", "SelfieSegmentation", model_selection=0) as segmenter:
        return [np.array(segmenter.process(np.ascontiguousarray(image)).segmentation_mask) for image in images]


def hands(image: np.ndarray) -> list[np.ndarray]:
    """The (21, 2) joints of each hand, wrist first."""
    settings = {"static_image_mode": True, "min_detection_confidence": 0.3}  # a curled hand scores low
    with _start("hands", "Hands", **settings) as finder, _native_log_muted():
        found = finder.process(np.ascontiguousarray(image)).multi_hand_landmarks or []
    return [np.array([(p.x, p.y) for p in hand.landmark]) * image.shape[1::-1] - 0.5 for hand in found]
