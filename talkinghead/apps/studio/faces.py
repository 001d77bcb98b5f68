"""Which face of a portrait speaks: one that was found, or one whose five points were clicked."""

import base64
import io
import json
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from PIL import Image

from talkinghead.apps.studio.messages import for_page, notices_for_page
from talkinghead.apps.studio.uploads import Upload
from talkinghead.core.errors import InputError
from talkinghead.face import markfile
from talkinghead.face.finding import find_faces
from talkinghead.pipeline import Model
from talkinghead.pipeline.dubbing import Clip, is_clip
from talkinghead.pipeline.inputs import Portrait

Point = tuple[int, int]
Box = tuple[float, float, float, float]  # left, top, right and bottom, in pixels

_PREVIEW_SIDE = 900


@dataclass(frozen=True)
class Choice:
    """A portrait, and how far the choice of its face has come."""

    upload: Upload
    size: tuple[int, int]
    preview: str  # a data URL of the pixels that the engine reads, which a browser may be unable to decode
    boxes: tuple[Box, ...] = ()  # the faces that were found, from the left
    number: int | None = None  # which of them was picked
    marks: tuple[Point, ...] | None = None  # the points clicked so far, or None if that is not how it is chosen
    face: Box | None = None  # the face that the engine took; until there is one, no video can be made
    defaults: tuple[tuple[str, object], ...] = ()  # the options that an .avatar remembers
    notices: tuple[str, ...] = ()
    error: str = ""
    is_clip: bool = False  # a video, of which one frame is shown

    @property
    def landmarks(self) -> dict[str, object] | None:
        if self.marks is None:
            return None
        points = dict(zip(markfile.POINTS, self.marks, strict=True))
        return {"format": markfile.FORMAT, "version": markfile.VERSION, **points}


def open_portrait(model: Model, upload: Upload, landmarks: Path | None = None) -> Choice:
    """Takes the face that `talk` would. With none to be found, it asks for the points."""
    if is_clip(upload.path):
        return _in_clip(model, Choice(upload, (0, 0), "", is_clip=True))
    portrait = Portrait.read(upload.path)
    height, width = portrait.pixels.shape[:2]
    choice = Choice(upload, (width, height), data_url(portrait.pixels, _PREVIEW_SIDE))
    if landmarks:
        points = json.loads(landmarks.read_bytes())
        return _tried(model, replace(choice, marks=tuple((points[key][0], points[key][1]) for key in markfile.POINTS)))
    if portrait.prepared:
        return _tried(model, choice)
    boxes = tuple(map(_box, find_faces(portrait.pixels)))  # in the order in which --face counts them
    return _tried(model, replace(choice, boxes=boxes)) if boxes else replace(choice, marks=())


def _in_clip(model: Model, choice: Choice) -> Choice:
    """It is tracked only when a video is made of it."""
    clip = Clip.read(choice.upload.path)
    [avatar] = clip.avatars(model._load.rig(), [choice.number])
    return replace(
        choice,
        size=(avatar.image.shape[1], avatar.image.shape[0]),
        preview=data_url(avatar.image, _PREVIEW_SIDE),
        boxes=() if clip.prepared else tuple(map(_box, find_faces(avatar.image))),
        face=_box(avatar.points),
        defaults=tuple(clip.defaults.items()),
        notices=notices_for_page(avatar.notices, [choice.upload]),
        error="",
    )


def pick(model: Model, choice: Choice, number: int | None) -> Choice:
    if choice.is_clip:
        try:
            return _in_clip(model, replace(choice, number=number))
        except InputError as error:
            return replace(choice, error=for_page(error, [choice.upload]))
    return _tried(model, replace(choice, number=number, marks=None))


def with_marks(model: Model, choice: Choice, marks: tuple[Point, ...]) -> Choice:
    choice = replace(choice, number=None, marks=marks, face=None, notices=(), error="")
    return _tried(model, choice) if len(marks) == len(markfile.POINTS) else choice


def mark(model: Model, choice: Choice, across: float, down: float) -> Choice:
    """Adds the next point, given as shares of the picture's width and height."""
    if choice.marks is None or len(choice.marks) == len(markfile.POINTS):
        return choice
    x, y = np.clip(np.multiply((across, down), choice.size), 0, np.subtract(choice.size, 1)).astype(int).tolist()
    return with_marks(model, choice, (*choice.marks, (x, y)))


def data_url(pixels: np.ndarray, side: int) -> str:
    picture, file = Image.fromarray(pixels), io.BytesIO()
    picture.thumbnail((side, side))
    picture.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def _tried(model: Model, choice: Choice) -> Choice:
    """The engine has the last word, so what is shown is what will speak."""
    landmarks = _from_the_left(choice).landmarks
    try:
        avatar = model.prepare(choice.upload.path, face=choice.number, landmarks=landmarks)
    except InputError as error:
        return replace(choice, face=None, notices=(), error=for_page(error, [choice.upload]))
    return replace(
        _from_the_left(choice),
        face=_box(avatar.points),
        defaults=tuple(avatar.defaults.items()),
        notices=notices_for_page(avatar.notices, [choice.upload]),
        error="",
    )


def _from_the_left(choice: Choice) -> Choice:
    """People differ on whose left is meant, so each pair may be clicked in either order."""
    if not choice.marks:
        return choice
    return replace(choice, marks=(*sorted(choice.marks[:2]), *sorted(choice.marks[2:4]), choice.marks[4]))


def _box(points: np.ndarray) -> Box:
    (left, top), (right, bottom) = points[:, :2].min(axis=0).tolist(), points[:, :2].max(axis=0).tolist()
    return left, top, right, bottom
