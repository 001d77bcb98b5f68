"""Runs the networks of Google's MediaPipe in OpenCV. They are put into models/ when the package is built.

Crops, anchors and thresholds are as in MediaPipe's own graphs, whose landmarks our weights were trained on. So in
this file, a pixel's corner is at whole numbers, and not its centre.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm

MODELS = Path(__file__).with_name("models")
_FACE_MARGIN = 1.5  # the mesh's view, in sizes of the face


class Network:
    """Not for sharing between threads."""

    def __init__(self, name: str, *outputs: str) -> None:
        try:
            self._net, self._outputs = cv2.dnn.readNetFromONNX(np.fromfile(MODELS / f"{name}.onnx", np.uint8)), outputs
        except (OSError, cv2.error):
            cure = "Install talkinghead again; in its project folder, with pip install --editable ."
            raise InputError(f"{MODELS}: the network {name} is missing or damaged. {cure}") from None

    def __call__(self, crop: np.ndarray) -> list[np.ndarray]:
        self._net.setInput(crop[None])
        return [output[0] for output in self._net.forward(self._outputs)]


def _turn(angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


def _angle(start: np.ndarray, end: np.ndarray) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _overlap(centre: np.ndarray, size: np.ndarray, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The intersection over the union of one upright box and each of the others."""
    low, high = np.maximum(centre - size / 2, centres - sizes / 2), np.minimum(centre + size / 2, centres + sizes / 2)
    shared = (high - low).clip(0).prod(-1)
    return shared / (size.prod() + sizes.prod(-1) - shared)


class Region:
    """A rectangle in a picture, turned clockwise by `angle` radians."""

    def __init__(self, centre: np.ndarray, size: Sequence[float] | np.ndarray, angle: float = 0) -> None:
        self.centre, self.size = centre, np.asarray(size)
        self._axes = _turn(angle) * self.size

    @classmethod
    def around(cls, mesh: np.ndarray) -> "Region":
        """Where to look for that face in the next frame."""
        low, high = mesh[:, :2].min(0) + 0.5, mesh[:, :2].max(0) + 0.5
        angle = _angle(mesh[lm.RIGHT_EYE_OUTER], mesh[lm.LEFT_EYE_OUTER])
        return cls((low + high) / 2, [_FACE_MARGIN * (high - low).max()] * 2, angle)

    def to_picture(self, shares: np.ndarray) -> np.ndarray:
        """From places that run from 0 to 1 across the region."""
        return (shares - 0.5) @ self._axes.T + self.centre

    def crop(self, image: np.ndarray, side: int, border: int = cv2.BORDER_REPLICATE, quick: bool = False) -> np.ndarray:
        """(3, side, side) from 0 to 1.

        MediaPipe samples at 32nds of a pixel. Not to do so is `quick`: it saves a tenth of a fit's time, but moves
        the landmarks of a face of 512 px by up to 0.66 px, where otherwise they agree to 0.31.
        """
        axes, corner = self._axes / side, self.to_picture(np.zeros(2))
        if quick:
            affine, flags = np.column_stack([axes, corner]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
            pixels = cv2.warpAffine(image, affine, (side, side), flags=flags, borderMode=border)
        else:
            steps = np.multiply.outer(axes, np.arange(side))
            steps[:, 0] += corner[:, None]
            x, y = (np.rint(across + down[:, None]) / 32 for across, down in (32 * steps).astype(np.float32))
            pixels = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=border)
        return np.multiply(pixels.transpose(2, 0, 1), np.float32(1 / 255), order="C")


@dataclass(frozen=True)
class Detection:
    score: float
    centre: np.ndarray
    size: np.ndarray
    keypoints: np.ndarray


@dataclass(frozen=True)
class Target:
    """What a detector finds, and how the next network wants it framed."""

    network: str
    side: int
    grids: tuple[tuple[int, int], ...]  # the cells along each grid's side, and the anchors in each cell
    min_score: float = 0.5
    black: float = -1  # white is 1
    axis: tuple[int, int] = (0, 1)  # two keypoints,
    axis_angle: float = 0  # and the direction from one to the other when it is upright
    margin: float = _FACE_MARGIN
    lift: float = 0  # of the box's height


NEAR_FACES = Target("near_faces", 128, ((16, 2), (8, 6)))
FAR_FACES = Target("far_faces", 192, ((48, 1),), min_score=0.6)
PALMS = Target("palms", 192, ((24, 2), (12, 6)), black=0, axis=(0, 2), axis_angle=-np.pi / 2, margin=2.6, lift=0.5)


class Detector:
    def __init__(self, target: Target) -> None:
        self._target, self._network = target, Network(target.network, "boxes", "logits")
        grids = [((np.indices((n, n)).T.reshape(-1, 2) + 0.5) / n).repeat(each, 0) for n, each in target.grids]
        self._anchors = np.concatenate(grids)

    def detect(self, image: np.ndarray, min_score: float | None = None) -> list[Detection]:
        """Surest first. Boxes that overlap are averaged by their scores."""
        target, side = self._target, max(image.shape[:2])
        view = Region(np.divide(image.shape[1::-1], 2), (side, side))
        pixels = view.crop(image, target.side, cv2.BORDER_CONSTANT, quick=side % target.side == 0)  # then it is exact
        boxes, logits = self._network(pixels * (1 - target.black) + target.black)
        scores = 0.5 + 0.5 * np.tanh(logits[:, 0] / 2)
        left = np.flatnonzero((scores >= (min_score or target.min_score)) & (boxes[:, 2:4] > 0).all(1))
        # Each row is a centre, a size and keypoints. All but the size are measured from the row's anchor.
        rows, scores = boxes.reshape(len(boxes), -1, 2)[left] / target.side, scores[left]
        sizes, places = rows[:, 1] * side, view.to_picture(rows + self._anchors[left, None])
        found = []
        while scores.any():
            best = scores.argmax()
            weights = scores * (_overlap(places[best, 0], sizes[best], places[:, 0], sizes) > 0.3)
            mean, size = np.average(places, 0, weights), np.average(sizes, 0, weights)
            found.append(Detection(float(scores[best]), mean[0], size, mean[2:]))
            scores = scores - weights
        return found

    def regions(self, image: np.ndarray, most: int, min_score: float | None = None) -> list[Region]:
        """An upright square around each find. Of two that are nearly the same, the later one stays."""
        target, kept = self._target, list[Region]()
        for found in self.detect(image, min_score)[:most]:
            angle = _angle(*found.keypoints[list(target.axis)]) - target.axis_angle
            centre = found.centre - target.lift * found.size[1] * _turn(angle)[:, 1]
            new = Region(centre, [target.margin * found.size.max()] * 2, angle)
            kept = [old for old in kept if _overlap(old.centre, old.size, new.centre, new.size) <= 0.5] + [new]
        return kept


class Mesh:
    def __init__(self) -> None:
        self._network = Network("face_mesh", "points", "presence")

    def fit(self, image: np.ndarray, region: Region, quick: bool = False) -> np.ndarray | None:
        """(478, 3), with pixel centres at whole numbers, if there is a face."""
        shares, logit = self._network(region.crop(image, 192, quick=quick))
        points = np.column_stack([region.to_picture(shares[:, :2]) - 0.5, shares[:, 2] * region.size[0]])
        return points.astype(np.float32) if logit.item() > 0 else None
