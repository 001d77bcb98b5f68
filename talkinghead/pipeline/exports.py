"""From a performance to the files that carry it elsewhere."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.words import Word
from talkinghead.formats.export import Export, check_export, export
from talkinghead.pipeline.performance import Performance
from talkinghead.pipeline.stages import Stages

if TYPE_CHECKING:
    from talkinghead.face.avatar import Avatar


def export_paths(paths: StrPath | Iterable[StrPath] | None) -> tuple[StrPath, ...]:
    if paths is not None and not isinstance(paths, str | os.PathLike | Iterable):
        raise InputError(f"export must be a path or a list of paths, not a {type(paths).__name__}.")
    return (paths,) if isinstance(paths, str | os.PathLike) else tuple(paths or ())


def choose_exports(paths: StrPath | Iterable[StrPath] | None, inputs: Sequence[Path]) -> list[Export]:
    """A file that is named twice is written once."""
    named = export_paths(paths)
    return list({os.path.realpath(path): check_export(path, inputs) for path in named}.values())


def check_speech(exports: Iterable[Export], speaks: bool) -> None:
    for target in exports:
        if (target.needs_sound or target.needs_words) and not speaks:
            raise InputError(f"{target.path}: there is no speech to export. Give --audio or --text.")


def _words(stages: Stages, performance: Performance, notices: list[str]) -> list[Word]:
    if performance.spoken:
        return performance.spoken.words
    assert performance.sound
    heard = performance.heard
    if heard is None:
        with closing(performance.sound.chunks()) as chunks:
            heard = stages.animator().animate(chunks, None, seed=0).phonemes
    with closing(performance.sound.chunks()) as chunks:
        return stages.transcriber().transcribe(chunks, heard, notices)


def write_exports(
    stages: Stages, exports: Sequence[Export], performance: Performance, avatar: Avatar | None, notices: list[str]
) -> list[Path]:
    if not exports:
        return []
    words = _words(stages, performance, notices) if any(target.needs_words for target in exports) else None
    motion, sound = performance.motion, performance.sound
    return [export(one.path, motion, rig=stages.rig(), avatar=avatar, sound=sound, words=words) for one in exports]
