"""From an avatar and a take to a stream of frames."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from talkinghead.core.runtime import in_order
from talkinghead.core.take.curves import POSE, SHAPES, SPEECH_RELAX
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import lip_gap, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.mouth.painter import Painter
from talkinghead.render.puppet import Puppet

RELAX_SECONDS, HOLD_SECONDS = 0.2, 1.6  # for a smile to go or come back, and the shortest pause that it returns in
MAX_THREADS = 4  # more would mostly wait for Python's lock, each holding a frame

# From the values of SHAPES and of POSE, the breath and the relaxation, to a frame. Threads may share one.
Poser = Callable[[np.ndarray, np.ndarray, float, float], np.ndarray]


def _relaxation(gaps: np.ndarray, fps: float) -> np.ndarray:
    """For each frame, how far the portrait's own smile has given way to speech, from just before the lips part."""
    near_speech = maximum_filter1d(smoothstep(gaps, 0.005, 0.05), max(1, round(HOLD_SECONDS * fps)), mode="nearest")
    return SPEECH_RELAX * gaussian_filter1d(near_speech, RELAX_SECONDS * fps, mode="nearest")


class Renderer:
    def __init__(self, checkpoints: Path, device: str, threads: int = 1) -> None:
        self.threads = min(threads, MAX_THREADS)
        self.rig = Rig.load(checkpoints / "rig")
        self.painter = Painter.read(checkpoints / "painter", device)
        self.painter.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # documented, but not typed

    def puppet(
        self, avatar: Avatar, size: tuple[int, int], *, background: np.ndarray | None = None, alpha: bool = False
    ) -> Puppet:
        """The avatar at (width, height) `size`. Its frames are straight RGBA with `alpha`, else RGB on white.

        `background`, straight RGBA of that size, replaces everything but the person.
        """
        return Puppet(
            avatar.scaled(size), self.rig, self.painter, background=background, alpha=alpha, threads=self.threads
        )

    def frames(self, poser: Poser, motion: Motion) -> Iterator[np.ndarray]:
        """What `poser` makes of each of the take's frames."""
        shapes, poses = motion.matrix(SHAPES).clip(0, 1), motion.matrix(POSE)
        breaths = motion.matrix(("breath",))[:, 0].clip(0, 1)
        relaxed = _relaxation(shapes @ lip_gap(self.rig.shapes), float(motion.fps))
        relaxed = np.maximum(relaxed, motion.matrix(("relax",))[:, 0].clip(0, 1))
        # A frame is many small steps, so whole frames share the cores better than each step could.
        frames = zip(shapes, poses, breaths.tolist(), relaxed.tolist(), strict=True)
        yield from in_order(lambda values: poser(*values), frames, self.threads)
