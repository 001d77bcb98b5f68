"""A face in a camera's pictures, as they come, takes over parts of a stream's motion."""

from collections import deque
from collections.abc import Collection
from functools import cached_property
from itertools import count

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.parts import PARTS, part_of
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.motion.transfer.merge import aimed_again
from talkinghead.motion.transfer.trace import BRIEF_SECONDS, EASE_SECONDS, Trace, ease
from talkinghead.motion.transfer.video import DEPTH_SECONDS, SHIFT_SECONDS, person_curves

# In pictures. Curves are measured from what is usual for the driver, as in a video. Here that is known from the
# FIRST ones, and then from one in EVERY: REMEMBERED of them, which is about a minute.
FIRST, EVERY, REMEMBERED = 25, 12, 125
RECENT = 16  # more than the longest blink
SETTLING = 3  # fits of a face that was just found, which creep toward it
TURN_SECONDS = 0.03
# Of the way to a new pose that one picture goes. Unlike a video's filters, this cannot look ahead.
_FOLLOWING = 1 - np.exp(-1 / FPS / np.array([*[TURN_SECONDS] * 3, SHIFT_SECONDS, SHIFT_SECONDS, DEPTH_SECONDS]))
_POSE = [CURVES.index(name) for name in POSE]
_PART = np.array([PARTS.index(part_of(name)) for name in CURVES])
_SHOWN = np.array([name != "breath" for name in CURVES])  # to a camera


class Watcher:
    """Reads curves from one picture after another. Not for sharing between threads."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._count = rig, 0
        self._usual, self._recent = deque[np.ndarray](maxlen=REMEMBERED), deque[np.ndarray](maxlen=RECENT)
        self._pose = np.zeros(len(POSE))
        waiting = self._waiting = list[np.ndarray]()
        self._meshes = track(waiting.pop() for _ in count())

    def curves(self, picture: np.ndarray) -> np.ndarray | None:
        """A value for each of CURVES, or None if there is no face."""
        for _ in range(1 if self._recent else SETTLING):
            self._waiting.append(picture)
            if np.isnan(mesh := next(self._meshes)).any():
                self._recent.clear()
                return None
        self._recent.append(mesh)
        if self._count < FIRST or self._count % EVERY == 0:
            self._usual.append(mesh)
        self._count += 1
        measured = person_curves(Trace.of(np.array([*self._usual, *self._recent]), self._rig.neutral), self._rig)
        row = np.array([measured[name][-1] if name in measured else 0 for name in CURVES], np.float32)
        row[_POSE] = self._pose = self._pose + _FOLLOWING * (row[_POSE] - self._pose)
        return row


class Camera:
    """Keeps what was seen until the frames of that moment are settled, and then lays it over them."""

    def __init__(self, rig: Rig) -> None:
        self._rig, self._parts = rig, np.zeros(len(PARTS), bool)
        self._sights: dict[int, np.ndarray] = {}  # by frame
        self._shares = np.zeros(len(PARTS))  # how far each part has been taken over

    @cached_property
    def watcher(self) -> Watcher:
        return Watcher(self._rig)

    def add(self, frame: int, curves: np.ndarray, parts: Collection[str]) -> None:
        self._sights[frame], self._parts = curves, np.isin(PARTS, list(parts))

    def over(self, rows: np.ndarray, first: int) -> np.ndarray:
        """(frames, CURVES), from frame `first` on. Where no face was seen for a while, they come back as they are."""
        if not self._sights:
            return rows
        known, sights = np.array([*self._sights]), np.array([*self._sights.values()])
        frames, shares, step = first + np.arange(len(rows)), np.zeros((len(rows), len(PARTS))), 1 / FPS / EASE_SECONDS
        for share, frame in zip(shares, frames, strict=True):
            wanted = self._parts * any((known <= frame) & (known >= frame - BRIEF_SECONDS * FPS))
            share[:] = self._shares = self._shares + (wanted - self._shares).clip(-step, step)
        seen, ours = np.column_stack([np.interp(frames, known, curve) for curve in sights.T]), rows.copy()
        weights = ease(shares)[:, _PART] * _SHOWN
        head = dict(zip(CURVES, (ours + weights * (seen - ours)).T, strict=True))
        for source in (seen, ours):  # the eyes may now be in another head than their own
            for name, curve in aimed_again(dict(zip(CURVES, source.T, strict=True)), head, len(rows)).items():
                source[:, CURVES.index(name)] = curve
        for frame in known[known <= frames[-1]][:-1]:
            del self._sights[frame]
        return (ours + weights * (seen - ours)).astype(np.float32) if shares.any() else rows
