"""Reads and checks the points that someone marked on a face. Left and right are as seen in the picture."""

import difflib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version, parse_json, without_repeats
from talkinghead.core.files.paths import StrPath, check_input, naming
from talkinghead.core.files.text import read_text

FORMAT, VERSION = "talkinghead.landmarks", 1
FACE_ALIGNMENT = "face-alignment"
MAX_MEGABYTES = 1
MAX_OUTLINE_POINTS = 2000
MIN_EYE_DISTANCE_PIXELS = 8
OVERHANG = 0.5  # of the picture's size: a chin or an outline may be cut off by its edge
POINTS = ("left_eye", "right_eye", "mouth_left", "mouth_right", "chin")
OUTLINES = ("left_eye_outline", "right_eye_outline", "head_outline")
_KIND = "landmarks file"
_WORD_BREAK = re.compile(r"[\s_-]+|(?<=[a-z])(?=[A-Z])")
_FORMS = f"Give a list of 68 [x, y] points, or an object with {', '.join(POINTS)}."

MarkSource = StrPath | Mapping[str, Any] | Sequence[Any] | np.ndarray


@dataclass(frozen=True, eq=False)
class Marks:
    five: np.ndarray  # (5, 2) pixels, in the order of POINTS
    outlines: dict[str, np.ndarray] = field(default_factory=dict)
    full: np.ndarray | None = None  # (68, 2), if that is what was given

    @property
    def eye_distance(self) -> float:
        return float(np.linalg.norm(self.five[1] - self.five[0]))


def is_face_alignment(source: object) -> bool:
    return isinstance(source, str) and source.strip().lower().replace("_", "-") == FACE_ALIGNMENT


def read_marks(source: MarkSource, size: tuple[int, int] | None = None) -> list[Marks]:
    """Each marked face, from the left. With the picture's (width, height), checks also that they lie in it."""
    path = check_input(source) if isinstance(source, str | os.PathLike) else None
    text = None if path is None else read_text(path, max_bytes=MAX_MEGABYTES * 1_000_000, what=_KIND)
    with naming(path or "landmarks"):
        value = source if text is None else parse_json(text, _KIND)
        faces = [_named(value)] if isinstance(value, Mapping) else _listed(value)
        for marks in faces:
            _check_place(marks, size)
            _check_layout(marks)
    return sorted(faces, key=lambda marks: marks.five[:, 0].mean())


def _by_key(given: Mapping[Any, Any]) -> dict[str, Any]:
    """Keys in one spelling, so that "Left Eye" and "leftEye" are both left_eye."""
    return without_repeats((_WORD_BREAK.sub("_", str(key).strip()).lower(), value) for key, value in given.items())


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _point(value: Any, what: str) -> np.ndarray:
    if isinstance(value, Mapping) and {"x", "y"} <= set(named := _by_key(value)):
        value = [named["x"], named["y"]]
    numbers = int | float | np.integer | np.floating
    if not (_is_list(value) and len(value) in (2, 3)) or any(
        type(n) is bool or not isinstance(n, numbers) for n in value
    ):
        raise InputError(f"{what} is {' '.join(repr(value)[:40].split())}. Give two numbers, such as [120, 85].")
    if not all(abs(n) < 1e9 for n in value[:2]):
        raise InputError(f"{what} is NaN or infinite. Give its place in pixels.")
    return np.array(value[:2], float)


def _outline(value: Any, key: str) -> np.ndarray:
    if not _is_list(value) or not 3 <= len(value) <= MAX_OUTLINE_POINTS:
        raise InputError(f"{key} must be a list of 3 to {MAX_OUTLINE_POINTS} [x, y] points. Fix it or leave it out.")
    return np.array([_point(point, f"point {n} of {key}") for n, point in enumerate(value, 1)])


def _named(given: Mapping[str, Any]) -> Marks:
    entries = _by_key(given)
    if str(entries.pop("format", FORMAT)) != FORMAT:
        raise InputError(f"not a landmarks file. {_FORMS}")
    check_version(entries.pop("version", 1), VERSION, _KIND)
    for key in entries:
        if key not in POINTS + OUTLINES:
            # With the words sorted, "left_mouth" is nearest to mouth_left and not to left_eye.
            known = {"_".join(sorted(name.split("_"))): name for name in POINTS + OUTLINES}
            nearest = difflib.get_close_matches("_".join(sorted(key[:40].split("_"))), known, n=1)
            cure = f"Did you mean {known[nearest[0]]!r}?" if nearest else f"Use only {', '.join(POINTS + OUTLINES)}."
            raise InputError(f"{key[:40]!r} is unknown. {cure}")
    if missing := [key for key in POINTS if key not in entries]:
        raise InputError(f"there is no {' or '.join(missing)}. Give each of the five points as [x, y].")
    outlines = {key: _outline(entries[key], key) for key in OUTLINES if entries.get(key) is not None}
    return Marks(np.array([_point(entries[key], key) for key in POINTS]), outlines)


def _listed(value: Any) -> list[Marks]:
    if not _is_list(value) or not len(value):
        raise InputError(f"there are no points. {_FORMS}")
    # face-alignment returns a list of faces, each a list of points.
    nested = _is_list(value[0]) and len(value[0]) > 0 and (_is_list(value[0][0]) or isinstance(value[0][0], Mapping))
    faces = []
    for points in value if nested else [value]:
        if not _is_list(points) or len(points) != 68:
            raise InputError(f"the list has {len(points) if _is_list(points) else 1} entries, not 68. {_FORMS}")
        full = np.array([_point(point, f"point {n}") for n, point in enumerate(points, 1)])
        faces.append(Marks(np.array([full[36:42].mean(0), full[42:48].mean(0), *full[[48, 54, 8]]]), full=full))
    return faces


def _check_place(marks: Marks, size: tuple[int, int] | None) -> None:
    if np.abs(marks.five).max() <= 1.5 and np.ptp(marks.five):
        raise InputError("the points lie between 0 and 1. Give pixels: multiply x by the width and y by the height.")
    if size is None:
        return
    groups = [(key, point[None], OVERHANG * (key == "chin")) for key, point in zip(POINTS, marks.five, strict=True)]
    groups += [(f"a point of {key}", points, OVERHANG) for key, points in marks.outlines.items()]
    groups += [] if marks.full is None else [("a point", marks.full, OVERHANG)]
    for what, points, overhang in groups:
        for x, y in points[(np.abs(points / size - 0.5) > 0.5 + overhang).any(1)]:
            raise InputError(
                f"{what}, at [{x:g}, {y:g}], is outside the picture of {size[0]}x{size[1]}. "
                "Give pixels of this picture, from its top left corner."
            )


def _check_layout(marks: Marks) -> None:
    left_eye, right_eye, mouth_left, mouth_right, chin = marks.five
    for first, second in zip(*np.triu_indices(len(POINTS), 1), strict=True):
        if np.linalg.norm(marks.five[first] - marks.five[second]) < 1:
            raise InputError(f"{POINTS[first]} and {POINTS[second]} are the same point. Mark each where it is.")
    distance = marks.eye_distance
    if distance < MIN_EYE_DISTANCE_PIXELS:
        raise InputError("the eyes are only a few pixels apart. Check the points, or use a larger picture.")
    across = (right_eye - left_eye) / distance
    down, eyes = np.array([-across[1], across[0]]), (left_eye + right_eye) / 2
    mouth = (mouth_left + mouth_right) / 2 - eyes
    sides = "Left and right are as seen in the picture"
    if mouth @ down < 0:
        if down[1] < -0.5:
            raise InputError(f"left_eye and right_eye are swapped. {sides}, so left_eye has the smaller x.")
        raise InputError("the mouth is above the eyes. Give [x, y], with y counted down from the picture's top.")
    if (mouth_right - mouth_left) @ across <= 0:
        raise InputError(f"mouth_left and mouth_right are swapped. {sides}, so mouth_left has the smaller x.")
    if (chin - eyes - mouth) @ down < 0.02 * distance:
        raise InputError("the chin is not below the mouth. Mark the lowest point of the face.")
    width = mouth_right - mouth_left
    if not (
        0.08 < mouth @ down / distance < 4
        and max(abs(mouth @ across), abs((chin - eyes) @ across)) < 1.5 * distance
        and (chin - eyes) @ down < 6 * distance
        and max(abs(width @ down), 0.03 * distance) < width @ across < 4 * distance
    ):
        raise InputError(
            "the points do not form a face. Mark the middle of each eye, the mouth's corners and the chin."
        )
    for key, outline in marks.outlines.items():
        held = {"left_eye_outline": [0], "right_eye_outline": [1], "head_outline": [0, 1]}[key]
        for index in held:
            if not _surrounds(outline, marks.five[index]):
                raise InputError(f"{key} does not go around {POINTS[index]}. List its points in order. {sides}.")
        if key != "head_outline" and np.linalg.norm(outline - marks.five[held], axis=1).max() > distance:
            raise InputError(f"{key} is larger than the distance between the eyes. Outline that one eye only.")


def _surrounds(outline: np.ndarray, point: np.ndarray) -> bool:
    rays = (outline - point) @ np.array([1, 1j])
    return bool(abs(np.angle(np.roll(rays, 1) * rays.conj()).sum()) > 1.5 * np.pi)
