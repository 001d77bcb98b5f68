"""From an avatar and a take to frames of the size and shape asked for, and from those to an output."""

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
from talkinghead.media.output import Output
from talkinghead.pipeline.stages import Stages
from talkinghead.render.shot import shot as shots

if TYPE_CHECKING:
    from talkinghead.face.avatar import Avatar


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


class Shot:
    def __init__(self, stages: Stages, avatar: Avatar, options: Options) -> None:
        self._stages, self._shot, self._background = stages, shots.Shot(avatar, options), options.background
        self.avatar, self.size, self._see_through = self._shot.avatar, self._shot.size, self._shot.see_through

    def frames(self, motion: Motion, alpha: bool, progress: Progress) -> Generator[np.ndarray]:
        renderer = self._stages.renderer()  # a faulty checkpoint is reported now, and not at the first frame

        def frames() -> Generator[np.ndarray]:
            yield from self._shot.frames(renderer, motion, alpha)

        return _counted(frames(), motion.frames, progress)

    def losses(self, output: Output, fps: Fraction, has_sound: bool) -> list[str]:
        """A notice for each thing that was asked for, and that the output cannot hold."""
        kind, notices = output.format, []
        if self._see_through and self._background is not None and not kind.alpha:
            notices.append(
                f"{kind.name} is written opaque, on white. For transparency, write .webm, .mov or a folder/."
            )
        if has_sound and not kind.sound:
            notices.append(f"{kind.name} holds no sound. To keep it, write .mp4, .webm or .mov.")
        if fps > kind.max_fps:
            notices.append(f"{kind.name} plays at most {kind.max_fps} frames a second, so that is its rate.")
        return notices

    def write(
        self,
        output: Output,
        motion: Motion,
        sound: Recording | None,
        progress: Progress,
        seed: int | None,
        notices: list[str],
    ) -> Result:
        if motion.fps > output.format.max_fps:
            motion = motion.resample(output.format.max_fps)
        alpha = self._see_through and output.format.alpha
        with closing(self.frames(motion, alpha, progress)) as frames:
            clip = Frames(frames, self.size, motion.fps, alpha, sound, motion.seconds)
            output.format.write(output.path, clip, self._stages.threads)
        return replace(Result.of(motion, seed, notices), output=output.path, width=self.size[0], height=self.size[1])


def _counted(frames: Iterable[np.ndarray], total: int, progress: Progress) -> Generator[np.ndarray]:
    progress.advance("Rendering", 0, total)
    for done, frame in enumerate(frames, 1):
        yield frame
        progress.advance("Rendering", done, total)
