"""Pictures in any format, as the sRGB pixels that a viewer would show."""

import io
import os
import struct
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps

from talkinghead.errors import InputError
from talkinghead.media import ffmpeg
from talkinghead.media.files import StrPath, check_input

ImageSource = StrPath | Image.Image | np.ndarray

MAX_MEGAPIXELS = 128
# Pillow's other formats include some that run outside programs, and some that claim files which are not pictures.
_FORMATS = ("JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "GIF", "JPEG2000", "PPM")
# Pillow's decoders and libheif report a damaged file in all of these ways.
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError, IndexError, struct.error)

pillow_heif.register_heif_opener()


def read_image(source: ImageSource, notices: list[str] | None = None) -> np.ndarray:
    """Upright uint8 sRGB pixels of shape (height, width, 3), laid on white. Remarks are added to `notices`."""
    return read_portrait(source, notices)[0]


def read_portrait(source: ImageSource, notices: list[str] | None = None) -> tuple[np.ndarray, np.ndarray | None]:
    """What `read_image` gives, and the alpha if any pixel is less than opaque."""
    picture, alpha = _read(source, notices)
    if alpha is None or alpha.getextrema() == (255, 255):
        return np.array(picture), None
    return np.array(Image.composite(picture, Image.new("RGB", picture.size, "white"), alpha)), np.array(alpha)


def read_rgba(source: ImageSource, notices: list[str] | None = None) -> np.ndarray:
    """Upright uint8 sRGB pixels with straight alpha, of shape (height, width, 4)."""
    picture, alpha = _read(source, notices)
    return np.array(Image.merge("RGBA", (*picture.split(), alpha or Image.new("L", picture.size, 255))))


def _read(source: ImageSource, notices: list[str] | None) -> tuple[Image.Image, Image.Image | None]:
    name = image_name(source)
    notices = [] if notices is None else notices
    try:
        if isinstance(source, np.ndarray):
            return _to_srgb(_from_array(source), name, notices)
        if isinstance(source, Image.Image):
            _check_size(source, name)
            return _to_srgb(ImageOps.exif_transpose(source), name, notices)
        if not isinstance(source, str | os.PathLike):
            raise InputError(f"image must be a path, a PIL image or a NumPy array, not {type(source).__name__}.")
        with Image.open(check_input(source), formats=_FORMATS) as picture:
            _check_size(picture, name)
            ImageOps.exif_transpose(picture, in_place=True)
            return _to_srgb(picture, name, notices)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise _too_large(name) from None
    except Image.UnidentifiedImageError:
        raise InputError(f"{name}: {_describe_other(Path(name))}") from None
    except _DAMAGE as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise InputError(f"{name}: the picture is corrupt ({reason}). Copy or export it again.") from None


def image_name(source: ImageSource) -> str:
    """What messages call the picture."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "image"


def is_picture(path: Path) -> bool:
    try:
        with Image.open(path, formats=_FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except _DAMAGE:
        return False


def _describe_other(path: Path) -> str:
    contents = ffmpeg.probe(path)
    if contents.video and (contents.audio or (contents.seconds or 0) > 0.1):
        return "this is a video, not a picture. Give a still portrait, such as one of its frames."
    if contents.audio:
        return "this is a recording, not a picture. Are the image and the audio swapped?"
    return "not a picture, or a corrupt one. Export it again as JPEG or PNG."


def _check_size(picture: Image.Image, name: str) -> None:
    if picture.width * picture.height > MAX_MEGAPIXELS * 1_000_000:
        raise _too_large(name)
    if not picture.width or not picture.height:
        raise InputError(f"{name}: the picture has no pixels. Give a portrait.")


def _too_large(name: str) -> InputError:
    return InputError(f"{name}: larger than the limit of {MAX_MEGAPIXELS} megapixels. Scale it down or crop it.")


def _from_array(pixels: np.ndarray) -> Image.Image:
    if pixels.ndim == 3 and pixels.shape[2] == 1:
        pixels = pixels[..., 0]
    if not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,), (4,)):
        raise InputError(f"image: the array has shape {pixels.shape}. Give (height, width) with 1, 3 or 4 channels.")
    picture = Image.fromarray(_to_8_bits(pixels, "image"))
    _check_size(picture, "image")
    return picture


def _to_8_bits(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        return (pixels >> 8).astype(np.uint8)
    if pixels.dtype.kind == "f" and pixels.min() >= 0 and pixels.max() <= 1:
        return np.rint(pixels * 255).astype(np.uint8)
    raise InputError(f"{name}: cannot tell what is white in {pixels.dtype} pixels. Give uint8, uint16, or 0 to 1.")


def _to_srgb(picture: Image.Image, name: str, notices: list[str]) -> tuple[Image.Image, Image.Image | None]:
    profile, alpha = picture.info.get("icc_profile"), None
    if picture.mode.startswith(("I", "F")):
        picture, alpha = _narrow_grey(picture, name)
    elif picture.has_transparency_data:
        picture = picture.convert("LA" if picture.mode in ("1", "L", "LA", "La") else "RGBA")
        alpha = picture.getchannel("A")
        picture = picture.convert(picture.mode.removesuffix("A"))
    elif picture.mode not in ("L", "RGB", "CMYK"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    if profile:
        try:
            picture = _apply_profile(picture, profile)
        except ImageCms.PyCMSError:
            notices.append(f"{name}: its colour profile is unusable, so the colours are taken as sRGB.")
    return picture.convert("RGB"), alpha  # always a copy, which outlives the file


def _narrow_grey(picture: Image.Image, name: str) -> tuple[Image.Image, Image.Image | None]:
    """Deep grey as 8 bits and its alpha. Pillow's own conversion clips at 255, which leaves it white."""
    pixels = np.asarray(picture)
    clear = picture.info.get("transparency")
    alpha = None if clear is None else Image.fromarray(pixels != clear)
    if picture.mode == "I" and pixels.min() >= 0 and pixels.max() < 1 << 16:
        pixels = pixels.astype(np.uint16)
    return Image.fromarray(_to_8_bits(pixels, name)), alpha


def _apply_profile(picture: Image.Image, profile: bytes) -> Image.Image:
    converted = ImageCms.profileToProfile(
        picture, io.BytesIO(profile), ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    assert converted is not None  # Only a conversion in place returns nothing.
    return converted
