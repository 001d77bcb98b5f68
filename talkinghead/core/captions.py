"""Splits timed words into captions: where lines break, and when each caption is shown."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from talkinghead.core.breaks import UNSPACED, clusters, language_of, phrases
from talkinghead.core.errors import InputError
from talkinghead.core.words import Word

PAUSE_SECONDS = 0.7
# Of the word that is lit, and of each speaker in turn. All are light, and differ for the colour-blind too.
COLOURS = ((255, 221, 51), (102, 221, 255), (255, 153, 204), (153, 255, 153))

_MOST_PIECES, _MOST_LETTERS = 64, 200  # in a caption and in a piece, whatever their width
_SENTENCE_END = re.compile(r"[.!?…。\uff01\uff1f؟।][\"'”\u2019»)\]」』]*$")
_CLAUSE_END = re.compile(r"[,;:—、\uff0c،][\"'”\u2019»)\]」』]*$")
_NO_END = re.compile(r"(Mr|Mrs|Ms|Dr|Prof|St|vs|[A-HJ-Z]|(\w\.)+\w)\.")  # titles, initials and "e.g."
_LEANS_FORWARD = frozenset({"a", "an", "the", "of", "to", "in", "on", "at", "for", "with", "and", "or", "but", "my"})
_EMOJI = re.compile("[ \u200d\ufe0f\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]+$")
_IDEOGRAPHIC = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uff60]")


def columns(text: str) -> float:
    """Its width in a font whose letters are all alike."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.category(c) == "Mn" else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


@dataclass(frozen=True)
class Piece:
    """A word, or in a script without spaces, what lies between two places at which a line may break."""

    start: float
    end: float
    text: str
    gap: str = " "  # between it and the piece before


@dataclass(frozen=True)
class Caption:
    start: float
    end: float
    lines: list[list[Piece]]
    speaker: int | None

    @property
    def texts(self) -> list[str]:
        return list(map(joined, self.lines))


@dataclass(frozen=True)
class Room:
    """What a caption may hold. The defaults are what broadcasters allow."""

    width: float = 42
    lines: int = 2
    seconds: float = 6.0
    measure: Callable[[str], float] = columns
    squeeze: float = 1  # how much smaller a long word can be drawn. A longer one is then cut, in any script
    least_seconds: float = 1.0  # a shorter caption lingers, unless the next one is due
    held_seconds: float = 0.0  # after the last word. A blank that would be no longer is closed up too

    def taken(self, pieces: Sequence[Piece]) -> float:
        return sum(self.measure(piece.gap) + self.measure(piece.text) for piece in pieces) - self.measure(pieces[0].gap)


def joined(pieces: Sequence[Piece]) -> str:
    return pieces[0].text + "".join(piece.gap + piece.text for piece in pieces[1:])


def checked(words: Sequence[Word]) -> list[Word]:
    """In order of time, and without the characters that control a terminal or end a line."""
    for word in words:
        if not 0 <= word.start <= word.end < math.inf:
            raise InputError(f"the word {word.text[:40]!r} runs from {word.start} to {word.end} s. Give true times.")
    plain = (
        replace(word, text=" ".join(re.sub("[\0-\x1f\x7f-\x9f\ud800-\udfff]", " ", word.text).split()))
        for word in words
    )
    return sorted((word for word in plain if word.text), key=lambda word: word.start)


def speakers(words: Sequence[Word] | Sequence[Caption]) -> list[int]:
    return sorted({word.speaker for word in words if word.speaker is not None})


def captions_of(words: Sequence[Word], seconds: float, room: Room | None = None) -> list[Caption]:
    """In order. Only those of different speakers overlap, and none lingers past `seconds`, the length of the take."""
    room, words, made = room or Room(), checked(words), list[Caption]()
    language = language_of("".join(word.text for word in words))
    for speaker in dict.fromkeys(word.speaker for word in words):
        pieces = _pieces([word for word in words if word.speaker == speaker], language, room)
        for part in (part for sentence in _sentences(pieces) for part in _parts(sentence, room)):
            made.append(Caption(part[0].start, max(piece.end for piece in part), _lines(part, room), speaker))
    made.sort(key=lambda caption: caption.start)
    timed, due, own = [], seconds, dict[int | None, float]()
    for caption in reversed(made):
        wanted = max(caption.end + room.held_seconds, caption.start + room.least_seconds)
        end = due if due - wanted <= room.held_seconds else wanted
        timed.append(replace(caption, end=min(max(end, caption.end), own.get(caption.speaker, math.inf))))
        due = own[caption.speaker] = caption.start
    return timed[::-1]


def _pieces(words: list[Word], language: str, room: Room) -> list[Piece]:
    pieces: list[Piece] = []
    for text, spans in _runs(words):
        first = 0
        for phrase in phrases(text, language):
            for part in _cut(phrase, room):
                start, end = spans[first][0], spans[first + len(part) - 1][1]
                start = max(start, pieces[-1].start) if pieces else start
                spaced = not first and not (pieces and _run_together(pieces[-1].text, part))
                if pieces and _EMOJI.match(part):  # it comments on the word before, and never starts a line
                    pieces[-1] = replace(pieces[-1], end=max(end, start), text=pieces[-1].text + " " * spaced + part)
                else:
                    pieces.append(Piece(start, max(end, start), part, " " * spaced))
                first += len(part)
    return pieces


def _run_together(before: str, after: str) -> bool:
    return bool(_IDEOGRAPHIC.match(before[-1]) and _IDEOGRAPHIC.match(after[0]))


def _runs(words: list[Word]) -> Iterator[tuple[str, list[tuple[float, float]]]]:
    """Each stretch of text without a space or a pause, and the start and end of each of its characters."""
    run, spans = list[str](), list[tuple[float, float]]()
    for word in words:
        parts = word.text.split()
        said = [part for part in parts if any(map(str.isalnum, part))] or parts
        step, time = (word.end - word.start) / sum(map(len, said)), word.start
        for part in parts:
            if run and not (_run_together(run[-1], part) and time - spans[-1][1] <= PAUSE_SECONDS):
                yield "".join(run), spans
                run, spans = [], []
            each = step * (part in said)
            run.append(part)
            spans += [(time + n * each, time + (n + 1) * each) for n in range(len(part))]
            time += len(part) * each
    if run:
        yield "".join(run), spans


def _cut(text: str, room: Room) -> list[str]:
    cuts = room.squeeze > 1 or UNSPACED.search(text)
    if not cuts or (len(text) <= _MOST_LETTERS and room.measure(text) <= room.squeeze * room.width):
        return [text]
    parts, used = [""], 0.0
    for cluster in clusters(text):
        if used and used + room.measure(cluster) > room.width:
            parts.append("")
            used = 0
        parts[-1], used = parts[-1] + cluster, used + room.measure(cluster)
    return parts


def _tail(piece: Piece) -> str:
    return _EMOJI.sub("", piece.text[-24:])


def _sentences(pieces: list[Piece]) -> Iterator[list[Piece]]:
    first = 0
    for after, piece in enumerate(pieces, 1):
        ends = _SENTENCE_END.search(_tail(piece)) and not _NO_END.fullmatch(piece.text[:12])
        if after == len(pieces) or ends or pieces[after].start - piece.end > PAUSE_SECONDS:
            yield pieces[first:after]
            first = after


def _parts(sentence: list[Piece], room: Room) -> list[list[Piece]]:
    """The cheapest split: few captions, of like length, that end where a reader would pause."""
    costs, starts, breaks = [0.0], [0], list(map(_break_cost, sentence, [*sentence[1:], None]))
    for end in range(1, len(sentence) + 1):
        choices = []
        for start in range(end - 1, max(end - 1 - _MOST_PIECES, -1), -1):
            pieces = sentence[start:end]
            if len(pieces) > 1 and (pieces[-1].end - pieces[0].start > room.seconds or not _fits(pieces, room)):
                break
            unused = 1 - room.taken(pieces) / (room.lines * room.width)
            # A line of a few words is read at a glance, so it should not span two clauses.
            spanned = breaks[start : end - 1].count(0) if room.lines == 1 else 0
            choices.append((costs[start] + 1 + unused**2 + breaks[end - 1] + spanned, start))
        cost, start = min(choices)
        costs.append(cost)
        starts.append(start)
    edges = [len(sentence)]
    while edges[-1]:
        edges.append(starts[edges[-1]])
    return [sentence[start:end] for start, end in pairwise(edges[::-1])]


def _fits(pieces: list[Piece], room: Room) -> bool:
    lines, used = 1, -room.measure(pieces[0].gap)
    for piece in pieces:
        width = room.measure(piece.text)
        longer = used + room.measure(piece.gap) + width
        lines, used = (lines, longer) if longer <= room.width else (lines + 1, width)
    return lines <= room.lines


def _lines(pieces: list[Piece], room: Room) -> list[list[Piece]]:
    if len(pieces) == 1 or room.lines == 1 or room.taken(pieces) <= room.width:
        return [pieces]

    def cost(at: int) -> tuple[bool, float]:
        first, second = room.taken(pieces[:at]), room.taken(pieces[at:])
        return max(first, second) > room.width, abs(first - second) / room.width + _break_cost(*pieces[at - 1 : at + 1])

    at = min(range(1, len(pieces)), key=cost)
    return [pieces[:at], pieces[at:]]


def _break_cost(before: Piece, after: Piece | None) -> float:
    # Thai has a space only where a clause ends.
    if _CLAUSE_END.search(_tail(before)) or (
        after and after.gap and _is_thai(before.text[-1]) and _is_thai(after.text[0])
    ):
        return 0
    return 1 if before.text.lower() in _LEANS_FORWARD or _NO_END.fullmatch(before.text[:12]) else 0.5


def _is_thai(letter: str) -> bool:
    return "\u0e00" <= letter <= "\u0e7f"
