"""Trains the segmenter on bare faces, with things drawn in front of them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from talkinghead.face.rig import Rig
from talkinghead.render.front.network import SIDE, STEP
from talkinghead.trainable.segmenter import Segmenter
from talkinghead.training.dice import Dice, blurred, regraded
from talkinghead.training.front_faces import bare_faces
from talkinghead.training.front_props import Props, laid, places_on
from talkinghead.training.precision import quickly
from talkinghead.training.workspace import Arrays, Workspace

STEPS, BATCH = 5500, 16
# Each kind of occluder, and the share of pictures that get it.
KINDS = (
    (Props.hair, 0.18),
    (lambda props: props.glasses(dark=True), 0.14),
    (Props.hand, 0.25),
    (Props.shape, 0.12),
    (Props.microphone, 0.22),
)


def _jolted(dice: Dice, faces: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor]:
    """Mirrored, and misplaced as the mesh of a covered face is."""
    flip = dice.chance(0.5) > 0
    swapped = torch.cat([anchors[:, :2].flip(1), anchors[:, 2:4].flip(1), anchors[:, 4:]], 1)
    faces, anchors = (
        torch.where(flip, faces.flip(3), faces),
        torch.where(flip[:, 0, 0], -swapped.conj_physical(), anchors),
    )
    turn, shift = (
        torch.complex(dice.normal(0.06), dice.normal(0.05)).exp(),
        torch.complex(dice.normal(0.03), dice.normal(0.04)),
    )
    places = places_on(faces.device)
    sources = (places * turn + shift - places.mean()) / (STEP * SIDE / 2)
    faces = functional.grid_sample(faces, torch.view_as_real(sources[:, 0]), "bicubic", "border", False)
    return faces.clamp(0, 1), (anchors - shift[:, 0, 0]) / turn[:, 0, 0]


def occluded(faces: Tensor, anchors: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Pictures with occluders, their opacity, and the faces behind them."""
    dice = Dice(len(faces), str(faces.device))
    faces, anchors = _jolted(dice, faces, anchors)

    def some(share: float) -> tuple[Tensor, Props]:
        rows = torch.randperm(len(faces), device=faces.device)[: max(1, round(share * len(faces)))]
        return rows, Props(faces[rows], anchors[rows], faces[rows - 1])

    # What a face wears as its own is drawn by the same means, so that being drawn tells nothing.
    for worn in (Props.lipstick, lambda props: props.glasses(dark=False)):
        rows, props = some(0.12)
        faces[rows] = laid(props.dice, faces[rows], worn(props), shadow=False)
    pictures, opacity = faces.clone(), torch.zeros_like(faces[:, :1])
    for kind, share in KINDS:
        rows, props = some(share)
        prop = kind(props)
        pictures[rows], opacity[rows] = laid(props.dice, pictures[rows], prop), torch.maximum(opacity[rows], prop[1])

    both = torch.cat([pictures, faces], 1)
    both = torch.lerp(both, blurred(both), dice.between(-0.7, 0.8))
    strokes = functional.interpolate(dice.normal(1, 1, SIDE // 6, SIDE // 2), (SIDE, SIDE), mode="bilinear")
    both = regraded(
        dice, both.clamp(0, 1) * (dice.chance(0.15) * dice.between(0, 0.15) * strokes).exp()
    )  # as of a brush
    return both[:, :3] + dice.between(0, 0.15) ** 2 * dice.normal(1, 1, SIDE, SIDE), opacity, both[:, 3:]


def tensors(faces: Arrays, device: str) -> tuple[Tensor, Tensor]:
    anchors = torch.view_as_complex(torch.from_numpy(faces["anchors"]).float())
    return torch.from_numpy(faces["pictures"]).permute(0, 3, 1, 2).to(device), anchors.to(device)


def fit_segmenter(work: Workspace, faces: Arrays) -> Segmenter:
    pictures, anchors = tensors(faces, work.device)
    torch.manual_seed(0)
    segmenter, batch = Segmenter(), min(BATCH, work.steps(STEPS))

    def loss_of(rng: np.random.Generator) -> Tensor:
        chosen = torch.from_numpy(rng.integers(len(pictures), size=batch)).to(work.device)
        seen, opacity, bare = occluded(pictures[chosen] / 255, anchors[chosen])
        with quickly(work.device):
            logits, behind = segmenter(seen)
        covered, found = (2 * opacity).clamp(max=1), logits.sigmoid()  # a strand counts though it is not opaque
        wrong = functional.binary_cross_entropy_with_logits(logits, covered)
        overlap = (2 * (found * covered).sum((1, 2, 3)) + 30) / ((found + covered).sum((1, 2, 3)) + 30)
        hidden = blurred(covered, SIDE // 32 * 2 - 1)
        fill = ((behind - bare).abs() * hidden).sum() / (3 * hidden.sum() + 1)
        return 4 * wrong + 0.3 * (1 - overlap.mean()) + 2 * fill

    work.optimise("segmenter", segmenter, loss_of, STEPS, 4e-3, decay=0.05)
    return segmenter


def train_segmenter(work: Workspace, rig: Rig) -> None:
    fit_segmenter(work, bare_faces(work, rig.neutral)).half().write(work.out / "segmenter")
