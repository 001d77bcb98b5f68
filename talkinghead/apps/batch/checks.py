"""Refuses what can be refused without a network, by the engine's own checks. A file that rows share is read once."""

import os
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any, TypeVar

from talkinghead.apps.batch.job import RowJob, files_of
from talkinghead.apps.batch.names import place
from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.face.markfile import read_marks
from talkinghead.media.output import choose_output
from talkinghead.media.sequence import older_frames
from talkinghead.pipeline.exports import check_speech, choose_exports
from talkinghead.pipeline.inputs import Portrait, with_background
from talkinghead.pipeline.sources import Sources

Answer = TypeVar("Answer")

_OF_THE_PICTURE = ("image", "landmarks", "background")


class Checker:
    def __init__(self, out: Path, scratch: Path) -> None:
        """The engine checks an output by writing beside it, which is tried in `scratch`."""
        self._out, self._scratch = out, scratch
        self._answers: dict[Hashable, Any] = {}

    def check(self, job: RowJob) -> None:
        try:
            self._check(job)
        except InputError as error:
            raise InputError(str(error).replace(f"{self._scratch}{os.sep}", "")) from None

    def _check(self, job: RowJob) -> None:
        if job.output:
            choose_output(self._trial(job.output))
        exports = choose_exports([self._trial(name) for name in job.exports], [])
        for name in job.outputs:
            check_place(self._out, name)

        image, landmarks, background = map(job.inputs.get, _OF_THE_PICTURE)
        if image:
            size = self._once(("image", image), lambda: _size_of(image))
            if isinstance(landmarks, Path):
                self._once(("landmarks", landmarks, size), lambda: len(read_marks(landmarks, size)))
            if isinstance(background, Path):
                self._once(("background", background), lambda: _check_background(background))
        sources = {name: value for name, value in job.inputs.items() if name not in _OF_THE_PICTURE}
        key = (frozenset(sources.items()), job.options.idle, job.options.text is None)
        has_sound = self._once(key, lambda: Sources.open(job.options, files_of(sources), {}, []).sound is not None)
        check_speech(exports, has_sound or job.options.text is not None)

    def _trial(self, name: str) -> str:
        return f"{self._scratch / Path(name).name}{'/' if name.endswith('/') else ''}"

    def _once(self, key: Hashable, ask: Callable[[], Answer]) -> Answer:
        if key not in self._answers:
            try:
                self._answers[key] = ask()
            except InputError as error:
                self._answers[key] = InputError(str(error))  # without the frames, which hold pixels
        if isinstance(answer := self._answers[key], InputError):
            raise InputError(str(answer))
        return answer


def check_place(out: Path, name: str) -> Path:
    """The real path of an output, if it can be put there. Nothing is written to find out."""
    path, is_folder = place(out, name), name.endswith("/")
    if path.exists():
        if not (path.is_dir() if is_folder else path.is_file()) or not os.access(path, os.W_OK):
            raise InputError(f"{out / name}: what is there may not be replaced by this output. Choose another name.")
        if is_folder:
            older_frames(path)
    above = next(folder for folder in path.parents if os.path.lexists(folder))
    if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"{out / name}: {above} is not a folder that can be written. Choose another place.")
    return path


def _size_of(image: Path | str) -> tuple[int, int]:
    height, width = Portrait.read(image).pixels.shape[:2]
    return width, height


def _check_background(path: Path) -> None:
    # As text, a name that is no file gets the message that tells of colours too.
    with_background(Options(), path if os.path.lexists(path) else str(path.absolute()), [])
