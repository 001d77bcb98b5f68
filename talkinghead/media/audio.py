"""Recordings in any format, decoded a piece at a time."""

import math
import os
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import chain
from numbers import Integral
from pathlib import Path

import av
import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.media import container, samples, structure
from talkinghead.media.image import is_picture

AudioSource = StrPath | tuple[int, np.ndarray]
_Decoder = Callable[[list[str]], Generator[samples.Placed]]  # it adds what is wrong with the file to the list

MAX_HOURS = 4
MAX_GAP_MINUTES = 30  # a longer gap in the timestamps is a fault in them, and no pause
_MIN_RATE, _MAX_RATE = 1_000, 768_000
_MAX_CHANNELS = 64
_QUIET_PEAK = 0.25  # -12 dB
_CANCELLED = 0.01  # -20 dB
_SILENT_PEAK = 4 / 32768  # the dither in 16-bit silence


@dataclass(frozen=True)
class Recording:
    """A file's default sound track, or samples, known to decode from end to end."""

    path: Path | None
    decode: _Decoder
    rate: int
    layout: str  # FFmpeg's name for the channels
    samples: int  # in each channel
    peaks: tuple[float, ...]  # of each channel
    mix: tuple[float, ...]  # each channel's weight in the mono signal
    notices: tuple[str, ...]
    synthesised: bool = False  # it is speech that we made from a text

    @property
    def channels(self) -> int:
        return len(self.peaks)

    @property
    def duration(self) -> Fraction:
        """The exact length in seconds."""
        return Fraction(self.samples, self.rate)

    @property
    def seconds(self) -> float:
        return float(self.duration)

    def blocks(self, rate: int) -> Generator[np.ndarray]:
        """Consecutive pieces as float32, with a column for each channel. The lips and the soundtrack share them."""
        missing = max(1, round(self.duration * rate))
        try:
            with closing(self.decode([])) as frames:
                for block in samples.resampled(frames, rate, self.layout):
                    yield block[:missing]
                    if (missing := missing - len(block)) <= 0:
                        return
        except av.FFmpegError as error:
            raise OSError(f"{self.path}: decoding stopped ({error.strerror}).") from None
        # The resampler may end a few samples short, and gives nothing for a clip shorter than its filter.
        if missing > rate // 10:
            raise OSError(f"{self.path}: the file changed while it was being read.")
        yield np.zeros((missing, self.channels), np.float32)

    def chunks(self) -> Generator[np.ndarray]:
        """Consecutive pieces as 16 kHz mono float32, with a very quiet recording lifted to an ordinary level."""
        weights = np.array(self.mix, np.float32)
        return ((block * weights).sum(axis=1) for block in self.blocks(RATE))


def open_audio(source: AudioSource, *, first_seconds: float = math.inf) -> Recording:
    """Opens a file, or `(rate, samples)` with samples as floats from -1 to 1 or as 8, 16 or 32-bit integers.

    With `first_seconds`, a file may be of any length, and only so much of it is taken.
    """
    if not isinstance(source, str | os.PathLike):
        return _scan(None, partial(samples.of_array, *_check_samples(source)), math.inf)
    path = check_input(source)
    claimed = _check_header(path).seconds
    if first_seconds == math.inf:
        _check_length(path, claimed)
    decode = partial(samples.of_file, path.absolute(), structure.wav_parts(path), first_seconds)
    return _scan(path, decode, first_seconds)


def from_blocks(blocks: Callable[[], Iterable[np.ndarray]], rate: int) -> Recording:
    """Sound that is worked out as it is read. Each call of `blocks` gives the same (samples, channels) pieces."""

    def decode(damage: list[str]) -> Generator[samples.Placed]:
        return (placed for block in blocks() for placed in samples.of_array(block, rate, damage))

    return _scan(None, decode, math.inf)


def _check_samples(source: object) -> tuple[np.ndarray, int]:
    """A copy with a column for each channel, and the rate."""
    if not isinstance(source, tuple | list) or len(source) != 2 or not isinstance(source[0], Integral):
        raise InputError("audio must be a path or (rate, samples), with the rate as a whole number of hertz.")
    rate, array = int(source[0]), np.asarray(source[1])
    if not _MIN_RATE <= rate <= _MAX_RATE:
        raise InputError(f"audio: the rate must be from {_MIN_RATE} to {_MAX_RATE} Hz, not {rate}.")
    if array.ndim == 2 and array.shape[0] <= _MAX_CHANNELS < array.shape[1]:
        array = array.T  # librosa and torchaudio put the channels first.
    if not array.size or array.ndim not in (1, 2) or array.size // len(array) > _MAX_CHANNELS:
        raise InputError(f"audio: the samples have shape {array.shape}. Give (samples,) or (samples, channels).")
    if len(array) > MAX_HOURS * 3600 * rate:
        raise _too_long("audio")
    if array.dtype.kind != "f" and array.dtype not in (np.uint8, np.int16, np.int32):
        raise InputError(f"audio: the samples are {array.dtype}. Give floats from -1 to 1, uint8, int16 or int32.")
    return array.astype(np.float32 if array.dtype.kind == "f" else array.dtype).reshape(len(array), -1), rate


def _check_header(path: Path) -> container.Contents:
    contents = container.probe(path)
    if contents.playlist:
        raise InputError(f"{path}: this is a playlist. Give the recording itself.")
    if not contents.audio:
        if is_picture(path):
            raise InputError(f"{path}: this is a picture, not a recording. Are the image and the audio swapped?")
        if contents.video:
            raise InputError(f"{path}: this video has no sound. Give a recording, or a video with a soundtrack.")
        raise InputError(f"{path}: not a recording, or a corrupt one. Export it again as WAV, MP3 or M4A.")
    return contents


def _check_length(path: Path, claimed: float | None) -> None:
    """Without decoding, which would take a minute to reach the limit."""
    limit, end = MAX_HOURS * 3600 + container.ROUNDING_SECONDS, 0.0
    if (claimed or 0) > limit:
        raise _too_long(path)
    with container.open_media(path) as file:
        track = container.sound_track(file)
        for start, seconds in container.packet_times(file, track) if track else ():
            if max(start, end) > limit:
                raise _too_long(path)
            if start - end > MAX_GAP_MINUTES * 60:
                raise InputError(
                    f"{path}: up to {start:.0f} s, its sound has a gap longer than the limit of {MAX_GAP_MINUTES} "
                    "minutes. Cut the gap out, or export it as WAV."
                )
            end = max(start, end) + seconds  # timestamps may stand still


def _scan(path: Path | None, decode: _Decoder, seconds: float) -> Recording:
    """Decodes everything once: headers lie about the length, and a browser's recording states none."""
    name, damage = path or "audio", list[str]()
    try:
        with closing(decode(damage)) as frames:
            if (first := next(frames, None)) is None:
                raise _undecodable(name, damage[0] if damage else "it has no samples")
            rate, channels = first[1].sample_rate, first[1].layout.nb_channels
            if not _MIN_RATE <= rate <= _MAX_RATE or channels > _MAX_CHANNELS:
                raise InputError(f"{name}: {channels} channels at {rate} Hz is unusable. Export it as mono or stereo.")
            layout = first[1].layout.name if channels > 2 else samples.layout_of(channels)
            count, peaks, energies = _levels(samples.resampled(chain([first], frames), rate, layout), rate, name)
    except av.FFmpegError as error:
        raise _undecodable(name, error.strerror) from None
    notices = [f"{name}: damaged in places ({reason}). Using what decodes." for reason in damage[:1]]
    if peaks.max() <= _SILENT_PEAK:
        notices.append(f"{name}: the recording is silent, so the mouth stays closed.")
    count = round(min(count, seconds * rate))
    return Recording(path, decode, rate, layout, count, tuple(peaks[:-1]), _mix(peaks, energies), tuple(notices))


def _levels(blocks: Iterable[np.ndarray], rate: int, name: object) -> tuple[int, np.ndarray, np.ndarray]:
    """The length in samples, and the peak and energy of each channel and, last, of their mean."""
    count, peaks, energies = 0, np.zeros(1), np.zeros(1)
    for block in blocks:
        if not np.isfinite(block).all():
            raise InputError(f"{name}: some samples are NaN or infinite. Export the recording again.")
        if (count := count + len(block)) > (MAX_HOURS * 3600 + container.ROUNDING_SECONDS) * rate:
            raise _too_long(name)
        signals = np.ascontiguousarray(block.T, np.float64)
        signals = np.vstack([signals, signals.mean(axis=0)])
        peaks, energies = np.maximum(peaks, np.abs(signals).max(axis=1)), energies + np.square(signals).sum(axis=1)
    return count, peaks, energies


def _mix(peaks: np.ndarray, energies: np.ndarray) -> tuple[float, ...]:
    channels, loudest = len(peaks) - 1, energies[:-1].argmax()
    weights, peak = np.full(channels, 1 / channels), peaks[-1]
    # A balanced microphone on a stereo input records channels of opposite sign, whose mean is silence. Peaks would
    # not tell, since one click may reach both alike.
    if energies[-1] < _CANCELLED * energies[loudest]:
        weights, peak = np.eye(channels)[loudest], peaks[loudest]
    gain = np.clip(peak, _QUIET_PEAK, 1) / peak if peak > _SILENT_PEAK else 1
    return tuple((weights * gain).tolist())


def _undecodable(name: object, reason: str | None) -> InputError:
    return InputError(f"{name}: no sound could be decoded ({reason}). Export it again.")


def _too_long(name: object) -> InputError:
    return InputError(f"{name}: longer than the limit of {MAX_HOURS} hours. Split it into parts.")
