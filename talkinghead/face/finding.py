"""An avatar from the faces that the detector finds in a picture."""

from collections.abc import Sequence

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import MAX_YAW_DEG, Avatar, yaw_deg
from talkinghead.face.geometry import WIDE_GAPE, eye_span, gape
from talkinghead.face.tracker import FaceFinder

MIN_EYE_SPAN_PIXELS = 12
SPECK = 0.25  # of the widest box: a smaller one that no mesh fits is an icon or a pattern, and not a person
_MARK_IT = "For a drawing or an animal, mark the eyes and mouth with --landmarks."


def oval(centre: np.ndarray, width: float) -> np.ndarray:
    """The outline of a face that has no mesh, from its box."""
    angles = np.linspace(0, 2 * np.pi, len(lm.OVAL), endpoint=False)
    return centre + width * np.column_stack([0.47 * np.sin(angles), -0.57 * np.cos(angles)])


def survey(image: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The points of each face, from the left; and the outline of each face, also of those that no mesh fits."""
    finder, faces, rough = FaceFinder(), [], []
    boxes = finder.boxes(image)
    for _, centre, width in boxes:
        if (points := finder.fit(image, centre, width)) is not None:
            faces.append(points)
        elif width > SPECK * max(other for *_, other in boxes):
            rough.append(oval(centre, width))
    faces.sort(key=lambda points: points[lm.NOSE_TIP, 0])
    return faces, [points[lm.OVAL, :2] for points in faces] + rough


def find_faces(image: np.ndarray) -> list[np.ndarray]:
    """The points of each face, from the left."""
    return survey(image)[0]


def apart_from(points: np.ndarray, outlines: Sequence[np.ndarray]) -> tuple[np.ndarray, ...]:
    """The outlines that are not of the face with those points."""
    low, high = points[:, :2].min(0), points[:, :2].max(0)
    return tuple(outline for outline in outlines if not ((low < outline.mean(0)) & (outline.mean(0) < high)).all())


def choose(sizes: Sequence[float], face: int | None, name: str, where: str = "") -> tuple[int, tuple[str, ...]]:
    """The index of face number `face`, or else of the largest, with a notice if there was a choice."""
    if face is not None and face > len(sizes):
        choice = f"from 1 to {len(sizes)}" if len(sizes) > 1 else "1, or leave it out"
        raise InputError(f"{name}: there is no face {face}; found {len(sizes)}{where}. Set --face {choice}.")
    if face is not None or len(sizes) == 1:
        return (face or 1) - 1, ()
    index = int(np.argmax(sizes))
    took = f"took the largest, number {index + 1} from the left"
    return index, (f"{name}: found {len(sizes)} faces{where} and {took}. Choose another with --face.",)


def prepare(image: np.ndarray, face: int | None, name: str, *, of_avatar: bool = False) -> Avatar:
    """Finds face number `face`, counted from the left, or else the largest. `name` is for messages."""
    faces, outlines = survey(image)
    if not faces:
        raise InputError(f"{name}: no face found. Use a picture that shows both eyes and the mouth. {_MARK_IT}")
    if of_avatar and len(faces) == 1 and face not in (None, 1):
        raise InputError(f"{name}: this avatar holds one person. For face {face}, give the photo that it came from.")
    index, notices = choose([float(eye_span(points)) for points in faces], face, name)
    points = faces[index]
    if abs(yaw_deg(points)) > MAX_YAW_DEG:
        raise InputError(f"{name}: the face is in profile. Use a front or three-quarter view. {_MARK_IT}")
    if eye_span(points) < MIN_EYE_SPAN_PIXELS:
        raise InputError(f"{name}: the face is only a few pixels wide. Use a larger picture.")
    if gape(points) > WIDE_GAPE:
        notices += (f"{name}: the mouth is wide open, and closing it distorts the face. A calmer one looks better.",)
    return Avatar(image, points, notices, others=apart_from(points, outlines))
