"""A portrait and the face that was found in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_avatar_output
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import WIDE_GAPE, eye_span, gape

MAX_YAW_DEG = 42  # as the mesh sees it: it gives about 32 for a three-quarter view and 47 for a full profile
MIN_EYE_SPAN_PIXELS = 12
_MARK_IT = "For a drawing or an animal, mark the eyes and mouth with --landmarks."


@dataclass(frozen=True, eq=False)
class Avatar:
    image: np.ndarray  # (height, width, 3) uint8 sRGB
    points: np.ndarray  # (478, 3) in pixels
    notices: tuple[str, ...] = ()
    alpha: np.ndarray | None = None  # (height, width) uint8, if the picture has any; `image` is then laid on white
    head_outline: np.ndarray | None = None  # (n, 2) in pixels, for a face that was marked and not found
    defaults: Mapping[str, object] = field(default_factory=dict)  # options for the jobs that do not give them
    # The outline of each other face in the picture: (36, 2) pixels, clockwise from the top, as `landmarks.OVAL` runs.
    others: tuple[np.ndarray, ...] = ()

    def save(self, path: StrPath) -> None:
        """Writes an .avatar file, which `model.prepare` opens. An older file is replaced whole or not at all."""
        from talkinghead.face.store import write_avatar

        write_avatar(self, check_avatar_output(path))

    def cropped(self, left: int, top: int, right: int, bottom: int) -> "Avatar":
        box, corner = np.s_[top:bottom, left:right], np.array([left, top, 0], np.float32)
        return replace(
            self,
            image=np.ascontiguousarray(self.image[box]),
            points=self.points - corner,
            alpha=None if self.alpha is None else np.ascontiguousarray(self.alpha[box]),
            head_outline=None if self.head_outline is None else self.head_outline - corner[:2],
            others=tuple(outline - corner[:2] for outline in self.others),
        )

    def scaled(self, size: tuple[int, int]) -> "Avatar":
        """At (width, height) `size`."""
        factors = np.divide(size, self.image.shape[1::-1])
        how = cv2.INTER_AREA if factors.min() <= 1 else cv2.INTER_LANCZOS4
        centre = np.array([0.5, 0.5, 0])
        return replace(
            self,
            image=cv2.resize(self.image, size, interpolation=how),
            points=((self.points + centre) * (*factors, factors.mean()) - centre).astype(np.float32),
            alpha=None if self.alpha is None else cv2.resize(self.alpha, size, interpolation=how),
            head_outline=None if self.head_outline is None else (self.head_outline + 0.5) * factors - 0.5,
            others=tuple((outline + 0.5) * factors - 0.5 for outline in self.others),
        )


def yaw_deg(points: np.ndarray) -> float:
    across = points[lm.LEFT_EYE_OUTER] - points[lm.RIGHT_EYE_OUTER]
    return float(np.degrees(np.arcsin(across[2] / np.linalg.norm(across))))


def find_faces(image: np.ndarray) -> list[np.ndarray]:
    """The points of each face, from the left."""
    from talkinghead.face.tracker import FaceFinder

    with FaceFinder() as finder:
        fits = [finder.fit(image, centre, width) for _, centre, width in finder.boxes(image)]
    return sorted((points for points in fits if points is not None), key=lambda points: points[lm.NOSE_TIP, 0])


def prepare(image: np.ndarray, face: int | None, name: str) -> Avatar:
    """Finds face number `face`, counted from the left, or else the largest. `name` is for messages."""
    faces = find_faces(image)
    if not faces:
        raise InputError(f"{name}: no face found. Use a picture that shows both eyes and the mouth. {_MARK_IT}")
    if face is not None and face > len(faces):
        choice = f"from 1 to {len(faces)}" if len(faces) > 1 else "1, or leave it out"
        raise InputError(f"{name}: there is no face {face}; found {len(faces)}. Set --face {choice}.")

    index = int(np.argmax([eye_span(points) for points in faces])) if face is None else face - 1
    points = faces[index]
    if abs(yaw_deg(points)) > MAX_YAW_DEG:
        raise InputError(f"{name}: the face is in profile. Use a front or three-quarter view. {_MARK_IT}")
    if eye_span(points) < MIN_EYE_SPAN_PIXELS:
        raise InputError(f"{name}: the face is only a few pixels wide. Use a larger picture.")
    notices = []
    if face is None and len(faces) > 1:
        notices.append(
            f"{name}: found {len(faces)} faces and took the largest, number {index + 1} from the left. "
            "Choose another with --face."
        )
    if gape(points) > WIDE_GAPE:
        notices.append(f"{name}: the mouth is wide open, and closing it distorts the face. A calmer one looks better.")
    others = tuple(other[lm.OVAL, :2] for other in faces if other is not points)
    return Avatar(image, points, tuple(notices), others=others)
