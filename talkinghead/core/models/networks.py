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
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.errors import InputError

FORMAT_VERSION = 3  # 2 adds the articulator's dilations. 3 has another denoiser (see motion/earlier.py)
CONFIG, WEIGHTS = "config.json", "diffusion_pytorch_model.safetensors"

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
        try:
            config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
            if config["_format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: these weights are from a newer talkinghead. Upgrade it to use them.")
            with torch.device("meta"):  # draws no first weights, which takes time and moves the caller's generator
                network = cls(**{name: value for name, value in config.items() if not name.startswith("_")})
            # Copies, because what is loaded is a map of a file that training may replace.
            empty, stored = network.state_dict(), load_file(folder / WEIGHTS)
            network.load_state_dict({n: w.to(empty[n].dtype, copy=True) for n, w in stored.items()}, assign=True)
        except InputError:
            raise
        except (OSError, ValueError, KeyError, TypeError, RuntimeError, SafetensorError) as error:
            raise InputError(f"{folder}: these weights are damaged. Reinstall them, or train them again.") from error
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
