"""How words are to be said: for each, a respelling such as noo-VAY-ah, or IPA between slashes."""

import json
import os
import unicodedata
from collections.abc import Mapping

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, naming
from talkinghead.core.files.text import read_text
from talkinghead.core.names import shown

MAX_BYTES, MAX_ENTRIES, MAX_LENGTH = 1_000_000, 5000, 100
EXAMPLE = "Nuvéa = noo-VAY-ah"
_SEPARATORS = ("=", "\t", ": ", ";", ",")  # the first that a line holds: it may come from a spreadsheet, or be YAML

Lexicon = dict[str, str]


def read_lexicon(source: StrPath | Mapping[str, str]) -> Lexicon:
    if isinstance(source, str | os.PathLike):
        text = read_text(source, max_bytes=MAX_BYTES, what="lexicon")
        with naming(str(source)):
            return parse_lexicon(text)
    with naming("lexicon"):
        return _checked(source)


def parse_lexicon(text: str) -> Lexicon:
    """Of one entry on each line, or of a JSON object."""
    if text.lstrip().startswith("{"):
        try:
            entries = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(f"not valid JSON. Check its brackets, or write lines such as {EXAMPLE!r}.") from None
        return _checked(entries)
    lexicon = Lexicon()
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        separator = next((mark for mark in _SEPARATORS if mark in line), None)
        if not line.strip(",;") or line == "#" or line.startswith("# "):  # "#ad" is a word
            continue
        with naming(f"line {number}"):
            if separator is None:
                raise InputError(f"{shown(line)} does not tell how it is said. Write it like {EXAMPLE!r}.")
            written, _, said = line.partition(separator)
            written, said = entry(written, said.rstrip(separator))
            if lexicon.setdefault(written, said) != said:
                raise InputError(f"{shown(written)} is given twice. Keep one.")
    return _checked(lexicon)


def entry(written: object, said: object) -> tuple[str, str]:
    if not isinstance(written, str) or not isinstance(said, str):
        raise InputError(f"a word and how it is said must both be text, as in {EXAMPLE!r}.")
    word, saying = (" ".join(unicodedata.normalize("NFC", part).split()).strip('"“” ') for part in (written, said))
    if not word or not any(map(str.isalnum, saying)) or not (word + saying).isprintable():
        raise InputError(f"{shown(f'{word}={saying}')} needs a word and how it is said, as in {EXAMPLE!r}.")
    if max(len(word), len(saying)) > MAX_LENGTH:
        raise InputError(f"the entry for {shown(word)} is longer than {MAX_LENGTH} characters. Shorten it.")
    return word, saying


def _checked(entries: object) -> Lexicon:
    if not isinstance(entries, Mapping):
        raise InputError(f"give a file or a dict of words and how they are said, not a {type(entries).__name__}.")
    if len(entries) > MAX_ENTRIES:
        raise InputError(f"{len(entries):,} entries are more than the limit of {MAX_ENTRIES:,}. Give fewer.")
    return dict(entry(written, said) for written, said in entries.items())
