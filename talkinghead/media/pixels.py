"""From a decoded picture to upright 8-bit sRGB, a band of rows at a time: whole copies of a large one are costly."""

import io
import struct
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageCms

from talkinghead.core.errors import InputError
from talkinghead.media import hdr

_BAND_PIXELS = 1 << 20
_SAMPLE_SIDE = 512
# For each EXIF orientation, how the upright picture is stored: (rows reversed, columns reversed, then transposed).
_STORED = {
    2: (False, True, False),
    3: (True, True, False),
    4: (True, False, False),
    5: (False, False, True),
    6: (False, True, True),
    7: (True, True, True),
    8: (True, False, True),
}


class Picture:
    def __init__(self, image: Image.Image, name: str, notices: list[str], path: Path | None = None) -> None:
        """`path` is the file that the pixels are sure to be those of."""
        self._image, self._name = image, name
        self._upside_down, self._mirrored, self._transposed = _storage(image)
        self._mode = "CMYK" if image.mode == "CMYK" else "L" if Image.getmodebase(image.mode) == "L" else "RGB"
        self._to_srgb = None
        self._coding = hdr.coding_of(image)
        self._deep = hdr.deep_codes(path, image) if path and self._coding and self._coding.is_hdr else None
        if (profile := image.info.get("icc_profile")) and image.mode != "LAB" and not self._coding:
            try:
                srgb = ImageCms.createProfile("sRGB")
                self._to_srgb = ImageCms.buildTransform(io.BytesIO(profile), srgb, self._mode, "RGB")
            except (ImageCms.PyCMSError, TypeError):
                notices.append(f"{name}: its colour profile is unusable, so the colours are taken as sRGB.")

    def blank(self, *channels: int) -> np.ndarray:
        """An upright array, full of 255."""
        sides = self._image.size if self._transposed else self._image.size[::-1]
        return np.full((*sides, *channels), 255, np.uint8)

    def as_stored(self, upright: np.ndarray) -> np.ndarray:
        """A view whose rows are those of `bands`."""
        view = upright[:: -1 if self._upside_down else 1, :: -1 if self._mirrored else 1]
        return view.swapaxes(0, 1) if self._transposed else view

    def bands(self) -> Iterator[tuple[slice, Image.Image, Image.Image | None]]:
        """The rows of each, its RGB and its straight alpha."""
        peak = self._coding.peak(self._sample()) if self._coding else 1
        for rows, band in _bands(self._image):
            alpha = None
            if band.mode.startswith(("I", "F")):
                band, alpha = _narrow_grey(band, self._name)
            elif band.has_transparency_data:
                band = band.convert("LA" if self._mode == "L" else "RGBA")
                alpha = band.getchannel("A")
            band = band.convert(self._mode)
            band = self._to_srgb.apply(band) if self._to_srgb else band.convert("RGB")
            if self._coding:
                codes = np.asarray(band) if self._deep is None else self._deep[rows]
                band = Image.fromarray(self._coding.to_srgb(codes, peak))
            yield rows, band, alpha

    def _sample(self) -> np.ndarray:
        """RGB codes from all over the picture."""
        if self._deep is None:
            return np.asarray(self._image.resize((_SAMPLE_SIDE,) * 2, Image.Resampling.NEAREST).convert("RGB"))
        return self._deep[:: 1 + self._image.height // _SAMPLE_SIDE, :: 1 + self._image.width // _SAMPLE_SIDE]


def pixels_of(image: Image.Image) -> np.ndarray:
    """What `np.array` gives for an 8-bit picture, without its two copies on the way."""
    channels = len(image.getbands())
    pixels = np.empty((image.height, image.width, channels)[: 3 if channels > 1 else 2], np.uint8)
    for rows, band in _bands(image):
        pixels[rows] = np.asarray(band)
    return pixels


def to_8_bits(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype.kind == "u" and pixels.itemsize == 2:
        return (pixels >> 8).astype(np.uint8)
    if pixels.dtype.kind == "f" and pixels.min() >= 0 and pixels.max() <= 1:
        return np.rint(pixels * 255).astype(np.uint8)
    raise InputError(f"{name}: cannot tell what is white in {pixels.dtype} pixels. Give uint8, uint16, or 0 to 1.")


def _storage(image: Image.Image) -> tuple[bool, ...]:
    """Not `ImageOps.exif_transpose`, which also writes the tags anew, and fails on odd ones that viewers ignore."""
    try:
        return _STORED[image.getexif()[ExifTags.Base.Orientation]]
    except (KeyError, OSError, ValueError, SyntaxError, TypeError, struct.error):
        return False, False, False


def _bands(image: Image.Image) -> Iterator[tuple[slice, Image.Image]]:
    step = max(1, _BAND_PIXELS // image.width)
    for top in range(0, image.height, step):
        yield slice(top, top + step), image.crop((0, top, image.width, min(top + step, image.height)))


def _narrow_grey(image: Image.Image, name: str) -> tuple[Image.Image, Image.Image | None]:
    """Deep grey as 8 bits and its alpha. Pillow's own conversion clips at 255, which leaves it white."""
    pixels = np.asarray(image)
    clear = image.info.get("transparency")
    alpha = None if clear is None else Image.fromarray(pixels != clear).convert("L")
    if image.mode == "I" and pixels.min() >= 0 and pixels.max() < 1 << 16:
        pixels = pixels.astype(np.uint16)
    return Image.fromarray(to_8_bits(pixels, name)), alpha
