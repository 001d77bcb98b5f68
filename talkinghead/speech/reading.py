"""How written words are read: what is said for each, where sentences end, and which sounds are whose."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from talkinghead.core.directing.tags import MAX_CHARACTERS, Script
from talkinghead.core.errors import InputError
from talkinghead.core.words import Word
from talkinghead.speech import signs
from talkinghead.speech.english import forms as english
from talkinghead.speech.phonemiser import Phonemiser
from talkinghead.speech.sayings import Sayings, without_stand_ins

MAX_SOUNDS = 350  # in one breath: the network's cost grows with the square of the length
MAX_SOUNDS_IN_ALL = 2 * MAX_CHARACTERS  # a digit is a whole word
# The languages of Piper's voices that are not written in Latin letters.
_OTHER_SCRIPTS = frozenset({
    "ar", "bg", "bn", "cmn", "el", "fa", "gu", "he", "hi", "hy", "ja", "ka", "kk", "kn", "ko", "ml", "mr", "ne", "ru",
    "si", "sr", "ta", "te", "th", "uk", "ur", "zh",
})  # fmt: skip
_CLOSERS = "\"'”\u2019»)"
_SHORT_FORM = re.compile(r"\W*(Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|[A-HJ-Z])\.")
_DOTTED = re.compile(r"\W*(\w\.){2,}")
_PRICE = re.compile(r"([$£€¥₹])(\d+(?:[.,]\d+)*)")  # most languages say the currency last
_LINE_MARK = re.compile(r"[-*+•]|>+|#+")  # of a list, a quotation or a heading


def spoken_forms(
    script: Script, dialect: str, phonemes: Callable[[str], Sequence[str]], lexicon: Mapping[str, str] | None = None
) -> list[str]:
    """What the phonemiser is given for each word. It would read out emoji and asterisks, and stop after "Dr.".

    `dialect` is eSpeak's name for the language, such as "en-us".
    """
    language = dialect.partition("-")[0]

    def is_mute(sign: str) -> bool:
        return sum(map(is_sound, phonemes(f"2 {sign} 3"))) <= sum(map(is_sound, phonemes("2 3"))) + 1

    words = ["," if n in script.lines and _LINE_MARK.fullmatch(word) else word for n, word in enumerate(script.words)]
    sayings = Sayings({**(lexicon or {}), **dict(script.sayings)}, language, phonemes)
    text = signs.without_markup(sayings.hidden("\n".join(words)))
    for word in without_stand_ins(text).split():
        if language not in _OTHER_SCRIPTS and _is_foreign(word):
            raise InputError(f"text: this voice cannot read {word[:40]!r}. Give its --language, or a [say ...] tag.")
    if language == "en":
        text = english.in_words(text, day_first=dialect.startswith("en-gb"))
    else:
        text = _PRICE.sub(r"\2 \1", text)
    forms = []
    for form in signs.in_words(text, language, is_mute).split("\n"):
        form = " ".join(form.replace("[", "(").replace("]", ")").split())
        form = re.sub(r"\.{2,}|…|--+|^[-\u2013]$", ", ", form).strip()
        forms.append(sayings.restored(form[:-1] if _SHORT_FORM.fullmatch(form) else form))
    return forms


@dataclass(frozen=True)
class Breath:
    """What is said in one go: a sentence, or a part of a long one."""

    places: range  # of its words in the script
    text: str
    marks: list[str]
    owners: np.ndarray  # for each mark, its word's index in `places`, or -1


def breaths(script: Script, phonemiser: Phonemiser, lexicon: Mapping[str, str] | None) -> list[Breath]:
    forms = spoken_forms(script, phonemiser.dialect, phonemiser, lexicon)
    alone = {form: phonemiser(_joined([form])) for form in set(forms)}
    sizes = [sum(map(is_sound, alone[form])) for form in forms]
    if not any(sizes):
        raise InputError("nothing of the text can be said in this language. Give its --language, or a --voice for it.")
    if sum(sizes) > MAX_SOUNDS_IN_ALL:
        raise InputError("the text is too long once its numbers and signs are spelt out. Split it.")
    found = []
    for places in sentences(forms, [size + 1 for size in sizes], script.paragraphs):
        text = _joined([forms[place] for place in places])
        marks = phonemiser(text)
        marks = marks if any(map(is_sound, marks)) else []
        own = owners(marks, [alone[forms[place]] for place in places]) if marks else np.zeros(0, int)
        found.append(Breath(places, text, marks, own))
    return found


def as_shown(words: Sequence[Word]) -> list[Word]:
    """What has no sound, such as a dash, joins the word before it, or at the start the word after it."""
    shown: list[Word] = []
    for word in words:
        if shown and word.end == word.start:
            shown[-1] = replace(shown[-1], text=f"{shown[-1].text} {word.text}")
        elif shown and shown[-1].end == shown[-1].start:
            shown[-1] = replace(word, text=f"{shown[-1].text} {word.text}")
        else:
            shown.append(word)
    return shown


def _joined(forms: Sequence[str]) -> str:
    """Punctuation after IPA goes inside its brackets: by itself, it would be dropped or read out."""
    text = " ".join(forms).replace(" ,", ",").strip(", ")
    return re.sub(r"\]\][\"'”\u2019»)]*([.,;:!?]*)[\"'”\u2019»)]*", r"\1]]", text)


def sentences(forms: Sequence[str], sizes: Sequence[int], paragraphs: Collection[int]) -> Iterator[range]:
    """The words of each breath. `sizes` counts their sounds; a sentence with too many is cut at a comma."""
    first, comma, size = 0, 0, 0
    for after, form in enumerate(forms, 1):
        size += sizes[after - 1]
        last = form.rstrip(_CLOSERS)[-1:]
        if last and last in ",;:—、\uff0c":
            comma = after
        goes_on = after < len(forms) and (forms[after][:1].islower() or form.lower() in ("e.g.", "i.e."))
        stops = (
            bool(last) and last in ".!?。\uff01\uff1f؟।" and not (goes_on and (last != form[-1] or _DOTTED.match(form)))
        )
        if after == len(forms) or after in paragraphs or stops:
            yield range(first, after)
            first, size = after, 0
        elif size + sizes[after] > MAX_SOUNDS:
            cut = comma if comma > first else after
            yield range(first, cut)
            first, size = cut, sum(sizes[cut:after])


def is_sound(mark: str) -> bool:
    return not mark.isspace() and not unicodedata.category(mark[0]).startswith("P")


def owners(together: Sequence[str], apart: Sequence[Sequence[str]]) -> np.ndarray:
    """For each mark of a sentence, the index of its word, or -1 for spaces and punctuation.

    The phonemiser runs words together ("in the") and makes several of one ("1999"), so its spaces cannot be counted.
    The sentence is matched by edit distance with its words as each is said alone.
    """
    alone = [(mark, index) for index, word in enumerate(apart) for mark in (*filter(is_sound, word), " ")]
    marks = np.array([mark for mark, _ in alone])
    steps = np.arange(len(alone) + 1)
    # A sound is never taken for a space.
    changes = np.array([np.where((marks != " ") == is_sound(mark), marks != mark, 3) for mark in together])
    costs = np.tile(steps, (len(together) + 1, 1))
    for row, change in enumerate(changes, 1):
        best = np.concatenate([[row], np.minimum(costs[row - 1, :-1] + change, costs[row - 1, 1:] + 1)])
        costs[row] = np.minimum.accumulate(best - steps) + steps
    found, row, column = np.full(len(together), -1), len(together), len(alone)
    while row:
        if column and costs[row, column] == costs[row - 1, column - 1] + changes[row - 1, column - 1]:
            row, column = row - 1, column - 1
        elif costs[row, column] == costs[row - 1, column] + 1:
            row -= 1
        else:
            column -= 1
            continue
        if is_sound(together[row]):
            # A sound that is left over at a word's edge goes with the side that it touches.
            before = column == len(alone) or (row > 0 and is_sound(together[row - 1]) and marks[column] == " ")
            found[row] = alone[max(column - before, 0)][1]
    return found


def _is_foreign(word: str) -> bool:
    """One Greek letter is a symbol, with a name in every language."""
    letters = (
        letter for letter in unicodedata.normalize("NFKD", word) if unicodedata.category(letter) in ("Ll", "Lu", "Lo")
    )
    scripts = [unicodedata.name(letter, "?").split()[0] for letter in letters]
    return [script for script in scripts if script != "LATIN"] not in ([], ["GREEK"])
