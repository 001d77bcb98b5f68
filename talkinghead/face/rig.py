"""The rig: a neutral face, and one displacement of its mesh for each ARKit name."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from talkinghead.core.errors import InputError
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm

FILE = "rig.safetensors"
SPARSITY, RIDGE, ROUNDS = 0.004, 0.04, 300


def fit_weights() -> np.ndarray:
    """(478, 3): how much each coordinate counts when curves are solved. A tracker's depth is half guesswork."""
    weights = np.full((lm.COUNT, 3), 0.5, np.float32)
    weights[lm.LIPS + lm.EYES] = 1.5
    weights[lm.UPPER_INNER + lm.LOWER_INNER + [lm.RIGHT_IRIS, lm.LEFT_IRIS]] = 3
    weights[:, 2] *= 0.3
    return weights


def solve(shapes: np.ndarray, displacements: np.ndarray) -> np.ndarray:
    """(frames, shapes) between 0 and 1, few of them active, that best rebuild (frames, 478, 3) displacements."""
    weights = fit_weights()
    basis = (shapes * weights).reshape(len(shapes), -1)
    sizes = np.maximum(np.linalg.norm(basis, axis=1), 1e-6)
    basis = basis / sizes[:, None]  # equal lengths, so that the descent is as quick for each shape
    # The ridge prefers one large shape, such as the jaw, to several small ones that add up to the same.
    gram = basis @ basis.T + np.diag(RIDGE / np.maximum(sizes**2, 0.3))
    wanted = (displacements * weights).reshape(len(displacements), -1) @ basis.T - SPARSITY
    step = 1 / np.linalg.eigvalsh(gram)[-1]
    found = ahead = np.zeros_like(wanted)
    for n in range(ROUNDS):  # projected gradient descent with Nesterov's momentum, on all frames at once
        previous, found = found, np.clip(ahead + step * (wanted - ahead @ gram), 0, sizes)
        ahead = found + n / (n + 3) * (found - previous)
    return (found / sizes).astype(np.float32)


@dataclass(frozen=True)
class Rig:
    neutral: np.ndarray  # (478, 3) in head space, lips closed
    shapes: np.ndarray  # (52, 478, 3) in the order of SHAPES

    def shape(self, name: str) -> np.ndarray:
        """One shape, or the sum of a left and a right one when the name has no side."""
        return self.shapes[[SHAPES.index(n) for n in sides(name)]].sum(0)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        arrays = {"neutral": self.neutral, "shapes": self.shapes}
        save_file({k: np.ascontiguousarray(v, np.float32) for k, v in arrays.items()}, folder / FILE, {"version": "1"})

    @classmethod
    def load(cls, folder: Path) -> "Rig":
        try:
            return cls(**load_file(folder / FILE))
        except (OSError, TypeError, SafetensorError) as error:
            raise InputError(f"{folder}: the rig is damaged. Reinstall the weights, or train them again.") from error


def sides(name: str) -> list[str]:
    return [name] if name in SHAPES else [f"{name}Left", f"{name}Right"]
