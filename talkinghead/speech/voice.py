"""Speaks a text: the sound, the time of each word, and the cues of its tags."""

import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from talkinghead.core.directing.cues import Cue, GestureCue
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.directing.tags import MAX_CHARACTERS, Script, tag_cues
from talkinghead.core.errors import InputError
from talkinghead.core.voice_names import DEFAULT_VOICE
from talkinghead.core.words import Word
from talkinghead.speech import reading
from talkinghead.speech.spoken import Spoken
from talkinghead.speech.synthesiser import Synthesiser
from talkinghead.speech.voices import voice_files

LEAD, BETWEEN_SENTENCES, BETWEEN_PARAGRAPHS, TAIL = 0.3, 0.2, 0.6, 0.4  # seconds of silence
LAST_EMOTION_SECONDS = 1.0  # for an emotion after the last word to show
PEAK = 0.8
MAX_SOUNDS = 2 * MAX_CHARACTERS  # a digit is a whole word
CUT_SECONDS = 0.01  # a pause fades in and out over this


class Voice:
    """A Piper voice, by name or as the `Path` of an .onnx file. Safe to share between threads."""

    def __init__(self, voice: str | Path = DEFAULT_VOICE, threads: int = 1) -> None:
        self._synthesiser = Synthesiser(*voice_files(voice), threads)
        self.rate = self._synthesiser.rate

    def speak(self, script: Script, seed: int = 0) -> Spoken:
        """The same words and seed give the same sound. Tags only add silence: for pauses, and for a last gesture."""
        pauses = script.pauses
        parts, words = [self._silence(LEAD)], []
        done = len(parts[0])
        for places, sound, times in self._sentences(script, seed):
            if places[0]:
                parts.append(self._silence(BETWEEN_PARAGRAPHS if places[0] in script.paragraphs else BETWEEN_SENTENCES))
                done += len(parts[-1])
            cut = 0
            for index, place in enumerate(places):
                if place in pauses:
                    at = round(self.rate * (times[index - 1, 1] + times[index, 0]) / 2) if index else 0
                    parts += [self._faded(sound[cut:at]), self._silence(pauses[place])]
                    cut, done = at, done + len(parts[-1])
                start, end = (times[index] + done / self.rate).round(3).tolist()
                words.append(Word(start, end, script.words[place]))
            parts.append(self._faded(sound[cut:]))
            done += len(sound)
        cues = tag_cues(script, words)
        end = max([done / self.rate + pauses.get(len(words), 0) + TAIL, *map(_end, cues)])
        parts.append(self._silence(end - done / self.rate + 1 / self.rate))
        return Spoken((self.rate, np.concatenate(parts)), _shown(words), cues)

    def _sentences(self, script: Script, seed: int) -> Iterator[tuple[range, np.ndarray, np.ndarray]]:
        """Each sentence's words, its sound, and a row for each word with its start and end."""
        forms = reading.spoken_forms(script, self._synthesiser.language, self._synthesiser.phonemes)
        alone = {form: self._synthesiser.phonemes(form) for form in set(forms)}
        sizes = [sum(map(reading.is_sound, alone[form])) for form in forms]
        if not any(sizes):
            raise InputError("this voice can say nothing of the text. Give --voice one for its language.")
        if sum(sizes) > MAX_SOUNDS:
            raise InputError("the text is too long once its numbers and signs are spelt out. Split it.")
        for places in reading.sentences(forms, [size + 1 for size in sizes], script.paragraphs):
            text = " ".join(forms[place] for place in places).replace(" ,", ",").strip(", ")
            phonemes = self._synthesiser.phonemes(text)
            times = np.zeros((len(places), 2))
            if not any(map(reading.is_sound, phonemes)):
                yield places, self._silence(0), times
                continue
            # The noise is keyed to the sentence, so that an edit leaves the others as they were.
            sound, edges = self._synthesiser.say(phonemes, np.random.default_rng([seed, zlib.crc32(text.encode())]))
            owners = reading.owners(phonemes, [alone[forms[place]] for place in places])
            # A bare space is the passage from one word to the next, and no pause.
            for at in range(1, len(phonemes) - 1):
                if phonemes[at] == " " and owners[at - 1] >= 0 and owners[at + 1] >= 0:
                    edges[at : at + 2] = edges[at : at + 2].mean()
            for index in range(len(places)):
                own = np.flatnonzero(owners == index)
                times[index] = edges[[own[0], own[-1] + 1]] if len(own) else times[:, 1].max()
            yield places, sound * np.float32(PEAK / max(np.abs(sound).max(), 1e-3)), times

    def _silence(self, seconds: float) -> np.ndarray:
        return np.zeros(round(seconds * self.rate), np.float32)

    def _faded(self, sound: np.ndarray) -> np.ndarray:
        to_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
        return sound * np.minimum(to_edge / (CUT_SECONDS * self.rate), 1).astype(np.float32)


def _end(cue: Cue) -> float:
    return cue.until or cue.at + (GESTURES[cue.name].seconds if isinstance(cue, GestureCue) else LAST_EMOTION_SECONDS)


def _shown(words: list[Word]) -> list[Word]:
    """What has no sound, such as a dash, joins the word before it."""
    groups: list[list[Word]] = []
    for word in words:
        if groups and word.end == word.start:
            groups[-1].append(word)
        else:
            groups.append([word])
    return [replace(group[0], text=" ".join(word.text for word in group)) for group in groups]
