"""Colours that are named by the code points of ITU-T H.273 (CICP), which Pillow ignores: HDR and wide gamut."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import pillow_heif
from av.video.reformatter import Interpolation
from PIL import Image

from talkinghead.media import container

_PQ, _HLG = 16, 18
WHITE_NITS = 203  # of paper and graphics in an HDR picture, by ITU-R BT.2408
_KNEE = 0.75  # of white: only brighter light is compressed, to make room for highlights
# From linear light in these primaries to sRGB's.
_TO_SRGB = {
    9: np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]),  # BT.2020
    12: np.array([[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]]),  # Display P3
}
_BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593], np.float32)
_HEADER_BYTES = 1 << 20
_PNG_CHUNK = re.compile(rb"\0\0\0\x04cICP(..)", re.DOTALL)
_ICC_TAG = re.compile(rb"cicp\0\0\0\0(..)", re.DOTALL)
_EXACT = Interpolation.BICUBIC | container.SWS_ACCURATE_RND | container.SWS_FULL_CHR_H_INT


@dataclass(frozen=True)
class Coding:
    primaries: int
    transfer: int

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)

    @property
    def is_wide(self) -> bool:
        return self.primaries in _TO_SRGB

    def light(self, codes: np.ndarray) -> np.ndarray:
        """Linear light in sRGB's primaries, with white at 1, from RGB of uint8 or uint16."""
        signal = codes.astype(np.float32) / np.iinfo(codes.dtype).max
        # The constants are those of ITU-R BT.2100, and of sRGB.
        if self.transfer == _PQ:
            root = signal ** (1 / 78.84375)
            light = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (16384 / 2610)
            light *= 10_000 / WHITE_NITS
        elif self.transfer == _HLG:  # as a display of 1,000 nits shows it
            scene = np.where(
                signal < 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
            )
            light = scene * (scene @ _BT2020_LUMA)[..., None] ** 0.2 * (1000 / WHITE_NITS)
        else:
            light = np.where(signal < 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
        return (
            np.maximum(light @ _TO_SRGB[self.primaries].T.astype(np.float32), 0)
            if self.primaries in _TO_SRGB
            else light
        )

    def peak(self, codes: np.ndarray) -> float:
        """The light that is to become white. A few glints may pass it."""
        return max(1, float(np.percentile(self.light(codes).max(axis=-1), 99.9))) if self.is_hdr else 1

    def to_srgb(self, codes: np.ndarray, peak: float) -> np.ndarray:
        light = self.light(codes)
        if peak > 1:
            # Reinhard's curve above the knee. All channels are scaled alike, which keeps the hue.
            level = np.maximum(light.max(axis=-1, keepdims=True), _KNEE)
            over, most = (level - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
            light *= np.minimum(_KNEE + (1 - _KNEE) * over * (1 + over / most**2) / (1 + over), 1) / level
        light = np.minimum(light, 1)
        signal = np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        return np.rint(255 * signal).astype(np.uint8)


def coding_of(image: Image.Image) -> Coding | None:
    """None if the colours are sRGB, or if an ICC profile tells all that there is to know."""
    profile = image.info.get("icc_profile")
    stated = _code_points(image)
    tag = _ICC_TAG.search(profile) if isinstance(profile, bytes) else None
    if hdr := next((coding for coding in (stated, tag and Coding(*tag[1])) if coding and coding.is_hdr), None):
        return hdr
    return stated if stated and stated.primaries in _TO_SRGB and not profile else None


def _code_points(image: Image.Image) -> Coding | None:
    if box := image.info.get("nclx_profile"):
        return Coding(box["color_primaries"], box["transfer_characteristics"])
    path = Path(os.fsdecode(getattr(image, "filename", "")))
    if image.format == "PNG" and path.is_file():
        with path.open("rb") as file:
            chunk = _PNG_CHUNK.search(file.read(_HEADER_BYTES).partition(b"IDAT")[0])
        return Coding(*chunk[1]) if chunk else None
    if image.format == "AVIF" and path.is_file():
        with suppress(av.FFmpegError), container.open_media(path) as media:
            if (track := container.picture_track(media)) and track.codec_context:
                return Coding(track.codec_context.color_primaries, track.codec_context.color_trc)
    return None


def deep_codes(path: Path, image: Image.Image) -> np.ndarray | None:
    """The picture as 16-bit RGB. Pillow keeps 8 bits, of which HDR leaves so few for skin that it shows bands."""
    if image.format == "HEIF":
        codes = np.asarray(pillow_heif.open_heif(path, convert_hdr_to_8bit=False))
        return codes[..., :3] if codes.ndim == 3 and codes.shape[1::-1] == image.size else None
    with suppress(av.FFmpegError, StopIteration), container.open_media(path) as media:
        track = container.picture_track(media)
        # FFmpeg gives a tiled AVIF only as its tiles.
        if image.format in ("PNG", "AVIF") and track and track.codec_context and track.width == image.width:
            frame = next(media.decode(track)).reformat(format="rgb48le", interpolation=_EXACT, **container.ONE_THREAD)
            return frame.to_ndarray() if frame.height == image.height else None
    return None
