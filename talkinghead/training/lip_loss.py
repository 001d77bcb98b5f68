"""How unlike the wanted lips a network's are.

A plain distance is least for the mean of what lips might do, which moves less than any real mouth. So gap and width
are also held to their concordance with the wanted ones, which is greatest for a curve of the same spread.
"""

import numpy as np
import torch
from torch import Tensor

from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig, fit_weights
from talkinghead.motion.finish_lips import lip_shapes

STILL = 2e-4  # square eye spans: lips that vary less have no concordance to speak of
CLOSED = 0.02  # eye spans


def _robust(error: Tensor) -> Tensor:
    return (error.square() + 2.5e-5).sqrt()


class LipLoss:
    def __init__(self, rig: Rig, device: str) -> None:
        shapes = lip_shapes(rig)
        flat = (shapes * fit_weights()).reshape(len(shapes), -1)
        # An error in the curves counts by how far it moves the mesh.
        metric = np.linalg.cholesky(flat @ flat.T + 0.2 * np.eye(len(shapes)))
        self.measures = torch.from_numpy(np.column_stack([lip_gap(shapes), mouth_width(shapes), metric]))
        self.measures = self.measures.float().to(device)

    def __call__(self, made: Tensor, wanted: Tensor, filmed: Tensor, weight: Tensor | float = 1) -> Tensor:
        """Lips are (rows, frames, LIPS), and the wanted ones NaN where they are not known."""
        weights = (weight * wanted[..., 0].isfinite())[..., None].float()
        made, wanted = made.float() @ self.measures, wanted.nan_to_num() @ self.measures

        def mean(x: Tensor) -> Tensor:
            return (x * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True).clamp(min=1)

        ours, real = (lips[..., :2] - mean(lips[..., :2]) for lips in (made, wanted))
        discord = mean((ours - real).square()) / (mean(ours.square() + real.square()) + STILL)

        error = made - wanted
        gap, width, mesh = error[..., :1], error[..., 1:2], error[..., 2:].square().sum(-1, keepdim=True)
        # A steady offset on film is mostly the speaker's habit, which the sound cannot tell.
        width = width - 0.7 * filmed[..., None] * mean(width)
        ajar = (wanted[..., :1] < CLOSED) * gap.clamp(min=0)  # viewers notice a missed closure most
        each = 0.5 * (mesh + 1e-3).sqrt() + 10 * (_robust(gap) + 3 * ajar) + 8 * _robust(width)
        speed = _robust(gap.diff(dim=1)) + _robust(width.diff(dim=1))
        distance = (weights * each).mean() + 6 * (weights[:, 1:].minimum(weights[:, :-1]) * speed).mean()
        return distance / weights.mean().clamp(min=0.01) + 3 * discord.sum(-1).mean()
