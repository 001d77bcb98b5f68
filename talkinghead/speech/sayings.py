"""Applies a lexicon: finds its words in a text, and turns a respelling or IPA into the voice's own marks."""
# ruff: noqa: RUF001

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.words import EDGE
from talkinghead.speech import signs

PRIMARY, SECONDARY = "\u02c8", "\u02cc"
_FIRST_STAND_IN, _STAND_IN = 0x17000, "[\U00017000-\U000187f7]"  # Tangut: letters that no rule and no voice reads
_STAND_INS = 6000
_ONLY_IPA = re.compile("[\u0250-\u02af\u02c8\u02cc\u02d0]")
_VOWEL = "[aeiouyæøœ\u0250-\u0252\u0254\u0258-\u025e\u0264\u0268\u026a\u026f\u0275\u0289\u028a\u028c\u028f\u1d7b]"
_TYPED = str.maketrans({"g": "\u0261", "'": PRIMARY, "\u2019": PRIMARY, ":": "\u02d0", "\u025d": "\u025c\u02d0"})
# How dictionaries respell English. eSpeak would read some lone syllables otherwise: "eh" as "ay", "zh" as two letters.
_VOWELS = {
    "ah": "ɑː", "ay": "eɪ", "ee": "iː", "eh": "ɛ", "ih": "ɪ", "oh": "oʊ", "oo": "uː", "uh": "ʌ", "aw": "ɔː", "y": "aɪ",
}  # fmt: skip
_CONSONANTS = {
    "ch": "tʃ", "sh": "ʃ", "th": "θ", "zh": "ʒ", "ng": "ŋ", "ck": "k", "c": "k", "q": "k", "x": "ks", "j": "dʒ",
    "y": "j", "r": "ɹ", "g": "\u0261",
}  # fmt: skip


class Sayings:
    """While the rest of a text is put into words, each word of the lexicon is one letter that stands in for it."""

    def __init__(self, lexicon: Mapping[str, str], language: str, phonemes: Callable[[str], Sequence[str]]) -> None:
        self._lexicon, self._language, self._phonemes = lexicon, language, phonemes
        self._in_any_case = {word.lower(): word for word in lexicon if not word.isupper()}
        self._stand_ins: dict[str, str] = {}
        self._said: list[str] = []

    def hidden(self, text: str) -> str:
        """The longest entry is found first."""
        text = without_stand_ins(text)
        flat, lengths = text.replace("\n", " "), sorted({*map(len, self._lexicon)}, reverse=True)
        edges, pieces, done = dict.fromkeys(match.start() for match in re.finditer(EDGE, flat)), [], 0
        for start in edges:
            ends = (start + length for length in lengths if start >= done and start + length in edges)
            if written := next(filter(None, (self._entry(flat[start:end]) for end in ends)), None):
                pieces += [text[done:start], self._standing_for(written)]
                done = start + len(written)
        return "".join([*pieces, text[done:]])

    def _entry(self, word: str) -> str | None:
        """An entry in capitals is found only in capitals, so "US" leaves "us" alone."""
        found = word if word in self._lexicon else self._in_any_case.get(word.lower(), "")
        return found if len(found) == len(word) else None

    def _standing_for(self, written: str) -> str:
        """A letter for each of its words."""
        if written not in self._stand_ins:
            parts = self._parts(written, self._lexicon[written])
            if len(self._said) + len(parts) > _STAND_INS:
                raise InputError(f"the text uses more than {_STAND_INS:,} words of the lexicon. Split it.")
            self._stand_ins[written] = "\n".join(chr(_FIRST_STAND_IN + len(self._said) + n) for n in range(len(parts)))
            self._said += parts
        return self._stand_ins[written]

    def restored(self, form: str) -> str:
        return re.sub(rf"({_STAND_IN})(['\u2019]s\b)?", self._restored, form)

    def _restored(self, match: re.Match[str]) -> str:
        said = self._said[ord(match[1]) - _FIRST_STAND_IN]
        if not match[2] or not said.endswith("]]"):
            return said + (match[2] or "")
        ending = "s" if said[-3] in "ptkfθ" else "\u026az" if said[-3] in "szʃʒ" else "z"
        return f"{said[:-2]}{ending}]]"

    def _parts(self, written: str, saying: str) -> list[str]:
        """What the phonemiser is given for each of the written words."""
        if re.fullmatch("/.+/", saying) or _ONLY_IPA.search(saying):
            words = [self._ipa(written, word) for word in saying.strip("/[] ").split()]
        else:
            words = [self._respelt(word) for word in re.sub(r"[\[\]]", "", saying).split()]
        return signs.spread(" ".join(words), written.count(" ") + 1).split("\n")

    def _ipa(self, written: str, word: str) -> str:
        marks = re.sub("[.()\u0361\u035c\u203f\u032f-]", "", unicodedata.normalize("NFD", word)).translate(_TYPED)
        marks = marks.replace("r", "\u0279") if self._language == "en" else marks
        # Dictionaries put the stress before its syllable, and the voices learnt it before its vowel.
        marks = re.sub(f"([{PRIMARY}{SECONDARY}])(.*?)(?={_VOWEL})", r"\2\1", marks)
        for mark in marks:
            if mark.isupper() or mark in "[]" or not self._phonemes(f"[[{mark}]]"):
                raise InputError(f"this voice lacks the sound {mark!r}, given for {shown(written)}. Respell the word.")
        return f"[[{marks}]]"

    def _respelt(self, word: str) -> str:
        """In noo-VAY-ah, each syllable is read alone, and the one in capitals has the stress."""
        syllables = word.split("-")
        stressed = [syllable.isupper() for syllable in syllables]
        if all(stressed) or not any(stressed) or not all(map(str.isalpha, syllables)):
            return word
        marks = ""
        for syllable, stress in zip(map(str.lower, syllables), stressed, strict=True):
            sounds = re.sub(f"[{PRIMARY}{SECONDARY} ]", "", self._syllable(syllable, stress))
            marks += re.sub(f"(?={_VOWEL})", PRIMARY, sounds, count=1) if stress else sounds
        return f"[[{marks}]]"

    def _syllable(self, syllable: str, stress: bool) -> str:
        parts = re.fullmatch(rf"([^aeiou]*?)({'|'.join(_VOWELS)})([^aeiou]*)", syllable)
        if self._language != "en" or parts is None:
            return "".join(self._phonemes(syllable))
        onset, coda = (re.sub("[cstz]h|ng|ck|.", lambda m: _CONSONANTS.get(m[0], m[0]), parts[n]) for n in (1, 3))
        return onset + ("ə" if parts[2] == "uh" and not stress else _VOWELS[parts[2]]) + coda


def without_stand_ins(text: str) -> str:
    return re.sub(_STAND_IN, "", text)
