"""What makes training resumable: a cache of prepared files, and the optimisation loop that every trainer uses."""

import hashlib
import math
import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from talkinghead.core.files.paths import replacing

Arrays = dict[str, np.ndarray]
Loss = Callable[[np.random.Generator], Tensor]
T = TypeVar("T")
SAVE_SECONDS = 30


@dataclass(frozen=True)
class Workspace:
    data: Path
    out: Path  # for the networks and their progress, which belong to one set of data and one effort
    cache: Path  # for what is derived from single files, which any run may use
    encoder: Path | None = None
    device: str = "cpu"
    effort: float = 1.0
    digests: dict[Path, bytes] = field(default_factory=dict)

    def steps(self, full: int) -> int:
        return max(2, round(full * self.effort))

    def digest(self, paths: Iterable[Path], text: str = "") -> str:
        """Of the text, and the contents of those of the files that exist."""
        whole = hashlib.sha256(os.fsencode(text))
        for path in filter(Path.is_file, paths):
            if path not in self.digests:
                with path.open("rb") as file:
                    self.digests[path] = hashlib.file_digest(file, "sha256").digest()
            whole.update(self.digests[path])
        return whole.hexdigest()[:16]

    def cached(self, kind: str, source: Path, make: Callable[[Path], Arrays], *also: Path) -> Arrays:
        """What `make` derives from one file of the data. It is made again when that file or any of `also` changes."""
        path = self.cache / kind / source.relative_to(self.data) / f"{self.digest([source, *also])}.npz"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            for outdated in path.parent.iterdir():
                outdated.unlink()
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, **make(source))  # type: ignore[arg-type]
        with np.load(path) as stored:
            return dict(stored)

    def batch(self, rows: Iterable[tuple]) -> list[Tensor]:
        """A tensor for each column. They become float32 on the CPU, since MPS takes no float64."""
        return [torch.from_numpy(np.stack(column)).float().to(self.device) for column in zip(*rows, strict=True)]

    def optimise(
        self,
        name: str,
        network: nn.Module,
        loss_of: Loss,
        steps: int,
        rate: float,
        decay: float = 0.01,
        kind: type[torch.optim.AdamW] = torch.optim.AdamW,
    ) -> None:
        """With a warm-up and a cosine. Randomness is keyed to the step, so a resumed run ends the same."""
        steps = self.steps(steps)
        network.to(self.device).train()
        optimiser = kind(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)
        path, first = self.out / "progress" / f"{name}.pt", 0
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            first, weights, moments = torch.load(path, "cpu", weights_only=True)
            network.load_state_dict(weights)
            optimiser.load_state_dict(moments)
        saved, average = time.monotonic(), 0.0
        bar = tqdm(range(first, steps), desc=f"training {name}", initial=first, total=steps, mininterval=2)
        for step in bar:
            warm_up = min(1, (step + 1) / (0.04 * steps))
            optimiser.param_groups[0]["lr"] = rate * warm_up * (1 + math.cos(math.pi * step / steps)) / 2
            torch.manual_seed(step)
            loss = loss_of(np.random.default_rng([step, *name.encode()]))
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0, error_if_nonfinite=True)
            optimiser.step()
            average += (loss.item() - average) / min(step - first + 1, 50)
            bar.set_postfix(loss=f"{average:.4f}", refresh=False)
            if step + 1 == steps or time.monotonic() - saved > SAVE_SECONDS:
                with replacing(path) as scratch, scratch.open("wb") as file:
                    torch.save((step + 1, network.state_dict(), optimiser.state_dict()), file)
                saved = time.monotonic()
        network.eval()


def crop(rng: np.random.Generator, length: int, size: int) -> np.ndarray:
    """The indices of a random stretch of a sequence; a short one repeats its last item."""
    return np.minimum(rng.integers(max(length - size, 0) + 1) + np.arange(size), length - 1)


def progress(items: Iterable[T], label: str) -> Iterable[T]:
    return tqdm(items, desc=label, mininterval=2)
