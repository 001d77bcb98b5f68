"""Cues and directions that sit on a word: `{on: "free", do: nod}`, `nod on "free"`. They get their times here."""

import difflib
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from talkinghead.core.directing.clauses import MAX_COUNT, parse_direction
from talkinghead.core.directing.cuefile import MAX_CUES
from talkinghead.core.directing.cues import Cue
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import naming
from talkinghead.core.names import shown
from talkinghead.core.words import EDGE, UNSPACED, Word

_WHICH = {"first": 0, "second": 1, "third": 2, "fourth": 3, "fifth": 4, "last": -1}
_ANCHOR = re.compile(
    r"\b(?P<link>on|at|from|to|until|till|after|when(?:ever)? (?:i|you|she|he|they|we) says?|when saying)"
    rf"(?: the)?(?: (?P<which>{'|'.join(_WHICH)}))?(?: words?| phrase)? *"
    r"(?:[\"“”„«](?P<double>[^\"“”«»]+)[\"“”»]|(?<= )['\u2018](?P<single>.+?)['\u2019](?!\w)|(?<= word )(?P<bare>\w+))",
    re.IGNORECASE,
)
_LINKS = {"from": "from", "to": "to", "until": "until", "till": "until"}  # all others mean "at"


def needs_words(cues: Iterable[Cue], direction: str | None) -> bool:
    return any(cue.on for cue in cues) or bool(_ANCHOR.search(direction or ""))


def placed(cues: Iterable[Cue], words: Sequence[Word] | None) -> list[Cue]:
    """A cue on a word becomes one for each time that it is said. `words` is None where there is no speech."""
    said, timed = _Said(words), list[Cue]()
    for cue in cues:
        if cue.on is None:
            timed.append(cue)
            continue
        with naming(cue.origin or "cues"):
            timed += [replace(cue, on=None, at=start) for start, _ in said.spans(cue.on)]
            if len(timed) > MAX_CUES:
                raise InputError(f"with its words found, that makes more than {MAX_CUES:,} cues. Give fewer.")
    return timed


def timed_direction(direction: str, words: Sequence[Word] | None) -> str:
    """The direction with seconds in place of the words that it quotes."""
    with naming("direction"):
        return _with_times(direction, _Said(words).spans)


def check_direction(direction: str) -> None:
    """Checks the grammar before the words' times are known."""
    timed = _with_times(direction, lambda _: [(1.0, 2.0)] * len(_WHICH), 1) if isinstance(direction, str) else direction
    parse_direction(timed)


def _with_times(direction: str, find: Callable[[str], list[tuple[float, float]]], most: int | None = None) -> str:
    def timed(match: re.Match[str]) -> str:
        phrase, link = match["double"] or match["single"] or match["bare"], match["link"].lower()
        spans = find(phrase)
        if match["which"]:
            if (index := _WHICH[match["which"].lower()]) >= len(spans):
                raise InputError(f"there is no {match['which']} {shown(phrase)}. Count again.")
            spans = [spans[index]]
        if link in _LINKS:
            return f"{_LINKS[link]} {spans[0][0]:.2f}s"
        if len(spans) > MAX_COUNT:
            raise InputError(f"{shown(phrase)} is said more than {MAX_COUNT} times. Quote more words, or use --cues.")
        return "at " + " and ".join(f"{end if link == 'after' else start:.2f}s" for start, end in spans[:most])

    return _ANCHOR.sub(timed, direction)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


class _Said:
    """The words as one text. A part of one, as in "sugar-free" or a Chinese clause, takes its share of the time."""

    def __init__(self, words: Sequence[Word] | None) -> None:
        texts = [_folded(word.text) for word in words or ()]
        self._text, self._speaks = " ".join(texts), words is not None
        self._times = [
            word.start + (word.end - word.start) * index / max(len(text), 1)
            for word, text in zip(words or (), texts, strict=True)
            for index in range(len(text) + 1)
        ]

    def spans(self, phrase: str) -> list[tuple[float, float]]:
        if not self._speaks:
            raise InputError(f"there is no speech in which to find {shown(phrase)}. Give seconds, --audio or --text.")
        parts = re.findall(rf"[{UNSPACED}]|[^\W{UNSPACED}]+", _folded(phrase))
        matches = re.finditer(EDGE + r"\W*".join(parts) + EDGE, self._text) if parts else ()
        if spans := [(round(self._times[m.start()], 3), round(self._times[m.end()], 3)) for m in matches]:
            return spans
        nearest = difflib.get_close_matches(_folded(phrase), set(re.findall(r"\w+", self._text)), n=1)
        cure = f"Did you mean {nearest[0]!r}?" if nearest else "Write it as the captions show it."
        raise InputError(f"{shown(phrase)} is not among the words. {cure} If it was misheard, give --text as well.")
