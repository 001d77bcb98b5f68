"""Writes frames and a soundtrack as MP4 for browsers and phones, WebM for the web, or ProRes for editors."""

import math
from functools import partial
from pathlib import Path

import av
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from talkinghead.core.files.paths import replacing
from talkinghead.media import container, provenance
from talkinghead.media.encoding import Frames, add_picture, in_background, rgb_frames, writing
from talkinghead.media.loading import yuv_converter
from talkinghead.media.soundtrack import Soundtrack

# B-frames blur skin, and would make the picture start late. The tree spends bits on what later frames reuse: with
# it, this is as sharp as veryfast, in 60% of the time. `cpu-independent` keeps the tree's sums the same everywhere.
_X264 = "mbtree=1:rc-lookahead=10:weightp=0:cpu-independent=1"
H264 = {"preset": "superfast", "crf": "16", "bf": "0", "x264-params": _X264}
_VP9 = {"crf": "20", "b": "0", "deadline": "realtime", "cpu-used": "6", "row-mt": "1"}
_PRORES_4444 = {"profile": "4"}
_EXACT = Interpolation.BILINEAR | container.SWS_ACCURATE_RND
_SOUND_EVERY = 12  # frames. Each handing over of sound costs as much as encoding a frame of it
_SMALL_PIXELS = 640 * 640
_BT709 = 1  # of primaries and of transfer, in ITU-T H.273


def write_mp4(path: Path, clip: Frames, threads: int) -> None:
    # Small frames are a third of the work, and more threads for them only get in the way of those that draw.
    threads = threads if math.prod(clip.size) > _SMALL_PIXELS else max(1, threads // 2)
    with replacing(path) as scratch:
        # Some players ignore edit lists, and some services refuse them.
        with writing(scratch, path, "mp4", movflags="+faststart", use_editlist="0") as file:
            _encode(file, clip, add_picture(file, clip, "libx264", "yuv420p", threads, H264), "aac")
        provenance.label_mp4(scratch)


def write_webm(path: Path, clip: Frames, threads: int) -> None:
    with replacing(path) as scratch, writing(scratch, path, "webm") as file:
        pixel_format = "yuva420p" if clip.alpha else "yuv420p"
        _encode(file, clip, add_picture(file, clip, "libvpx-vp9", pixel_format, threads, _VP9), "libopus")


def write_mov(path: Path, clip: Frames, threads: int) -> None:
    with replacing(path) as scratch, writing(scratch, path, "mov") as file:
        pixel_format = "yuva444p10le" if clip.alpha else "yuv444p10le"
        _encode(file, clip, add_picture(file, clip, "prores_aw", pixel_format, threads, _PRORES_4444), "pcm_s24le")


def _encode(file: OutputContainer, clip: Frames, picture: av.VideoStream, sound_codec: str) -> None:
    file.metadata.update(provenance.TAGS[file.format.name], comment=provenance.LABEL)
    soundtrack = Soundtrack(file, sound_codec, clip.sound)
    # Each player guesses at a video without tags, and must guess the same for ours. WebM and MOV are always tagged.
    tagged = not (clip.untagged and file.format.name == "mp4")
    convert = partial(VideoReformatter().reformat, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)
    if tagged:
        _tag(picture.codec_context)
    written = 0

    def write(number: int, frame: av.VideoFrame) -> None:
        nonlocal written
        if frame.format.is_rgb:
            frame = convert(frame, format=picture.pix_fmt, interpolation=_EXACT, **container.ONE_THREAD)
        if tagged:
            _tag(frame)
        frame.pts, frame.duration, frame.time_base = number, 1, 1 / clip.fps
        file.mux(picture.encode(frame))
        if (written := number + 1) % _SOUND_EVERY == 0:
            soundtrack.write_until(written / clip.fps)

    yuv420p = yuv_converter()
    planes = (yuv420p(frame, tagged).reshape(-1, clip.size[0]) for frame in clip.checked_frames())
    as_yuv = (av.VideoFrame.from_numpy_buffer(frame, "yuv420p") for frame in planes)
    in_background(write, as_yuv if picture.pix_fmt == "yuv420p" else rgb_frames(clip))
    if written % _SOUND_EVERY:
        soundtrack.write_until(written / clip.fps)
    file.mux(picture.encode(None))
    soundtrack.encode(None)


def _tag(picture: av.VideoCodecContext | av.VideoFrame) -> None:
    """Without tags, players choose between BT.601 and BT.709 by the picture's size."""
    picture.colorspace, picture.color_range = Colorspace.ITU709, ColorRange.MPEG
    if hasattr(picture, "color_trc"):  # in PyAV 15, only the codec has these
        picture.color_primaries = picture.color_trc = _BT709
