"""What our networks share: diffusers' config and weights format, and a residual convolution over time."""

import json
from pathlib import Path
from typing import Self

import torch
from diffusers.configuration_utils import ConfigMixin
from diffusers.models.modeling_utils import ModelMixin
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.errors import InputError

FORMAT_VERSION = 2  # 2 adds the articulator's dilations. Version 1 opens as it is


class Network(ModelMixin, ConfigMixin):
    config_name = "config.json"  # type: ignore[assignment]

    def write(self, folder: Path) -> None:
        self.register_to_config(_format_version=FORMAT_VERSION)
        self.save_pretrained(folder)

    @classmethod
    def read(cls, folder: Path, device: str = "cpu") -> Self:
        """As `from_pretrained`, without its look-ups on the hub, its fall-back to pickle and its advice."""
        try:
            config = json.loads((folder / cls.config_name).read_text(encoding="utf-8"))
            if config["_format_version"] > FORMAT_VERSION:
                raise InputError(f"{folder}: these weights are from a newer talkinghead. Upgrade it to use them.")
            with torch.random.fork_rng(devices=[]):  # initialising layers must not move the caller's generator
                network = cls(**{name: value for name, value in config.items() if not name.startswith("_")})
            network.load_state_dict(load_file(folder / "diffusion_pytorch_model.safetensors"))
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
