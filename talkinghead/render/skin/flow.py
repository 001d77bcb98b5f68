"""Moves the skin: from the rig's curves to a backward flow in the face plane.

The skin is cut between the lips, and one smooth field cannot tear. So there are two flows, one that carries the upper
lip and one that carries the lower. Away from the mouth they agree.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import mouth_width, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.render.head.glasses import freedom
from talkinghead.render.kernels.grid import Blend, eased
from talkinghead.render.masks import blurred, distance_to
from talkinghead.render.mouth import shape
from talkinghead.render.mouth.edges import COLUMNS, Lips
from talkinghead.render.mouth.shape import Shape
from talkinghead.render.plane import FacePlane, Grid, Layer
from talkinghead.render.skin import backward

STEP = 0.025  # eye spans
UNSEEN = 2e-4  # a move of so many eye spans is a tenth of a pixel when the face fills a 1080p frame
CONTROL_SPACING = 0.085
LIP_CONTROLS = np.arange(0, COLUMNS, 2)
LID_CONTROLS = lm.RIGHT_UPPER_LID[::2] + lm.LEFT_UPPER_LID[::2] + lm.RIGHT_LOWER_LID[2:-1:2] + lm.LEFT_LOWER_LID[2:-1:2]
JAW_OPEN, MOUTH_CLOSE = SHAPES.index("jawOpen"), SHAPES.index("mouthClose")
# Lids and irises slide over each other, which no flow can do: the eyes' own layer draws them.
SLIDING = [index for index, name in enumerate(SHAPES) if name.startswith(("eyeBlink", "eyeLook"))]
SPREADING = [index for index, name in enumerate(SHAPES) if name.startswith(("mouthSmile", "mouthStretch"))]
ROUNDING = np.array([{"mouthPucker": 1, "mouthFunnel": 0.6}.get(name, 0) for name in SHAPES], np.float32)
ROUNDING[SPREADING] = -0.25
TONGUE_OUT = SHAPES.index("tongueOut")
# Three moves follow the rig's: closing lips that the portrait has apart, taking its smile away, and sealing the sides.
# The network's modes come last.
CLOSE, RELAX, SEAL = len(SHAPES) + np.arange(3)


@dataclass(frozen=True)
class Expression:
    flow: Layer  # where pixels come from above the cut, then below it
    lips: Lips
    edges: Layer  # the lips again, as kernels read them
    jaw: np.ndarray  # how far the lower teeth have moved from where closed lips have them
    rounding: float  # from 0 to 1, how far the lips stand out from the teeth
    tongue: float  # tongueOut

    def flow_at(self, places: np.ndarray) -> np.ndarray:
        """Whichever of the two flows holds at each of (rows, columns, 2) places."""
        joined = np.empty(places.shape, np.float32)
        backward.join(self.flow, self.edges, np.ascontiguousarray(places, np.float32), joined)
        return joined


def _spaced(points: np.ndarray, taken: np.ndarray, candidates: list[int]) -> list[int]:
    chosen = []
    room = cdist(points, taken).min(1)
    for index in candidates:
        if room[index] > CONTROL_SPACING:
            chosen.append(index)
            room = np.minimum(room, np.linalg.norm(points - points[index], axis=1))
    return chosen


def _carried(controls: np.ndarray, values: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The controls' values at other places, by multiquadrics, which overshoot less than thin plates.

    SciPy's RBFInterpolator gives the same, but importing it costs a cold run 0.2 s.
    """
    between, reach = (-np.sqrt(1 + 625 * cdist(x, controls, "sqeuclidean")) for x in (controls, places))
    system = np.pad(between + 0.025 * np.eye(len(controls)), (0, 1), constant_values=1)
    system[-1, -1] = 0
    weights = np.linalg.solve(system, np.pad(values, ((0, 1), (0, 0))))
    return reach @ weights[:-1] + weights[-1]


def _sag(points: np.ndarray) -> float:
    """How far the middle of the lips lies from their corners along y."""
    return points[[lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE], 1].mean() - points[[lm.MOUTH_LEFT, lm.MOUTH_RIGHT], 1].mean()


def _smile(plane: FacePlane, rig: Rig) -> float:
    """How much the portrait smiles, as a value of mouthSmile."""

    def measures(head: np.ndarray) -> np.ndarray:
        return np.array([mouth_width(head), _sag(head)])

    shares = (measures(plane.head) - measures(rig.neutral)) / measures(rig.shape("mouthSmile"))
    return float(shares.mean().clip(0, 1))


def _lift(closed: Lips, plane: FacePlane, rig: Rig) -> float:
    """How far the corners of the portrait's closed lips stand above their middle, as a value of mouthSmile."""
    seam = closed.upper[:, 1]
    own = seam[COLUMNS // 2 - 4 : COLUMNS // 2 + 5].mean() - seam[[0, -1]].mean()
    return float((own - _sag(rig.neutral @ plane.projection)) / _sag(rig.shape("mouthSmile") @ plane.projection))


def _sealing(opening: np.ndarray) -> np.ndarray:
    """For each column, what seals the sides of a gap of 1 shaped like `opening`. The mesh never shows lips do that."""
    across = np.abs(np.linspace(-1, 1, COLUMNS))
    return opening / opening.max() * smoothstep(across, 0.3, 0.8) - 0.08 * smoothstep(across, 0.4, 0.1)


class Skin:
    def __init__(
        self, plane: FacePlane, lips: Lips, rig: Rig, network: Shape, upper_share: float, image: np.ndarray
    ) -> None:
        """Parted lips close first: `upper_share` of the way by the upper lip, the rest by the jaw and the lower."""
        self.lips, self.learnt = lips, network.for_face(shape.traits(plane.head))
        oval = plane.points[lm.OVAL]
        (left, top), (right, bottom) = oval.min(0) - (0.3, 0.2), oval.max(0) + np.array([0.3, 0.55 + 0.6 * lips.gap])
        self.grid = Grid.over(left, top, right, bottom, STEP)
        self.points = self.grid.points()
        self.on_face = self.grid.layer(smoothstep(blurred(distance_to(self.grid.mask(oval)) * STEP, 1), 0.24, 0.03))
        self.rounds = 5 + int(14 * lips.gap)

        moves = rig.shapes @ plane.projection  # (52, 478, 2)
        moves[SLIDING] = 0
        for side in ("Left", "Right"):  # the lower lid rises to meet the upper
            moves[SHAPES.index(f"eyeBlink{side}")] = 0.6 * moves[SHAPES.index(f"eyeSquint{side}")]
        smile = rig.shape("mouthSmile") @ plane.projection
        self.jaw_moves = shape.jaw_moves(moves)
        jaw_share = 0.4 + 0.35 * smoothstep(np.array(lips.gap), 0.15, 0.4)  # a smile parts the lips more than the jaws
        closing = -moves[JAW_OPEN] * lips.gap * jaw_share / moves[JAW_OPEN, lm.LOWER_LIP_EDGE, 1]
        self.smile = _smile(plane, rig)
        modes, self.teeth_edges = network.modes @ plane.projection, network.edges
        moves = np.concatenate([moves, [closing, -self.smile * smile, 0 * smile], modes])

        edges = np.stack([self._along(moves, plane, run) for run in (lm.UPPER_INNER, lm.LOWER_INNER)])
        self.runs = runs = np.stack([lips.upper, lips.lower])
        shut = runs + edges[:, CLOSE]
        gap = shut[1, :, 1] - shut[0, :, 1]
        upper_part = min(upper_share / (1 - jaw_share), 0.9)
        remainder = np.stack([upper_part * gap, (upper_part - 1) * gap])  # (2 lips, COLUMNS)
        edges[:, CLOSE, :, 1] += remainder
        edges[:, SEAL, :, 1] = np.outer((0.4, -0.6), _sealing(edges[1, JAW_OPEN, :, 1] - edges[0, JAW_OPEN, :, 1]))
        self.closed = Lips(*(runs + edges[:, CLOSE]))
        # A wide, level smile has little lift to lose. Were its corners to drop as the rig's do, it would frown.
        lifted = np.clip(_lift(self.closed, plane, rig) / max(self.smile, 1e-3), 0, 1)
        moves[RELAX, :, 1] *= lifted
        edges[:, RELAX, :, 1] *= lifted
        self.edge_moves = np.moveaxis(edges, 1, -1).copy()  # (2 lips, COLUMNS, 2, moves)
        both = [self._forward(plane, moves, edges[side], remainder[side], side) for side in (0, 1)]
        self.fields = Blend(self.grid, np.concatenate(both, -1) * freedom(plane, image, self.points)[..., None], UNSEEN)

    def _along(self, moves: np.ndarray, plane: FacePlane, run: list[int]) -> np.ndarray:
        """The moves of a run of mesh points, at each column of the lips."""
        rising = np.maximum.accumulate(plane.points[run, 0]) + 1e-4 * np.arange(len(run))
        spread = np.stack([np.interp(self.lips.upper[:, 0], rising, unit) for unit in np.eye(len(run))], 1)
        spread[1:-1] = cv2.GaussianBlur(spread, (1, 0), sigmaX=0, sigmaY=1.2)[1:-1]
        spread[[0, -1]] = np.eye(len(run))[[0, -1]]  # both lips end at the corners, even where the mesh doubles back
        return spread @ moves[:, run]

    def _forward(
        self, plane: FacePlane, moves: np.ndarray, edge: np.ndarray, remainder: np.ndarray, side: int
    ) -> np.ndarray:
        """(moves, rows, columns, 2) forward displacements of the skin above the cut (side 0) or below it (side 1)."""
        points, moves, run = plane.points.copy(), moves.copy(), (self.lips.upper, self.lips.lower)[side]
        outward = 2 * side - 1
        beyond = outward * (points[:, 1] - np.interp(points[:, 0], *run.T))
        outline = (lm.UPPER_OUTER, lm.LOWER_OUTER)[side]
        points[outline[1:-1], 1] += outward * np.maximum(0.03 - beyond[outline[1:-1]], 0)
        # The skin next to a lip follows it as it closes, but the nose stays.
        reach = 0.55 if side else float(np.clip(beyond[lm.NOSE_BASE] + 0.05, 0.16, 0.3))
        follows = smoothstep(beyond, reach, (0.05, 0.14)[side]) * (beyond > -0.05)
        for move, along, share in ((CLOSE, remainder, (0.86, 0.9)[side]), (SEAL, edge[SEAL, :, 1], 0.7)):
            # Its outline lags, for a lip that was stretched thin fills out again.
            moves[move, :, 1] += share * follows * np.interp(points[:, 0], run[:, 0], along, left=0, right=0)

        between_corners = np.abs(points[:, 0] - run[:, 0].mean()) < np.ptp(run[:, 0]) * 0.6
        across_the_cut = (beyond < 0) & (beyond > -0.6) & between_corners
        named = outline + LID_CONTROLS
        others = [n for n in lm.OVAL + list(range(lm.SKIN_COUNT)) if not across_the_cut[n] and n not in lm.LIPS]
        used = named + _spaced(points, np.vstack([points[named], run]), others)
        border = np.vstack([self.points[[0, -1], ::10].reshape(-1, 2), self.points[5:-5:10, [0, -1]].reshape(-1, 2)])
        controls = np.vstack([points[used], run[LIP_CONTROLS], border])
        values = np.concatenate([moves[:, used], edge[:, LIP_CONTROLS], np.zeros((len(moves), len(border), 2))], 1)
        fields = _carried(controls, values.swapaxes(0, 1).reshape(len(controls), -1), self.points.reshape(-1, 2))
        fields = fields.reshape(self.grid.rows, self.grid.columns, -1, 2)
        fade = np.outer(*(smoothstep(np.minimum(n, n[::-1]), 0, 6) for n in map(np.arange, fields.shape[:2])))
        return (fields * fade[..., None, None]).transpose(2, 0, 1, 3).astype(np.float32)

    def _weights(self, shapes: np.ndarray, relaxed: float, rounding: float) -> np.ndarray:
        relaxed = max(min(relaxed, 1), min(0.3, 2.4 * self.lips.gap))  # nobody grins as widely with closed lips
        relaxed += rounding * (1 - relaxed)  # nor at all with round ones
        weights = np.append(shapes, (1, relaxed, 0)).astype(np.float32)
        weights[MOUTH_CLOSE] = min(weights[MOUTH_CLOSE], weights[JAW_OPEN] + 0.1)  # it exists to undo jawOpen
        upper, lower = self.edge_moves[:, COLUMNS // 2, 1, :CLOSE] @ weights[:CLOSE]
        gap = max(float(lower - upper), 0)
        weights[SEAL] = min(1.0, 1.4 * rounding) * min(gap, 0.1)
        return weights

    def express(self, shapes: np.ndarray, relaxed: float) -> Expression:
        """The skin under 52 values, with a share `relaxed` of the portrait's own smile gone."""
        rounding = eased(float(shapes @ ROUNDING), 0.06, 0.5)
        weights = self._weights(shapes, relaxed, rounding)
        jaw, weights = weights[:CLOSE] @ self.jaw_moves, np.append(weights, self.learnt(weights[:CLOSE]))
        forward = self.fields.of(weights)
        runs = self.runs + self.edge_moves @ weights
        runs[..., 0] = np.maximum.accumulate(runs[..., 0], 1)
        lips, flow = Lips(*runs), self.grid.layer(np.empty_like(forward.values))
        edges = backward.edges_of(lips)
        backward.invert(forward, self.on_face, edges, self.rounds, flow.values)
        return Expression(flow, lips, edges, jaw, rounding, float(shapes[TONGUE_OUT]))
