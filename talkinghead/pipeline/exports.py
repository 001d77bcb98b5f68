"""From a performance to the files that carry it elsewhere."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath
from talkinghead.core.take.motion import Phoneme
from talkinghead.core.words import Word
from talkinghead.formats.export import Export, check_export
from talkinghead.media.audio import Recording

if TYPE_CHECKING:
    from talkinghead.motion.generate import Animator
    from talkinghead.speech.transcribe import Transcriber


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


def heard_words(
    sound: Recording, heard: list[Phoneme] | None, animator: Animator, transcriber: Transcriber, notices: list[str]
) -> list[Word]:
    """`heard` are the sound's phonemes, if they are known."""
    if heard is None:
        with closing(sound.chunks()) as chunks:
            heard = animator.animate(chunks, None, seed=0).phonemes
    with closing(sound.chunks()) as chunks:
        return transcriber.transcribe(chunks, heard, notices)
