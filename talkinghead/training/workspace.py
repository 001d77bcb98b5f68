"""The folders of a training run, and the cache that makes it resumable."""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from talkinghead.core.files.paths import replacing

Arrays = dict[str, np.ndarray]
T = TypeVar("T")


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
                np.savez(file, **make(source))
        with np.load(path) as stored:
            return dict(stored)


def progress(items: Iterable[T], label: str) -> Iterable[T]:
    return tqdm(items, desc=label, mininterval=2)
