"""Chooses the few frames to draw the new mouth on: sharp, with the lips at rest, and posed and lit as the others.

Each costs time to prepare, and a change from one to another can be seen, so one is added only where it is worth that.
"""

import math
from itertools import pairwise

import numpy as np

from talkinghead.face.geometry import attitude_deg
from talkinghead.face.video.track import stretches

KEPT = 6  # the latest references, which a later shot may use again
PART_SECONDS = 20  # of a shot that are planned together
CANDIDATES = 120
FADE_SECONDS = 0.32
# Each of these differences costs 1 for every second that it lasts.
POSE_DEG, LIGHT, SMALLER = 13.0, 0.2, 0.3  # the last two are logarithms
GAP, WIDTH, THINNER, SOFTER, HURRY = 0.045, 0.08, 0.06, 0.4, 2.0  # eye spans, a logarithm, and eye spans a second
SEAM = 0.25  # a logarithm
NEW_COST, CHANGE_COST = 1.5, 0.6
TEETH = 0.2  # the least plainness of teeth that are worth taking


def _views(rows: np.ndarray) -> np.ndarray:
    """Pose and light, scaled so that squared distances are costs."""
    light = rows["upper"].astype(np.float32).reshape(len(rows), -1)
    pose = attitude_deg(rows["rotation"])[:, :2] / POSE_DEG
    return np.hstack([pose, (light - light.mean(1, keepdims=True)) / (LIGHT * math.sqrt(light.shape[1]))])


def _softness(rows: np.ndarray) -> np.ndarray:
    blur = np.log(rows["blur"].max(1) / rows["scale"])
    return np.square(np.maximum(blur - np.quantile(blur, 0.1), 0) / SOFTER)


def _flaws(rows: np.ndarray, fps: float) -> np.ndarray:
    """Lips that are shut in speech are mostly pressed, and in passing. Those of a pause are what is wanted."""
    gap, width, thickness = rows["mouth"].T
    hurry = np.abs(np.diff(gap, prepend=gap[0])) + np.abs(np.diff(gap, append=gap[-1]))
    faults = [gap / GAP, (width - np.median(width)) / WIDTH, (np.median(thickness) - thickness).clip(0) / THINNER]
    return np.square([*faults, hurry * fps / HURRY, (rows["seam"] - np.quantile(rows["seam"], 0.1)) / SEAM]).sum(
        0
    ) + _softness(rows)


def _path(costs: np.ndarray, start: int | None) -> np.ndarray:
    """The cheapest column for each row, when changing costs something."""
    total = np.zeros(costs.shape[1]) if start is None else CHANGE_COST * (np.arange(costs.shape[1]) != start)
    origins = np.empty(costs.shape, int)
    for row, cost in zip(origins, costs, strict=True):
        row[:] = np.where(total > total.min() + CHANGE_COST, total.argmin(), np.arange(len(total)))
        total = np.minimum(total, total.min() + CHANGE_COST) + cost
    path = [int(total.argmin())]
    for row in origins[:0:-1]:
        path.append(row[path[-1]])
    return np.array(path[::-1])


class Plan:
    """Fills in the references of `moments`. `frames` has, for each one, its row and that of its teeth, if any."""

    def __init__(self, rows: np.ndarray, moments: np.ndarray, fps: float) -> None:
        self.frames: dict[int, int | None] = {}
        self._rows, self._fps, self._flaws, self._recent = rows, fps, dict[int, float](), list[int]()
        for run in stretches(rows["run"] * (moments["presence"] > 0)):
            if moments["presence"][run.start] > 0:
                chosen = list[int]()
                parts = math.ceil((run.stop - run.start) / (PART_SECONDS * fps))
                for part in np.array_split(np.arange(run.start, run.stop), parts):
                    chosen += self._chosen(part, moments["presence"][part], chosen[-1] if chosen else None)
                numbers = {row: number for number, row in enumerate(self.frames)}
                _fade(moments[run], np.array([numbers[row] for row in chosen]), max(1, round(FADE_SECONDS * fps / 2)))

    def _costs(self, part: np.ndarray, references: list[int]) -> np.ndarray:
        """For each frame, with each reference."""
        own, theirs = self._rows[part], self._rows[references]
        ours, others = _views(own), _views(theirs)
        apart = np.square(ours).sum(1)[:, None] + np.square(others).sum(1) - 2 * ours @ others.T
        return apart + np.square(np.log(own["scale"][:, None] / theirs["scale"]).clip(0) / SMALLER)

    def _chosen(self, part: np.ndarray, presence: np.ndarray, current: int | None) -> list[int]:
        rows = self._rows[part]
        flaws = _flaws(rows, self._fps) + 10 * (1 - presence)  # what is about to hide the mouth is near it already
        groups = np.array_split(np.arange(len(part)), min(CANDIDATES, len(part)))
        best = [group[flaws[group].argmin()] for group in groups]
        known = self._flaws | dict(zip(part[best].tolist(), flaws[best].tolist(), strict=True))
        offered = [*self._recent, *part[best].tolist()]
        costs = (self._costs(part, offered) + [known[row] for row in offered]) / self._fps
        taken = list(range(len(self._recent))) or [int(costs.sum(0).argmin())]
        while len(taken) < len(self._recent) + KEPT:
            gains = (costs[:, taken].min(1, keepdims=True) - costs).clip(0).sum(0)
            if gains.max() < NEW_COST:
                break
            taken.append(int(gains.argmax()))
        path = _path(costs[:, taken], None if current is None else self._recent.index(current))
        chosen = [offered[taken[step]] for step in path]
        for row in (chosen[same.start] for same in stretches(path)):
            if row not in self.frames:
                self._flaws[row], self.frames[row] = known[row], self._teeth(part, presence, row)
            self._recent = [*(other for other in self._recent if other != row), row][-KEPT:]
        return chosen

    def _teeth(self, part: np.ndarray, presence: np.ndarray, reference: int) -> int | None:
        """A frame that serves several references keeps the teeth from changing between them."""
        rows = self._rows[part]
        worth = rows["teeth"] * presence - 0.15 * (self._costs(part, [reference])[:, 0] + _softness(rows))
        best = int((worth + 0.2 * np.isin(part, [row for row in self.frames.values() if row is not None])).argmax())
        return int(part[best]) if rows["teeth"][best] > TEETH else None


def _fade(moments: np.ndarray, chosen: np.ndarray, half: int) -> None:
    moments["references"] = chosen[:, None]
    for old, new in pairwise(stretches(chosen)):
        reach = min(half, (old.stop - old.start) // 2, (new.stop - new.start) // 2)
        fading = moments[new.start - reach : new.start + reach]
        fading["references"] = chosen[old.start], chosen[new.start]
        fading["fade"] = np.linspace(0, 1, 2 * reach + 2)[1:-1]
