"""Follows one person through a video: from frame to frame by the mesh, and across cuts by their likeness."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import yaw_deg
from talkinghead.face.finding import MIN_EYE_SPAN_PIXELS
from talkinghead.face.geometry import eye_span
from talkinghead.face.networks import Mesh, Region
from talkinghead.face.tracker import FaceFinder
from talkinghead.face.video.likeness import Looks, around, colours_at, distance
from talkinghead.face.video.measures import ROW, UPPER_SKIN, discoloured, measured

Covering = Callable[[np.ndarray, np.ndarray], float]  # from a frame and a mesh to the share of the mouth that is hidden

# Distances between looks: surely the same person; the same on average over a shot; and another in the same pose.
SURE, LIKELY, CHANGED = 0.55, 0.76, 0.75
KNOWN_LOOKS, NEW_LOOK = 48, 0.35
LOOK_SECONDS, COVER_SECONDS = 0.2, 0.6  # from one check to the next
SEARCH_SECONDS, TILES_SECONDS = (0.08, 0.6), 2.0  # between searches for a face just lost and one long gone; in tiles
STILL_DEG = 8
JUMP = 0.4  # eye spans from one frame to the next, which only a cut explains
ODD_COLOUR, ODD_SHARE = 0.25, 0.2  # when so much of the lower face changes its colour so far, something may cover it
COVERED = 0.08  # of the mouth
SKIN_JUMP = 0.07  # a mean change of the skin's colours, as logarithms, that may be a cut
_MESH_PIXELS = 192
_ABOVE_MOUTH = [*UPPER_SKIN, *lm.SKULL, lm.LEFT_BROW_MIDDLE, lm.RIGHT_BROW_MIDDLE]


class Sighting:
    def __init__(self, frame: np.ndarray, points: np.ndarray, looks: Looks) -> None:
        self.points, self.near, self._looks = points, around(frame, points), looks
        self.skin = colours_at(self.near[0], self.near[1][_ABOVE_MOUTH])

    @cached_property
    def look(self) -> np.ndarray:
        return self._looks.of(*self.near)


class Lookout:
    """The networks that all of a video's followers use. Not for sharing between threads."""

    def __init__(self, neutral: np.ndarray) -> None:
        self.neutral, self.looks, self._finder, self._mesh = neutral, Looks(neutral), FaceFinder(), Mesh()

    def faces(self, frame: np.ndarray, finest: int) -> list[np.ndarray]:
        """From the left."""
        fits = (self._finder.fit(frame, centre, width) for _, centre, width in self._finder.boxes(frame, finest))
        settled = (self.refit(frame, points) for points in fits if points is not None)
        return sorted((points for points in settled if points is not None), key=lambda points: points[lm.NOSE_TIP, 0])

    def refit(self, frame: np.ndarray, last: np.ndarray) -> np.ndarray | None:
        """The face that is where `last` was."""
        region = Region.around(last)
        # Sampled sparsely, the noise of a large face would shake the mesh.
        step = max(1, int(region.size[0] / _MESH_PIXELS / 1.5))
        if step > 1:
            frame = cv2.resize(frame, None, fx=1 / step, fy=1 / step, interpolation=cv2.INTER_AREA)
        points = self._mesh.fit(frame, Region.around((last + 0.5) / step - 0.5), quick=True)
        points = None if points is None else (points + 0.5) * step - 0.5
        return points if points is not None and eye_span(points) >= MIN_EYE_SPAN_PIXELS else None

    def sighting(self, frame: np.ndarray, points: np.ndarray) -> Sighting:
        return Sighting(frame, points, self.looks)


@dataclass
class _Run:
    """An unbroken stretch of one face, which may yet turn out to be someone else's."""

    number: int
    sure: bool
    distances: list[float] = field(default_factory=list)
    recent: deque[Sighting] = field(default_factory=lambda: deque(maxlen=4))


class Follower:
    def __init__(self, lookout: Lookout, image: np.ndarray, points: np.ndarray, fps: float, covering: Covering) -> None:
        """The person is the one at `points` in `image`."""
        self._lookout, self._fps, self._covering = lookout, fps, covering
        self._first = lookout.sighting(image, points).look
        self._own, self._others = deque[np.ndarray](maxlen=KNOWN_LOOKS), deque[np.ndarray](maxlen=KNOWN_LOOKS)
        self._finest = 4 if eye_span(points) < max(image.shape) / 30 else 2
        self._rows, self._count, self._strangers = bytearray(), 0, list[int]()
        self._run: _Run | None = None
        self._last: Sighting | None = None  # since the last cut
        self._lost_at, self._next = 0.0, dict.fromkeys(("search", "tiles", "look", "cover"), 0.0)
        self._usual, self._covered, self._looked_at = np.zeros(0), False, 0.0
        self._learn_others(image, lookout.faces(image, self._finest), points)

    def see(self, frame: np.ndarray, before: np.ndarray, cut: bool) -> None:
        seen = None if cut or not self._run else self._followed(frame)
        if seen is None and (cut or self._run):
            self._end_run()
            self._lost_at = self._next["search"] = self._count / self._fps
            if cut:
                self._last, self._next["tiles"] = None, 0
        if not (self._run and self._run.sure):
            seen = self._searched(frame, seen)
        row = np.zeros((), ROW)
        if seen and self._run:
            self._last, row = seen, measured(frame, before, seen.points, seen.near, self._lookout.neutral)
            row["run"], row["covered"] = self._run.number, self._cover(frame, seen.points, row)
        self._rows += row.tobytes()
        self._count += 1

    def rows(self) -> np.ndarray:
        """A ROW for each frame, once all have been seen."""
        self._end_run()
        rows = np.frombuffer(self._rows, ROW)
        rows["run"][np.isin(rows["run"], self._strangers)] = 0
        return rows

    def _due(self, what: str, seconds: float) -> bool:
        if due := self._count / self._fps >= self._next[what] - 1e-6:
            self._next[what] = self._count / self._fps + seconds
        return due

    def _unlike(self, look: np.ndarray) -> float:
        own = distance(look, [self._first, *self._own])
        return own if own <= distance(look, list(self._others)) else max(own, 1)

    def _followed(self, frame: np.ndarray) -> Sighting | None:
        assert self._last and self._run
        points, run = self._lookout.refit(frame, self._last.points), self._run
        if points is None or _moved(points, self._last.points) > JUMP:
            return None
        seen = self._lookout.sighting(frame, points)
        if np.abs(seen.skin - self._last.skin).mean() > SKIN_JUMP and distance(seen.look, [self._last.look]) > SURE:
            return None  # a cut between two people who sit alike
        if self._due("look", LOOK_SECONDS):
            if run.sure and _dissolved(run.recent[0] if run.recent else seen, seen):
                run.recent.clear()
                self._last = None
                return None
            run.distances.append(self._unlike(seen.look))
            run.recent.append(seen)
            run.sure |= run.distances[-1] < SURE
            # A look is learnt late, so that a dissolve to someone else cannot be learnt step by step.
            if run.sure and len(run.recent) == run.recent.maxlen:
                self._learn(run.recent[0].look)
        return seen

    def _searched(self, frame: np.ndarray, seen: Sighting | None) -> Sighting | None:
        """The face that is most like the person. It starts a new run, unless it is the one that is being followed."""
        if not self._due("search", float(np.clip((self._count / self._fps - self._lost_at) / 3, *SEARCH_SECONDS))):
            return seen
        found = [self._lookout.sighting(frame, points) for points in self._lookout.faces(frame, 1)]
        if all(self._unlike(face.look) > SURE for face in found) and self._due("tiles", TILES_SECONDS):
            found = [self._lookout.sighting(frame, points) for points in self._lookout.faces(frame, self._finest)]
        best = min(found, key=lambda face: self._unlike(face.look), default=None)
        if best is None:
            return seen
        unlike = self._unlike(best.look)
        if seen and (_moved(best.points, seen.points) < 1 or unlike > min(LIKELY, self._unlike(seen.look))):
            return seen
        # Within a shot, whoever comes back where the person was lost needs less proof.
        back = not seen and self._last is not None and _moved(best.points, self._last.points) < 1
        self._end_run()
        self._run = _Run(self._count + 1, unlike < (LIKELY if back else SURE), [unlike])
        self._usual, self._next["cover"] = np.zeros(0), 0
        if self._run.sure:
            self._learn_others(frame, [face.points for face in found], best.points)
        return best

    def _learn_others(self, frame: np.ndarray, faces: list[np.ndarray], own: np.ndarray) -> None:
        looks = (self._lookout.sighting(frame, points).look for points in faces if _moved(points, own) > 1)
        self._others.extend(look for look in looks if distance(look, list(self._others)) > NEW_LOOK)

    def _learn(self, look: np.ndarray) -> None:
        if distance(look, [self._first, *self._own]) > NEW_LOOK:
            self._own.append(look)

    def _end_run(self) -> None:
        if (run := self._run) and (run.sure or np.mean(run.distances) < LIKELY):
            for seen in run.recent:
                self._learn(seen.look)
        elif run:
            self._strangers.append(run.number)
        self._run = None

    def _cover(self, frame: np.ndarray, points: np.ndarray, row: np.ndarray) -> float:
        """Looking is slow, so it is done now and then, and at once when the lower face changes its colours."""
        odd = self._usual.size and discoloured(row, self._usual, ODD_COLOUR) > ODD_SHARE
        if odd or self._covered:
            self._next["cover"] = min(self._next["cover"], self._looked_at + (LOOK_SECONDS if not odd else 0.1))
        if not self._due("cover", COVER_SECONDS):
            return np.nan
        share = self._covering(frame, points)
        self._usual, self._covered, self._looked_at = row[None], share > COVERED, self._count / self._fps
        return share


def _dissolved(then: Sighting, now: Sighting) -> bool:
    """A head that turns changes its look as much as another person would."""
    return abs(yaw_deg(now.points) - yaw_deg(then.points)) < STILL_DEG and distance(now.look, [then.look]) > CHANGED


def _moved(points: np.ndarray, last: np.ndarray) -> float:
    """In eye spans."""
    return float(np.linalg.norm((points - last)[lm.SKULL, :2], axis=1).mean() / eye_span(last))
