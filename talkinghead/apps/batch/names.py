"""The names of outputs: inside the batch's folder on any system, and each claimed by one row."""

import os
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown

REPORT = "report.json"
PRIVATE = ".talkinghead-batch"  # the folder of the ledger, the lock and unfinished rows
LEDGER = f"{PRIVATE}/ledger.jsonl"
MAX_BYTES, MAX_PART_BYTES, MAX_DEPTH = 1000, 255, 16
_DEEPEST_INPUT = 64


def output_name(text: str) -> str:
    """A relative name with forward slashes. A final slash, which asks for a folder of frames, is kept."""
    name = text.replace("\\", "/")
    parts = [part for part in name.split("/") if part not in ("", ".")]
    # Windows drops a name's final dots and spaces, so ".. " climbs too.
    if re.match(r"/|~/|[A-Za-z]:", name) or not parts or any(not part.strip(". ") for part in parts):
        raise InputError(f"output {shown(text)} must lie inside --out. Give a relative name without '..'.")
    if re.search(r"[\x00-\x1f]", name):
        raise InputError(f"output {shown(text)} holds a line break or a control character. Delete it.")
    sizes = [len(os.fsencode(part)) for part in parts]
    if sum(sizes) > MAX_BYTES or max(sizes) > MAX_PART_BYTES or len(sizes) > MAX_DEPTH:
        raise InputError(f"output {shown(text)} is too long, or lies in too many folders. Shorten it.")
    return "/".join(parts) + ("/" if name.endswith("/") else "")


def place(out: Path, name: str) -> Path:
    """Where an output really goes, once links are followed."""
    root, path = Path(os.path.realpath(out)), Path(os.path.realpath(out / name))
    if root not in path.parents:
        raise InputError(f"{out / name}: a link leads this out of {out}. Choose another name, or delete the link.")
    return path


class Claims:
    """Who reads or writes each path. Names that some file system takes for one are one here, on every system."""

    def __init__(self, out: Path) -> None:
        self._out = out
        self._whole: dict[str, str] = {}  # a file or a folder of frames, and what it is
        self._above: dict[str, str] = {}  # a folder, and something inside it
        self._read: set[Path] = set()
        root = Path(os.path.realpath(out))
        self._hold(_key(root / REPORT), "the batch's report")
        self._hold(_key(root / PRIVATE), "the batch's own folder")

    def protect(self, path: Path, what: str) -> None:
        """Keeps outputs off an input. Call it for all inputs before any `claim`."""
        # A row that names a folder, or what is no path at all, is refused and must not keep others out of a place.
        if path not in self._read and len(path.parts) < _DEEPEST_INPUT and not os.path.isdir(path):
            self._read.add(path)
            with suppress(ValueError):
                self._hold(_key(Path(os.path.realpath(path))), what)

    def claim(self, row: int, names: Iterable[str]) -> None:
        """Gives a row all of its outputs or none. A row's exports may lie among its own frames."""
        own: dict[str, str] = {}
        for name in names:
            key = _key(place(self._out, name))
            if key in self._whole:
                raise InputError(f"{name} is already {self._whole[key]}. Give this row another output or export.")
            if key in self._above:
                raise InputError(f"{name} is a folder that holds {self._above[key]}. Choose another name.")
            for folder in _folders(key):
                if folder in self._whole:
                    raise InputError(f"{name} would lie inside {self._whole[folder]}. Choose another name.")
            if own.setdefault(key, name) != name:
                raise InputError(f"{own[key]} and {name} are one file on some systems. Choose another name.")
        for key, name in own.items():
            if any(not own.get(folder, "/").endswith("/") for folder in _folders(key)):
                raise InputError(f"{name} would lie inside another file of this row. Choose another name.")
        for key in own:
            self._hold(key, f"an output of row {row}")

    def are_free(self, names: Iterable[str]) -> bool:
        keys = {_key(Path(os.path.realpath(self._out / name))) for name in names}
        return not any(key in self._whole or key in self._above for key in keys)

    def _hold(self, key: str, what: str) -> None:
        self._whole.setdefault(key, what)
        for folder in _folders(key):
            self._above.setdefault(folder, what)


def _key(path: Path) -> str:
    folded = unicodedata.normalize("NFD", unicodedata.normalize("NFD", path.as_posix()).casefold())
    return "/".join(part.rstrip(". ") for part in folded.split("/"))


def _folders(key: str) -> list[str]:
    return [key[: slash.start()] for slash in re.finditer("/", key)]
