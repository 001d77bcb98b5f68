"""A network's files, which have diffusers' layout, as NumPy reads them."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from talkinghead.core.errors import InputError

FORMAT_VERSION = 3  # 2 adds the articulator's dilations. 3 has another denoiser (see motion/earlier.py)
CONFIG, WEIGHTS = "config.json", "diffusion_pytorch_model.safetensors"

Config = Mapping[str, Any]


@dataclass(frozen=True)
class Stored:
    """The weights of a network, or of a part of it, by PyTorch's names. `stored / "name"` is a part."""

    weights: Mapping[str, np.ndarray]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.weights[name].astype(np.float32, copy=False)

    def __truediv__(self, name: str) -> "Stored":
        start = f"{name}."
        return Stored({key.removeprefix(start): one for key, one in self.weights.items() if key.startswith(start)})

    def __bool__(self) -> bool:
        return bool(self.weights)

    def __iter__(self) -> Iterator["Stored"]:
        """The parts of a list, but for those that have no weights."""
        return (self / number for number in sorted({key.partition(".")[0] for key in self.weights}, key=int))


@contextmanager
def reading(folder: Path) -> Iterator[tuple[Stored, Config]]:
    """A network that cannot be built from these is taken to be damaged."""
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8"))
        if config["_format_version"] > FORMAT_VERSION:
            raise InputError(f"{folder}: these weights are from a newer talkinghead. Upgrade it to use them.")
        yield Stored(load_file(folder / WEIGHTS)), config
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, SafetensorError) as error:
        raise InputError(f"{folder}: these weights are damaged. Reinstall them, or train them again.") from error


class Trained:
    """A network that NumPy and kernels run."""

    def __init__(self, stored: Stored, config: Config) -> None:
        raise NotImplementedError

    @classmethod
    def read(cls, folder: Path) -> Self:
        with reading(folder) as (stored, config):
            return cls(stored, config)
