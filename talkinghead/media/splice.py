"""Recordings that are made of others: several at once, or one in the place of a stretch of another."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import chain, repeat

import numpy as np

from talkinghead.media.audio import Recording, from_blocks
from talkinghead.media.loudness import cut
from talkinghead.media.soundtrack import RATE, endless

FADE_SECONDS = 0.01  # against a click at each join
_BLOCK = RATE


def _placed(sound: Recording | None, start: int, channels: int) -> Generator[np.ndarray]:
    """Blocks of one length, without end, in which the sound begins at sample `start`."""
    for _ in range(start // _BLOCK):
        yield np.zeros((_BLOCK, channels), np.float32)
    lead = np.zeros((start % _BLOCK, channels), np.float32)
    silence = repeat(np.zeros((_BLOCK, 1), np.float32))
    blocks = endless(sound) if channels == 2 else chain(sound.blocks(RATE) if sound else (), silence)
    yield from cut(chain([lead], blocks), _BLOCK)


def _side_by_side(parts: Sequence[tuple[Recording | None, float]], seconds: float) -> Iterator[np.ndarray]:
    """(parts, samples, channels) for so long, each part from its own start."""
    count, kinds = round(seconds * RATE), {(sound.channels, sound.synthesised) for sound, _ in parts if sound}
    channels = 1 if kinds in ({(1, False)}, {(1, True)}) else 2  # the two kinds are played at different levels
    with ExitStack() as stack:
        each = [stack.enter_context(closing(_placed(sound, round(at * RATE), channels))) for sound, at in parts]
        for done in range(0, count, _BLOCK):
            yield np.stack([next(blocks)[: count - done] for blocks in each])


def _like(made: Recording, parts: Iterable[Recording]) -> Recording:
    return replace(made, notices=(), synthesised=any(part.synthesised for part in parts))


def together(sounds: Sequence[Recording]) -> Recording:
    """Their sum, turned down as a whole if it would clip."""
    parts, seconds = [(sound, 0.0) for sound in sounds], max(sound.seconds for sound in sounds)
    made = from_blocks(lambda: (blocks.sum(0) for blocks in _side_by_side(parts, seconds)), RATE)
    if (peak := np.float32(max(made.peaks))) > 1:
        made = from_blocks(lambda: (blocks.sum(0) / peak for blocks in _side_by_side(parts, seconds)), RATE)
    return _like(made, sounds)


def spliced(old: Recording | None, new: Recording | None, start: float, end: float, seconds: float) -> Recording:
    """`old`, with `new` or else silence from `start` to `end`."""

    def blocks() -> Iterator[np.ndarray]:
        for number, (kept, put) in enumerate(_side_by_side([(old, 0), (new, start)], seconds)):
            times = (number * _BLOCK + np.arange(len(kept))) / RATE
            share = (np.minimum(times - start, end - times) / FADE_SECONDS).clip(0, 1).astype(np.float32)[:, None]
            yield kept + share * (put - kept)

    return _like(from_blocks(blocks, RATE), [new] if new else [])


def gated(sound: Recording, is_open: np.ndarray, rate: float, seconds: float) -> Recording:
    """For so long, and silent but where the gate is open. That has `rate` values a second."""

    def blocks() -> Iterator[np.ndarray]:
        for number, (block,) in enumerate(_side_by_side([(sound, 0)], seconds)):
            first = int(number * _BLOCK / RATE * rate)
            near = is_open[first : first + int(_BLOCK / RATE * rate) + 2]
            places = (number * _BLOCK + np.arange(len(block))) / RATE * rate - first
            yield block * np.interp(places, np.arange(len(near)), near).astype(np.float32)[:, None]

    return _like(from_blocks(blocks, RATE), [sound])
