"""The names of voices, as people type them."""

import difflib
import re

from talkinghead.core.errors import InputError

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
