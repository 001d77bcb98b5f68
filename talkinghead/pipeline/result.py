"""What a job made."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from talkinghead.core.take.motion import Motion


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
    thumbnail: Path | None = None

    @classmethod
    def of(cls, motion: Motion, seed: int | None, notices: list[str]) -> Result:
        """For a take of which no file has been made."""
        fps = int(motion.fps) if motion.fps.denominator == 1 else float(motion.fps)
        return cls(None, [], motion.frames, fps, None, None, motion.seconds, seed, notices)
