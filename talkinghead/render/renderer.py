"""Makes the parts of face layers, and runs a take's frames side by side."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch

from talkinghead.core.runtime import in_order
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.motion.reflexes import relaxation
from talkinghead.render.face import FaceLayer, face_of
from talkinghead.render.head.turn import Head
from talkinghead.render.mouth.painter import Painter
from talkinghead.render.plane import FacePlane
from talkinghead.render.scene import Controls

MAX_THREADS = 4  # more would mostly wait for Python's lock, each holding a frame


class Renderer:
    def __init__(self, checkpoints: Path, device: str, threads: int = 1) -> None:
        self.threads = min(threads, MAX_THREADS)
        self.rig = Rig.load(checkpoints / "rig")
        self.painter = Painter.read(checkpoints / "painter", device)
        self.painter.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # documented, but not typed

    def face(self, avatar: Avatar) -> FaceLayer:
        return face_of(avatar, self.rig, self.painter)

    def head(self, avatar: Avatar, cut_out: np.ndarray, corner: np.ndarray, size: tuple[int, int]) -> Head:
        return Head(avatar, FacePlane(avatar.points, self.rig.neutral), cut_out, corner, size)

    def frames(self, draw: Callable[[int, Controls], np.ndarray], motion: Motion) -> Iterator[np.ndarray]:
        """What `draw` makes of the number and the controls of each of the take's frames."""
        shapes, poses = motion.matrix(SHAPES).clip(0, 1), motion.matrix(POSE)
        breaths = motion.matrix(("breath",))[:, 0].clip(0, 1)
        # A frame is many small steps, so whole frames share the cores better than each step could.
        controls = map(Controls, shapes, poses, breaths.tolist(), relaxation(motion).tolist())
        yield from in_order(lambda numbered: draw(*numbered), enumerate(controls), self.threads)
