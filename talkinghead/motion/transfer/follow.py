"""Follows one face through a video, and keeps only the few points of it that curves are read from."""

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice

import cv2
import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement
from talkinghead.face.tracker import FaceFinder, track
from talkinghead.media.clips import VideoFile
from talkinghead.motion.transfer.trace import KEPT, SKIN, Trace

GLIMPSES = 24  # moments at which a face is looked for, before the video is said to have none
GLIMPSE_SIDE, MIN_SIDE = 3840, 640
FACE_PIXELS = 200  # the mesh's network sees no more of a face than this
CROP_FACES = 2.2
CROP_SIDE = round(CROP_FACES * FACE_PIXELS)
SEARCH_SECONDS = (0.1, 1.0)  # between searches for a face that was just lost, and for one that is long gone
SAME_FACE = 0.6  # face widths between where a face is expected and where it may be found
PATCH = np.mgrid[-4:5, -4:5].reshape(2, 1, -1)  # the pixels around a point whose mean is its colour
FASTEST = 0.7  # frames closer together than this share of the take's own are not tracked
ROW = np.dtype(f"(3,3)f8, f8, (3,)f8, ({len(KEPT)},3)f2, ({len(SKIN)},3)u1")  # a frame's placement, offsets and colours
NO_FACE = "no face found. Give a video that shows a person's eyes and mouth for most of it."


@dataclass(frozen=True)
class Box:
    """A face's place, in lengths of the picture's longer side."""

    centre: np.ndarray
    width: float

    def distance(self, other: "Box") -> float:
        return float(np.linalg.norm(self.centre - other.centre))


def _faces(finder: FaceFinder, image: np.ndarray) -> list[Box]:
    """The largest first."""
    side = max(image.shape[:2])
    boxes = [Box(centre / side, width / side) for _, centre, width in finder.boxes(image)]
    return sorted(boxes, key=lambda box: -box.width)


def _glimpses(clip: VideoFile, seconds: float) -> Iterator[np.ndarray]:
    if clip.seconds is None:
        with closing(clip.frames(GLIMPSE_SIDE, 2, count=GLIMPSES)) as frames:
            yield from (image for _, image in frames)
        return
    length = min(clip.seconds, seconds)
    for start in np.arange(0, length, max(0.5, length / GLIMPSES)):
        yield from [image for _, image in clip.frames(GLIMPSE_SIDE, 0, float(start), count=1)]


class _Follower:
    """Gives the tracker a crop that travels with one face, so that a small face is found and no other is."""

    def __init__(self, finder: FaceFinder, faces: list[Box]) -> None:
        self.finder, self.box, self.others = finder, faces[0], faces[1:]
        self.most_faces = len(faces)
        self.held, self.lost_at, self.next_search = True, 0.0, 0.0
        self.time, self.side, self.corner, self.step = 0.0, 1, np.zeros(2), 1.0
        self.view: np.ndarray = np.zeros((CROP_SIDE, CROP_SIDE, 3), np.uint8)

    def _search(self, image: np.ndarray) -> None:
        self.next_search = self.time + np.clip((self.time - self.lost_at) / 8, *SEARCH_SECONDS)
        faces = _faces(self.finder, image)
        self.most_faces = max(self.most_faces, len(faces))
        ours = [face for face in faces if all(face.distance(self.box) < face.distance(one) for one in self.others)]
        if ours:
            self.box, self.held = min(ours, key=self.box.distance), True
            self.others = [face for face in faces if face is not self.box] or self.others

    def crop(self, time: float, image: np.ndarray) -> np.ndarray:
        self.time, self.side = time, max(image.shape[:2])
        if not self.held and time >= self.next_search:
            self._search(image)
        if not self.held:
            return np.zeros_like(self.view)  # which makes the tracker let go of any other face
        self.step = CROP_FACES * self.box.width * self.side / CROP_SIDE
        self.corner = self.box.centre * self.side - self.step * CROP_SIDE / 2
        affine, flags = np.column_stack([self.step * np.eye(2), self.corner]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        self.view = cv2.warpAffine(image, affine, (CROP_SIDE, CROP_SIDE), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return self.view

    def colours(self, mesh: np.ndarray) -> np.ndarray:
        x, y = (mesh[SKIN, :2].T[..., None].round().astype(int) + PATCH).clip(0, CROP_SIDE - 1)
        return self.view[y, x].mean(1)

    def accept(self, mesh: np.ndarray) -> np.ndarray | None:
        """The mesh of the last crop in the picture's pixels, if it is of our face."""
        points = mesh * self.step + (*self.corner, 0)
        cheeks = points[[lm.RIGHT_CHEEK_EDGE, lm.LEFT_CHEEK_EDGE]] / self.side
        seen = Box(points[:, :2].mean(0) / self.side, float(np.linalg.norm(cheeks[0] - cheeks[1])))
        if not seen.distance(self.box) < SAME_FACE * self.box.width:  # also when the mesh is NaN
            if self.held and self.next_search <= self.time:
                self.lost_at = self.time
            self.held = False
            return None
        # The tracker starts from where the face last was in the crop, so the crop stays put while it can.
        if seen.distance(self.box) > 0.2 * self.box.width or not 0.7 < seen.width / self.box.width < 1.4:
            centre, width = seen.centre - self.box.centre, seen.width - self.box.width
            self.box = Box(self.box.centre + 0.25 * centre, self.box.width + 0.1 * width)
        return points


def follow(
    clip: VideoFile,
    neutral: np.ndarray,
    fps: float,
    seconds: float,
    notices: list[str],
    advance: Callable[[float], None],
) -> Trace:
    """The face that is largest when one is first seen, up to the first frame after `seconds`."""
    finder = FaceFinder()
    faces = next(filter(None, (_faces(finder, image) for image in _glimpses(clip, seconds))), None)
    if faces is None:
        raise InputError(f"{clip.path}: {NO_FACE}")
    follower = _Follower(finder, faces)
    times, seen, rows = list[float](), list[bool](), bytearray()
    with closing(clip.frames(max(MIN_SIDE, round(FACE_PIXELS / faces[0].width)), FASTEST / fps)) as frames:
        crops = (follower.crop(time, image) for time, image in frames)
        first = list(islice(crops, 1))
        # The first fits creep toward the face, which would look like motion: let them settle.
        for mesh in islice(track(chain(first * 4, crops)), 3, None):
            points = follower.accept(mesh)
            if points is not None:
                place = Placement.fit(points, neutral)
                offsets = place.to_head(points[KEPT]) - neutral[KEPT]
                row = (place.rotation, place.scale, place.shift, offsets, follower.colours(mesh))
                rows += np.array(row, ROW).tobytes()
            times.append(follower.time)
            seen.append(points is not None)
            advance(follower.time)
            if follower.time > seconds:
                break
    if len(times) < 2:
        raise InputError(f"{clip.path}: this holds a single picture, which has no motion. Give a video.")
    if sum(seen) < 2:
        raise InputError(f"{clip.path}: {NO_FACE}")
    if follower.most_faces > 1:
        notices.append(
            f"{clip.path}: found {follower.most_faces} faces and followed the largest. Crop the video to take another."
        )
    *placement, offsets, colours = (np.frombuffer(rows, ROW)[name] for name in ROW.names or ())
    return Trace(np.array(times), np.array(seen), Placement(*placement), offsets, colours)
