"""From a row and the command's flags to what the engine takes."""

import os
import unicodedata
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from talkinghead.apps.batch.columns import INPUTS, OPTIONS, Row, as_typed, check_cell
from talkinghead.apps.batch.names import output_name
from talkinghead.core.colour import parse_colour
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options, is_original
from talkinghead.face.markfile import is_face_alignment
from talkinghead.formats.export import SUFFIXES
from talkinghead.pipeline.job import default_output

Inputs = dict[str, Path | str]  # by column. A `Path` is a file, and a `str` is a word, such as a colour

VOICE_SETTINGS = "voice.json"
_SPEECH = ("audio", "text", "idle")


@dataclass(frozen=True, eq=False)
class RowJob:
    row: int
    options: Options
    inputs: Inputs
    output: str | None  # relative to the batch's folder, as the exports are. A folder's name ends in a slash
    exports: tuple[str, ...]
    unnamed: tuple[str, ...] = ()  # the video, if it has its default name, and the exports that are named after it
    digests: dict[str, str] = field(default_factory=dict)  # of `paths`, once they have been read

    @property
    def paths(self) -> dict[str, Path]:
        return paths_of(self.inputs)

    @property
    def outputs(self) -> tuple[str, ...]:
        return (self.output, *self.exports) if self.output else self.exports

    def numbered(self, number: int) -> "RowJob":
        """With other default names: face_line_2.mp4 and face_line_2.srt."""
        stem = PurePosixPath(self.unnamed[0]).stem
        new = {name: f"{stem}_{number}{name.removeprefix(stem)}" for name in self.unnamed}
        output, *exports = (new.get(name, name) for name in self.outputs)
        return replace(self, output=output, exports=tuple(exports), unnamed=tuple(new.values()))


def paths_of(inputs: Inputs) -> dict[str, Path]:
    """Every file that is read."""
    paths = {name: value for name, value in inputs.items() if isinstance(value, Path)}
    return paths | ({VOICE_SETTINGS: Path(f"{paths['voice']}.json")} if "voice" in paths else {})


def files_of(inputs: Mapping[str, Any]) -> Files:
    return Files(**inputs)


def read_inputs(row: Row, defaults: Mapping[str, str], folder: Path) -> Inputs:
    """A cell's path starts from the list's `folder`, and a flag's from the current one. Nothing is refused yet."""
    flags = {name: _input(name, value, Path()) for name, value in _standing(row, defaults).items() if name in INPUTS}
    return flags | {name: _input(name, cell, folder) for name, cell in row.cells.items() if name in INPUTS}


def read_job(
    row: Row, defaults: Mapping[str, str], inputs: Inputs, usual_suffix: Callable[[Inputs], str] = lambda _: ".mp4"
) -> RowJob:
    if row.fault:
        raise InputError(row.fault)
    for name, cell in row.cells.items():
        check_cell(name, cell)
    defaults, files = _standing(row, defaults), files_of(inputs)
    options = Options.parse(**{name: as_typed(name, cell) for name, cell in row.cells.items() if name in OPTIONS})
    options = options.over({name: value for name, value in defaults.items() if name in OPTIONS})
    Job(files, options)  # which refuses a row with nothing to perform, or with two things

    given = {**defaults, **row.cells}
    output, exports = (
        given.get("output"),
        [name for part in given.get("export", "").split("|") if (name := part.strip())],
    )
    if files.image is None and (output or not exports):
        raise InputError("a video needs a portrait. Fill in the image column, or give --image FILE for all rows.")
    by_default = files.image is not None and (not output or _is_suffix(output))
    if by_default:
        output = default_output(files, options).stem + (output or usual_suffix(inputs))
    output = output and output_name(output)
    beside = {name: _beside(output, name) for name in exports if name.lower() in SUFFIXES}
    names = tuple(dict.fromkeys(output_name(beside.get(name, name)) for name in exports))
    return RowJob(
        row.number, options, inputs, output, names, (output, *beside.values()) if output and by_default else ()
    )


def _standing(row: Row, defaults: Mapping[str, str]) -> dict[str, str]:
    """The defaults that apply to this row. Speech of its own sets the command's aside."""
    own_speech = not row.cells.keys().isdisjoint(_SPEECH)
    standing = {name: value for name, value in defaults.items() if not (own_speech and name in _SPEECH)}
    for name, needed in (("voice", "text"), ("drive_parts", "drive")):
        if needed not in standing and needed not in row.cells:
            standing.pop(name, None)
    return standing


def _input(name: str, text: str, folder: Path) -> Path | str:
    if _is_word(name, text):
        return text
    # A list may come from Windows, and macOS spells the accents of a file's name in another way than people type them.
    slashed = text.replace("\\", "/")
    spellings = (text, slashed, unicodedata.normalize("NFC", slashed), unicodedata.normalize("NFD", slashed))
    paths = [folder / (os.path.expanduser(one) if one.startswith("~/") else one) for one in dict.fromkeys(spellings)]
    return next((path for path in paths if os.path.lexists(path)), paths[0])


def _is_word(name: str, text: str) -> bool:
    match name:
        case "landmarks":
            return is_face_alignment(text)
        case "background":
            return is_original(text) or parse_colour(text) is not None
        case "voice":
            return not text.lower().endswith(".onnx")
        case "mannerisms":
            return is_original(text)
    return False


def _is_suffix(name: str) -> bool:
    return name.startswith(".") and name[1:].isalnum()


def _beside(output: str | None, suffix: str) -> str:
    if output is None:
        raise InputError(f"the export {suffix} is named after the video, and there is none. Give its whole name.")
    return (output[:-1] if output.endswith("/") else output.removesuffix(PurePosixPath(output).suffix)) + suffix
