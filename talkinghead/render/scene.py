"""What a frame is drawn from: a source's picture, with a layer over it for each face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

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
    faces: Sequence[np.ndarray]  # the (478, 3) landmarks of each, in pixels


class Source(Protocol):
    def frame(self, n: int) -> Picture: ...


@dataclass(frozen=True)
class Still:
    picture: Picture

    def frame(self, n: int) -> Picture:
        return self.picture


@dataclass(frozen=True)
class Scene:
    source: Source
    layers: Sequence["FaceLayer"]  # one for each of the source's faces, from back to front

    def frame(self, n: int, controls: Sequence[Controls]) -> Picture:
        """A new picture, with each face under its own controls. Threads may share a scene."""
        colours, alpha, faces = self.source.frame(n)
        picture = Picture(colours.copy(), alpha.copy(), faces)
        for layer, points, values in zip(self.layers, faces, controls, strict=True):
            layer.draw(picture, points, values)
        return picture
