"""The speech as a WAV, with the rate, the channels and every bit that it came with."""

from pathlib import Path

import av
import numpy as np

from talkinghead.media import provenance, samples
from talkinghead.media.audio import Recording
from talkinghead.media.encoding import writing


def write(path: Path, sound: Recording) -> None:
    # RF64 takes over past 4 GB. Otherwise its spare chunk is left out, which naive readers play as a click.
    with writing(path, path, "wav", rf64="auto" if sound.samples * sound.channels * 4 > 4e9 else "never") as file:
        track = file.add_stream(_narrowest_codec(sound), sound.rate, layout=sound.layout)
        assert isinstance(track, av.AudioStream)
        for block in sound.blocks(sound.rate):
            file.mux(track.encode(samples.frame_of(block, sound.rate, sound.layout)))
        file.mux(track.encode(None))
    if sound.synthesised:
        provenance.label_wav(path)


def _narrowest_codec(sound: Recording) -> str:
    """More programs read 16 bits than 24, and 24 than floats. Only the samples tell which is enough."""
    depths = [16, 24]
    for block in sound.blocks(sound.rate):
        within = bool(((block >= -1) & (block < 1)).all())
        depths = [bits for bits in depths if within and not (block * np.float32(2 ** (bits - 1)) % 1).any()]
        if not depths:
            return "pcm_f32le"
    return f"pcm_s{depths[0]}le"
