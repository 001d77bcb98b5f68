"""Puts English's written forms into words: "$5/mo", "12/31", "30ml", "World War II".

wetext says years, times, fractions and units. It misreads much else, such as "$9.99", "1960s" and "12/31", and fails
on some signs, so these rules tell what each form is, and hand it only those. Plain numbers are left to the phonemiser.
"""

import functools
import re
from collections.abc import Callable

from talkinghead.speech import signs
from talkinghead.speech.english import amounts, dates, names
from talkinghead.speech.english.context import Match


def in_words(text: str, day_first: bool) -> str:
    """`text` has a word on each line, and keeps its lines. With `day_first`, 3/4/2030 is in April."""
    text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), text)  # those of other scripts
    # Each rule sees what those before it have left: a date before its dashes are ranges, and a year after its units.
    rules = [*names.RULES, *dates.rules(day_first), *amounts.RANGES, *dates.TIMES, *amounts.rules(day_first)]
    for pattern, said in [*rules, dates.YEARS]:
        text = re.sub(pattern, functools.partial(_on_its_lines, said), text)
    return text


def _on_its_lines(said: str | Callable[[Match], str], match: Match) -> str:
    words = match.expand(said) if isinstance(said, str) else said(match)
    return signs.spread(words, match[0].count("\n") + 1)
