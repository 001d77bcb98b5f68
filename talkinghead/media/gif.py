"""Writes frames as a looping GIF, with one palette chosen from all of them."""

import os
from pathlib import Path

from talkinghead.core.files.paths import replacing, scratch_beside
from talkinghead.media import ffmpeg, provenance
from talkinghead.media.encoding import LABEL, Frames, check_written, encode

MAX_FPS = 50  # delays are in hundredths of a second, and browsers stretch a delay of one to ten

# Error diffusion would crawl from frame to frame; an ordered pattern stays put.
_DITHER = "paletteuse=dither=bayer:bayer_scale=4:diff_mode=rectangle"


def write_gif(path: Path, clip: Frames, threads: int) -> None:
    # The palette is known only after the last frame. In one pass, ffmpeg would hold every frame in memory till then.
    with replacing(path) as scratch, scratch_beside(path) as kept, scratch_beside(path) as palette:
        first = ["-y", "-c:v", "libx264rgb", "-qp", "0", "-preset", "ultrafast", "-threads", str(threads)]
        first += ["-f", "nut", ffmpeg.url(kept)]
        first += ["-vf", "palettegen", "-c:v", "png", "-f", "image2pipe", ffmpeg.url(palette)]
        encode(clip, first, path)
        second = ["-threads", "1", *ffmpeg.input_arguments(kept), *ffmpeg.input_arguments(palette), "-lavfi", _DITHER]
        with ffmpeg.running([*second, "-f", "gif", "-y", ffmpeg.url(scratch)]) as run:
            check_written(path, run.failure())
        _add_labels(scratch, LABEL.encode())


def _add_labels(path: Path, text: bytes) -> None:
    """Puts a comment and XMP before the trailer, which is the last byte. ffmpeg writes no tags in a GIF."""
    with path.open("rb+") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x21\xfe" + bytes([len(text)]) + text + b"\x00" + provenance.GIF_EXTENSION + b"\x3b")
