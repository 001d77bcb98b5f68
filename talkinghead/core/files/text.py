"""Files that people type: UTF-8, or UTF-16 with a byte order mark. The bytes of any other encoding are ambiguous."""

import io
from collections.abc import Generator, Iterable, Iterator
from functools import partial

import webencodings

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input, naming

_PIECE_BYTES = 1 << 20
_NOT_CONTROL = bytes([*range(0x09, 0x0E), *range(0x20, 0x100)])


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
    """Decodes a file's consecutive blocks."""
    refusal = InputError(
        f"not UTF-8 text. Save the {what} as plain text in UTF-8: "
        'under Save As, choose "CSV UTF-8" in a spreadsheet, or the encoding "UTF-8" in an editor.'
    )
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    try:
        for piece in webencodings.iter_decode(blocks, webencodings.UTF8, errors="strict")[0]:
            # A binary file, or UTF-16 without its mark, may be valid UTF-8. No text has control characters.
            if piece.encode().translate(None, _NOT_CONTROL):
                raise refusal
            yield newlines.decode(piece)
    except UnicodeDecodeError:
        raise refusal from None
    if last := newlines.decode("", final=True):
        yield last
