"""Writes a take's video and exports, and tells what was made."""

from __future__ import annotations

from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.motion import Motion
from talkinghead.media.audio import Recording
from talkinghead.media.encoding import Frames
from talkinghead.media.output import Format, Output
from talkinghead.render.shot.shot import Shot

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer


@dataclass(frozen=True)
class Result:
    """What was made. `talk --json` prints the same fields."""

    output: Path | None  # None, like the width and the height, if only exports were made
    exports: list[Path]
    frames: int
    fps: float
    width: int | None
    height: int | None
    seconds: float
    seed: int | None  # None for a take that the caller supplied
    notices: list[str]

    @classmethod
    def of(cls, motion: Motion, seed: int | None, notices: list[str]) -> Result:
        """For a take of which no file has been made."""
        fps = int(motion.fps) if motion.fps.denominator == 1 else float(motion.fps)
        return cls(None, [], motion.frames, fps, None, None, motion.seconds, seed, notices)


def losses(kind: Format, options: Options, fps: Fraction, has_sound: bool) -> list[str]:
    """A notice for each thing that was asked for, and that the output cannot hold."""
    notices = []
    if options.see_through and not kind.alpha:
        notices.append(f"{kind.name} is written opaque, on white. For transparency, write .webm, .mov or a folder/.")
    if has_sound and not kind.sound:
        notices.append(f"{kind.name} holds no sound. To keep it, write .mp4, .webm or .mov.")
    if fps > kind.max_fps:
        notices.append(f"{kind.name} plays at most {kind.max_fps} frames a second, so that is its rate.")
    return notices


def write_video(
    output: Output,
    shot: Shot,
    renderer: Renderer,
    motion: Motion,
    sound: Recording | None,
    threads: int,
    progress: Progress,
) -> Result:
    if motion.fps > output.format.max_fps:
        motion = motion.resample(output.format.max_fps)
    alpha = shot.see_through and output.format.alpha
    with closing(_counted(shot.frames(renderer, motion, alpha), motion.frames, progress)) as frames:
        output.format.write(output.path, Frames(frames, shot.size, motion.fps, alpha, sound), threads)
    return replace(Result.of(motion, None, []), output=output.path, width=shot.size[0], height=shot.size[1])


def _counted(frames: Iterable[np.ndarray], total: int, progress: Progress) -> Generator[np.ndarray]:
    progress.advance("Rendering", 0, total)
    for done, frame in enumerate(frames, 1):
        yield frame
        progress.advance("Rendering", done, total)
