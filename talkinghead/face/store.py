"""Reads an .avatar file, which may be damaged or come from anyone."""

import io
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version, parse_json
from talkinghead.core.files.text import as_text
from talkinghead.core.options import FLAGS, Options
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import (
    ALPHA,
    FORMAT,
    MANIFEST,
    MAX_MEGABYTES,
    PERSON,
    PLATE,
    PORTRAIT,
    VERSION,
    Avatar,
    Split,
)
from talkinghead.face.geometry import eye_span
from talkinghead.face.video.avatar import VIDEO, with_video
from talkinghead.media.image import check_size, too_large
from talkinghead.media.pixels import pixels_of

_MAX_DIRECTORY_BYTES, _MAX_MANIFEST_BYTES, _MAX_MEMBER_BYTES = 1_000_000, 4_000_000, 600_000_000
_MAX_GROWTH = 20  # a PNG is compressed already, so a member that inflates to many times the whole file is a bomb
# zipfile, zlib and Pillow report a damaged file in all of these ways.
_DAMAGE = (zipfile.BadZipFile, zlib.error, OSError, EOFError, ValueError, SyntaxError, RuntimeError, OverflowError)


def read_avatar(path: Path) -> Avatar:
    try:
        size = path.stat().st_size
        if size > MAX_MEGABYTES * 1_000_000:
            raise InputError(f"larger than the limit of {MAX_MEGABYTES} MB. Prepare a smaller portrait.")
        with _Archive(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
            file.listing = False
            return _parse(_Members(archive, size), str(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except _DAMAGE as error:
        raise InputError(f"{path}: {_damaged(' '.join(str(error).split())[:100] or 'it ends early')}") from None


class _Archive(io.BufferedReader):
    """zipfile reads the directory at once, and makes an object of each entry before it can be asked their number."""

    listing = True

    def read(self, size: int | None = -1) -> bytes:
        if self.listing and (size or 0) > _MAX_DIRECTORY_BYTES:
            raise InputError("this archive holds too many files for an avatar. Give a file from talk prepare.")
        return super().read(size)


def _restored(option: str, value: object, members: "_Members") -> object:
    match value:
        case {"picture": str(member)} if option in ("background", "logo"):
            return members.picture(member, "RGBA")
        case {"words": words} if option == "lexicon":
            return words
        case {"mannerisms": str(member)}:
            return Mannerisms.from_bytes(members.read(member, _MAX_MANIFEST_BYTES))
    return value


class _Members:
    """Reads an archive's members within limits."""

    def __init__(self, archive: zipfile.ZipFile, size: int) -> None:
        self.names, self.size, self._archive = set(archive.namelist()), size, archive
        self._limit = min(_MAX_MANIFEST_BYTES + _MAX_GROWTH * size, _MAX_MEMBER_BYTES)

    def read(self, name: str, limit: int | None = None) -> bytes:
        with self.open(name, limit) as member:
            return member.read(self._archive.getinfo(name).file_size)

    def open(self, name: str, limit: int | None = None) -> IO[bytes]:
        if name not in self.names:
            raise _damaged(f"{name[:40]!r} is missing")
        info = self._archive.getinfo(name)
        # zipfile inflates its other methods without bound, whatever size the header states.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _damaged(f"{name[:40]!r} is compressed by a method other than deflate")
        if info.file_size > (limit or self._limit):
            raise _damaged(f"{name[:40]!r} would unpack to {info.file_size / 1e6:.0f} MB, far more than it needs")
        return self._archive.open(info)

    def picture(self, name: str, mode: str) -> np.ndarray:
        try:
            picture = Image.open(io.BytesIO(self.read(name)), formats=["PNG"])
        except Image.UnidentifiedImageError:
            raise _damaged(f"{name[:40]!r} is not a PNG") from None
        except Image.DecompressionBombError:
            raise too_large(repr(name[:40])) from None
        check_size(picture.size, repr(name[:40]))
        if picture.mode != mode:
            raise _damaged(f"{name[:40]!r} is not 8-bit {mode}")
        return pixels_of(picture)


def _parse(members: _Members, name: str) -> Avatar:
    manifest = _manifest(members)
    image = members.picture(PORTRAIT, "RGB")
    alpha = members.picture(ALPHA, "L") if manifest.get("alpha") else None
    if alpha is not None and alpha.shape != image.shape[:2]:
        raise _damaged("its alpha and its portrait differ in size")
    points, outline = _places(manifest, "points", 3, image), None
    if len(points) != lm.COUNT or eye_span(points[:, :2]) < 1:
        raise _damaged(f"its points are not the {lm.COUNT} of a face")
    if manifest.get("head_outline") is not None:
        outline = _places(manifest, "head_outline", 2, image)

    stored = manifest.get("defaults", {})
    if not isinstance(stored, dict):
        raise _damaged("its defaults are not named")
    remembered = {option for option, flag in FLAGS.items() if flag.remembered}
    known = {option: _restored(option, value, members) for option, value in stored.items() if option in remembered}
    notices = tuple(
        f"{name}: its default for {option[:40]!r} is unknown to this version of talkinghead, and is ignored."
        for option in [option for option in stored if option not in remembered][:10]
    )
    try:
        defaults = Options.parse(**known).remembered()
    except InputError as error:
        raise _damaged(str(error).rstrip(".")[:200]) from None
    avatar = Avatar(image, points, notices, alpha, outline, defaults, split=_split(manifest, members))
    if VIDEO not in members.names:
        return avatar
    with members.open(VIDEO, _MAX_MANIFEST_BYTES + 2 * members.size) as video:
        return with_video(avatar, video, members.read, name)


def _split(manifest: dict[str, Any], members: _Members) -> Split | None:
    match manifest.get("split"):
        case None:
            return None
        case {"source": str(source), "key": str(key), "plate": bool(kept)}:
            person, plate = members.picture(PERSON, "RGBA"), members.picture(PLATE, "RGB") if kept else None
            if plate is None or plate.shape[:2] == person.shape[:2]:
                return Split(source, key, person, plate)
    raise _damaged("its split is not whole")


def holds_video(path: Path) -> bool:
    """Whether it is an avatar that was prepared from a video. One that cannot be read is not."""
    with suppress(InputError, *_DAMAGE), _Archive(io.FileIO(path)) as file, zipfile.ZipFile(file) as archive:
        return {MANIFEST, VIDEO} <= set(archive.namelist())
    return False


def _manifest(members: _Members) -> dict[str, Any]:
    data = members.read(MANIFEST, _MAX_MANIFEST_BYTES) if MANIFEST in members.names else b"null"
    try:
        manifest = parse_json("".join(as_text([data], "manifest")), "manifest")
    except InputError as error:
        raise _damaged(f"{MANIFEST}: {str(error).split('. ')[0]}") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise InputError("this archive is not an avatar. Give a portrait, or a file from talk prepare.")
    check_version(manifest.get("version", 1), VERSION, "avatar")
    return manifest


def _places(manifest: dict[str, Any], key: str, columns: int, image: np.ndarray) -> np.ndarray:
    try:
        places = np.array(manifest.get(key), np.float64)
    except (TypeError, ValueError):
        places = np.empty(0)
    if places.ndim != 2 or places.shape[1] != columns or len(places) < 3:
        raise _damaged(f"{key} is not a list of points")
    # A face may run off the picture, but not by far. NaN fails both comparisons.
    size = np.array(image.shape[1::-1])
    if not (np.abs(places) < 10 * size.max()).all() or not (np.abs(places[:, :2].mean(0) / size - 0.5) < 0.75).all():
        raise _damaged(f"{key} is not on the portrait")
    return places.astype(np.float32)


def _damaged(reason: str) -> InputError:
    return InputError(f"the avatar is damaged ({reason}). Copy it again, or make it anew with talk prepare.")
