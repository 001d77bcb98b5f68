"""Checks the files that are to carry a performance elsewhere."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.formats.export import SUFFIXES, Export, check_export


@dataclass(frozen=True)
class SpeakerExport(Export):
    face: int


def export_paths(paths: StrPath | Iterable[StrPath] | None) -> tuple[StrPath, ...]:
    if paths is not None and not isinstance(paths, str | os.PathLike | Iterable):
        raise InputError(f"export must be a path or a list of paths, not a {type(paths).__name__}.")
    return (paths,) if isinstance(paths, str | os.PathLike) else tuple(paths or ())


def choose_exports(
    paths: StrPath | Iterable[StrPath] | None, inputs: Sequence[Path], faces: Collection[int] = ()
) -> list[Export]:
    """A file that is named twice is written once. `faces` are those of a conversation."""
    chosen = list[Export]()
    for path in export_paths(paths):
        own = [SpeakerExport(**vars(check_export(name, inputs)), face=n) for n, name in by_speaker(path, faces).items()]
        chosen += own or [check_export(path, inputs)]
    return list({os.path.realpath(target.path): target for target in chosen}.values())


def by_speaker(path: StrPath, faces: Collection[int]) -> dict[int, str]:
    """With several speakers, take.json stands for take.1.json and take.2.json. Sound and captions are of them all."""
    name = os.fspath(path)
    kind = Export(Path(name), next((suffix for suffix in SUFFIXES if name.lower().endswith(suffix)), ""))
    if len(faces) < 2 or not kind.suffix or kind.needs_sound or kind.needs_words:
        return {}
    return {face: f"{name[: -len(kind.suffix)]}.{face}{name[-len(kind.suffix) :]}" for face in faces}


def check_speech(exports: Iterable[Export], speaks: bool) -> None:
    for target in exports:
        if (target.needs_sound or target.needs_words) and not speaks:
            raise InputError(f"{target.path}: there is no speech to export. Give --audio or --text.")
