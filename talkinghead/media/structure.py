"""What FFmpeg passes over in silence: WAV files joined end to end, and files that stop short."""

import os
import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import IO

from talkinghead.core.errors import InputError

MAX_WAV_PARTS = 100_000

_BLOCK_BYTES = 1 << 20
_WAV_HEADER = re.compile(rb"RIFF.{4}WAVE[ -~]{4}", re.DOTALL)
_WAV_HEADER_BYTES = 16
_CHUNK_OR_TAG = re.compile(rb"\0?([\w ]{4}...\0|ID3|TAG|APETAGEX)", re.DOTALL)
_MAX_CHUNKS = 1000  # before the samples
_MP3_KILOBITS = {
    True: (0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0),  # MPEG-1
    False: (0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0),
}
_OGG_LAST_PAGE = 4
_MATROSKA_SEGMENT, _MATROSKA_CLUSTER = b"\x18\x53\x80\x67", b"\x1f\x43\xb6\x75"


@dataclass(frozen=True, slots=True)
class WavPart:
    """A header and its samples. A streaming voice sends one for each piece of speech."""

    start: int
    end: int
    cut: bool = False  # it has fewer samples than its header says
    runs_on: bool = False  # it has more, as when only the first piece has a header


def wav_parts(path: Path) -> list[WavPart]:
    """Empty for another format. Headers are searched for, since a stream cannot know the lengths that it states."""
    with path.open("rb") as file:
        if not re.match(rb"(RIFF|RF64).{4}WAVE", file.read(12), re.DOTALL):
            return []
        starts = sorted({0, *islice(_wav_headers(file), MAX_WAV_PARTS + 1)})
        if len(starts) > MAX_WAV_PARTS:
            raise InputError(f"{path}: joined from more than the limit of {MAX_WAV_PARTS:,} WAVs. Export it as one.")
        return [_wav_part(file, start, end) for start, end in pairwise([*starts, file.seek(0, os.SEEK_END)])]


def _wav_headers(file: IO[bytes]) -> Iterator[int]:
    for place in range(0, file.seek(0, os.SEEK_END), _BLOCK_BYTES):
        block = _read(file, place, _BLOCK_BYTES + _WAV_HEADER_BYTES - 1)
        yield from (place + header.start() for header in _WAV_HEADER.finditer(block))


def _wav_part(file: IO[bytes], start: int, end: int) -> WavPart:
    place, long_size = start + 12, None
    for _ in range(_MAX_CHUNKS):
        if place + 8 > end:
            break
        kind, size = struct.unpack("<4sI", _read(file, place, 8))
        if kind == b"ds64":  # RF64 keeps its sizes here
            long_size = int.from_bytes(_read(file, place + 16, 8), "little")
        if kind == b"data":
            # For a length that is not known yet, writers put zero or about the largest number that fits.
            if not long_size and not 0 < (size + 0x10000) % 0x8000_0000 - 0x10000 < 0x7FFF_0000:
                return WavPart(start, end)
            data_end = place + 8 + (long_size or size)
            whole = start + 8 + int.from_bytes(_read(file, start + 4, 4), "little") >= end or bool(long_size)
            runs_on = not whole and data_end + 8 < end and not _CHUNK_OR_TAG.match(_read(file, data_end, 9))
            return WavPart(start, end, data_end > end, runs_on)
        place += 8 + size + size % 2
    return WavPart(start, end, cut=place + 8 > end)


def mp3_frame_is_cut(frame: bytes, seconds: float) -> bool:
    """Whether it is shorter than the bit rate in its header makes it."""
    if len(frame) < 4 or frame[0] != 0xFF or frame[1] & 0xE6 != 0xE2:  # no frame of layer 3
        return False
    return len(frame) < _MP3_KILOBITS[frame[1] & 0x18 == 0x18][frame[2] >> 4] * 125 * seconds - 1


def is_broken(path: Path, format_name: str) -> bool:
    """Whether an Ogg's pages or a Matroska's elements fail to follow one another to a proper end."""
    follows = {"ogg": _ogg_is_whole, "matroska,webm": _matroska_is_whole}.get(format_name)
    with path.open("rb") as file:
        return follows is not None and not follows(file, file.seek(0, os.SEEK_END))


def _ogg_is_whole(file: IO[bytes], size: int) -> bool:
    place, ended = 0, False
    while (page := _read(file, place, 27 + 255)).startswith(b"OggS"):
        if len(page) < 27:
            return False
        place += 27 + page[26] + sum(page[27 : 27 + page[26]])
        ended = bool(page[5] & _OGG_LAST_PAGE)
    return ended and place <= size


def _matroska_is_whole(file: IO[bytes], size: int) -> bool:
    place = 0
    while place < size:
        # A name and a length. In each, the place of the first set bit tells how many bytes it takes.
        head = _read(file, place, 12).ljust(12, b"\0")
        name_bytes = 9 - head[0].bit_length()
        length_bytes = 9 - head[name_bytes].bit_length()
        if name_bytes > 4 or length_bytes > 8:
            return False
        unknown = (1 << 7 * length_bytes) - 1
        length = int.from_bytes(head[name_bytes : name_bytes + length_bytes]) & unknown
        place += name_bytes + length_bytes
        if length != unknown and place + length > size:
            return False
        if head[:4] == _MATROSKA_SEGMENT and length != unknown and not _read(file, place + length, 1).strip(b"\0"):
            size = place + length  # what follows is padding
        if head[:4] not in (_MATROSKA_SEGMENT, _MATROSKA_CLUSTER):
            place += length
    return True


def _read(file: IO[bytes], place: int, count: int) -> bytes:
    file.seek(place)
    return file.read(count)
