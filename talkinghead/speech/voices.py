"""Which voice is meant. A `str` is always a name on the hub, and only a `Path` is ever opened as a file."""

import difflib
import os
import re
from importlib.util import find_spec
from pathlib import Path

from talkinghead import hub
from talkinghead.errors import InputError
from talkinghead.media.files import StrPath, check_input

REPOSITORY = "rhasspy/piper-voices"
# All three were trained on recordings in the public domain.
VOICES = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}
DEFAULT_VOICE = VOICES["ljspeech"]
_NAME = re.compile(r"([a-z]{2,3})[_-]([a-z]{2})-(\w{1,40})-(x_low|low|medium|high)")


def parse_voice_name(value: object) -> str:
    """A voice's full name. It is never a path, so it may come from a shared avatar or a remote client."""
    text = value.strip().lower() if isinstance(value, str) else ""
    if match := _NAME.fullmatch(VOICES.get(text, text).lower()):
        return f"{match[1]}_{match[2].upper()}-{match[3]}-{match[4]}"
    nearest = difflib.get_close_matches(text[:60], [*VOICES, *VOICES.values()], n=1)
    raise InputError(
        f"unknown voice {str(value)[:60]!r}. {f'Did you mean {nearest[0]!r}? ' if nearest else ''}"
        f"Use {', '.join(VOICES)}, or the full name of a Piper voice, such as de_DE-thorsten-medium."
    )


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
    if not all(find_spec(package) for package in ("piper", "onnx")):
        raise InputError(
            "speaking a text needs Piper, which is optional because it is GPL. "
            "Run pip install '.[text]' in the project's folder, or give --audio."
        )
