"""How written words are read: what is said for each, where sentences end, and which sounds are whose."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from talkinghead.core.directing.tags import Script
from talkinghead.core.errors import InputError
from talkinghead.speech import signs

MAX_SOUNDS = 350  # in one breath: the network's cost grows with the square of the length
# The languages of Piper's voices that are not written in Latin letters.
_OTHER_SCRIPTS = frozenset({
    "ar", "bg", "bn", "cmn", "el", "fa", "he", "hi", "ja", "ka", "kk", "ko", "ml", "mr", "ne", "ru", "sr", "te", "th",
    "uk", "ur", "zh",
})  # fmt: skip
_CLOSERS = "\"'”\u2019»)"
_SHORT_FORM = re.compile(r"\W*(Mr|Mrs|Ms|Dr|Prof|St|Mt|vs|[A-HJ-Z])\.")
_DOTTED = re.compile(r"\W*(\w\.){2,}")
_MONEY = re.compile(r"([$£€])(\d+(?:,\d{3})*)(?:\.(\d\d))?(?![.,]?\d|\w)")
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_SCALES = ("thousand", "million", "billion", "trillion")
_LINE_MARK = re.compile(r"[-*+•]|>+|#+")  # of a list, a quotation or a heading


def spoken_forms(script: Script, language: str, phonemes: Callable[[str], Sequence[str]]) -> list[str]:
    """What the phonemiser is given for each word. It would read out emoji and asterisks, and stop after "Dr."."""
    for word in script.words:
        if language not in _OTHER_SCRIPTS and _is_foreign(word):
            raise InputError(f"text: this voice cannot read {word[:40]!r}. Give --voice one for that language.")

    def is_mute(sign: str) -> bool:
        return sum(map(is_sound, phonemes(f"2 {sign} 3"))) <= sum(map(is_sound, phonemes("2 3"))) + 1

    words = ["," if n in script.lines and _LINE_MARK.fullmatch(word) else word for n, word in enumerate(script.words)]
    forms = []
    for form in signs.in_words("\n".join(words), language, is_mute).split("\n"):
        form = " ".join(form.replace("[", "(").replace("]", ")").split())
        form = re.sub(r"\.{2,}|…|--+|^[-\u2013]$", ", ", form).strip()
        forms.append(form[:-1] if _SHORT_FORM.fullmatch(form) else form)
    if language == "en":
        for index, form in enumerate(forms):
            scale = re.match(r"\w*", forms[index + 1] if index + 1 < len(forms) else "")
            if scale and scale[0] in _SCALES and re.fullmatch(r"[$£€][\d.,]+", form):
                forms[index] = form[1:]
                forms[index + 1] = forms[index + 1].replace(scale[0], f"{scale[0]} {_CURRENCIES[form[0]]}s", 1)
            else:
                forms[index] = _MONEY.sub(_amount, form)
    return forms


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


def _amount(match: re.Match[str]) -> str:
    cents = f" {int(match[3])}" if match[3] and int(match[3]) else ""
    return f"{match[2]} {_CURRENCIES[match[1]]}{'' if match[2] == '1' else 's'}{cents}"


def _is_foreign(word: str) -> bool:
    """One Greek letter is a symbol, with a name in every language."""
    letters = (
        letter for letter in unicodedata.normalize("NFKD", word) if unicodedata.category(letter) in ("Ll", "Lu", "Lo")
    )
    scripts = [unicodedata.name(letter, "?").split()[0] for letter in letters]
    return [script for script in scripts if script != "LATIN"] not in ([], ["GREEK"])
