"""Finds the name that someone meant, however they spaced and capitalised it."""

import difflib
import functools
import re
import unicodedata
from collections.abc import Iterable

from talkinghead.core.errors import InputError

LONGEST = 40  # characters of someone's text that a message repeats


def folded(name: str) -> str:
    return re.sub(r"[\s_.\-\u2010-\u2015]+", "", unicodedata.normalize("NFKC", name)).casefold()


def shown(value: object) -> str:
    """Someone's text, short and on one line."""
    text = str(value)
    return repr(text if len(text) <= LONGEST else text[:LONGEST] + "...")


@functools.lru_cache(32)
def _spellings(known: tuple[str, ...]) -> dict[str, str]:
    return {folded(entry): entry for entry in known}


def find(name: str, known: Iterable[str], what: str) -> str:
    """The one of `known` that is spelt like `name`, or an error that offers the nearest."""
    spellings = _spellings(tuple(known))
    if (wanted := folded(name)) in spellings:
        return spellings[wanted]
    nearest = spellings[difflib.get_close_matches(wanted[:LONGEST], spellings, n=1, cutoff=0)[0]]
    choices = f" The choices are {', '.join(spellings.values())}." if len(spellings) < 10 else ""
    raise InputError(f"unknown {what} {shown(name)}. Did you mean {nearest!r}?{choices}")
