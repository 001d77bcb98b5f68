"""What a frame is drawn from: a still picture, with a layer over it for each face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from talkinghead.core.take.curves import POSE, SHAPES

if TYPE_CHECKING:
    from talkinghead.render.face import FaceLayer

Window = tuple[slice, slice]  # rows and columns


class Controls(NamedTuple):
    """What one face does in one frame."""

    shapes: np.ndarray  # the values of SHAPES
    pose: np.ndarray  # the values of POSE
    breath: float
    relaxed: float  # how much of the portrait's own smile is gone
    lag: np.ndarray | None = None  # of hanging hair behind the pose, from `head.swing.Swing`

    @classmethod
    def of(cls, curves: Mapping[str, float]) -> "Controls":
        """From one frame of a stream's curves."""
        shapes, pose = (np.array([curves.get(name, 0) for name in names], np.float32) for names in (SHAPES, POSE))
        breath, relaxed = np.clip([curves.get("breath", 0), curves.get("relax", 0)], 0, 1).tolist()
        return cls(shapes.clip(0, 1), pose, breath, relaxed)


class Picture(NamedTuple):
    colours: np.ndarray  # uint8 RGB, premultiplied
    alpha: np.ndarray


@dataclass(frozen=True)
class Scene:
    behind: Picture
    layers: Sequence["FaceLayer"]  # from back to front

    def frame(self, controls: Sequence[Controls]) -> Picture:
        """A new picture, with each face under its own controls. Threads may share a scene."""
        picture = Picture(self.behind.colours.copy(), self.behind.alpha.copy())
        for layer, values in zip(self.layers, controls, strict=True):
            layer.draw(picture, values)
        return picture
