"""Pictures in any format, as the sRGB pixels that a viewer would show."""

import math
import os
import re
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.media import container
from talkinghead.media.pixels import Picture, to_8_bits

ImageSource = StrPath | Image.Image | np.ndarray

MAX_MEGAPIXELS, MAX_SIDE = 128, 65_535
# Pillow's other formats include some that run outside programs, and some that claim files which are not pictures.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")
# Pillow's decoders and libheif report a damaged file in all of these ways.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, IndexError, struct.error)
_HEADER_BYTES = 1 << 16
_SPATIAL_EXTENT = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL)  # the box that holds a width and a height


def read_image(source: ImageSource, notices: list[str] | None = None) -> np.ndarray:
    """Upright uint8 sRGB pixels of shape (height, width, 3), laid on white. Remarks are added to `notices`."""
    return read_portrait(source, notices)[0]


def read_portrait(source: ImageSource, notices: list[str] | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """What `read_image` gives, and the alpha if any pixel is less than opaque."""
    with _opened(source, notices) as picture:
        pixels, alpha = picture.blank(3), None
        for rows, colours, cover in picture.bands():
            if cover is not None and cover.getextrema() != (255, 255):
                alpha = picture.blank() if alpha is None else alpha
                picture.as_stored(alpha)[rows] = cover
                colours = Image.composite(colours, Image.new("RGB", colours.size, "white"), cover)
            picture.as_stored(pixels)[rows] = colours
    return pixels, alpha


def read_rgba(source: ImageSource, notices: list[str] | None = None) -> np.ndarray:
    """Upright uint8 sRGB pixels with straight alpha, of shape (height, width, 4)."""
    with _opened(source, notices) as picture:
        pixels = picture.blank(4)
        for rows, colours, cover in picture.bands():
            colours.putalpha(255 if cover is None else cover)
            picture.as_stored(pixels)[rows] = colours
    return pixels


@contextmanager
def _opened(source: ImageSource, notices: list[str] | None) -> Iterator[Picture]:
    name = image_name(source)
    if not isinstance(source, str | os.PathLike | Image.Image | np.ndarray):
        raise InputError(f"image must be a path, a PIL image or a NumPy array, not {type(source).__name__}.")
    try:
        with ExitStack() as files:
            path = None
            if isinstance(source, np.ndarray):
                image = _from_array(source)
            elif isinstance(source, Image.Image):
                image = source
            else:
                image = files.enter_context(closing(_open(path := check_input(source))))
            check_size(image.size, name)
            image.load()
            check_size(image.size, name)  # a HEIF tells its true size only now
            yield Picture(image, name, [] if notices is None else notices, path)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise too_large(name) from None
    except Image.UnidentifiedImageError:
        raise _unidentified(Path(name)) from None
    except _DAMAGE as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{name}: the picture is corrupt ({reason}). Copy or export it again.") from None


def _open(path: Path) -> Image.Image:
    try:
        return Image.open(path, formats=_FORMATS)
    except Image.UnidentifiedImageError:
        # Registering this reader would change Pillow for the whole program.
        with suppress(SyntaxError):
            if pillow_heif.is_supported(path):
                return pillow_heif.HeifImageFile(path)
        raise


def image_name(source: ImageSource) -> str:
    """What messages call the picture."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "image"


def is_picture(path: Path) -> bool:
    try:
        with _open(path):
            return True
    except Image.DecompressionBombError:
        return True
    except _DAMAGE:
        return False


def _unidentified(path: Path) -> InputError:
    with path.open("rb") as file:
        start = file.read(_HEADER_BYTES)
    # The HEIF and AVIF readers turn down a huge picture without saying why.
    if start[4:8] == b"ftyp":
        for extent in _SPATIAL_EXTENT.finditer(start):
            check_size(struct.unpack(">II", extent[1]), str(path))
    contents = container.probe(path)
    if contents.video and (contents.audio or (contents.seconds or 0) > 0.1):
        return InputError(f"{path}: this is a video, not a picture. Give a still portrait, such as one of its frames.")
    if contents.audio:
        return InputError(f"{path}: this is a recording, not a picture. Are the image and the audio swapped?")
    return InputError(f"{path}: not a picture, or a corrupt one. Export it again as JPEG or PNG.")


def check_size(size: tuple[int, ...], name: str) -> None:
    if math.prod(size) > MAX_MEGAPIXELS * 1_000_000 or max(size) > MAX_SIDE:
        raise too_large(name)
    if not min(size):
        raise InputError(f"{name}: the picture has no pixels. Give a portrait.")


def too_large(name: str) -> InputError:
    return InputError(
        f"{name}: larger than the limit of {MAX_MEGAPIXELS} megapixels, or {MAX_SIDE:,} pixels a side. "
        "Scale it down or crop it."
    )


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"image: the array has shape {pixels.shape}. Give (height, width) with 1, 3 or 4 channels.")
    check_size(pixels.shape[:2], "image")
    return Image.fromarray(to_8_bits(pixels, "image"))
