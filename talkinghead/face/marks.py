"""An avatar from marked points, for drawings, animals and other faces that the detector does not find."""

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face import moulding
from talkinghead.face.avatar import Avatar
from talkinghead.face.finding import apart_from, choose, oval, survey
from talkinghead.face.markfile import Marks, MarkSource, read_marks
from talkinghead.face.rig import Rig
from talkinghead.face.sketch import Sketch
from talkinghead.face.tracker import FaceFinder

MAX_SIDE = 32_766  # the most that OpenCV's warps take
AGREES = np.array([0.12, 0.12, 0.15, 0.15, 0.3])  # eye distances between each mark and a mesh that fits the same face
BOX = 2.4  # the detector's box, in eye distances
ROUND_EYE = (0.25, 0.7)  # its height in eye distances. Less is a human's iris, and more is the shadow of a socket


def _tracked(sketch: Sketch) -> np.ndarray | None:
    """The tracker's mesh, if it sees a human face just where the marks are. It knows lids and lips that they omit."""
    points = FaceFinder().fit(sketch.image, sketch.pixels(sketch.mouth / 2), BOX * sketch.distance)
    if points is None:
        return None
    off = np.linalg.norm(sketch.places(moulding.five_of(points)) - sketch.five, axis=1)
    return points if (off < AGREES).all() else None


def _estimated_eyes(sketch: Sketch) -> list[np.ndarray | None]:
    eyes = [sketch.eye_outline(side) for side in (0, 1)]
    heights = [0 if eye is None else np.ptp(sketch.places(eye)[:, 1]) for eye in eyes]
    is_pair = ROUND_EYE[0] < min(heights) <= max(heights) < min(ROUND_EYE[1], 1.5 * min(heights))
    # A ring around an eye and its brow has its middle above the mark.
    centred = all(eye is not None and abs(sketch.places(eye)[:, 1].mean()) < 0.08 for eye in eyes)
    return eyes if sketch.flat or (is_pair and centred) else [None, None]


def _fitted(marks: Marks, sketch: Sketch, rig: Rig) -> tuple[np.ndarray, np.ndarray | None]:
    """The mesh and the head's outline. A human in a photo needs none: the segmenter does better than our estimate."""
    head = marks.outlines.get("head_outline")
    eyes = [marks.outlines.get(key) for key in ("left_eye_outline", "right_eye_outline")]
    if not sketch.flat and (points := _tracked(sketch)) is not None:
        return moulding.with_eyes(points, sketch, eyes), head
    if marks.full is not None:
        points = moulding.from_68(rig.neutral, sketch, marks.full)
    else:
        eyes = [found if eye is None else eye for eye, found in zip(eyes, _estimated_eyes(sketch), strict=True)]
        points = moulding.from_five(rig.neutral, sketch, eyes)
    return points, sketch.head_outline(points[lm.OVAL, :2]) if head is None else head


def marked(image: np.ndarray, landmarks: MarkSource, rig: Rig, face: int | None, name: str) -> Avatar:
    """Takes face number `face` of those marked, counted from the left, or else the largest. `name` is for messages."""
    if max(image.shape[:2]) > MAX_SIDE:
        raise InputError(f"{name}: with --landmarks, the limit is {MAX_SIDE:,} pixels a side. Crop the picture.")
    faces = read_marks(landmarks, (image.shape[1], image.shape[0]))
    index, notices = choose([marks.eye_distance for marks in faces], face, name, " in the landmarks")
    sketch = Sketch(image, faces[index].five)
    points, outline = _fitted(faces[index], sketch, rig)
    outlines = [oval(marks.five[:4].mean(0), BOX * marks.eye_distance) for marks in faces]
    if not sketch.flat:  # a photo may show people whom nobody marked
        outlines += survey(image)[1]
    # In float32, as an avatar file holds them, so that it gives the same frames.
    outline = None if outline is None else outline.astype(np.float32)
    return Avatar(image, points.astype(np.float32), notices, head_outline=outline, others=apart_from(points, outlines))
