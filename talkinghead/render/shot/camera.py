"""A gently moving camera. The person is nearer than the background, so it moves them further."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from talkinghead.render.scene import Window
from talkinghead.render.shot.background import over

STREAM_SECONDS = 30  # what a push takes where the length is unknown

_PUSH, _PUSH_A_SECOND = 0.1, 0.015  # the most by which the person grows
_FAR = 0.4  # the background's share of what a step of the camera does to the person
_TURN, _STEP = 0.005, 0.008  # how far a hand's turns and steps move the person at most, in shorter sides
_ROLL_DEG = 0.25
_OVERSCAN = 1.04  # so that those never bring an edge into view
# A hand drifts slowly, and trembles less the quicker it is: three waves for each of turn, step and roll.
_HERTZ = np.array([[0.13, 0.31, 0.71], [0.17, 0.37, 0.83], [0.09, 0.21, 0.47], [0.11, 0.26, 0.53], [0.1, 0.23, 0.59]])
_SHARES = np.array([0.62, 0.28, 0.1])


@dataclass(frozen=True, eq=False)
class Camera:
    move: str  # still, handheld or push
    size: tuple[int, int]  # of the view
    faces: np.ndarray  # left, top, right and bottom of them all
    seed: int = 0
    loop: bool = False

    @property
    def aim(self) -> np.ndarray:
        return (self.faces[:2] + self.faces[2:]) / 2

    def views(self, time: float, seconds: float) -> tuple[np.ndarray, np.ndarray]:
        """The affine maps of the person and of the background, at `time` in a video that lasts `seconds`."""
        if self.move == "push":
            done = (1 - math.cos(2 * math.pi * time / seconds)) / 2 if self.loop else min(time / seconds, 1)
            growth = done * min(_PUSH, _PUSH_A_SECOND * seconds / (1 + self.loop))
            return _map(self.aim, 0, 1 + growth), _map(self.aim, 0, 1 + _FAR * growth)
        if self.move == "still":
            return np.eye(2, 3), np.eye(2, 3)
        hertz = np.rint(_HERTZ * seconds) / seconds if self.loop else _HERTZ
        waves = np.sin(2 * np.pi * (hertz * time + np.random.default_rng(self.seed).random(_HERTZ.shape))) @ _SHARES
        turn, step = _TURN * min(self.size) * waves[:2], _STEP * min(self.size) * waves[2:4]
        near, far = (_map(np.divide(self.size, 2), _ROLL_DEG * waves[4], _OVERSCAN) for _ in range(2))
        near[:, 2] += turn + step
        far[:, 2] += turn + _FAR * step
        return near, far

    def reach(self, boxes: np.ndarray) -> np.ndarray:
        """All that the (people, 4) boxes around faces come to cover."""
        if self.move == "push":
            pushed = boxes + _PUSH * (boxes - np.tile(self.aim, 2))
            return np.hstack([np.minimum(boxes, pushed)[:, :2], np.maximum(boxes, pushed)[:, 2:]])
        if self.move == "handheld":
            shake = (_TURN + _STEP) * min(self.size) * np.array([-1, -1, 1, 1])
            return boxes + (_OVERSCAN - 1) * (boxes - np.tile(self.size, 2) / 2) + shake
        return boxes

    def seen(
        self, person: np.ndarray, corner: tuple[int, int], background: np.ndarray, time: float, seconds: float
    ) -> np.ndarray:
        """A new picture of the person, whose top left is at `corner`, over the background. All are premultiplied."""
        if self.move == "still":
            picture = background.copy()
            window = _window(np.array(corner), person)
            picture[window] = over(person, picture[window])
            return picture
        near, far = self.views(time, seconds)
        picture = cv2.warpAffine(background, far, self.size, borderMode=cv2.BORDER_REPLICATE)
        near[:, 2] += near[:, :2] @ corner
        front, start = self._moved(person, near, np.r_[0, 0, person.shape[1::-1]], cv2.INTER_LINEAR)
        # Cubic sampling keeps pores and lashes, but takes seven times as long, so only the faces get it.
        faces = np.clip(self.faces - np.tile(corner, 2), 0, np.tile(person.shape[1::-1], 2))
        sharp, place = self._moved(person, near, faces, cv2.INTER_CUBIC)
        if sharp.size:
            front[_window(place - start, sharp)] = sharp
        if front.size:
            picture[_window(start, front)] = over(front, picture[_window(start, front)])
        return picture

    def _moved(self, image: np.ndarray, view: np.ndarray, box: np.ndarray, how: int) -> tuple[np.ndarray, np.ndarray]:
        """What shows of a box of the image under an affine map, and the (x, y) at which that starts."""
        ends = box[[[0, 1], [0, 3], [2, 1], [2, 3]]] @ view[:, :2].T + view[:, 2]
        start, end = np.clip(np.rint([ends.min(0), ends.max(0)]), 0, self.size).astype(int)
        if (end <= start).any():
            return image[:0, :0], start
        shifted = np.column_stack([view[:, :2], view[:, 2] - start])
        return cv2.warpAffine(image, shifted, tuple(end - start), None, how, cv2.BORDER_REPLICATE), start


def _window(start: np.ndarray, image: np.ndarray) -> Window:
    return np.s_[start[1] : start[1] + image.shape[0], start[0] : start[0] + image.shape[1]]


def _map(centre: np.ndarray, roll_deg: float, scale: float) -> np.ndarray:
    return cv2.getRotationMatrix2D(tuple(map(float, centre)), roll_deg, scale)
