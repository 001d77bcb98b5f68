"""The finished sound: the voice, music under it, and the loudness that was asked for."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
from scipy.ndimage import grey_closing, maximum_filter1d, uniform_filter1d

from talkinghead.core.errors import InputError
from talkinghead.media.audio import Recording, from_blocks
from talkinghead.media.loudness import HOP, SPEECH_LUFS, cut, gain_for, limited, lufs, powers
from talkinghead.media.soundtrack import RATE, endless, stereo

IN_PAUSES_LU, UNDER_SPEECH_LU = -7, -17  # the music's loudness, from the voice's
SPEECH_LU, SILENT_MUSIC_LU = -20, -45  # what counts as speech and as a track's silent ends, from their loudness
SHORTEST_PAUSE, DUCK, FADE_OUT, SEAM = 1.0, 0.5, 1.5, 0.003  # seconds
MIN_MUSIC_SECONDS = 0.5


def mixed(
    voice: Recording | None, seconds: float, *, music: Recording | None, loudness: float | None, notices: list[str]
) -> Recording | None:
    """`seconds` of 48 kHz stereo, or with nothing to do the voice itself. A recording keeps its level unless asked."""
    if music is None and (loudness is None or voice is None):
        return voice
    count, synthesised = max(round(seconds * RATE), 1), bool(voice and voice.synthesised)
    bed = None if music is None else _Bed(music, voice, count)

    def sound() -> Iterable[np.ndarray]:
        speech = _first(endless(voice), count)
        return speech if bed is None else map(np.add, speech, bed.blocks())

    gain, target = 0.0, SPEECH_LUFS if loudness is None and synthesised else loudness
    if target is not None:
        gain, reached = gain_for(sound, RATE, target)
        if reached == -math.inf:
            notices.append("the sound is silent, so its loudness was left alone.")
        elif abs(reached - target) > 1:
            notices.append(f"the sound reaches only {reached:.1f} LUFS: any louder, its peaks would be crushed.")
    finished = from_blocks(lambda: map(_in_16_bits, limited(sound(), RATE, gain)), RATE)
    return replace(finished, path=voice.path if voice else None, notices=(), synthesised=synthesised)


class _Bed:
    """The music as it lies under the voice: looped without its silent ends, ducked, and faded out."""

    def __init__(self, music: Recording, voice: Recording | None, count: int) -> None:
        self._music, self._count, hop = music, count, round(HOP * RATE)
        power = powers(stereo(music), RATE)
        heard = np.flatnonzero(power > 10 ** ((lufs(power) + SILENT_MUSIC_LU) / 10))
        if lufs(power) == -math.inf or len(heard) * HOP < MIN_MUSIC_SECONDS:
            raise InputError(f"{music.path or 'music'}: it has under {MIN_MUSIC_SECONDS} s of sound. Give other music.")
        self._start, self._end = heard[0] * hop, min((heard[-1] + 1) * hop, max(round(music.duration * RATE), 1))
        speech = powers(stereo(voice), RATE) if voice else np.zeros(1)
        self._gains = np.ones(1)  # for each hop
        if (level := lufs(speech)) > -math.inf:
            speaks = speech > 10 ** ((level + SPEECH_LU) / 10)
            pause, duck = round(SHORTEST_PAUSE / HOP), round(DUCK / HOP)
            speaks = grey_closing(np.pad(speaks, pause), pause)[pause:]
            ducked = uniform_filter1d(maximum_filter1d(speaks.astype(float), duck), duck)
            # A track may open softly, so it is judged by the part that is played.
            own = max(lufs(power[heard[0] :][: count // hop + 4]), lufs(power) + UNDER_SPEECH_LU)
            self._gains = 10 ** ((level - own + IN_PAUSES_LU + (UNDER_SPEECH_LU - IN_PAUSES_LU) * ducked) / 20)

    def blocks(self) -> Iterator[np.ndarray]:
        fade, middles = min(FADE_OUT * RATE, self._count / 3), (np.arange(len(self._gains)) + 0.5) * HOP * RATE
        for second, block in enumerate(_first(chain.from_iterable(iter(self._once, None)), self._count)):
            at, near = second * RATE + np.arange(len(block)), slice(max(round(second / HOP) - 1, 0), None)
            gains = np.interp(at, middles[near][:20], self._gains[near][:20]) if len(middles[near]) else self._gains[-1]
            yield block * (gains * np.minimum((self._count - at) / fade, 1) ** 2).astype(np.float32)[:, None]

    def _once(self) -> Iterator[np.ndarray]:
        """Its ends are eased so briefly that a loop keeps its beat, and any other track has no click."""
        done = 0
        for block in stereo(self._music):
            at = done + np.arange(len(block))
            edge = np.minimum(at - self._start, self._end - 1 - at)
            yield (block * np.minimum(edge / (SEAM * RATE), 1).astype(np.float32)[:, None])[edge >= 0]
            done += len(block)


def _first(blocks: Iterable[np.ndarray], count: int) -> Iterator[np.ndarray]:
    """So many samples, a second at a time."""
    for start, block in zip(range(0, count, RATE), cut(blocks, RATE), strict=False):
        yield block[: count - start]


def _in_16_bits(block: np.ndarray) -> np.ndarray:
    """More programs read a WAV of those than one of floats."""
    return np.round(block * 32768) / np.float32(32768)
