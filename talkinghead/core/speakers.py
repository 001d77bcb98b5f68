"""Who says what in a conversation, as `--speaker FACE=SOURCE` gives it."""

import re
from collections.abc import Mapping
from typing import Any

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.values import whole_number

MAX_SPEAKERS = 8

Speakers = dict[int, Any]  # by face, counting from 1 at the left: a recording, or a voice


def parse_speakers(value: object) -> Speakers | None:
    """Of a mapping, of a list of FACE=SOURCE, or of one text with | between them."""
    if value is None:
        return None
    if isinstance(value, Mapping):
        pairs = list(value.items())
    else:
        texts = value if isinstance(value, list | tuple) else [value]
        # A file's name may hold a bar too.
        pairs = [_pair(part) for text in texts for part in re.split(r"\|(?=\s*\d+\s*=)", str(text).rstrip("| "))]
    if not 0 < len(pairs) <= MAX_SPEAKERS:
        raise InputError(f"a conversation has 1 to {MAX_SPEAKERS} speakers, not {len(pairs)}.")
    speakers = Speakers()
    for face, source in pairs:
        if (number := whole_number("a speaker's face", face, 1, 999)) in speakers:
            raise InputError(f"face {number} is given two speakers. Keep one.")
        if source is None:
            raise InputError(f"speaker {number} has nothing to say. Give a recording, or with --text a voice.")
        speakers[number] = source
    return dict(sorted(speakers.items()))


def speaker_face(name: str) -> int | None:
    """Of a name such as `speaker_2`, which stands for one speaker where each file needs a name of its own."""
    return int(found[1]) if (found := re.fullmatch(r"speaker_([1-9][0-9]{0,2})", name)) else None


def _pair(text: str) -> tuple[str, str]:
    face, _, source = text.partition("=")
    if not source.strip():
        raise InputError(f"speaker must be FACE=SOURCE, such as 1=left.wav or 2=john, not {shown(text)}.")
    return face, source.strip()
