"""Writes frames as a looping GIF, with one palette chosen from all of them."""

import os
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain
from pathlib import Path

import av
from av.filter import Graph

from talkinghead.core.files.paths import replacing, scratch_beside
from talkinghead.media import container, provenance
from talkinghead.media.encoding import LABEL, Frames, add_picture, in_background, writing

MAX_FPS = 50  # delays are in hundredths of a second, and browsers stretch a delay of one to ten

# Error diffusion would crawl from frame to frame; an ordered pattern stays put.
_DITHER = "dither=bayer:bayer_scale=4:diff_mode=rectangle"


def write_gif(path: Path, clip: Frames, threads: int) -> None:
    # The palette is known only after the last frame. Till then the frames wait on disk, and not in memory.
    with replacing(path) as scratch, scratch_beside(path) as kept:
        with writing(kept, path, "nut") as file:
            track = add_picture(file, clip, "libx264rgb", "rgb24", threads, {"qp": "0", "preset": "ultrafast"})
            colours = _graph(clip, "palettegen", "", (clip.size, "rgb24"))

            def keep(number: int, frame: av.VideoFrame) -> None:
                frame.pts, frame.time_base = number, 1 / clip.fps
                file.mux(track.encode(frame))
                colours.push(frame)
                _drain(colours)

            in_background(keep, (av.VideoFrame.from_ndarray(frame.copy(), "rgb24") for frame in clip.checked_frames()))
            file.mux(track.encode(None))
            colours.push(None)
            (palette,) = _drain(colours)
        with writing(scratch, path, "gif") as file, container.open_media(kept) as frames:
            _write_dithered(file, clip, frames.decode(video=0), palette)
        _add_labels(scratch, LABEL.encode())


def _write_dithered(
    file: av.container.OutputContainer, clip: Frames, frames: Iterable[av.VideoFrame], palette: av.VideoFrame
) -> None:
    track = add_picture(file, clip, "gif", "pal8", 1, {})
    inputs = (clip.size, "gbrp"), ((palette.width, palette.height), palette.format.name)
    dither = _graph(clip, "paletteuse", _DITHER, *inputs)
    palette.pts = 0
    dither.push(palette, at=1)
    dither.push(None, at=1)
    for number, frame in enumerate(chain(frames, [None])):
        if frame:
            frame.pts, frame.duration, frame.time_base = number, 1, 1 / clip.fps
        dither.push(frame, at=0)
        for indexed in _drain(dither):
            file.mux(track.encode(indexed))
    file.mux(track.encode(None))


def _graph(clip: Frames, name: str, settings: str, *inputs: tuple[tuple[int, int], str]) -> Graph:
    """One filter, with the size and the pixel format of each input."""
    graph = Graph()
    graph.threads = 1
    node = graph.add(name, settings)
    for index, ((width, height), pixels) in enumerate(inputs):
        source = graph.add_buffer(width=width, height=height, format=av.VideoFormat(pixels), time_base=1 / clip.fps)
        source.link_to(node, 0, index)
    node.link_to(graph.add("buffersink"))
    return graph


def _drain(graph: Graph) -> list[av.VideoFrame]:
    frames = []
    with suppress(av.BlockingIOError, av.EOFError):
        while True:
            frames.append(graph.vpull())
    return frames


def _add_labels(path: Path, text: bytes) -> None:
    """Puts a comment and XMP before the trailer, which is the last byte. FFmpeg writes no tags in a GIF."""
    with path.open("rb+") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x21\xfe" + bytes([len(text)]) + text + b"\x00" + provenance.GIF_EXTENSION + b"\x3b")
