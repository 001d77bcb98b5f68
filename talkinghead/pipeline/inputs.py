"""Reads the pictures that a caller names: a portrait into an avatar, a background and a logo into options."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from talkinghead.core.colour import parse_colour
from talkinghead.core.errors import SWAPPED, InputError, advising
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.core.job import Files
from talkinghead.core.options import Options
from talkinghead.core.values import is_original
from talkinghead.face.avatar import Avatar
from talkinghead.face.finding import prepare
from talkinghead.face.markfile import is_face_alignment
from talkinghead.face.marks import marked
from talkinghead.face.rig import Rig
from talkinghead.face.store import read_avatar
from talkinghead.media import container
from talkinghead.media.footage import VIDEO_SUFFIXES
from talkinghead.media.image import ImageSource, image_name, is_picture, read_portrait, read_rgba
from talkinghead.pipeline.loading import face_aligner
from talkinghead.render.matte.people import without_others

PortraitSource = ImageSource | Avatar
LandmarksSource = StrPath | Mapping | Sequence | np.ndarray
BackgroundSource = ImageSource | tuple[int, ...]  # text may also be a colour

_ZIP_SIGNATURE = b"PK\x03\x04"


def with_pictures(options: Options, files: Files, notices: list[str]) -> Options:
    """With the background and the logo."""
    with advising(SWAPPED, "Give --logo a picture."):
        logo = files.logo if files.logo is None or is_original(files.logo) else read_rgba(files.logo, notices)
    with advising(SWAPPED, "Give --background a colour, a picture or a video."):
        return options.giving(background=_background(files.background, notices), logo=logo)


def _background(source: BackgroundSource | None, notices: list[str]) -> object:
    """Text that spells a colour is that colour, whatever files there are. Other text names a picture or a video."""
    names_file = isinstance(source, str) and parse_colour(source) is None and not is_original(source)
    if names_file and not os.path.lexists(str(source)):
        raise InputError(
            f"background {source!r}: no such file, and not a colour. "
            "Give a colour such as white or '#00b140', a picture, a video, or transparent."
        )
    if names_file or isinstance(source, os.PathLike):
        path = check_input(cast(StrPath, source))
        if not is_picture(path) and container.probe(path).video:
            return path
        if not is_picture(path) and path.suffix.lower() in VIDEO_SUFFIXES:
            raise InputError(f"{path}: not a video, or one that is cut off or corrupt. Copy or export it again.")
        return read_rgba(path, notices)
    return read_rgba(source, notices) if isinstance(source, Image.Image | np.ndarray) else source


class _OneOfSeveral(Avatar):
    """A face in a group photo. Videos show the whole photo, but its file, which may be passed on, only this person."""

    def save(self, path: StrPath) -> None:
        Avatar.save(without_others(self), path)


@dataclass(frozen=True, eq=False)
class Portrait:
    """A picture that has been read. Finding its face is slow, so that waits until all else has been checked."""

    name: str
    pixels: np.ndarray
    alpha: np.ndarray | None
    notices: tuple[str, ...]
    prepared: Avatar | None = None

    @classmethod
    def read(cls, source: PortraitSource | None) -> Portrait:
        if isinstance(source, str | os.PathLike) and _holds_avatar(check_input(source)):
            return replace(cls.read(read_avatar(Path(source))), name=os.fspath(source))
        if isinstance(source, Avatar):
            return cls("avatar", source.image, source.alpha, source.notices, source)
        notices = list[str]()
        picture = cast(ImageSource, source)
        pixels, alpha = read_portrait(picture, notices)
        return cls(image_name(picture), pixels, alpha, tuple(notices))

    @property
    def defaults(self) -> Mapping[str, object]:
        return self.prepared.defaults if self.prepared else {}

    def avatar(self, rig: Rig, face: int | None, landmarks: LandmarksSource | None) -> Avatar:
        """A prepared avatar keeps its face, unless `face` or `landmarks` chooses one anew."""
        if is_face_alignment(landmarks):
            landmarks = face_aligner()(self.pixels, self.name)
        if landmarks is not None:
            found = marked(self.pixels, landmarks, rig, face, self.name)
        elif self.prepared is None or face is not None:
            found = prepare(self.pixels, face, self.name, of_avatar=self.prepared is not None)
        else:
            return self.prepared
        found = _OneOfSeveral(**vars(found)) if found.others else found
        return replace(found, alpha=self.alpha, notices=(*self.notices, *found.notices), defaults=self.defaults)


def _holds_avatar(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == _ZIP_SIGNATURE or (path.suffix.lower() == ".avatar" and not is_picture(path))
