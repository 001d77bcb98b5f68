"""Timed words from a recording. Whisper hears only the stretches in which there are phonemes."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from talkinghead.core.clock import STEP, STEPS_PER_SECOND
from talkinghead.core.take.motion import Phoneme
from talkinghead.core.words import Word
from talkinghead.speech import whisper
from talkinghead.speech.encoder import levelled

# In steps of 20 ms.
MARGIN = 15  # heard on each side of speech
SHORTEST = 6  # a lone sound that is shorter is no word
PAUSE = 12  # no word has so long a silence inside it
WINDOW, RETRIED = 1100, 200  # the most that is read at once, and the least that is read again in halves
LAG = 2  # attention turns to a token this long before it is heard
AT_PAUSE, AFTER_PUNCTUATION = 10.0, 4.0  # what a word gains by starting as a pause ends, in units of attention
LANGUAGE_MEMORY = 0.3  # what earlier speech counts for, so that a short last stretch keeps to its language
# What a reading needs in order to overrule "no speech". Speakers say 3 to 6 tokens a second.
TOKENS_PER_SECOND, SURE_LIKELIHOOD, MADE_UP_TOKENS = 2, -0.5, 6


class Transcriber:
    """Safe to share between threads. `encoder` is a local Whisper folder, to use in place of the hub's."""

    def __init__(self, encoder: Path | None = None, device: str = "cpu") -> None:
        self._whisper = whisper.Whisper(whisper.find_folder(encoder), device)

    def transcribe(
        self, audio: Iterable[np.ndarray], phonemes: Sequence[Phoneme], notices: list[str], language: str | None = None
    ) -> list[Word]:
        """`audio` is consecutive pieces of 16 kHz mono, and `phonemes` are those of a take made from it."""
        voiced = _voiced(phonemes)
        words: list[Word] = []
        unclear: list[np.ndarray] = []
        expected: np.ndarray | float = 0.0 if language is None else self._whisper.only(language)
        for window in _with_sound(_windows(voiced), audio):
            waiting = [window]
            while waiting:
                steps, sound = waiting.pop()
                if not voiced[steps].any():
                    continue
                reading = self._whisper.read(levelled(sound.ravel()), expected)
                if _is_trusted(reading, voiced[steps]) and (found := self._words(reading, steps, voiced[steps])):
                    words += found
                    expected = LANGUAGE_MEMORY * (expected + np.maximum(reading.languages, -10))
                elif len(steps) > RETRIED:
                    cut = _quietest(voiced[steps], len(steps) // 3, 2 * len(steps) // 3)
                    waiting += [(steps[cut:], sound[cut:]), (steps[:cut], sound[:cut])]
                else:
                    unclear.append(steps[[0, -1]] / STEPS_PER_SECOND)
        if not words:
            notices.append("no words were heard in the recording, so the captions are empty.")
        elif unclear:
            notices.append(f"no words could be made out {_spans(unclear)}, so there are no captions there.")
        return words

    def _words(self, reading: whisper.Reading, steps: np.ndarray, voiced: np.ndarray) -> list[Word]:
        """Tokens are laid over the voiced steps alone, so no word starts or ends in a pause."""
        texts, firsts = self._grouped(reading.tokens)
        if not texts:
            return []
        spoken = steps[voiced]
        rows = [row for row, token in enumerate(reading.tokens) if self._has_sound(token)]
        # A pause comes between words, and likeliest after punctuation.
        pauses = np.minimum(np.diff(spoken, prepend=spoken[0], append=spoken[-1]) - 1, PAUSE).clip(0) / PAUSE
        opens = [(row in firsts) * (1 if row - 1 in rows else AFTER_PUNCTUATION) for row in rows]
        attention = np.pad(reading.attention, ((0, 0), (LAG, 0)), "edge")[rows, : len(steps)]
        starts = np.append(_path(attention[:, voiced], AT_PAUSE * np.outer(opens, pauses)), len(spoken))
        edges = starts[np.searchsorted(rows, [*firsts, len(reading.tokens)])]
        words = []
        for text, (first, after) in zip(texts, pairwise(edges), strict=True):
            own = spoken[min(first, len(spoken) - 1) : max(after, first + 1)]
            own = max(np.split(own, np.flatnonzero(np.diff(own) > PAUSE) + 1), key=len)
            words.append(Word(int(own[0]) / STEPS_PER_SECOND, int(own[-1] + 1) / STEPS_PER_SECOND, text))
        return words

    def _has_sound(self, token: int) -> bool:
        return any(letter.isalnum() or letter == "\ufffd" for letter in self._whisper.tokenizer.decode([token]))

    def _grouped(self, tokens: list[int]) -> tuple[list[str], list[int]]:
        """Each word, and the index of its first token. In Chinese and Japanese, a word is a token or so."""
        texts: list[str] = []
        firsts: list[int] = []
        first = 0
        for after in range(1, len(tokens) + 1):
            piece = self._whisper.tokenizer.decode(tokens[first:after])
            if piece.endswith("\ufffd") and after - first < 4:
                continue  # part of a character
            piece = piece.replace("\ufffd", "")
            opens = piece[:1].isspace() or "\u3041" <= piece[:1] <= "\u9fff"
            if not texts or (opens and any(map(str.isalnum, texts[-1])) and piece.strip() not in ("?", "!", ":", ";")):
                texts.append("")
                firsts.append(first)
            texts[-1], first = texts[-1] + piece, after
        kept = [index for index, text in enumerate(texts) if any(map(str.isalnum, text))]
        return [texts[index].strip() for index in kept], [firsts[index] for index in kept]


def _is_trusted(reading: whisper.Reading, voiced: np.ndarray) -> bool:
    """Whisper may report no speech where noise or music lies over it, and then read it well.

    What it makes up for a sound that really has no words is short and unsure: "you", or "Thanks for watching".
    """
    if reading.looped or reading.likelihood < whisper.MIN_LIKELIHOOD:
        return False
    full = len(reading.tokens) >= TOKENS_PER_SECOND * voiced.sum() / STEPS_PER_SECOND
    sure = reading.likelihood >= SURE_LIKELIHOOD or len(reading.tokens) > MADE_UP_TOKENS
    return reading.no_speech <= whisper.MAX_NO_SPEECH or (full and sure)


def _spans(times: list[np.ndarray]) -> str:
    """The first few, from rows of start and end. Those that touch are one."""
    starts, ends = np.transpose(times)
    apart = starts[1:] - ends[:-1] > 1
    joined = zip(starts[np.append(True, apart)], ends[np.append(apart, True)], strict=True)
    spans = [f"from {start:.0f} to {np.ceil(end):.0f} s" for start, end in joined]
    return ", ".join(spans[:5]) + (" and later" if spans[5:] else "")


def _voiced(phonemes: Sequence[Phoneme]) -> np.ndarray:
    """Whether someone speaks in each step."""
    voiced = np.zeros(round(max((end for _, end, _ in phonemes), default=0) * STEPS_PER_SECOND) + MARGIN + 1, bool)
    for start, end, _ in phonemes:
        voiced[int(start * STEPS_PER_SECOND + 0.51) : int(end * STEPS_PER_SECOND + 0.51)] = True
    steps = np.flatnonzero(voiced)
    for run in np.split(steps, np.flatnonzero(np.diff(steps) > MARGIN) + 1):
        voiced[run] = len(run) >= SHORTEST
    return voiced


def _windows(voiced: np.ndarray) -> Iterator[np.ndarray]:
    """The steps that are read together. Long silences are left out, and windows part at pauses."""
    steps = np.flatnonzero(np.convolve(voiced, np.ones(2 * MARGIN + 1, bool))[MARGIN:-MARGIN])
    while len(steps) > WINDOW:
        cut = _quietest(voiced[steps[:WINDOW]], WINDOW // 2, min(WINDOW, len(steps) - RETRIED))
        yield steps[:cut]
        steps = steps[cut:]
    if len(steps):
        yield steps


def _quietest(voiced: np.ndarray, low: int, high: int) -> int:
    """The place between those two with the least speech around it, or the last such."""
    activity = np.convolve(voiced, np.hanning(2 * MARGIN + 1), "same")[low:high]
    return high - 1 - int(activity[::-1].argmin())


def _with_sound(windows: Iterable[np.ndarray], audio: Iterable[np.ndarray]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each window with its sound as (steps, STEP). Only a window and a chunk are held."""
    chunks, held, first = iter(audio), np.zeros(0, np.float32), 0
    for steps in windows:
        sound = np.zeros((len(steps), STEP), np.float32)
        for row, start in zip(sound, steps * STEP, strict=True):
            while first + len(held) < start + STEP and (chunk := next(chunks, None)) is not None:
                dropped = min(start - first, len(held))
                held, first = np.concatenate([held[dropped:], chunk]), first + dropped
            part = held[start - first : start - first + STEP]
            row[: len(part)] = part
        yield steps, sound


def _path(scores: np.ndarray, on_entry: np.ndarray) -> np.ndarray:
    """The column at which each row starts, on the best way through that never goes back."""
    rows, columns = scores.shape
    sums = np.concatenate([np.zeros((rows, 1)), np.cumsum(scores, 1)], 1)
    best, gains = sums[0], []
    for row, bonus in zip(sums[1:], on_entry[1:], strict=True):
        gains.append(best - row + bonus)
        best = np.maximum.accumulate(gains[-1]) + row
    starts = [columns]
    for gain in reversed(gains):
        starts.append(int(gain[: starts[-1] + 1].argmax()))
    return np.array([0, *starts[:0:-1]])
