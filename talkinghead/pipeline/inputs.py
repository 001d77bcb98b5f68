"""Reads what a caller names into what the stages take: a portrait into an avatar, a background into an option."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import numpy as np
from PIL import Image

from talkinghead.core.colour import parse_colour
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.core.options import Options, is_original
from talkinghead.face.avatar import Avatar
from talkinghead.face.finding import prepare
from talkinghead.face.markfile import is_face_alignment
from talkinghead.face.marks import marked
from talkinghead.face.rig import Rig
from talkinghead.face.store import read_avatar
from talkinghead.media.image import ImageSource, image_name, is_picture, read_portrait, read_rgba
from talkinghead.pipeline.loading import face_aligner
from talkinghead.render.matte.people import without_others

PortraitSource = ImageSource | Avatar
LandmarksSource = StrPath | Mapping | Sequence | np.ndarray
BackgroundSource = ImageSource | tuple[int, ...]  # text may also be a colour

_ZIP_SIGNATURE = b"PK\x03\x04"


def with_background(options: Options, source: BackgroundSource | None, notices: list[str]) -> Options:
    """Text that spells a colour is that colour, whatever files there are. Other text names a picture."""
    if source is None:
        return options
    names_file = isinstance(source, str) and parse_colour(source) is None and not is_original(source)
    if names_file and not os.path.lexists(str(source)):
        raise InputError(
            f"background {source!r}: no such file, and not a colour. "
            "Give a colour such as white or '#00b140', a picture, or transparent."
        )
    if not isinstance(source, tuple) and (names_file or isinstance(source, os.PathLike | Image.Image | np.ndarray)):
        source = read_rgba(source, notices)
    return options.giving(background=source)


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
