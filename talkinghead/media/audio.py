"""Recordings in any format, decoded a piece at a time."""

import os
import struct
import tempfile
import weakref
from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction
from numbers import Integral
from pathlib import Path

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.media import ffmpeg, packets
from talkinghead.media.image import is_picture

AudioSource = StrPath | tuple[int, np.ndarray]

MAX_HOURS = 4
MAX_GAP_MINUTES = 30  # ffmpeg holds all the silence for a gap in the timestamps at once
_MIN_RATE, _MAX_RATE = 1_000, 768_000
_MAX_CHANNELS = 64
_BLOCK = 1 << 16  # samples of each channel in one read
_QUIET_PEAK = 0.25  # -12 dB
_CANCELLED = 0.01  # -20 dB
_SILENT_PEAK = 4 / 32768  # the dither in 16-bit silence
# Gaps in the timestamps become silence. Opus in WebM can start before zero, which an MP4 would cut off.
_AS_PLAYED = "asetpts='PTS-min(STARTPTS,0)',aresample=async=1"
# The wait before a video's sound begins becomes silence too. This cannot be the rule for all, because ffmpeg pads
# from zero again wherever the format changes, as it does in joined MP3s.
_AS_IN_VIDEO = "aresample=async=1:first_pts=0"


@dataclass(frozen=True)
class Recording:
    """A file's first audio stream, known to decode from end to end."""

    path: Path
    timing: str  # the ffmpeg filter that lays the samples out in time, the same for the lips and the soundtrack
    rate: int
    channels: int
    samples: int  # in each channel
    mix: tuple[float, ...]  # each channel's weight in the mono signal
    notices: tuple[str, ...]

    @property
    def duration(self) -> Fraction:
        """The exact length in seconds."""
        return Fraction(self.samples, self.rate)

    @property
    def seconds(self) -> float:
        return float(self.duration)

    def chunks(self) -> Generator[np.ndarray]:
        """Consecutive pieces as 16 kHz mono float32, with a very quiet recording lifted to an ordinary level."""
        missing = max(1, round(self.duration * RATE))
        weights = np.array(self.mix, np.float32)
        arguments = [*_decoding(self.path, self.timing), "-ar", str(RATE), "-f", "f32le", "pipe:1"]
        with ffmpeg.running(arguments) as run:
            while data := run.stdout.read(_BLOCK * self.channels * 4):
                chunk = (_as_samples(data, "<f4", self.channels)[:missing] * weights).sum(axis=1)
                missing -= len(chunk)
                if len(chunk):
                    yield chunk
            if reason := run.failure():
                raise OSError(f"{self.path}: decoding stopped ({reason}).")
        # The resampler may end a few samples short, and gives nothing for a clip shorter than its filter.
        if missing > RATE // 10:
            raise OSError(f"{self.path}: the file changed while it was being read.")
        if missing:
            yield np.zeros(missing, np.float32)


def open_audio(source: AudioSource, *, first_seconds: float | None = None) -> Recording:
    """Opens a file, or `(rate, samples)` with samples as floats from -1 to 1 or as 8, 16 or 32-bit integers.

    With `first_seconds`, a file may be of any length, and only so much of it is taken.
    """
    if isinstance(source, str | os.PathLike):
        path = check_input(source)
        contents = _check_header(path)
        if first_seconds is None:
            _check_length(path, contents.seconds)
        timing = _timing_in_video(path) if contents.video else _AS_PLAYED
        return _scan(path, str(path), timing if first_seconds is None else f"atrim=end={first_seconds},{timing}")
    rate, samples = _check_samples(source)
    # Imported here because it takes longer than opening a file does.
    from scipy.io import wavfile

    # ffmpeg reads the sound twice, for the speech and for the soundtrack, so it needs a file.
    handle, name = tempfile.mkstemp(prefix="talkinghead-", suffix=".wav")
    try:
        with open(handle, "wb") as file:
            wavfile.write(file, rate, samples)
        recording = _scan(Path(name), "audio", _AS_PLAYED)
    except BaseException:
        os.unlink(name)
        raise
    weakref.finalize(recording, Path(name).unlink, missing_ok=True)
    return recording


def _check_samples(source: object) -> tuple[int, np.ndarray]:
    if not isinstance(source, tuple | list) or len(source) != 2 or not isinstance(source[0], Integral):
        raise InputError("audio must be a path or (rate, samples), with the rate as a whole number of hertz.")
    rate, samples = int(source[0]), np.asarray(source[1])
    if not _MIN_RATE <= rate <= _MAX_RATE:
        raise InputError(f"audio: the rate must be from {_MIN_RATE} to {_MAX_RATE} Hz, not {rate}.")
    if samples.ndim == 2 and samples.shape[0] <= _MAX_CHANNELS < samples.shape[1]:
        samples = samples.T  # librosa and torchaudio put the channels first.
    if not samples.size or samples.ndim not in (1, 2) or samples.size // len(samples) > _MAX_CHANNELS:
        raise InputError(f"audio: the samples have shape {samples.shape}. Give (samples,) or (samples, channels).")
    if len(samples) > MAX_HOURS * 3600 * rate:
        raise _too_long("audio")
    if samples.dtype.kind == "f":
        return rate, samples.astype(np.float32, copy=False)
    if samples.dtype not in (np.uint8, np.int16, np.int32):
        raise InputError(f"audio: the samples are {samples.dtype}. Give floats from -1 to 1, uint8, int16 or int32.")
    return rate, samples


def _check_header(path: Path) -> ffmpeg.Contents:
    contents = ffmpeg.probe(path)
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
    if (claimed or 0) > MAX_HOURS * 3600 + packets.ROUNDING_SECONDS:
        raise _too_long(str(path))
    found = packets.survey_sound(path, MAX_HOURS * 3600, MAX_GAP_MINUTES * 60)
    if found.too_long:
        raise _too_long(str(path))
    if found.gap_ends is not None:
        raise _long_gap(path, found.gap_ends)


def _timing_in_video(path: Path) -> str:
    wait = packets.hidden_wait(path)
    if wait > MAX_GAP_MINUTES * 60:
        raise _long_gap(path, wait)
    return f"asetpts=PTS+{wait:.6f}/TB,{_AS_IN_VIDEO}" if wait else _AS_IN_VIDEO


def _scan(path: Path, name: str, timing: str) -> Recording:
    """Decodes everything once: headers lie about the length, and a browser's recording states none."""
    # Sun AU is raw samples behind a fixed header, which states the rate and the channels.
    with ffmpeg.running([*_decoding(path, timing), "-c:a", "pcm_f32be", "-f", "au", "pipe:1"]) as run:
        header = run.stdout.read(24)
        if len(header) < 24:
            raise _undecodable(name, run.failure())
        _, start, _, _, rate, channels = struct.unpack(">6I", header)
        if not _MIN_RATE <= rate <= _MAX_RATE or channels > _MAX_CHANNELS:
            raise InputError(f"{name}: {channels} channels at {rate} Hz is not usable. Export it as mono or stereo.")
        run.stdout.read(start - len(header))
        samples, peaks, energies = 0, np.zeros(channels + 1), np.zeros(channels + 1)  # the last is of their mean
        while data := run.stdout.read(_BLOCK * channels * 4):
            block = np.ascontiguousarray(_as_samples(data, ">f4", channels).T, np.float64)
            if not np.isfinite(block).all():
                raise InputError(f"{name}: some samples are NaN or infinite. Export the recording again.")
            samples += block.shape[1]
            if samples > (MAX_HOURS * 3600 + packets.ROUNDING_SECONDS) * rate:
                raise _too_long(name)
            for index, signal in enumerate([*block, block.mean(axis=0)]):
                peaks[index] = max(peaks[index], np.abs(signal).max(initial=0))
                energies[index] += np.einsum("i,i", signal, signal)
        reason = run.failure()
        if run.process.returncode < 0:
            raise OSError(f"{name}: decoding stopped ({reason}).")
        if reason or not samples:
            raise _undecodable(name, reason)
        notices = [f"{name}: damaged in places ({damage}). Using what decodes."] if (damage := run.complaint()) else []
    if peaks.max() <= _SILENT_PEAK:
        notices.append(f"{name}: the recording is silent, so the mouth stays closed.")
    return Recording(path, timing, rate, channels, samples, _mix(peaks, energies), tuple(notices))


def _mix(peaks: np.ndarray, energies: np.ndarray) -> tuple[float, ...]:
    channels, loudest = len(peaks) - 1, energies[:-1].argmax()
    weights, peak = np.full(channels, 1 / channels), peaks[-1]
    # A balanced microphone on a stereo input records channels of opposite sign, whose mean is silence. Peaks would
    # not tell, since one click may reach both alike.
    if energies[-1] < _CANCELLED * energies[loudest]:
        weights, peak = np.eye(channels)[loudest], peaks[loudest]
    gain = np.clip(peak, _QUIET_PEAK, 1) / peak if peak > _SILENT_PEAK else 1
    return tuple((weights * gain).tolist())


def _decoding(path: Path, timing: str) -> list[str]:
    return [*ffmpeg.input_arguments(path), "-map", "0:a:0", "-map_metadata", "-1", "-af", timing]


def _as_samples(data: bytes, dtype: str, channels: int) -> np.ndarray:
    # A killed ffmpeg may stop in the middle of a sample.
    return np.frombuffer(data, dtype, len(data) // (4 * channels) * channels).reshape(-1, channels)


def _undecodable(name: str, reason: str | None) -> InputError:
    return InputError(f"{name}: no sound could be decoded ({reason or 'it has no samples'}). Export it again.")


def _long_gap(path: Path, end: float) -> InputError:
    return InputError(
        f"{path}: up to {end:.0f} s, its sound has a gap longer than the limit of {MAX_GAP_MINUTES} minutes. "
        "Cut the gap out, or export it as WAV."
    )


def _too_long(name: str) -> InputError:
    return InputError(f"{name}: longer than the limit of {MAX_HOURS} hours. Split it into parts.")
