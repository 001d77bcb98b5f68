"""The resumable optimisation loop that every trainer uses."""

import math
import time
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from talkinghead.core.files.paths import replacing
from talkinghead.training.workspace import Workspace

SAVE_SECONDS = 30


def optimise(
    work: Workspace,
    name: str,
    network: nn.Module,
    loss_of: Callable[[np.random.Generator], Tensor],
    steps: int,
    rate: float,
    decay: float = 0.01,
) -> None:
    """AdamW with a warm-up and a cosine. Randomness is keyed to the step, so a resumed run ends the same."""
    steps = work.steps(steps)
    network.to(work.device).train()
    optimiser = torch.optim.AdamW(network.parameters(), rate, betas=(0.9, 0.98), weight_decay=decay, fused=True)
    path, first = work.out / "progress" / f"{name}.pt", 0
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


def batch(work: Workspace, rows: list[np.ndarray]) -> Tensor:
    return torch.from_numpy(np.stack(rows)).float().to(work.device)  # in this order, since MPS takes no float64
