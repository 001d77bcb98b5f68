"""Puts signs into words. The phonemiser passes over many in silence, and "2^3" would be "two three"."""

import re
import unicodedata
from collections.abc import Callable

from talkinghead.core.errors import InputError

_EMPHASIS = re.compile(r"(?<![\w)*])(\*{1,3}|_{1,3}|~~|`+)(?=[^\s*])(.{1,500}?)(?<=[^\s*])\1(?![\w(*])", re.DOTALL)
_LOOKALIKES = str.maketrans("\u2217\u22c5\u2219\u2715\u2716\u2795\u2796\u2797", "*··\u00d7\u00d7+\u2212÷")
_FIRST_PICTOGRAPH = "\u2600"
_NUMBER = r"[$£€]?\d+(?:[.,]\d+)*%?"
_DASH = re.compile(rf"(?<![\w.,-])({_NUMBER})(\n?)(--?|\u2013)(\n?)(?=({_NUMBER})(?![\d-]))")
_SUM = re.compile(r"[=+*\u00d7÷^]|\bequals\b|\bwhat(?:'s|\nis)\b", re.IGNORECASE)
_POWER = re.compile(r"(?<![^\W\d]{3})(?<=[\w)])[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_AMONG_WORDS = re.compile(r"(?<=[^\W_])\s*([^\w\s])(?=\s*[^\W_])|([^\w\s])(?=\d)|(?<=\d)([^\w\s])")
_LEFT, _RIGHT = r"[\d)%]|\b[^\W\d]", r"[-$£€.]?\d|\(|[^\W\d]\b"  # a number, a bracket or a variable
# What comes before, the sign, what follows, its English, and the sign that the voices of other languages may know.
_SIGNS = [
    (r"\d", "_", r"\d", "", ""),
    (_LEFT, r"\n?\*\*\n?", _RIGHT, " to the power of ", "^"),
    (r"[^\W_]|\)", r"\n?\^\n?", r"[^\W_]|[(-]", " to the power of ", "^"),
    (_LEFT, r"\n?[*·]\n?", _RIGHT, " times ", "\u00d7"),
    (r"\w\n", r"\*", r"\n\w", " times ", "\u00d7"),
    (r"\w{3}|\d", r"\*", r"\w", " times ", None),
    (r"\d|\b[A-Z]", r"[*★⭐]", "", " star ", None),
    (r"[\w)]", r"\n?[-=]>\n?", r"[\w(]", " to ", "→"),
    ("", "<=", "", " less than or equal to ", "≤"),
    ("", ">=", "", " greater than or equal to ", "≥"),
    ("", "<", r"\n?[-$£€.(]?\w", " less than ", "<"),
    ("", ">", r"\n?[-$£€.(]?\w", " greater than ", ">"),
    (r"\d", r"\n?(?:~|\.\.)", r"\n?\d", " to ", None),
    ("", "~", r"\n?[$£€]?\d", " about ", "≈"),
    (r"(?<!\S)|[(=]", r"[-\u2013]", r"[$£€]?\d", " minus ", "\u2212"),
    (_LEFT, r"\n-\n", r"[^\W\d]\n?[=+*]", " minus ", "\u2212"),
    (r"\d", "\u2044", r"\d", " over ", "/"),
    (r"\d", "‰", "", " per mille ", "‰"),
    (r"(?<![\w'])\d", "['\u2019\u2032]", r"\d\d?[\"”\u2033]", " foot ", None),
    (r"\w", r"\|", r"\w", " bar ", None),
]


def without_markup(text: str) -> str:
    text = _EMPHASIS.sub(r"\2", _EMPHASIS.sub(r"\2", text.translate(_LOOKALIKES)))  # one may lie within another
    return re.sub(r"<(/?[a-z]+/?)>", r" \1 ", text)


def with_dashes(text: str, language: str) -> str:
    return _DASH.sub(lambda match: _dash(match, language), text)


def spread(words: str, lines: int) -> str:
    """Those words on so many lines. The first line takes those that are over."""
    if words.count("\n") == lines - 1:
        return words
    parts = words.split()
    over = max(len(parts) - lines, 0) + 1
    return "\n".join([" ".join(parts[:over]), *parts[over:], *[""] * lines][:lines])


def in_words(text: str, language: str, is_mute: Callable[[str], bool]) -> str:
    """`text` has a word on each line, and keeps its lines. A sign that this voice would leave out is refused."""
    text = with_dashes(text, language)
    if language == "en":
        text = _POWER.sub(_power, text)
    for before, sign, after, english, other in _SIGNS:
        if (said := english if language == "en" else other) is not None:
            text = _replaced(text, f"({before})({sign})(?={after})", said)
    text = "".join(" " if letter in "*_`~|" or _is_picture(letter) else letter for letter in text)
    for sign in dict.fromkeys(map("".join, _AMONG_WORDS.findall(text))):
        if (unicodedata.category(sign) == "Sm" or sign in "^‰") and is_mute(sign):
            raise InputError(f"text: this voice would leave out the sign {sign!r}. Write it in words.")
    return text


def _replaced(text: str, pattern: str, said: str) -> str:
    """A sign that stood on a line of its own still does."""
    return re.sub(pattern, lambda match: match[1] + re.sub(r"[^\n]+", said, match[2]), text)


def _dash(match: re.Match[str], language: str) -> str:
    """Between two numbers it is a range, unless it is part of a sum or of a telephone number."""
    first, before, dash, after, second = match.groups()
    low, high = (float(re.sub(r"\D", "", number.partition(".")[0])) for number in (first, second))
    near = match.string[max(match.start() - 8, 0) : match.end() + len(second) + 8]
    if bool(before) != bool(after) or re.fullmatch(r"\d{3}-\d{4}", first + dash + second):
        return match[0]
    if _SUM.search(near) or (before and dash == "-" and low >= high):
        return f"{first}{before} \u2212 {after}"
    return f"{first}{before} to {after}" if language == "en" else match[0]


def _power(match: re.Match[str]) -> str:
    power = unicodedata.normalize("NFKC", match[0])
    return {"2": " squared ", "3": " cubed "}.get(power, f" to the power of {power} ")


def _is_picture(letter: str) -> bool:
    return letter >= _FIRST_PICTOGRAPH and unicodedata.category(letter) in ("So", "Sk", "Co", "Cn")
