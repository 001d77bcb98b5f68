"""Checks the sound and the pictures that a caller feeds to a stream."""

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.options import whole_number

MIN_RATE, MAX_RATE = 8_000, 192_000
MAX_CHANNELS = 8
_LOUDEST = 32_768  # floats at the scale of int16 are levelled like any others

Samples = np.ndarray | bytes


def parse_rate(rate: int | str) -> int:
    return whole_number("rate", rate, MIN_RATE, MAX_RATE)


def mono(samples: Samples) -> np.ndarray:
    """float32, from an array of (samples,) or (samples, channels), or from the bytes of 16-bit mono PCM."""
    if isinstance(samples, bytes | bytearray | memoryview):
        if len(data := bytes(samples)) % 2:
            raise InputError(f"audio: {len(data)} bytes end in the middle of a sample. Give whole 16-bit samples.")
        samples = np.frombuffer(data, "<i2")
    try:
        sound = np.asarray(samples)
    except ValueError:
        raise InputError("audio: the rows differ in length. Give (samples,) or (samples, channels).") from None
    # Channels that come first cannot be told from a very short chunk, so they are never guessed at.
    if sound.ndim != 1 and not (sound.ndim == 2 and 0 < sound.shape[1] <= MAX_CHANNELS):
        raise InputError(
            f"audio: the samples have shape {sound.shape}. "
            f"Give (samples,), or (samples, channels) with up to {MAX_CHANNELS} channels."
        )
    if sound.dtype == np.uint8:
        sound = sound / np.float32(128) - 1
    elif sound.dtype in (np.int16, np.int32):
        sound = sound / -np.float32(np.iinfo(sound.dtype).min)
    elif sound.dtype.kind != "f":
        raise InputError(f"audio: the samples are {sound.dtype}. Give floats from -1 to 1, uint8, int16 or int32.")
    elif not np.isfinite(sound).all():
        raise InputError("audio: some samples are NaN or infinite. Give finite ones.")
    sound = sound.clip(-_LOUDEST, _LOUDEST).astype(np.float32)
    return sound if sound.ndim == 1 else sound.mean(1)


def rgb(picture: np.ndarray) -> np.ndarray:
    pixels = np.ascontiguousarray(picture)
    if pixels.dtype != np.uint8 or pixels.shape[2:] != (3,) or not pixels.size:
        raise InputError(f"the picture is {pixels.dtype} of shape {pixels.shape}. Give uint8 of (height, width, 3).")
    return pixels
