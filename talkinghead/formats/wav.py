"""The speech as a WAV, with the rate, the channels and every bit that it came with."""

from pathlib import Path

import numpy as np

from talkinghead.media import ffmpeg
from talkinghead.media.audio import Recording

_BLOCK_BYTES = 1 << 20


def write(path: Path, sound: Recording) -> None:
    decoding = [*ffmpeg.input_arguments(sound.path), "-map", "0:a:0", "-map_metadata", "-1", "-af", sound.timing]
    # RF64 takes over past 4 GB. Without bitexact, ffmpeg adds a chunk that naive readers play as a click.
    container = ["-rf64", "auto"] if sound.samples * sound.channels * 4 > 4e9 else []
    container += ["-fflags", "+bitexact", "-f", "wav", "-y", ffmpeg.url(path)]
    with ffmpeg.running([*decoding, "-c:a", _narrowest_codec(decoding), *container]) as run:
        if reason := run.failure():
            raise OSError(reason)


def _narrowest_codec(decoding: list[str]) -> str:
    """More programs read 16 bits than 24, and 24 than floats. Only the samples tell which is enough."""
    depths = [16, 24]
    with ffmpeg.running([*decoding, "-f", "f32le", "pipe:1"]) as run:
        while depths and (data := run.stdout.read(_BLOCK_BYTES)):
            samples = np.frombuffer(data, "<f4", len(data) // 4)
            within = bool(((samples >= -1) & (samples < 1)).all())
            depths = [bits for bits in depths if within and not (samples * np.float32(2 ** (bits - 1)) % 1).any()]
    return f"pcm_s{depths[0]}le" if depths else "pcm_f32le"
