"""The names of voices and languages, as people type them."""

import difflib
import re
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown

# All three were trained on recordings in the public domain.
VOICES = {"ljspeech": "en_US-ljspeech-medium", "john": "en_US-john-medium", "cori": "en_GB-cori-high"}
DEFAULT_VOICE = VOICES["ljspeech"]
# Each one's model card gives a licence that allows commercial use. docs/words.md lists them.
LANGUAGES = {
    "en": DEFAULT_VOICE,
    "en_GB": VOICES["cori"],
    "ar": "ar_JO-clartts-medium",
    "bn": "bn_BD-google-medium",
    "de": "de_DE-thorsten-medium",
    "es": "es_ES-davefx-medium",
    "fr": "fr_FR-siwis-medium",
    "it": "it_IT-serena-medium",
    "nl": "nl_BE-rdh-medium",
    "pl": "pl_PL-gosia-medium",
    "pt": "pt_BR-faber-medium",
    "ru": "ru_RU-dmitri-medium",
    "ur": "ur_PK-aegis_female-medium",
    "vi": "vi_VN-vais1000-medium",
    "zh": "zh_CN-chaowen-medium",
}
KNOWN_VOICES = frozenset({*VOICES.values(), *LANGUAGES.values()})
LANGUAGE_NAMES = {
    "ar": "Arabic", "bn": "Bengali", "de": "German", "en": "English", "es": "Spanish", "fr": "French", "hi": "Hindi",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "pl": "Polish",
    "pt": "Portuguese", "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish", "uk": "Ukrainian",
    "ur": "Urdu", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
_CODES = {name.lower(): code for code, name in LANGUAGE_NAMES.items()}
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


def parse_language(value: object) -> str:
    """Such as "es" or "pt_BR", from a code or an English name."""
    text = str(value).strip().lower()
    if not (code := re.fullmatch(r"([a-z]{2,3})(?:[_-]([a-z]{2}))?", _CODES.get(text, text))):
        raise InputError(f"language must be a code such as en, es or pt-BR, not {shown(value)}.")
    return f"{code[1]}_{code[2].upper()}" if code[2] else code[1]


def language_of(name: str) -> str:
    """Of a voice's full name or a language's code, without the region."""
    return name.partition("_")[0]


def voice_for(voice: str | Path | None, language: str | None) -> str | Path:
    """The voice that was named, or else the language's own."""
    if isinstance(voice, str) and language and language_of(voice) != language_of(language):
        raise InputError(f"the voice {voice} does not speak the language {language}. Give only one of the two.")
    if voice or language is None:
        return voice or DEFAULT_VOICE
    if found := LANGUAGES.get(language, LANGUAGES.get(language_of(language))):
        return found
    raise InputError(
        f"no voice whose licence allows commercial use is known for the language {language}. Choose from "
        f"{', '.join(sorted(set(map(language_of, LANGUAGES))))}, or give --voice a Piper voice whose licence suits you."
    )
