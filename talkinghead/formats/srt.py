"""SubRip captions from timed words."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.words import Word

LINE_COLUMNS = 42  # what broadcasters allow; a caption has two lines at most
MAX_SECONDS = 6.0
MIN_SECONDS = 1.0  # a shorter caption lingers, unless the next one is due
PAUSE_SECONDS = 0.7
_SENTENCE_END = re.compile(r"[.!?…。\uff01\uff1f؟।][\"'”\u2019»)\]]*$")
_CLAUSE_END = re.compile(r"[,;:—、\uff0c،][\"'”\u2019»)\]]*$")
_NO_END = re.compile(r"(Mr|Mrs|Ms|Dr|Prof|St|vs|[A-HJ-Z]|(\w\.)+\w)\.")  # titles, initials and "e.g."
_LEANS_FORWARD = frozenset({"a", "an", "the", "of", "to", "in", "on", "at", "for", "with", "and", "or", "but", "my"})
# SubRip has no escapes. Players obey <tags>, {\codes} and \N, and take --> for a new caption, but only when they
# are unbroken: a word joiner, which has no width, breaks them.
_MARKUP = re.compile(r"<(?=\S)|\{|\\|&(?=#?\w+;)|--(?=>)")
_JOINER = "\u2060"


def write(path: Path, words: Sequence[Word], seconds: float) -> None:
    """Captions of up to two lines. None lingers past `seconds`, the length of the take."""
    captions = [caption for sentence in _sentences(_checked(words)) for caption in _captions(sentence)]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        shown_until = 0
        for number, caption in enumerate(captions, 1):
            spoken_until = max(word.end for word in caption)
            limit = captions[number][0].start if number < len(captions) else max(seconds, spoken_until)
            start = max(round(1000 * caption[0].start), shown_until)
            shown_until = max(round(1000 * min(max(spoken_until, caption[0].start + MIN_SECONDS), limit)), start + 1)
            text = _MARKUP.sub(rf"\g<0>{_JOINER}", "\n".join(map(_joined, _lines(caption))))
            file.write(f"{number}\n{_clock(start)} --> {_clock(shown_until)}\n{text}\n\n")


def _checked(words: Sequence[Word]) -> list[Word]:
    """In order, on one line each, and none longer than a line."""
    checked = []
    for word in words:
        if not 0 <= word.start <= word.end < math.inf:
            raise InputError(f"the word {word.text[:40]!r} runs from {word.start} to {word.end} s. Give true times.")
        text = "".join(" " if unicodedata.category(letter) in ("Cc", "Cs") else letter for letter in word.text)
        pieces = [piece for part in text.split() for piece in _cut(part)]
        step = (word.end - word.start) / max(len(pieces), 1)
        checked += [Word(word.start + n * step, word.start + (n + 1) * step, text) for n, text in enumerate(pieces)]
    return sorted(checked, key=lambda word: word.start)


def _cut(text: str) -> list[str]:
    """Chinese and Japanese have no spaces, so one "word" may be a whole sentence."""
    size = LINE_COLUMNS // 2
    if _columns(text) <= LINE_COLUMNS or not _is_wide(text[0]):
        return [text]
    return [text[start : start + size] for start in range(0, len(text), size)]


def _sentences(words: list[Word]) -> Iterator[list[Word]]:
    first = 0
    for after, word in enumerate(words, 1):
        ends = _SENTENCE_END.search(word.text[-8:]) and not _NO_END.fullmatch(word.text[:12])
        if after == len(words) or ends or words[after].start - word.end > PAUSE_SECONDS:
            yield words[first:after]
            first = after


def _captions(sentence: list[Word]) -> list[list[Word]]:
    """The cheapest split: few captions, of like length, that end where a reader would pause."""
    costs, starts = [0.0], [0]
    for end in range(1, len(sentence) + 1):
        choices = []
        for start in range(end - 1, -1, -1):
            words = sentence[start:end]
            if len(words) > 1 and (words[-1].end - words[0].start > MAX_SECONDS or not _fits(words)):
                break
            unused = 1 - _columns(_joined(words)) / (2 * LINE_COLUMNS)
            choices.append((costs[start] + 1 + unused**2 + _break_cost(words[-1]), start))
        cost, start = min(choices)
        costs.append(cost)
        starts.append(start)
    captions, end = [], len(sentence)
    while end:
        captions.append(sentence[starts[end] : end])
        end = starts[end]
    return captions[::-1]


def _fits(words: list[Word]) -> bool:
    lines, used = 1, -1
    for word in words:
        width = _columns(word.text)
        lines, used = (lines, used + 1 + width) if used + 1 + width <= LINE_COLUMNS else (lines + 1, width)
    return lines <= 2


def _lines(words: list[Word]) -> list[list[Word]]:
    if len(words) == 1 or _columns(_joined(words)) <= LINE_COLUMNS:
        return [words]

    def cost(at: int) -> tuple[bool, float]:
        first, second = _columns(_joined(words[:at])), _columns(_joined(words[at:]))
        return max(first, second) > LINE_COLUMNS, abs(first - second) / LINE_COLUMNS + _break_cost(words[at - 1])

    at = min(range(1, len(words)), key=cost)
    return [words[:at], words[at:]]


def _break_cost(before: Word) -> float:
    if _CLAUSE_END.search(before.text[-8:]):
        return 0
    return 1 if before.text.lower() in _LEANS_FORWARD or _NO_END.fullmatch(before.text[:12]) else 0.5


def _joined(words: list[Word]) -> str:
    text = words[0].text
    for word in words[1:]:
        text += word.text if _is_unspaced(text[-1]) and _is_unspaced(word.text[0]) else f" {word.text}"
    return text


def _is_wide(letter: str) -> bool:
    return unicodedata.east_asian_width(letter) in ("W", "F")


def _is_unspaced(letter: str) -> bool:
    return "\u3000" <= letter <= "\u30ff" or "\u3400" <= letter <= "\u9fff" or "\uff00" <= letter <= "\uff60"


def _columns(text: str) -> int:
    return len(text) if text.isascii() else len(text) + sum(map(_is_wide, text))


def _clock(milliseconds: int) -> str:
    seconds, milliseconds = divmod(milliseconds, 1000)
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02},{milliseconds:03}"
