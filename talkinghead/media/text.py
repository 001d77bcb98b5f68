"""Files that people type, however their editor or spreadsheet saved them."""

import codecs
import re

from talkinghead.errors import InputError
from talkinghead.media.files import StrPath, check_input

# UTF-32 comes first, because its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_WIDE = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")
_SAMPLE_BYTES = 4096
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f]")
_LINE_END = re.compile(r"\r\r?\n|[\r\x85\u2028\u2029]")  # CR CR LF is CR LF that was converted twice
_DOS_END = "\x1a"


def read_text(path: StrPath, *, max_bytes: int, what: str) -> str:
    """The file's text, with "\\n" for every line ending and no byte order mark.

    `what` names the kind of file in messages, without an article: "cue file".
    """
    source = check_input(path)
    with source.open("rb") as file:
        data = file.read(min(source.stat().st_size, max_bytes) + 1)
    if len(data) > max_bytes:
        limit = f"{max_bytes / 1e6:g} MB" if max_bytes >= 1e6 else f"{max_bytes / 1e3:g} kB"
        raise InputError(f"{source}: larger than the limit of {limit}. Give a shorter {what}.")
    text = _decoded(data)
    if text is None or _CONTROL.search(text := text.removesuffix(_DOS_END)):
        raise InputError(f"{source}: not a text file, or a damaged one. Save the {what} as plain text, in UTF-8.")
    # Joined files hold a mark at each join.
    return _LINE_END.sub("\n", text.replace("\ufeff", ""))


def _decoded(data: bytes) -> str | None:
    marked = [name for mark, name in _MARKS if data.startswith(mark)]
    if marked:
        encodings = marked[:1]
    elif b"\0" in data:
        # In the wrong byte order most text still decodes, but to Chinese: the right one shows the most ASCII.
        encodings = [max(_WIDE, key=lambda name: _ascii_share(data[:_SAMPLE_BYTES], name))]
    else:
        encodings = ["utf-8", "cp1252"]
    for encoding in encodings:
        try:
            return data.decode(encoding)
        except UnicodeDecodeError:
            continue
    return None


def _ascii_share(data: bytes, encoding: str) -> float:
    text = data.decode(encoding, "replace")
    return sum("\t" <= letter <= "~" for letter in text) / len(text)
