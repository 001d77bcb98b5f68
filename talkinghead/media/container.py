"""Opens users' recordings and videos with FFmpeg's libraries, and reads their packets."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

ROUNDING_SECONDS = 1  # codecs pad both ends
JITTER_SECONDS = 0.1  # timestamps may be so far out without meaning anything

# Formats whose content names other files or addresses, which FFmpeg would open while it reads the header.
_PLAYLISTS = {"avisynth", "concat", "dash", "hls", "imf", "sdp", "vapoursynth", "vobsub"}
_PLAYLIST_START = re.compile(rb"#EXTM3U|ffconcat |v=0\s|# VobSub|<.*<(MPD|\S*CompositionPlaylist)", re.DOTALL)
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": ",".join(name for name in av.formats_available if name not in _PLAYLISTS),
    "indexmem": "512",  # the index of the packets is slow to keep in order when their timestamps are not
}
# Bare streams, whose length FFmpeg guesses from the first bit rate. That can be out by a factor of ten.
_NO_HEADER = {"aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "mpegvideo"}
_NEW_CLOCK_SECONDS = 10  # in a broadcast format, a longer jump is a splice and no pause

# PyAV's releases differ: macOS 13 gets 15, Python 3.11 gets 18, and the others get later ones.
_RELEASE = int(av.__version__.split(".")[0])
ONE_THREAD: dict[str, Any] = {"threads": 1} if _RELEASE > 15 else {}
ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if _RELEASE < 19 else {}  # later, any bytes are taken
SWS_ACCURATE_RND, SWS_FULL_CHR_H_INT = 0x40000, 0x2000  # the scaler's flags, which 15 does not name


@dataclass(frozen=True)
class Contents:
    """What a file's header claims. All is false for a file that FFmpeg cannot open."""

    audio: bool = False
    video: bool = False
    playlist: bool = False
    seconds: float | None = None
    size: tuple[int, int] = (0, 0)  # of the picture, as stored


def url(path: Path) -> str:
    """Names a file so that a colon is not taken for a protocol."""
    return f"file:{path.absolute()}"


def open_media(path: Path) -> InputContainer:
    """Opens a file without letting its content send FFmpeg to the network, or to another file."""
    return av.open(url(path), "r", container_options=_OPTIONS, **ANY_TAGS)


def probe(path: Path) -> Contents:
    try:
        with open_media(path) as file:
            picture = picture_track(file)
            size = (picture.width, picture.height) if picture and picture.codec_context else (0, 0)
            return Contents(bool(file.streams.audio), picture is not None, False, stated_seconds(file), size)
    except av.FFmpegError:
        with path.open("rb") as start:
            return Contents(playlist=bool(_PLAYLIST_START.match(start.read(1024))))


def stated_seconds(file: InputContainer) -> float | None:
    # An MP3 starts late, by its encoder's delay, only if it has the header that also states its length.
    guessed = file.format.name in _NO_HEADER and not (file.format.name == "mp3" and file.start_time)
    return None if guessed or file.duration is None else file.duration / av.time_base


def picture_track(file: InputContainer) -> av.VideoStream | None:
    """The one that a player would show. Cover art is none."""
    tracks = [track for track in file.streams.video if Disposition.attached_pic not in track.disposition]
    return max(tracks, key=_preference, default=None)


def sound_track(file: InputContainer) -> av.AudioStream | None:
    """The one that a player would play."""
    return max(file.streams.audio, key=_preference, default=None)


def _preference(track: Stream) -> tuple[bool, bool]:
    return track.codec_context is not None, Disposition.default in track.disposition


class Clock:
    """Turns a track's timestamps into seconds from the file's start, which run on where files were joined."""

    def __init__(self, file: InputContainer, track: Stream) -> None:
        self._tick, self._zero = float(track.time_base or 0), (file.start_time or 0) / av.time_base
        self._splices = av.format.Flags.ts_discont in av.format.Flags(file.format.flags)
        self._start: float | None = None
        self.end = 0.0  # of the latest packet or frame

    def place(self, stamp: int | None, seconds: float) -> float:
        """When a packet or frame starts that lasts so long. They must come in the order of playing."""
        start = self.end if stamp is None else stamp * self._tick - self._zero
        if self._start is not None and (
            start < self._start - JITTER_SECONDS or (self._splices and start > self.end + _NEW_CLOCK_SECONDS)
        ):
            self._zero, start = self._zero + start - self.end, self.end
        self._start, self.end = start, start + seconds
        return start


def packet_times(file: InputContainer, track: Stream) -> Iterator[tuple[float, float]]:
    """The start and length of each packet, without decoding. Headers lie, and a browser's recording has no length."""
    clock, tick = Clock(file, track), float(track.time_base or 0)
    try:
        for packet in file.demux(track):
            seconds = (packet.duration or 0) * tick
            yield clock.place(packet.dts, seconds), seconds
    except av.FFmpegError:  # decoding will tell of it
        return
