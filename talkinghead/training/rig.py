"""Builds the rig: a neutral face averaged from stills, and sculpted shapes refined on footage.

The rig is frozen with the take format's version, so `talk train` does not run this. For a new version:
`python -m talkinghead.training.rig DATA OUT`.
"""

import sys
from pathlib import Path

import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement, eye_span, lip_gap, smile_lift
from talkinghead.face.rig import Rig, solve
from talkinghead.training.footage import lips_together, speakers, still_meshes
from talkinghead.training.sculpt import mirrored, sculpt
from talkinghead.training.workspace import Workspace, progress

FRAMES_EACH = 300  # of one speaker
ROUNDS = 3
STIFFNESS = 0.01  # how firmly a shape keeps its sculpted form, as a mean squared weight of evidence


def canonical_mesh(work: Workspace) -> tuple[np.ndarray, np.ndarray]:
    """MediaPipe's face in head space, and for each point the index of its mirror image."""
    lines = (work.data / "mediapipe" / "canonical_face_model.obj").read_text(encoding="utf-8").splitlines()
    mesh = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], np.float32)
    mesh = (mesh - mesh[[lm.LEFT_EYE_OUTER, lm.RIGHT_EYE_OUTER]].mean(0)) / eye_span(mesh)
    skin = np.linalg.norm(mesh[:, None] - mesh * (-1, 1, 1), axis=-1).argmin(1)
    ring = np.array([0, 3, 2, 1, 4])  # an iris is its centre, then the points right, above, left and below
    return mesh, np.concatenate([skin, lm.LEFT_IRIS + ring, lm.RIGHT_IRIS + ring])


def neutral_face(meshes: np.ndarray, canonical: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    heads = Placement.fit(meshes, canonical).to_head(meshes)
    heads = heads[lip_gap(heads) <= np.quantile(lip_gap(heads), 0.4)]
    face = heads[smile_lift(heads) <= np.quantile(smile_lift(heads), 0.7)].mean(0)
    face = lips_together((face + mirrored(face, mirror)) / 2)
    return ((face - face[[lm.LEFT_EYE_OUTER, lm.RIGHT_EYE_OUTER]].mean(0)) / eye_span(face)).astype(np.float32)


def _smiles(meshes: dict[Path, np.ndarray], neutral: np.ndarray) -> list[np.ndarray]:
    """What smiling does to each person who was photographed both ways."""
    plain, smiling = (
        {path.name.split("_")[0]: mesh for path, mesh in meshes.items() if path.parent.name == folder}
        for folder in ("london_neutral", "london_smiling")
    )
    pairs = [np.stack([plain[person], smiling[person]]) for person in sorted(plain.keys() & smiling.keys())]
    heads = [Placement.fit(pair, neutral).to_head(pair) for pair in pairs]
    return [(after - lips_together(before))[None] for before, after in heads]


def _refine(sculpted: np.ndarray, examples: np.ndarray, neutral: np.ndarray, mirror: np.ndarray) -> np.ndarray:
    """Alternates between solving the examples' curves and regressing the shapes on them, held near the sculpture."""
    size = np.linalg.norm(sculpted, axis=-1, keepdims=True)
    # A shape may change only where it already acts, and the eyes' not at all: the tracker sees lids poorly.
    distance = np.linalg.norm(neutral[:, None, :2] - neutral[:, :2], axis=-1)
    spread = (np.exp(-np.square(distance / 0.15)) * size[:, None, :, 0]).max(-1)[..., None]
    reach = np.clip(3 * spread / np.maximum(spread.max(1, keepdims=True), 1e-9), 0, 1)
    reach[[name.startswith("eye") for name in SHAPES]] = 0
    reach[:, lm.EYES + list(range(lm.SKIN_COUNT, lm.COUNT))] = 0
    shapes = sculpted
    for _ in progress(range(ROUNDS), "refining the rig"):
        curves = solve(shapes, examples)
        missed = (examples - np.tensordot(curves, sculpted, 1)).reshape(len(curves), -1)
        change = np.linalg.solve(curves.T @ curves + STIFFNESS * len(curves) * np.eye(len(SHAPES)), curves.T @ missed)
        shapes = (sculpted + reach * change.reshape(sculpted.shape)).astype(np.float32)
        # The gap between the lips stays as sculpted: mouthClose must undo jawOpen, and a smile must not part them.
        drift = (shapes - sculpted)[:, lm.UPPER_INNER, 1] - (shapes - sculpted)[:, lm.LOWER_INNER, 1]
        for upper, lower in zip(lm.UPPER_LIP_RUNS, lm.LOWER_LIP_RUNS, strict=True):
            shapes[:, upper, 1] -= drift / 2
            shapes[:, lower, 1] += drift / 2
    other_side = [
        SHAPES.index(name.replace("Left", "?").replace("Right", "Left").replace("?", "Right")) for name in SHAPES
    ]
    return (shapes + mirrored(shapes[other_side], mirror)) / 2


def build_rig(work: Workspace) -> Rig:
    canonical, mirror = canonical_mesh(work)
    meshes = still_meshes(work)
    neutral = neutral_face(np.stack(list(meshes.values())), canonical, mirror)
    rng = np.random.default_rng(0)
    footage = [rng.permutation(np.concatenate(one.displacements))[:FRAMES_EACH] for one in speakers(work, neutral)]
    examples = np.concatenate(footage + 3 * _smiles(meshes, neutral)).astype(np.float32)
    examples = np.concatenate([examples, mirrored(examples, mirror).astype(np.float32)])
    return Rig(neutral, _refine(sculpt(neutral, mirror), examples, neutral, mirror))


if __name__ == "__main__":
    data, out = map(Path, sys.argv[1:])
    build_rig(Workspace(data, out, out / "cache")).save(out / "rig")
