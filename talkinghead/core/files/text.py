"""Files that people type, however their editor or spreadsheet saved them."""

import codecs
import re
from collections.abc import Generator, Iterable, Iterator
from functools import partial
from itertools import chain

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input, naming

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
_PIECE_BYTES = 1 << 23
_NOT_CONTROL = bytes([*range(0x09, 0x0E), *range(0x20, 0x100)])
_OTHER_LINE_ENDS = "\r\x85\u2028\u2029"
_LINE_END = re.compile(rf"\r\r?\n|[{_OTHER_LINE_ENDS}]")  # CR CR LF is CR LF that was converted twice
_DOS_END = "\x1a"
_UNDECIDED = re.compile(rf"(?:\r{{0,2}}{_DOS_END}?)\Z")  # what these mean depends on what follows


def read_text(path: StrPath, *, max_bytes: int, what: str) -> str:
    """The file's text, with "\\n" for every line ending and no byte order mark.

    `what` names the kind of file in messages, without an article: "cue file".
    """
    source = check_input(path)
    with naming(source):
        return "".join(read_pieces(source, max_bytes=max_bytes, what=what))


def read_pieces(path: StrPath, *, max_bytes: int, what: str) -> Generator[str]:
    """The same a piece at a time, for a file that may be too large to hold. Its refusals do not name the file."""
    with open(path, "rb") as file:
        if file.seek(0, 2) > max_bytes:
            limit = f"{max_bytes / 1e6:g} MB" if max_bytes >= 1e6 else f"{max_bytes / 1e3:g} kB"
            raise InputError(f"larger than the limit of {limit}. Give a shorter {what}.")
        file.seek(0)
        yield from as_text(iter(partial(file.read, _PIECE_BYTES), b""), what)


def lines_of(pieces: Iterable[str], max_characters: int) -> Iterator[list[str]]:
    """The lines that each piece completes, without their endings."""
    unfinished = ""
    for piece in pieces:
        *lines, unfinished = (unfinished + piece).split("\n")
        if max(map(len, [unfinished, *lines])) > max_characters:
            raise InputError(f"a line is longer than the limit of {max_characters:,} characters. Is it the right file?")
        yield lines
    yield [unfinished]


def as_text(blocks: Iterable[bytes], what: str) -> Iterator[str]:
    """Decodes and cleans a file's consecutive blocks. The first one tells the encoding."""
    held = ""
    try:
        for piece in _decoded(iter(blocks)):
            text = held + piece.replace("\ufeff", "")  # joined files hold a mark at each join
            undecided = _UNDECIDED.search(text[-3:])
            held = undecided[0] if undecided else ""
            yield _cleaned(text.removesuffix(held))
        yield _cleaned(held.removesuffix(_DOS_END))
    except UnicodeError:
        raise InputError(f"not a text file, or a damaged one. Save the {what} as plain text, in UTF-8.") from None


def _cleaned(text: str) -> str:
    # A regular expression would take several times as long to find nothing.
    if text.encode().translate(None, _NOT_CONTROL):
        raise UnicodeError("control characters")
    return _LINE_END.sub("\n", text) if any(end in text for end in _OTHER_LINE_ENDS) else text


def _decoded(blocks: Iterator[bytes]) -> Iterator[str]:
    first = next(blocks, b"")
    known = _encoding(first)
    decoder = codecs.getincrementaldecoder(known or "utf-8")()
    for block in chain([first], blocks, [b""]):
        unfinished, _ = decoder.getstate()
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeDecodeError:
            if known:
                raise
            decoder = codecs.getincrementaldecoder(known := "cp1252")()
            text = decoder.decode(unfinished + block)
        yield text


def _encoding(start: bytes) -> str | None:
    """None for an encoding that extends ASCII, and has no mark."""
    marked = next((name for mark, name in _MARKS if start.startswith(mark)), None)
    if marked or b"\0" not in start:
        return marked
    if _ascii_share(start[:_SAMPLE_BYTES], "utf-8") > 0.9:  # plain text with a stray zero, which is damage
        return None
    # In the wrong byte order most text still decodes, but to Chinese: the right one shows the most ASCII.
    return max(_WIDE, key=lambda name: _ascii_share(start[:_SAMPLE_BYTES], name))


def _ascii_share(data: bytes, encoding: str) -> float:
    text = data.decode(encoding, "replace")
    return sum("\t" <= letter <= "~" for letter in text) / len(text)
