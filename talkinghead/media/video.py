"""Writes frames and a soundtrack as MP4 for browsers and phones, WebM for the web, or ProRes for editors."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from pathlib import Path

import numpy as np

from talkinghead.core.files.paths import replacing
from talkinghead.media import ffmpeg, provenance
from talkinghead.media.audio import Recording
from talkinghead.media.encoding import LABEL, Frames, encode

_AAC_RATES = (7350, 8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000, 64000, 88200, 96000)
# AAC's standard configurations. ffmpeg can write other layouts, but many players cannot read them.
_LAYOUTS = {1: "mono", 2: "stereo", 3: "3.0", 4: "4.0", 5: "5.0", 6: "5.1", 8: "7.1"}
_OPUS_LAYOUTS = _LAYOUTS | {4: "quad"}
_STUDIO_RATE = 48_000  # the rate of Opus, and the one that editors work at
_TAGS = "setparams=colorspace=bt709:color_primaries=bt709:color_trc=bt709:range=tv"


def write_mp4(path: Path, clip: Frames, threads: int) -> None:
    arguments = ["-c:v", "libx264", "-preset", "superfast", "-crf", "16", "-bf", "0"]
    # The tree spends bits on what later frames reuse. With it, this is as sharp as veryfast, in 60% of the time.
    arguments += ["-x264-params", "mbtree=1:rc-lookahead=10:weightp=0"]
    if clip.sound:
        rate = clip.sound.rate
        if rate not in _AAC_RATES:
            rate = min(allowed for allowed in _AAC_RATES if allowed >= min(rate, 48_000))
        arguments += _soundtrack(clip.sound, clip.seconds, rate, _LAYOUTS, min(96_000, 4 * rate))
        arguments += ["-c:a", "aac", "-aac_coder", "fast"]
    _write(path, clip, threads, "yuv420p", [*arguments, "-movflags", "+faststart", "-f", "mp4"], provenance.label_mp4)


def write_webm(path: Path, clip: Frames, threads: int) -> None:
    arguments = ["-c:v", "libvpx-vp9", "-crf", "20", "-b:v", "0"]
    arguments += ["-deadline", "realtime", "-cpu-used", "6", "-row-mt", "1"]
    if clip.sound:
        arguments += [*_soundtrack(clip.sound, clip.seconds, _STUDIO_RATE, _OPUS_LAYOUTS, 80_000), "-c:a", "libopus"]
    pixel_format = "yuva420p" if clip.alpha else "yuv420p"
    _write(path, clip, threads, pixel_format, [*arguments, *provenance.WEBM_ARGUMENTS, "-f", "webm"])


def write_mov(path: Path, clip: Frames, threads: int) -> None:
    arguments = ["-c:v", "prores_aw", "-profile:v", "4"]
    if clip.sound:
        arguments += [*_soundtrack(clip.sound, clip.seconds, _STUDIO_RATE, _LAYOUTS), "-c:a", "pcm_s24le"]
    pixel_format = "yuva444p10le" if clip.alpha else "yuv444p10le"
    _write(path, clip, threads, pixel_format, [*arguments, "-f", "mov"], provenance.label_mov)


def write_video(
    path: Path,
    frames: Iterable[np.ndarray],
    *,
    size: tuple[int, int],
    fps: Fraction,
    sound: Recording | None = None,
    seconds: float | None = None,
    threads: int = 1,
) -> None:
    """Encodes uint8 RGB frames of an even (width, height) as an MP4. The sound is cut at `seconds`."""
    write_mp4(path, Frames(frames, size, fps, False, sound, seconds), threads)


def _write(
    path: Path,
    clip: Frames,
    threads: int,
    pixel_format: str,
    settings: list[str],
    label: Callable[[Path], None] | None = None,
) -> None:
    as_yuv = pixel_format == "yuv420p" and not clip.alpha
    # ffmpeg converts by BT.601 unless told, while players assume BT.709 for large untagged pictures.
    to_bt709 = f"scale=out_color_matrix=bt709:out_range=tv:flags=bilinear+accurate_rnd,format={pixel_format}"
    arguments = [*(ffmpeg.input_arguments(clip.sound.path) if clip.sound else []), "-threads", str(threads)]
    arguments += ["-map", "0:v", "-vf", _TAGS if as_yuv else f"{to_bt709},{_TAGS}", "-filter_threads", "1", *settings]
    # A recording's own tags may say who made it and where.
    arguments += ["-map_metadata", "-1", "-map_chapters", "-1", "-metadata", f"comment={LABEL}", "-y"]
    with replacing(path) as scratch:
        encode(clip, [*arguments, ffmpeg.url(scratch)], path, as_yuv=as_yuv)
        if label:
            label(scratch)


def _soundtrack(
    sound: Recording, seconds: float | None, rate: int, layouts: dict[int, str], bits_each_channel: int | None = None
) -> list[str]:
    filters = [sound.timing]
    if seconds is not None:
        filters.append(f"atrim=end={seconds:.6f}")
    channels = sound.channels
    if channels not in layouts:
        filters.append("pan=mono|c0<" + "+".join(f"c{index}" for index in range(channels)))
        channels = 1
    filters.append(f"aformat=sample_rates={rate}:channel_layouts={layouts[channels]}")
    bit_rate = ["-b:a", str(channels * bits_each_channel)] if bits_each_channel else []
    return ["-map", "1:a:0", "-af", ",".join(filters), *bit_rate]
