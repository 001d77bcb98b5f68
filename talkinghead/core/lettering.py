"""Which text a watermark can show, and the font that shows it."""

import importlib.util
import unicodedata
from pathlib import Path

from PIL import ImageFont, features

from talkinghead.core.errors import InputError

MAX_CHARACTERS = 80

_RIGHT_TO_LEFT = {"R", "AL"}
_NO_CHARACTER = "\uffff"  # so it is drawn as the box that stands for any missing one


def font_file() -> Path:
    """Matplotlib ships this font, so it is the same on every machine. Importing Matplotlib would be slow."""
    spec = importlib.util.find_spec("matplotlib")
    if spec is None or spec.origin is None:
        raise ImportError("No module named 'matplotlib'")
    return Path(spec.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans-Bold.ttf"


def parse_watermark(value: object) -> str:
    """One line that the font can draw."""
    if not isinstance(value, str):
        raise InputError(f"watermark must be text, not a {type(value).__name__}.")
    text = " ".join(unicodedata.normalize("NFC", value).split())
    if len(text) > MAX_CHARACTERS:
        raise InputError(f"watermark has {len(text)} characters, and the limit is {MAX_CHARACTERS}. Shorten it.")
    font = ImageFont.truetype(font_file(), 32, layout_engine=ImageFont.Layout.BASIC)
    for character in text:
        if _glyph(font, character) == _glyph(font, _NO_CHARACTER) or unicodedata.category(character) in ("Cc", "Co"):
            raise InputError(
                f"watermark: the font has no {character!r} (U+{ord(character):04X}). "
                "Use Latin, Greek, Cyrillic, Armenian, Georgian, Hebrew or Arabic letters."
            )
    if not any(unicodedata.category(character)[0] in "LNPS" for character in text):
        raise InputError("watermark has nothing that would show. Give some letters.")
    if any(unicodedata.bidirectional(character) in _RIGHT_TO_LEFT for character in text) and not _can_shape():
        raise InputError(
            "watermark: right-to-left text needs the FriBiDi library. On Debian or Ubuntu, run: apt install libfribidi0"
        )
    return text


def _glyph(font: ImageFont.FreeTypeFont, character: str) -> bytes:
    return bytes(font.getmask(character))


def _can_shape() -> bool:
    return bool(features.check("raqm"))
