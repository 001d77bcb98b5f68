"""A video's sound. It is always 48 kHz stereo and as long as the picture, so that any two clips can be joined."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import repeat

import av
import numpy as np
from av.container import OutputContainer

from talkinghead.media import samples
from talkinghead.media.audio import Recording

RATE = 48_000  # the rate of Opus, and the one that editors work at
_HALF_POWER = 0.5**0.5
_BIT_RATES = {"aac": (96_000, 192_000), "libopus": (96_000, 160_000)}  # for one channel's sound, and for more


class Soundtrack:
    def __init__(self, file: OutputContainer, codec: str, sound: Recording | None) -> None:
        several = sound is not None and sound.channels > 1
        # As middle and side, one channel's sound is coded once, in under half the time.
        options = {"aac_coder": "fast", "aac_ms": "auto" if several else "1", "aac_is": "0", "aac_pns": "0"}
        track = file.add_stream(codec, RATE, options if codec == "aac" else {}, layout="stereo")
        assert isinstance(track, av.AudioStream)
        track.bit_rate = _BIT_RATES.get(codec, (0, 0))[several]
        track.codec_context.thread_count = 1
        self._file, self._track, self._blocks = file, track, endless(sound)
        self._held, self._done = np.zeros((0, 2), np.float32), 0
        # AAC begins with a packet from before time zero, which only an edit list could hide. Without that packet,
        # every player starts at the first sample, and the first 21 ms fade in.
        self._drops_lead_in = codec == "aac"

    def write_until(self, seconds: Fraction) -> None:
        count = round(seconds * RATE) - self._done
        while len(self._held) < count:
            self._held = np.concatenate([self._held, next(self._blocks)])
        frame = samples.frame_of(self._held[:count], RATE, "stereo")
        frame.pts, frame.time_base = self._done, Fraction(1, RATE)
        self._held, self._done = self._held[count:], self._done + count
        self.encode(frame)

    def encode(self, frame: av.AudioFrame | None) -> None:
        """None ends the track."""
        packets = self._track.encode(frame)
        self._file.mux([packet for packet in packets if not (self._drops_lead_in and (packet.pts or 0) < 0)])


def stereo(sound: Recording) -> Iterator[np.ndarray]:
    """The sound as a video holds it."""
    weights = _to_stereo(sound)
    return (np.einsum("sc,ck->sk", block, weights) for block in sound.blocks(RATE))


def endless(sound: Recording | None) -> Iterator[np.ndarray]:
    """The same, and then silence without end."""
    if sound:
        yield from stereo(sound)
    yield from repeat(np.zeros((RATE, 2), np.float32))


def _to_stereo(sound: Recording) -> np.ndarray:
    """Each channel's weight on the left and right. FFmpeg's own mix would drop some channels, and could clip."""
    if sound.channels == 1:  # our own speech keeps its loudness, which the same samples on both sides would raise
        return np.full((1, 2), _HALF_POWER if sound.synthesised else 1, np.float32)
    if sound.channels == 2:
        return np.eye(2, dtype=np.float32)
    weights = np.full((sound.channels, 2), _HALF_POWER, np.float32)
    for row, channel in zip(weights, av.AudioLayout(sound.layout).channels, strict=True):
        if (side := "LR".find(channel.name.removesuffix("C")[-1])) >= 0:  # FLC is front left of centre
            row[side], row[1 - side] = 1 if channel.name in ("FL", "FR") else _HALF_POWER, 0
    return weights / np.float32(max(1, *(sound.peaks @ weights)))
