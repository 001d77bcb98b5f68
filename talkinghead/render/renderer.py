"""Makes the parts of face layers, and runs a take's frames side by side."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from talkinghead.core.models.weights import located
from talkinghead.core.runtime import in_order
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.motion.reflexes import relaxation
from talkinghead.render.eyes.network import LidPainter
from talkinghead.render.face import FaceLayer, face_of
from talkinghead.render.front.layer import Front, uncovered
from talkinghead.render.front.network import Segmenter
from talkinghead.render.head.swing import lags_of
from talkinghead.render.head.turn import Head
from talkinghead.render.mouth.network import Look
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.plane import FacePlane
from talkinghead.render.scene import Controls

MAX_THREADS = 32  # each holds a frame, and by then Python's lock is the limit at any size
Made = TypeVar("Made")


class Renderer:
    def __init__(self, checkpoints: Path, threads: int = 1) -> None:
        self.threads = min(threads, MAX_THREADS)
        self.rig = Rig.load(checkpoints / "rig")
        self.shape = Shape.read(located(checkpoints, "mouth_shape"))
        self.look = Look.read(located(checkpoints, "mouth_look"))
        self.lids = LidPainter.read(located(checkpoints, "lids"))
        self.segmenter = Segmenter.read(located(checkpoints, "segmenter"))
        self._kept: dict[str, Any] = {}

    def kept(self, key: str, make: Callable[[], Made]) -> Made:
        """What was last worked out from a portrait, if it had this key. One character often speaks many lines."""
        if (made := self._kept.get(key)) is None:
            self._kept = {}  # so that two are never held
            self._kept = {key: (made := make())}
        return made

    def uncovered(self, avatar: Avatar) -> tuple[Avatar, list[Front]]:
        return uncovered(self.segmenter, avatar, self.rig.neutral)

    def face(self, avatar: Avatar, teeth: Avatar | None = None) -> FaceLayer:
        return face_of(avatar, self.rig, self.shape, self.look, self.lids, teeth)

    def head(self, avatar: Avatar, cut_out: np.ndarray, corner: np.ndarray, size: tuple[int, int]) -> Head:
        return Head(avatar, FacePlane(avatar.points, self.rig.neutral), cut_out, corner, size)

    def controls(self, motion: Motion) -> Iterator[Controls]:
        shapes, poses = motion.matrix(SHAPES).clip(0, 1), motion.matrix(POSE)
        breaths = motion.matrix(("breath",))[:, 0].clip(0, 1)
        lags = lags_of(poses, float(motion.fps))
        return map(Controls, shapes, poses, breaths.tolist(), relaxation(motion).tolist(), lags)

    def frames(self, draw: Callable[[int, Controls], np.ndarray], motion: Motion) -> Iterator[np.ndarray]:
        """What `draw` makes of the number and the controls of each of the take's frames."""
        # A frame is many small steps, so whole frames share the cores better than each step could.
        yield from in_order(lambda numbered: draw(*numbered), enumerate(self.controls(motion)), self.threads)
