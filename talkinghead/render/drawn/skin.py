"""Moves the face of a drawing or an animal. Human muscles would wrinkle its lines, so only jaw and brows move."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_gap, mouth_width, smoothstep
from talkinghead.face.rig import Rig, sides
from talkinghead.render.mouth.edges import COLUMNS, Lips
from talkinghead.render.plane import FacePlane, Grid

STEP = 0.025  # eye spans
HUMAN_WIDTH = 0.5  # of the rig's mouth
CHIN_FOLLOWS = 0.3  # of the gap between drawn lips
BROW_TRAVEL = 0.5  # of a human's
ALONG = np.linspace(-1, 1, COLUMNS)


def _sum_of(*names: str) -> np.ndarray:
    return np.isin(SHAPES, [side for name in names for side in sides(name)]).astype(np.float32)


ROUNDING = _sum_of("mouthPucker", "mouthFunnel")
BITING = _sum_of("mouthRollLower")


@dataclass(frozen=True)
class DrawnExpression:
    grid: Grid
    lift: np.ndarray  # on the grid: how far below each place its pixel comes from
    lips: Lips
    roundness: float
    biting: float  # the lower lip is under the teeth, as for f
    tear: np.ndarray | None = None  # where the skin is cut, how far it drops below each column of the lips
    fade: tuple[float, float] = (0, 1)  # the heights between which that drop dies away

    def flow_at(self, places: np.ndarray) -> np.ndarray:
        lift = self.grid.sample(self.lift, places)
        if self.tear is not None:
            x, y = places[..., 0], places[..., 1]
            upper, lower = self.lips.heights(x)
            left, right = self.lips.upper[[0, -1], 0]
            drop = np.interp(x, self.lips.upper[:, 0], self.tear)
            # Deeper down the jaw moves as one, and wider than the mouth.
            whole = self.tear.max() * smoothstep(np.abs(2 * x - left - right) / (right - left), 2.4, 0.5)
            drop += (whole - drop) * smoothstep(y - lower, 0, right - left)
            lift -= (drop * (y > (upper + lower) / 2) * smoothstep(y, *self.fade[::-1])).astype(np.float32)
        return np.dstack([np.zeros_like(lift), lift])


class DrawnSkin:
    def __init__(self, plane: FacePlane, seam: np.ndarray, rig: Rig, brows: bool, cut: bool) -> None:
        """With `cut`, the skin parts along `seam`, as fur must. Without, a mouth is to be drawn over it."""
        self.seam, self.cut = seam, cut
        self.width, self.chin = float(np.ptp(seam[:, 0])), float(plane.points[lm.CHIN, 1])
        self.scale = float(np.clip((self.width / HUMAN_WIDTH) ** 0.6, 0.5, 1.5))
        level = seam[COLUMNS // 2, 1]
        self.room = max(self.chin - level, 0.2)
        self.grid = Grid.over(-1.4, -0.9, 1.4, self.chin + 0.9, STEP)
        self.points = self.grid.points()
        x, y = self.points[..., 0], self.points[..., 1]
        self.jaw = smoothstep(y, level - 0.1, level + 0.6 * self.room) * smoothstep(y, self.chin + 0.8, self.chin + 0.1)
        self.jaw *= smoothstep(np.abs(x - seam[:, 0].mean()), 1.0, 0.15) * smoothstep(np.abs(x), 1.4, 1.2)
        top = plane.points[lm.EYES, 1].min()
        above = BROW_TRAVEL * brows * smoothstep(y, top + 0.01, top - 0.07) * smoothstep(y, top - 0.5, top - 0.15)
        self.brows = above * smoothstep(np.abs(x), 0.75, 0.5)
        run = lm.SIXTY_EIGHT[17:27]
        lifts = rig.shapes[:, run, 1] * np.char.startswith(SHAPES, "brow")[:, None]
        self.brow_lifts = np.array([np.interp(self.grid.xs, rig.neutral[run, 0], lift) for lift in lifts])
        self.gaps, self.widths = lip_gap(rig.shapes), mouth_width(rig.shapes) / mouth_width(rig.neutral)
        moods = _sum_of("mouthSmile", "mouthFrown")
        self.corner_lifts = rig.shapes[:, [lm.MOUTH_RIGHT, lm.MOUTH_LEFT], 1] * moods[:, None]

    def express(self, shapes: np.ndarray, relaxed: float) -> DrawnExpression:
        # A drawing has no lips to read but their outline, so that overacts a little.
        gap = 1.15 * self.scale * max(float(shapes @ self.gaps) - 0.008, 0)
        roundness = float(smoothstep(shapes @ ROUNDING, 0.15, 0.7))
        gap += 0.07 * self.scale * roundness * float(smoothstep(np.array(gap), 0, 0.04))
        gap = 0.95 * self.room * np.tanh(gap / (0.95 * self.room))
        lift = (self.brows * (shapes @ self.brow_lifts)).astype(np.float32)
        biting = float(smoothstep(shapes @ BITING, 0.1, 0.3))
        if self.cut:
            tear = 0.7 * gap * (1 - ALONG**2) ** (0.8 + 1.2 * roundness)
            # A jaw is round, even under a split upper lip.
            notch = (gaussian_filter1d(self.seam[:, 1], COLUMNS / 6, mode="nearest") - self.seam[:, 1]).clip(0)
            tear += notch * (1 - ALONG**4) * smoothstep(np.array(gap), 0, 0.1)
            lips = Lips(self.seam, self.seam + np.outer(tear, (0, 1)))
            return DrawnExpression(self.grid, lift, lips, roundness, biting, tear, (self.chin + 0.1, self.chin + 0.8))
        lips = self._lips(shapes, gap, roundness, relaxed)
        return DrawnExpression(self.grid, lift - np.float32(CHIN_FOLLOWS * gap) * self.jaw, lips, roundness, biting)

    def _lips(self, shapes: np.ndarray, gap: float, roundness: float, relaxed: float) -> Lips:
        xs, ys = self.seam.T
        opened = float(smoothstep(np.array(gap), 0, 0.12 * self.scale))
        width = self.width * np.clip(1 + 1.3 * shapes @ self.widths, 0.6, 1.3) * (1 - 0.14 * relaxed)
        width += roundness * (min(0.48 * self.width, 0.22 * self.scale) - width)
        along = ALONG + opened * (np.sin(np.pi / 2 * ALONG) - ALONG)  # closer together where an open mouth is steep
        chord = np.linspace(ys[0], ys[-1], COLUMNS)
        bow = ys - chord
        sag = bow[COLUMNS // 4 : -COLUMNS // 4].mean()
        bow += opened * (sag * (1 - along**2) - bow)  # an open mouth has a clean outline, whatever the line did
        right, left = self.scale * shapes @ self.corner_lifts
        line = ys[[0, -1]].mean() + (ys[-1] - ys[0]) / 2 * along * width / self.width + sag
        line += (bow - sag) * (1 - roundness) * (1 - 0.9 * relaxed**4) * (1 - 0.3 * opened)
        line -= np.where(along < 0, right, left) * along**2 * (1 - roundness)
        bulge = (1 - along**2).clip(0) ** (1 - 0.45 * opened - 0.05 * roundness)
        rise = 0.22 + 0.18 * roundness
        x = xs.mean() + along * width / 2
        return Lips(*(np.column_stack([x, line + share * gap * bulge]) for share in (-rise, 1 - rise)))
