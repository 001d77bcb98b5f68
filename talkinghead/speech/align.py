"""Times a text to the recording that says it, by laying the text's phonemes over those that were heard.

The two are compared by how they are made, so a language other than English, which the ear was not taught, fits too.
"""
# ruff: noqa: RUF001

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from talkinghead.core.clock import STEPS_PER_SECOND
from talkinghead.core.directing.cues import Cue
from talkinghead.core.directing.tags import PAUSE, Script, tag_cues
from talkinghead.core.errors import InputError
from talkinghead.core.take.motion import Phoneme
from talkinghead.core.words import Word
from talkinghead.speech import reading
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.speech.language import language_in
from talkinghead.speech.phonemiser import Phonemiser

# The marks of IPA that come nearest to each phoneme. A diphthong is written with two marks, and fits both.
_IPA = {
    "AA": "aɑɒɐ", "AE": "æa", "AH": "ʌəɐɘɤᵻɨ", "AO": "ɔɒo", "AW": "aʊ", "AY": "aɪ", "EH": "ɛeœ", "ER": "ɚɜɹøœ",
    "EY": "eɪ", "IH": "ɪᵻɨʏ", "IY": "iy", "OW": "oʊ", "OY": "ɔɪ", "UH": "ʊɵ", "UW": "uyɯʉ", "B": "bβɓ", "CH": "tʃɕ",
    "D": "dɾɖɗ", "DH": "ð", "F": "fɸ", "G": "ɡɣɟg", "HH": "hxçχħɦʕʁ", "JH": "dʒʑ", "K": "kqc", "L": "lɫʎɭɬ", "M": "m",
    "N": "nɲɳ", "NG": "ŋ", "P": "p", "R": "ɹrɾʁɻɽ", "S": "s", "SH": "ʃʂɕç", "T": "tɾʔʈ", "TH": "θ", "V": "vʋβ",
    "W": "wɥ", "Y": "jʝʎ", "Z": "z", "ZH": "ʒʐʑ",
}  # fmt: skip
# Phonemes that are taken for one another, the likeliest first.
_ALIKE = (
    "P B,T D,K G,F V,S Z,TH DH,SH ZH CH JH,M N NG,IY IH Y EY,UW UH W OW,AA AO AH AE AW AY,EH AE AH IH,R ER,L OW W",
    "AA AE AH AO AW AY EH ER EY IH IY OW OY UH UW W Y R L,P B T D K G DH V CH JH SIL,F TH S Z SH ZH CH JH HH T",
)
# What a step of 20 ms costs, where a right phoneme costs nothing and a wrong one 1.
ALIKE_COSTS, UNWRITTEN, IN_SILENCE = (0.3, 0.65), 0.8, 1.2
SKIPPED = 1.0  # for each phoneme of the text that is not heard at all
REACH = 600  # phonemes on each side of the likeliest place, which is about 40 s: time then grows with the length alone
LONGEST_PAUSE = 25  # steps; the rest of a pause is passed over
DOUBTFUL = 0.35  # the mean cost of a step of speech: a right text has up to 0.26, and a wrong one 0.39 or more
MIN_WORD_SECONDS = 0.02


def _costs() -> tuple[dict[str, int], np.ndarray]:
    """A row for each mark of IPA, and a last for the gap between words. A column for each phoneme that is heard."""
    between = np.ones((len(PHONEMES), len(PHONEMES)), np.float32)
    between[:, SILENCE] = IN_SILENCE
    for groups, cost in reversed(list(zip(_ALIKE, ALIKE_COSTS, strict=True))):
        for group in groups.split(","):
            members = [PHONEMES.index(name) for name in group.split()]
            between[np.ix_(members, members)] = cost
    np.fill_diagonal(between, 0)
    marks = sorted({mark for marks in _IPA.values() for mark in marks})
    rows = [between[[PHONEMES.index(name) for name in _IPA if mark in _IPA[name]]].min(0) for mark in marks]
    gap = np.where(np.arange(len(PHONEMES)) == SILENCE, 0, UNWRITTEN)
    return {mark: row for row, mark in enumerate(marks)}, np.array([*rows, gap], np.float32)


_ROWS, _COSTS = _costs()
_GAP = len(_ROWS)


def align(
    script: Script,
    heard: Sequence[Phoneme],
    seconds: float,
    *,
    language: str | None = None,
    lexicon: Mapping[str, str] | None = None,
    notices: list[str],
) -> tuple[list[Word], list[Cue]]:
    """The script's words and the cues of its tags. `heard` are the phonemes of a take made from the recording."""
    if script.faces:
        raise InputError("text: lines that begin [1] or [2] are for voices, not for a recording. Take the numbers out.")
    if not heard:
        raise InputError("no speech was heard in the recording, so the text has no place in it. Leave the text out.")
    if script.pauses:
        notices.append("text: a recording keeps its own pauses, so [pause] does nothing.")
        script = replace(script, tags=tuple(tag for tag in script.tags if tag.name != PAUSE))
    rows, places = _expected(script, Phonemiser.of_language(language or language_in(script)), lexicon)
    steps, labels = _steps(heard, seconds)
    path = _path(rows, labels)
    misfit = _COSTS[rows[path], labels].sum() + SKIPPED * len(np.setdiff1d(np.flatnonzero(places >= 0), path))
    misfit /= max((labels != SILENCE).sum(), 1)
    if misfit > DOUBTFUL:
        notices.append("text: it fits the recording poorly, so its times may be wrong. Check that it is what is said.")
    words = _timed(script, places, steps[places[path] >= 0], places[path][places[path] >= 0], seconds)
    cues = [replace(cue, until=None if (cue.until or 0) > seconds else cue.until) for cue in tag_cues(script, words)]
    return reading.as_shown(words), cues


def _expected(
    script: Script, phonemiser: Phonemiser, lexicon: Mapping[str, str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """For each phoneme of the text and each gap around a word: its row of costs, and its word's place or -1."""
    states = [(_GAP, -1)]
    for breath in reading.breaths(script, phonemiser, lexicon):
        for marks, owner in zip(breath.marks, breath.owners.tolist(), strict=True):
            for row in (_ROWS[mark] for mark in marks if mark in _ROWS and owner >= 0):
                if states[-1][1] not in (-1, breath.places[owner]):
                    states.append((_GAP, -1))
                states.append((row, breath.places[owner]))
    rows, places = np.transpose([*states, (_GAP, -1)])
    return rows, places


def _steps(heard: Sequence[Phoneme], seconds: float) -> tuple[np.ndarray, np.ndarray]:
    """The steps that are near speech, and the phoneme of each."""
    labels = np.full(round(seconds * STEPS_PER_SECOND) + 1, SILENCE)
    for start, end, name in heard:
        labels[int(start * STEPS_PER_SECOND + 0.51) : int(end * STEPS_PER_SECOND + 0.51)] = PHONEMES.index(name)
    steps = np.flatnonzero(maximum_filter1d(labels != SILENCE, LONGEST_PAUSE))
    return steps, labels[steps]


def _path(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The state of each step, on the cheapest way that never goes back."""
    skips = np.concatenate([[0], np.cumsum(np.where(rows == _GAP, 0, SKIPPED))])  # of all the states before each
    width = min(2 * REACH, len(rows))
    span, first = np.arange(width), 0
    best = np.where(span == 0, 0, np.inf)
    firsts, sources = np.zeros(len(labels), int), np.zeros((len(labels), width), np.int16)
    for step, label in enumerate(labels):
        leaving = best - skips[first + 1 : first + width + 1]
        least = np.minimum.accumulate(leaving)
        moved = np.concatenate([[np.inf], least[:-1] + skips[first + 1 : first + width]])
        origins = np.maximum.accumulate(np.where(leaving == least, span, 0))
        firsts[step], sources[step] = first, np.where(moved < best, np.roll(origins, 1), span)
        best = np.minimum(best, moved) + _COSTS[rows[first : first + width], label]
        if (shift := min(int(best.argmin()) - REACH, len(rows) - width - first)) > 0 and step < len(labels) - 1:
            best, first = np.concatenate([best[shift:], np.full(shift, np.inf)]), first + shift
    path, state = np.zeros(len(labels), int), first + int((best - skips[first + 1 : first + width + 1]).argmin())
    for step in reversed(range(len(labels))):
        path[step], state = state, firsts[step] + sources[step, state - firsts[step]]
    return path


def _timed(script: Script, expected: np.ndarray, steps: np.ndarray, places: np.ndarray, seconds: float) -> list[Word]:
    """`places` is the word of each of `steps`. One that was not heard is given a moment after the word before it."""
    words, end, sounding = [], 0.0, set(expected.tolist())
    for place, text in enumerate(script.words):
        own = steps[slice(*np.searchsorted(places, [place, place + 1]))]
        start = max((own[0] - 0.5) / STEPS_PER_SECOND, end) if len(own) else end
        end = max((own[-1] + 0.5) / STEPS_PER_SECOND if len(own) else 0, start + MIN_WORD_SECONDS * (place in sounding))
        words.append(Word(round(float(min(start, seconds)), 3), round(float(min(end, seconds)), 3), text))
    return words
