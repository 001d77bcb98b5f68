"""A portrait and the face that was found in it, and how it is written: docs/avatar-format.md describes the file."""

import hashlib
import io
import json
import shutil
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_avatar_output, replacing
from talkinghead.core.options import Options
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.face import landmarks as lm

FORMAT, VERSION = "talkinghead.avatar", 1
MANIFEST, PORTRAIT, ALPHA = "avatar.json", "portrait.png", "alpha.png"
PERSON, PLATE = "person.png", "plate.png"
MAX_MEGABYTES = 1000
MAX_YAW_DEG = 42  # as the mesh sees it: it gives about 32 for a three-quarter view and 47 for a full profile


class Split(NamedTuple):
    """The person apart from their background, which is the slowest thing that the renderer works out."""

    source: str  # the fingerprint of the avatar that it was made from
    key: str  # of that avatar as it was framed, and of all else that went into it
    person: np.ndarray  # premultiplied RGBA
    plate: np.ndarray | None  # RGB, if the portrait's own background is kept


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
    split: Split | None = None

    def fingerprint(self, *settings: object) -> str:
        """The same only for the same picture, faces and `settings`."""
        parts = (self.image, self.points, self.alpha, self.head_outline, *self.others)
        digest = hashlib.sha256(repr((settings, [getattr(part, "shape", None) for part in parts])).encode())
        for part in parts:
            digest.update(b"" if part is None else np.ascontiguousarray(part).data)
        return digest.hexdigest()

    def save(self, path: StrPath) -> None:
        """Writes an .avatar file, which `model.prepare` opens. An older file is replaced whole or not at all."""
        target = check_avatar_output(path)
        members, defaults = self.members(), Options.parse(**self.defaults).remembered()
        manifest = {
            "format": FORMAT,
            "version": VERSION,
            "alpha": self.alpha is not None,
            "defaults": {name: _stored(name, value, members) for name, value in defaults.items()},
            "head_outline": None if self.head_outline is None else self.head_outline.tolist(),
            "points": self.points.tolist(),
        }
        # A split of another picture would keep in the file what was taken out of this one.
        if (split := self.split) and split.source == self.fingerprint():
            manifest["split"] = {"source": split.source, "key": split.key, "plate": split.plate is not None}
            members |= _pictures({PERSON: split.person, PLATE: split.plate})
        members = {MANIFEST: json.dumps(manifest).encode(), **members}
        sizes = (data.stat().st_size if isinstance(data, Path) else len(data) for data in members.values())
        if sum(sizes) > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"{target}: it would pass the limit of {MAX_MEGABYTES} MB. Prepare a shorter video.")
        with replacing(target) as scratch, zipfile.ZipFile(scratch, "w") as archive:
            # A bare ZipInfo has a fixed date, so the same avatar gives the same bytes.
            for name, data in members.items():
                info = zipfile.ZipInfo(name)
                info.external_attr = 0o644 << 16
                source = data.open("rb") if isinstance(data, Path) else io.BytesIO(data)
                with source, archive.open(info, "w") as member:
                    shutil.copyfileobj(source, member)

    def members(self) -> dict[str, bytes | Path]:
        """What its file holds besides the manifest and the defaults."""
        return _pictures({PORTRAIT: self.image, ALPHA: self.alpha})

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


def _stored(name: str, value: object, members: dict[str, bytes | Path]) -> object:
    """A default as JSON. One that is too large for that becomes a member."""
    if isinstance(value, np.ndarray):
        members[f"{name}.png"] = _png(value)
        return {"picture": f"{name}.png"}
    if isinstance(value, Mannerisms):
        members[f"{name}.safetensors"] = value.to_bytes()
        return {"mannerisms": f"{name}.safetensors"}
    if name == "lexicon":
        return {"words": value}
    return str(value) if isinstance(value, Fraction) else value


def _pictures(named: Mapping[str, np.ndarray | None]) -> dict[str, bytes | Path]:
    return {name: _png(pixels) for name, pixels in named.items() if pixels is not None}


def _png(pixels: np.ndarray) -> bytes:
    data = io.BytesIO()
    Image.fromarray(pixels).save(data, "PNG", compress_level=3)
    return data.getvalue()
