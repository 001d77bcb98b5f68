"""Which voice is meant. A `str` is always a name on the hub, and only a `Path` is ever opened as a file."""

import os
from importlib.util import find_spec
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input
from talkinghead.core.models import hub
from talkinghead.core.voice_names import parse_voice_name

REPOSITORY = "rhasspy/piper-voices"


def parse_voice(value: StrPath) -> str | Path:
    """A name, or the path of an .onnx file. Only for what the machine's own user gives."""
    if not isinstance(value, os.PathLike) and not str(value).lower().endswith(".onnx"):
        return parse_voice_name(value)
    return voice_files(Path(value))[0]


def voice_files(voice: str | Path) -> tuple[Path, Path]:
    """The network and its settings."""
    if isinstance(voice, Path):
        model, settings = check_input(voice), Path(f"{voice}.json")
        if not settings.exists():
            raise InputError(f"{settings}: no such file. A Piper voice needs it beside the .onnx.")
        return model, check_input(settings)
    name = parse_voice_name(voice)
    locale, speaker, quality = name.split("-")
    stem = f"{locale.split('_')[0]}/{locale}/{speaker}/{quality}/{name}.onnx"
    cure = "Check its name and the connection, or give --voice a local .onnx file."
    settings, model = hub.fetch(REPOSITORY, [f"{stem}.json", stem], f"the voice {name}", cure)
    return model, settings


def check_installed() -> None:
    if not all(find_spec(package) for package in ("piper", "onnx", "wetext", "py3langid")):
        raise InputError(
            "reading a text needs Piper, which is optional because it is GPL. "
            "Run pip install '.[text]' in the project's folder, or give only --audio."
        )
