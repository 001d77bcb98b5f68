"""Writes frames as a looping GIF, with one palette chosen from all of them."""

from contextlib import suppress
from pathlib import Path

import av
from av.filter import Graph

from talkinghead.core.files.paths import replacing, scratch_beside
from talkinghead.media import container, provenance
from talkinghead.media.encoding import Frames, add_picture, in_background, rgb_frames, writing

MAX_FPS = 50  # delays are in hundredths of a second, and browsers stretch a delay of one to ten

# Error diffusion would crawl from frame to frame; an ordered pattern stays put.
_DITHER = "dither=bayer:bayer_scale=4:diff_mode=rectangle"


def _graph() -> Graph:
    graph = Graph()
    if container.ONE_THREAD:
        graph.threads = 1
    return graph


def write_gif(path: Path, clip: Frames, threads: int) -> None:
    # The palette is known only after the last frame. Till then the frames wait on disk, and not in memory.
    with replacing(path) as scratch, scratch_beside(path) as kept:
        with writing(kept, path, "nut") as file:
            track = add_picture(file, clip, "libx264rgb", "rgb24", threads, {"qp": "0", "preset": "ultrafast"})
            colours = _graph()
            source = colours.add_buffer(template=track, time_base=1 / clip.fps)
            colours.link_nodes(source, colours.add("palettegen"), colours.add("buffersink"))

            def keep(number: int, frame: av.VideoFrame) -> None:
                frame.pts, frame.duration, frame.time_base = number, 1, 1 / clip.fps
                file.mux(track.encode(frame))
                colours.push(frame)
                with suppress(av.BlockingIOError):  # it counts the frame's colours only when it is asked for more
                    colours.vpull()

            in_background(keep, rgb_frames(clip))
            file.mux(track.encode(None))
            colours.push(None)
        with writing(scratch, path, "gif") as file:
            track, dithered = add_picture(file, clip, "gif", "pal8", 1, {}), _dithering(kept, colours.vpull())
            with suppress(av.EOFError):
                while True:
                    file.mux(track.encode(dithered.vpull()))
            file.mux(track.encode(None))
        provenance.label_gif(scratch)


def _dithering(frames: Path, palette: av.VideoFrame) -> Graph:
    graph = _graph()
    dither = graph.add("paletteuse", _DITHER)
    graph.link_nodes(graph.add("movie", filename=container.url(frames)), dither, graph.add("buffersink"))
    colours = graph.add_buffer(None, palette.width, palette.height, palette.format, time_base=palette.time_base)
    colours.link_to(dither, 0, 1)
    graph.push(palette)
    graph.push(None)
    return graph
