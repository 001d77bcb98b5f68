"""Trains the mouth's shape on what the rig misses of real moves, and on where the teeth are seen."""

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_gap, mouth_width, smoothstep
from talkinghead.face.rig import Rig
from talkinghead.motion.transfer.mouth import mouth_curves
from talkinghead.motion.transfer.trace import Trace
from talkinghead.render.mouth import shape
from talkinghead.trainable.shape import Shape
from talkinghead.training.mouth.crops import CLOSED, OPEN
from talkinghead.training.mouth.pairs import STEP
from talkinghead.training.workspace import Arrays, Workspace

# Dim teeth pass for throat, and most of the footage's speakers are old, with lips that hide their upper teeth. So the
# rows are put at these quantiles of how much they were seen to show.
UPPER_SHOWN, LOWER_SHOWN = 0.55, 0.62
# On faces that training never saw, a rendered gap is tracked nearer to the take's with only this share of the learnt
# moves, and with the lower row these eye spans further down. Twice as far down tracks better still, but hides the row.
TRUSTED, LOWER_SINKS = 0.55, 0.008


def moves_of(points: np.ndarray, crops: Arrays, rig: Rig) -> Arrays:
    """The move to each of a clip's crops from one with closed lips, and the curves that `--drive` reads from both."""
    read, count = mouth_curves(Trace.of(points, rig.neutral), rig), len(points)
    curves = np.stack([read.get(name, np.zeros(count)) for name in SHAPES], 1)[crops["frame"]].astype(np.float32)
    heads = crops["head"]
    closed = np.flatnonzero(crops["portrait"] & (lip_gap(heads) < CLOSED))
    if not len(closed):
        return {}
    first = np.random.default_rng(0).choice(closed, len(heads))
    moves = heads - heads[first]
    seam = (crops["points"] - moves @ crops["projection"])[:, [lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE], 1].mean(1)
    return {
        "moves": moves,
        "curves": np.stack([curves, curves[first]], 1),
        "traits": np.stack([shape.traits(head) for head in heads[first]]),
        "edges": np.column_stack([crops["rows"][..., 0], crops["lips"][:, :, 20, 1]]) - seam[:, None],
    }


def train_shape(work: Workspace, rig: Rig, clips: list[Arrays], steps: int, known: Shape | None = None) -> Shape:
    """A `known` network keeps its modes, and goes on learning."""
    moves, curves, traits, edges = (np.concatenate([clip[name] for clip in clips]) for name in clips[0])
    missed = moves - np.tensordot(curves[:, 0] - curves[:, 1], rig.shapes, 1)
    # The curves alone set the gap and the width, so whatever goes with those is left to them.
    measures, errors = (np.stack([lip_gap(x), mouth_width(x)], -1) for x in (moves, missed))
    missed -= (errors @ np.linalg.lstsq(measures, moves.reshape(len(moves), -1), None)[0]).reshape(missed.shape)
    mirror = cdist(rig.neutral * (-1, 1, 1), rig.neutral).argmin(1)
    below = rig.neutral[lm.NOSE_BASE, 1] - rig.neutral[:, 1]
    reach = smoothstep(below, -0.15, 0.1) * smoothstep(np.abs(rig.neutral[:, 0]), 0.7, 0.4)
    missed = (missed + missed[:, mirror] * np.array([-1, 1, 1], np.float32)) / 2 * reach[:, None]
    counts = np.where(np.isin(np.arange(lm.COUNT), lm.LIPS), 2, 1)[:, None] * np.array([1, 1, 0.2]) / shape.UNIT / 20
    flat = (missed * counts).reshape(len(moves), -1).astype(np.float32)

    torch.manual_seed(0)
    network = known or Shape()
    if not known:
        modes = np.linalg.eigh(flat.T @ flat)[1][:, -len(network.modes) :]
        network.modes.copy_(torch.from_numpy(modes.T.reshape(-1, lm.COUNT, 3) / counts))
        network.standardise.fit(torch.from_numpy(traits))
    wanted = flat @ (network.modes.cpu().numpy() * counts).reshape(len(network.modes), -1).T
    drops = -curves[:, 0] @ shape.jaw_moves(rig.shapes)[:, 1]
    shares = np.concatenate([np.full(len(clip["moves"]), len(clip["moves"]) ** -0.5) for clip in clips])
    columns = curves @ shape.FROM_SHAPES, traits, wanted, edges, drops
    upper_shown, lower_shown = (0.5, 0.5) if known else (UPPER_SHOWN, LOWER_SHOWN)

    def loss_of(rng: np.random.Generator) -> Tensor:
        rows = rng.choice(len(moves), 256, p=shares / shares.sum())
        values, face, weights, found, drop = (torch.from_numpy(x[rows]).float().to(work.device) for x in columns)
        face = face + 0.7 * network.standardise.spread * torch.randn_like(face)  # or it would know each speaker by them
        moved = network(values, face[:, None].expand(-1, 2, -1))
        error = (moved[:, 0] - moved[:, 1] - weights).norm(dim=1)
        # A row that does not show lies anywhere behind its lip.
        upper_edge, lower_edge, top, bottom = found.T
        lower = network.edges[1] + drop
        teeth = _pinball(network.edges[0].maximum(top) - upper_edge.maximum(top), upper_shown) * (
            upper_edge > top + STEP
        )
        teeth = teeth + _pinball(lower_edge.minimum(bottom) - lower.minimum(bottom), lower_shown)
        return (error + (bottom - top > OPEN + STEP) * teeth / shape.UNIT / 2).mean()

    work.optimise("mouth_shape", network, loss_of, steps, 5e-3, decay=0.1)
    if not known:
        with torch.no_grad():
            for values in network.layers[-1].parameters():
                values.mul_(TRUSTED)
            network.edges[1] += LOWER_SINKS
    return network


def _pinball(excess: Tensor, quantile: float) -> Tensor:
    return torch.maximum((1 - quantile) * excess, -quantile * excess)
