"""Reads a performance from a video, a Live Link Face CSV or a stored take."""

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

from talkinghead.core.clock import FPS
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.core.models import weights
from talkinghead.core.progress import Progress
from talkinghead.core.take.framerate import FrameRate, parse_fps
from talkinghead.core.take.motion import Motion
from talkinghead.face.rig import Rig
from talkinghead.formats import livelink
from talkinghead.media import container
from talkinghead.media.clips import MAX_MEGAPIXELS, VideoFile
from talkinghead.media.image import is_picture
from talkinghead.motion.transfer.follow import follow
from talkinghead.motion.transfer.trace import Gap
from talkinghead.motion.transfer.video import traced_motion

DriveSource: TypeAlias = StrPath | Motion | VideoFile

MAX_HOURS = 2
MIN_SECONDS = 0.1
_KINDS = "Give a video of a face, a Live Link Face CSV or a take."


class Capture(Motion):
    """Someone's recorded performance. Unlike a stored take, it holds no avatar's rate, scales or mood."""


@dataclass(frozen=True)
class Drive:
    motion: Motion
    sound: Path | None = None  # the video itself, if it has sound
    unseen: tuple[Gap, ...] = ()  # where the video shows no face, and `motion` only bridges


def open_drive(source: DriveSource, notices: list[str]) -> Motion | VideoFile:
    """Checks a source quickly: a take or a CSV is read, and a video is left for `read_drive` to track."""
    if isinstance(source, VideoFile):
        return source
    if isinstance(source, Motion):
        return Motion(source.fps, source.curves, source.phonemes)
    if not isinstance(source, str | os.PathLike):
        raise InputError(f"motion cannot be taken from a {type(source).__name__}. Give a path or a Motion.")
    path = check_input(source)
    with path.open("rb") as file:
        # Without the zeros and the mark, text in any of Unicode's encodings begins as it does in ASCII.
        start = file.read(4096).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n").lower()
    if start.startswith(b"{"):
        return Motion.load(path)
    if b"blendshapecount" not in start.replace(b" ", b""):
        contents = container.probe(path)
        if contents.video or contents.audio or contents.playlist:
            return _clip(path, contents)
        if path.suffix.lower() == ".json":
            return Motion.load(path)
        if path.suffix.lower() not in (".csv", ".tsv") and b"timecode" not in start:
            raise InputError(f"{path}: not a video, a CSV or a take, or a corrupt one. {_KINDS}")
    motion = livelink.read(path, notices)
    return Capture(motion.fps, motion.curves)


def _clip(path: Path, contents: container.Contents) -> VideoFile:
    if contents.playlist:
        raise InputError(f"{path}: this is a playlist. Give the video itself.")
    if not contents.video:
        raise InputError(f"{path}: this is a recording with no picture, so it belongs to --audio. {_KINDS}")
    if (contents.seconds or 0) < MIN_SECONDS and is_picture(path):
        raise InputError(f"{path}: this is a still picture, so it belongs to --image. {_KINDS}")
    if math.prod(contents.size) > MAX_MEGAPIXELS * 1_000_000:
        raise InputError(f"{path}: its frames are larger than the limit of {MAX_MEGAPIXELS} megapixels. Scale it down.")
    return VideoFile(path, contents.audio, contents.seconds)


def check_length(opened: Motion | VideoFile) -> None:
    """Refuses a video that is too long to drive with."""
    if not isinstance(opened, VideoFile):
        return
    if (opened.seconds or 0) > MAX_HOURS * 3600 or opened.runs_past(MAX_HOURS * 3600):
        raise _too_long(opened)


def _too_long(clip: VideoFile) -> InputError:
    return InputError(f"{clip.path}: longer than the limit of {MAX_HOURS} hours. Split it into parts.")


def read_drive(
    source: DriveSource,
    notices: list[str],
    *,
    fps: FrameRate = FPS,
    progress: Progress | None = None,
    first_seconds: float | None = None,
) -> Drive:
    """The performance in a file, a `Motion`, or what `open_drive` gave.

    A take comes back unchanged and a CSV at its own rate. A video is tracked at `fps`, from the file's time zero, so
    that it stays in step with its own sound. `first_seconds` stops the tracking early.
    """
    opened, fps = open_drive(source, notices), parse_fps(fps)
    if isinstance(opened, Motion):
        return Drive(opened)
    if first_seconds is None:
        check_length(opened)
    rig, report = Rig.load(weights.packaged() / "rig"), progress or Progress()
    limit = min(MAX_HOURS * 3600, first_seconds or math.inf)
    total = math.ceil(min(opened.seconds or 0, limit) * fps)

    def advance(seconds: float) -> None:
        done = round(seconds * fps)
        report.advance("Tracking", done, max(total, done + 1))

    trace = follow(opened, rig.neutral, float(fps), limit, notices, advance)
    if trace.times[-1] > MAX_HOURS * 3600:
        raise _too_long(opened)
    motion, unseen = traced_motion(trace, rig, fps), trace.gaps()
    report.advance("Tracking", motion.frames, motion.frames)
    if not trace.seen.all():
        start, end = max(unseen, key=lambda gap: gap[1] - gap[0])
        notices.append(
            f"{opened.path}: no face in {(~trace.seen).sum()} of {len(trace.seen)} frames, which were bridged. "
            f"The longest gap is from {start:.2f} to {end:.2f} s."
        )
    return Drive(motion, opened.path if opened.has_sound else None, tuple(unseen))
