"""What is kept of a tracked face: about 600 bytes a frame."""

from dataclasses import dataclass

import numpy as np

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


@dataclass(frozen=True)
class Trace:
    times: np.ndarray  # of every frame that was looked at, in seconds
    seen: np.ndarray  # whether the face was found there. The rest has a row only for those frames
    placement: Placement
    offsets: np.ndarray  # (frames, KEPT, 3) in head space, from the rig's neutral face

    @property
    def step(self) -> float:
        """The usual time between frames."""
        return float(np.median(np.diff(self.times)))

    def at(self, points: list[int]) -> np.ndarray:
        return self.offsets[:, [KEPT.index(point) for point in points]].astype(np.float32)
