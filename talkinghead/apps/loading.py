"""Imports the front ends' slow and optional parts when they are asked for."""

import importlib
from types import ModuleType
from typing import Any

from talkinghead.core.errors import needing

# The extra that a module needs, and what it is to its user.
_EXTRAS = {
    "apps.cli.serve": ("server", "talk serve"),
    "apps.cli.page": ("studio", "the studio"),
    "apps.studio.app": ("studio", "the studio, which --no-studio leaves out,"),
    "apps.batch.cluster": ("cluster", "--cluster"),
    "training.run": ("train", "training"),
}


def part(name: str) -> ModuleType:
    """A module of the package, such as "apps.studio.app"."""
    if name not in _EXTRAS:
        return importlib.import_module(f"talkinghead.{name}")
    with needing(*_EXTRAS[name]):
        return importlib.import_module(f"talkinghead.{name}")


def progress_bar(stage: str, frames: int) -> Any:
    from tqdm import tqdm  # a fifth of the time of `talk --help`

    return tqdm(desc=stage, total=frames, unit=" frames", leave=False, dynamic_ncols=True)
