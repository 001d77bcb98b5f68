"""What the rules share: their patterns, the words around a form, and wetext."""

import functools
import re
from collections.abc import Callable

import wetext

Match = re.Match[str]
Rule = tuple[str, str | Callable[[Match], str]]  # a pattern, and what is said for it

NUMBER = r"(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)"
START, END = r"(?<![\w.,:/])", r"(?![\w/]|[.,:]\d)"


@functools.lru_cache(4096)
def normalised(form: str) -> str:
    return wetext.normalize(form, lang="en", operator="tn")


def follows(match: Match, words: str) -> bool:
    return bool(re.search(rf"(?i)\b(?:{words})[\s-]*$", match.string[max(match.start() - 20, 0) : match.start()]))


def nth(number: str | int) -> str:
    value = int(number)
    return f"{value}{'th' if 10 < value % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(value % 10, 'th')}"
