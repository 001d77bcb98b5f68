"""From a row and the command's flags to what the engine takes."""

import os
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from talkinghead.apps.batch.columns import INPUTS, OPTIONS, SINCE_0_3, Row, as_typed, check_cell, if_yours
from talkinghead.apps.batch.names import output_name
from talkinghead.core.colour import parse_colour
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.speakers import parse_speakers
from talkinghead.core.values import is_original
from talkinghead.face.markfile import is_face_alignment
from talkinghead.formats.export import SUFFIXES
from talkinghead.pipeline.exports import by_speaker
from talkinghead.pipeline.plan import default_output

Inputs = dict[str, Path | str]  # by column. A `Path` is a file, and a `str` is a word, such as a colour

SETTINGS = ".json"  # after the name of a voice's file, and of its column
_SPEECH = ("audio", "text", "idle", "speaker")
# The flags that a row's own cell sets aside. A row's text may be for the voices that --speaker gives.
_SET_ASIDE = dict.fromkeys(_SPEECH, _SPEECH) | {"text": ("audio", "idle"), "image": ("video",), "video": ("image",)}


@dataclass(frozen=True, eq=False)
class RowJob:
    row: int
    options: Options
    inputs: Inputs
    output: str | None  # relative to the batch's folder, as the exports are. A folder's name ends in a slash
    exports: tuple[str, ...]
    unnamed: tuple[str, ...] = ()  # the video, if it has its default name, and the exports that are named after it
    digests: dict[str, str] = field(default_factory=dict)  # of `paths`, once they have been read
    thumbnail: str | None = None

    @property
    def paths(self) -> dict[str, Path]:
        return paths_of(self.inputs)

    @property
    def written_exports(self) -> tuple[str, ...]:
        faces = Files.of(self.inputs).speaker or ()
        return tuple(file for name in self.exports for file in by_speaker(name, faces).values() or [name])

    @property
    def outputs(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.output, *self.written_exports, self.thumbnail)))

    def numbered(self, number: int) -> "RowJob":
        """With other default names: face_line_2.mp4 and face_line_2.srt."""
        stem = PurePosixPath(self.unnamed[0]).stem
        new = {name: f"{stem}_{number}{name.removeprefix(stem)}" for name in self.unnamed}
        output, thumbnail = (name and new.get(name, name) for name in (self.output, self.thumbnail))
        exports = tuple(new.get(name, name) for name in self.exports)
        return replace(self, output=output, exports=exports, thumbnail=thumbnail, unnamed=tuple(new.values()))


def paths_of(inputs: Inputs) -> dict[str, Path]:
    """Every file that is read."""
    paths = {name: value for name, value in inputs.items() if isinstance(value, Path)}
    voices = {name: path for name, path in paths.items() if path.suffix.lower() == ".onnx"}
    return paths | {name + SETTINGS: Path(f"{path}{SETTINGS}") for name, path in voices.items()}


def read_inputs(row: Row, defaults: Mapping[str, str], folder: Path) -> Inputs:
    """A cell's path starts from the list's `folder`, and a flag's from the current one. Nothing is refused yet."""
    flags, inputs = _standing(row, defaults), Inputs()
    for cells, base in ((flags, Path()), (row.cells, folder)):
        inputs |= {name: _input(name, cell, base) for name, cell in cells.items() if name in INPUTS}
    if inputs.pop("speaker", None):
        given, base = flags | row.cells, folder if "speaker" in row.cells else Path()
        with suppress(InputError):
            for face, source in (parse_speakers(given["speaker"]) or {}).items():
                inputs[f"speaker_{face}"] = _input("voice" if "text" in given else "audio", source, base)
    return inputs


def read_job(
    row: Row, defaults: Mapping[str, str], inputs: Inputs, usual_suffix: Callable[[Inputs], str] = lambda _: ".mp4"
) -> RowJob:
    if row.fault:
        raise InputError(row.fault)
    for name, cell in row.cells.items():
        check_cell(name, cell)
    defaults, typed = _standing(row, defaults), {name: _typed(name, cell) for name, cell in row.cells.items()}
    given, files = defaults | row.cells, Files.of(inputs)
    options = Options.parse(**{name: cell for name, cell in typed.items() if name in OPTIONS})
    options = options.over({name: value for name, value in defaults.items() if name in OPTIONS})
    output, thumbnail = given.get("output"), given.get("thumbnail")
    exports = [name for part in given.get("export", "").split("|") if (name := part.strip())]
    if files.subject is None and (output or thumbnail or not exports):
        raise InputError("a video needs a portrait. Fill in the image column, or give --image FILE for all rows.")
    Job(files, options)  # which refuses a row with nothing to perform, or with two things

    by_default = files.subject is not None and (not output or _is_suffix(output))
    if by_default:
        output = default_output(files, options).stem + (output or usual_suffix(inputs))
    output = output and output_name(output)
    bare = [name for name in exports if name.lower() in SUFFIXES] + [*filter(_is_suffix, [thumbnail or ""])]
    beside = {name: _beside(output, name) for name in bare}
    names = tuple(dict.fromkeys(output_name(beside.get(name, name)) for name in exports))
    own = [file for name in beside.values() for file in by_speaker(name, files.speaker or ()).values()]
    unnamed = (output, *beside.values(), *own) if output and by_default else ()
    thumbnail = thumbnail and output_name(beside.get(thumbnail, thumbnail))
    return RowJob(row.number, options, inputs, output, names, unnamed, thumbnail=thumbnail)


def _typed(name: str, cell: str) -> str:
    """A refusal of a column that may be the user's own says so."""
    try:
        if name == "speaker":
            parse_speakers(cell)
        elif name in OPTIONS:
            Options.parse(**{name: (cell := as_typed(name, cell))})
    except InputError as error:
        raise InputError(f"{error} {if_yours(name)}" if name in SINCE_0_3 else str(error)) from None
    return cell


def _standing(row: Row, defaults: Mapping[str, str]) -> dict[str, str]:
    """The flags that apply to this row: not those that its own cells replace, or that it has no use for."""
    aside = {flag for name in row.cells for flag in _SET_ASIDE.get(name, ())}
    has = (defaults.keys() - aside) | row.cells.keys()
    is_spoken = "text" in has and "audio" not in has
    usable = {
        "voice": is_spoken and "speaker" not in has,
        "speed": is_spoken,
        "lexicon": "text" in has,
        "captions": "idle" not in has,
        "drive_parts": "drive" in has,
        "thumbnail": "image" in has or "video" in has,
    }
    return {name: value for name, value in defaults.items() if name not in aside and usable.get(name, True)}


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
        case "mannerisms" | "logo" | "lexicon":
            return is_original(text)
    return False


def _is_suffix(name: str) -> bool:
    return name.startswith(".") and name[1:].isalnum()


def _beside(output: str | None, suffix: str) -> str:
    if output is None:
        raise InputError(f"the export {suffix} is named after the video, and there is none. Give its whole name.")
    return (output[:-1] if output.endswith("/") else output.removesuffix(PurePosixPath(output).suffix)) + suffix
