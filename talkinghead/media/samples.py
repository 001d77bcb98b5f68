"""Decodes a file's sound as a player would play it, and resamples it."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from talkinghead.media import container, structure
from talkinghead.media.container import JITTER_SECONDS

Placed = tuple[float, av.AudioFrame]  # the time in seconds at which the last gap ended, and a frame

BLOCK = 1 << 16  # samples of each channel
CUT_OFF = "it is cut off"
_EXACT_LENGTH = {"aiff", "caf", "flac", "mov", "mp3", "w64"}  # formats that state the length of each track
_SAMPLE_FORMATS = {"uint8": "u8", "int16": "s16", "int32": "s32", "float32": "flt"}


def layout_of(channels: int) -> str:
    return {1: "mono", 2: "stereo"}.get(channels, f"{channels} channels")


def frame_of(samples: np.ndarray, rate: int, layout: str) -> av.AudioFrame:
    """`samples` has a column for each channel."""
    packed = np.ascontiguousarray(samples).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(packed, _SAMPLE_FORMATS[samples.dtype.name], layout)
    frame.sample_rate = rate
    return frame


def of_array(samples: np.ndarray, rate: int, damage: list[str]) -> Generator[Placed]:
    for start in range(0, len(samples), BLOCK):
        yield 0, frame_of(samples[start : start + BLOCK], rate, layout_of(samples.shape[1]))


def of_file(path: Path, parts: Sequence[structure.WavPart], limit: float, damage: list[str]) -> Generator[Placed]:
    """The frames that start in the first `limit` seconds. What is wrong with the file is added to `damage`."""
    run_start = end = 0.0
    for wait, frame in _of_wav(path, parts, damage) if parts else _of_container(path, damage):
        if wait:
            run_start = end = end + wait
        if end >= limit:
            return
        end += frame.samples / frame.sample_rate
        yield run_start, frame


def _of_wav(path: Path, parts: Sequence[structure.WavPart], damage: list[str]) -> Iterator[tuple[float, av.AudioFrame]]:
    for part in parts:
        options = {"protocol_whitelist": "file,subfile", "ignore_length": str(int(part.runs_on))}
        address = f"subfile,,start,{part.start},end,{part.end},,:{container.url(path)}"
        try:
            with av.open(address, "r", "wav", container_options=options, **container.ANY_TAGS) as file:
                for packet in file.demux(audio=0):
                    yield from ((0, frame) for frame in _decoded(packet, damage))
        except av.FFmpegError as error:
            damage.append(str(error.strerror))
    if parts[-1].cut:
        damage.insert(0, CUT_OFF)


def _of_container(path: Path, damage: list[str]) -> Iterator[tuple[float, av.AudioFrame]]:
    """Each frame, after the seconds of silence that come before it."""
    with container.open_media(path) as file:
        track, in_video = container.sound_track(file), container.picture_track(file) is not None
        if track is None or track.codec_context is None:
            damage.append("its codec is unknown")
            return
        clock, played = container.Clock(file, track), None
        for frame in _of_track(file, track, damage):
            seconds = frame.samples / frame.sample_rate
            start = clock.place(frame.pts, seconds)
            if played is None:  # a video's sound waits for its place beside the picture
                wait, played = max(0, start) if in_video else 0, start
            else:
                wait = start - played if start > played + JITTER_SECONDS else 0
                played += wait
                if wait and file.format.name == "ogg":
                    damage.append("pages are missing")
            if not in_video or played < start + JITTER_SECONDS:  # a sound card that ran fast would drift away
                played += seconds
                yield wait, frame
        if structure.is_broken(path, file.format.name):
            damage.append("it is cut off, or a part is missing")


def _of_track(file: InputContainer, track: av.AudioStream, damage: list[str]) -> Iterator[av.AudioFrame]:
    kind, tick = file.format.name.partition(",")[0], float(track.time_base or 0)
    last, held = None, list[av.AudioFrame]()
    try:
        for packet in file.demux(track):
            last = packet if packet.size else last
            if frames := _decoded(packet, damage):
                yield from held
                held = frames
    except av.FFmpegError as error:
        damage.append(str(error.strerror))
    if last is None or last.pts is None or not last.duration:
        yield from held
        return
    # An MP4 states how much of its last packet is sound, and the rest is padding.
    yield from [_start_of(held[0], last.duration * tick)] if kind == "mov" and len(held) == 1 else held
    missing = ((track.duration or 0) - last.pts - last.duration) * tick if container.stated_seconds(file) else 0
    if (kind in _EXACT_LENGTH and missing > JITTER_SECONDS) or (
        kind == "mp3" and structure.mp3_frame_is_cut(bytes(last), last.duration * tick)
    ):
        damage.insert(0, CUT_OFF)


def _start_of(frame: av.AudioFrame, seconds: float) -> av.AudioFrame:
    queue, start, frame.pts = av.AudioFifo(), frame.pts, None
    queue.write(frame)
    shorter = queue.read(max(1, round(seconds * frame.sample_rate)), partial=True) or frame
    shorter.pts = start
    return shorter


def _decoded(packet: av.Packet, damage: list[str]) -> list[av.AudioFrame]:
    if packet.stream.codec_context is None:  # PyAV 15 would crash
        damage[:] = damage or ["its codec is unknown"]
        return []
    try:
        return [frame for frame in packet.decode() if isinstance(frame, av.AudioFrame)]
    except av.FFmpegError as error:
        if not damage:
            damage.append(str(error.strerror))
        return []


def resampled(frames: Iterable[Placed], rate: int, layout: str) -> Generator[np.ndarray]:
    """Blocks of float32 with a column for each channel, with silence in the gaps. A file may change its format."""
    done, channels = 0, av.AudioLayout(layout).nb_channels
    for (start, *_), run in groupby(frames, _run_and_format):
        while (silence := min(BLOCK, round(start * rate) - done)) > 0:
            done += silence
            yield np.zeros((silence, channels), np.float32)
        for frame in _converted(run, av.AudioResampler("flt", layout, rate, BLOCK, **container.ONE_THREAD)):
            done += frame.samples
            yield frame.to_ndarray().reshape(-1, channels)


def _run_and_format(placed: Placed) -> tuple[float, str, av.AudioLayout, int]:
    start, frame = placed
    return start, frame.format.name, frame.layout, frame.sample_rate


def _converted(run: Iterable[Placed], resampler: av.AudioResampler) -> Iterator[av.AudioFrame]:
    for _, frame in run:
        frame.pts = None
        yield from resampler.resample(frame)
    yield from resampler.resample(None)
