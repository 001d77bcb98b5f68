"""What our networks share: their files, and a residual convolution over time.

The files have diffusers' layout. Its classes are not used, since they take longer to import than PyTorch does.
"""

import functools
import inspect
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, ParamSpec, Self

import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.models.stored import CONFIG, FORMAT_VERSION, WEIGHTS, reading

Arguments = ParamSpec("Arguments")


def register_to_config(init: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """Keeps the arguments of a network's `__init__`, defaults included, as its `config`."""

    @functools.wraps(init)
    def registering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> None:
        init(*args, **kwargs)
        given = inspect.signature(init).bind(*args, **kwargs)
        given.apply_defaults()
        given.arguments.pop("self").config = given.arguments

    return registering


class Network(nn.Module):
    config: dict[str, Any]

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        config = self.config | {"_class_name": type(self).__name__, "_format_version": FORMAT_VERSION}
        (folder / CONFIG).write_text(json.dumps(config, indent=2, sort_keys=True) + "\n", encoding="utf-8")
        weights = {name: tensor.cpu().contiguous() for name, tensor in self.state_dict().items()}
        save_file(weights, folder / WEIGHTS, {"format": "pt"})

    @classmethod
    def read(cls, folder: Path, device: str = "cpu") -> Self:
        with reading(folder) as (stored, config):
            with torch.device("meta"):  # draws no first weights, which takes time and moves the caller's generator
                network = cls(**{name: value for name, value in config.items() if not name.startswith("_")})
            empty = network.state_dict()
            weights = {name: torch.tensor(one, dtype=empty[name].dtype) for name, one in stored.weights.items()}
            network.load_state_dict(weights, assign=True)
        return network.requires_grad_(False).eval().to(device)


class TimeBlock(nn.Module):
    """A residual convolution over three steps. A causal one sees only the present and the past."""

    def __init__(self, width: int, dilation: int = 1, dropout: float = 0.0, causal: bool = False) -> None:
        super().__init__()
        self.dilation = dilation
        self.padding = (0, 0, 2 * dilation, 0) if causal else (0, 0, dilation, dilation)
        self.norm = nn.LayerNorm(width)
        self.mix = nn.Linear(3 * width, width)  # on a CPU, one matrix product beats Conv1d and its transposes
        self.dropout = nn.Dropout(dropout)

    def forward(self, x: Tensor) -> Tensor:  # (batch, time, width)
        padded = functional.pad(functional.gelu(self.norm(x)), self.padding)
        taps = [padded[:, n * self.dilation : n * self.dilation + x.shape[1]] for n in range(3)]
        return x + self.dropout(self.mix(torch.cat(taps, -1)))


class Standardise(nn.Module):
    """Zero mean and unit spread for each channel, by statistics of the training data."""

    mean: Tensor
    spread: Tensor

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(channels))

    def fit(self, rows: Tensor, least_spread: float = 1e-3) -> None:
        self.mean.copy_(rows.mean(0))
        self.spread.copy_(rows.std(0).clamp(min=least_spread))

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.spread

    def undo(self, x: Tensor) -> Tensor:
        return x * self.spread + self.mean
