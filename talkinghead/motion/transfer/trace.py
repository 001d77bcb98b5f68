"""What is kept of a tracked face: about 800 bytes a frame, and the stretches in which it is not seen."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import scipy

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement

MOUTH = sorted({*lm.UPPER_INNER, *lm.LOWER_INNER, *lm.UPPER_OUTER, *lm.LOWER_OUTER, *lm.OVAL[13:24]})
# In pairs: the subject's left, then right.
UPPER_LIDS, LOWER_LIDS = [lm.LEFT_UPPER_LID[4], lm.RIGHT_UPPER_LID[4]], [lm.LEFT_LOWER_LID[4], lm.RIGHT_LOWER_LID[4]]
INNER_CORNERS, OUTER_CORNERS = [lm.LEFT_EYE_INNER, lm.RIGHT_EYE_INNER], [lm.LEFT_EYE_OUTER, lm.RIGHT_EYE_OUTER]
IRISES = [lm.LEFT_IRIS, lm.RIGHT_IRIS]
INNER_BROWS = [lm.LEFT_BROW_INNER, lm.SIXTY_EIGHT[21]]
MIDDLE_BROWS = [lm.LEFT_BROW_MIDDLE, lm.RIGHT_BROW_MIDDLE]
KEPT = MOUTH + UPPER_LIDS + LOWER_LIDS + INNER_CORNERS + OUTER_CORNERS + IRISES + INNER_BROWS + MIDDLE_BROWS
SKIN = sorted({*range(lm.SKIN_COUNT)} - {*lm.LIPS, *lm.EYES})[::6]  # their colours tell people apart
UNLIKE = 0.07  # the median difference of those colours' logarithms. Two people differ by about 0.2
SUDDEN = 2  # a cut changes them this many times as much as the frames around it do
SHORTEST_SHOT = 0.4  # seconds. Less is a flash, a passing hand, or a tracker that has yet to settle
BRIEF_SECONDS = 0.5  # a gap up to this long is crossed directly
EASE_SECONDS = 0.4

Gap = tuple[float, float]  # from the last sight of the face to the next, in seconds


@dataclass(frozen=True)
class Trace:
    times: np.ndarray  # of every frame that was looked at, in seconds
    seen: np.ndarray  # whether the face was found there. The rest has a row only for those frames
    placement: Placement
    offsets: np.ndarray  # (frames, KEPT, 3) in head space, from the rig's neutral face
    colours: np.ndarray  # (frames, SKIN, 3) uint8

    @classmethod
    def of(cls, meshes: np.ndarray, neutral: np.ndarray) -> "Trace":
        """Of one person's (frames, 478, 3) meshes at FPS, which are NaN where the face is lost."""
        seen = np.isfinite(meshes).all((1, 2))
        place, colours = Placement.fit(meshes[seen], neutral), np.zeros((seen.sum(), len(SKIN), 3), np.uint8)
        offsets = place.to_head(meshes[seen][:, KEPT]) - neutral[KEPT]
        return cls(np.arange(len(meshes)) / FPS, seen, place, offsets, colours)

    @property
    def step(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times)))

    def at(self, points: list[int]) -> np.ndarray:
        return self.offsets[:, [KEPT.index(point) for point in points]].astype(np.float32)

    def gaps(self) -> list[Gap]:
        """Where frames show no face. A picture that starts after its sound has a gap at the start."""
        edges = np.flatnonzero(np.diff(self.seen, prepend=True, append=True)).reshape(-1, 2)
        times = np.concatenate([[0], self.times, [self.times[-1] + self.step]])
        found = [(float(times[first]), float(times[last + 1])) for first, last in edges]
        late = self.seen[0] and self.times[0] > max(BRIEF_SECONDS, 2 * self.step)
        return [(0.0, float(self.times[0])), *found] if late else found

    def people(self) -> list[np.ndarray]:
        """The rows of each person. Only a cut starts a new one, since a turning head changes its colours as much."""
        looks = np.log(self.colours.reshape(len(self.colours), -1) + np.float32(16))  # lifted above black's noise
        looks -= looks.mean(1, keepdims=True)
        change, brief = _unlike(looks[1:], looks[:-1]), math.ceil(SHORTEST_SHOT / self.step)
        jumps = np.flatnonzero(change > np.maximum(UNLIKE, SUDDEN * scipy.ndimage.median_filter(change, 9))) + 1
        cuts = [
            row
            for row in jumps
            if _unlike(np.median(looks[:row][-2 * brief :], 0), np.median(looks[row:][: 2 * brief], 0)) > UNLIKE
        ]
        faces, whose = list[np.ndarray](), np.zeros(len(looks), int)
        for shot in sorted(np.split(np.arange(len(looks)), cuts), key=len, reverse=True):
            face = np.median(looks[shot], axis=0)
            if not faces or (len(shot) >= brief and _unlike(np.array(faces), face).min() > UNLIKE):
                faces.append(face)
            whose[shot] = _unlike(np.array(faces), face).argmin()
        return [np.flatnonzero(whose == person) for person in range(len(faces))]

    def only(self, rows: np.ndarray) -> "Trace":
        seen = np.isin(np.arange(len(self.seen)), np.flatnonzero(self.seen)[rows])
        place = Placement(self.placement.rotation[rows], self.placement.scale[rows], self.placement.shift[rows])
        return Trace(self.times, seen, place, self.offsets[rows], self.colours[rows])


def _unlike(looks: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.median(np.abs(looks - others), axis=-1)


def ease(share: np.ndarray) -> np.ndarray:
    """From 0 to 1, at rest at both ends."""
    return (1 - np.cos(np.pi * np.clip(share, 0, 1))) / 2


def presence(unseen: Iterable[Gap], times: np.ndarray) -> np.ndarray:
    """1 where the face is seen or only briefly lost, 0 well inside a long gap, and smooth between."""
    weight = np.ones(len(times))
    for start, end in unseen:
        if end - start > BRIEF_SECONDS:
            span = slice(*np.searchsorted(times, (start, end)))
            after = ease(1 - (times[span] - start) / EASE_SECONDS) if start > 0 else 0
            before = ease(1 - (end - times[span]) / EASE_SECONDS) if end <= times[-1] else 0
            weight[span] = np.minimum(after + before, 1)
    return weight
