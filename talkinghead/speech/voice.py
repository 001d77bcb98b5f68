"""Speaks a text: the sound, the time of each word, and the cues of its tags."""

import zlib
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from talkinghead.core.directing.cues import Cue, GestureCue
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.directing.tags import Script, tag_cues
from talkinghead.core.errors import InputError
from talkinghead.core.voice_names import DEFAULT_VOICE
from talkinghead.core.words import Word
from talkinghead.media.loudness import SPEECH_LUFS, at_loudness
from talkinghead.speech import reading
from talkinghead.speech.language import check_language
from talkinghead.speech.spoken import Spoken
from talkinghead.speech.synthesiser import Synthesiser
from talkinghead.speech.voices import voice_files

LEAD, BETWEEN_SENTENCES, BETWEEN_PARAGRAPHS, TAIL = 0.32, 0.16, 0.56, 0.4  # the least seconds of silence
GRID = 0.08  # sentences start so many seconds apart, so that an edit moves the later ones by whole frames
LAST_EMOTION_SECONDS = 1.0  # for an emotion after the last word to show
CUT_SECONDS = 0.01  # a pause fades in and out over this


class Voice:
    """A Piper voice, by name or as the `Path` of an .onnx file. Safe to share between threads."""

    def __init__(self, voice: str | Path = DEFAULT_VOICE, threads: int = 1) -> None:
        self._synthesiser = Synthesiser(*voice_files(voice), threads)
        self.rate = self._synthesiser.rate

    def speak(
        self,
        script: Script,
        seed: int = 0,
        *,
        speed: float = 1,
        lexicon: Mapping[str, str] | None = None,
        language: str | None = None,
    ) -> Spoken:
        """The same words and seed give the same sound. Tags only add silence: for pauses, and for a last gesture.

        `language` is what the user said the text is in, if they did.
        """
        if script.faces:
            raise InputError("text: lines that begin [1] or [2] take turns. Give each a voice, as in --speaker 1=john.")
        phonemiser = self._synthesiser.phonemes
        breaths = reading.breaths(script, phonemiser, lexicon)
        notices = check_language(script, [breath.places for breath in breaths], phonemiser.language, bool(language))
        pauses, grid = script.pauses, round(GRID * self.rate)
        parts, words, sentences = [self._silence(LEAD)], [], []
        done, paused = len(parts[0]), 0
        for breath in breaths:
            if first := breath.places[0]:
                gap = round(
                    self.rate * (BETWEEN_PARAGRAPHS if first in script.paragraphs else BETWEEN_SENTENCES) / speed
                )
                parts.append(np.zeros(gap + (paused - done - gap) % grid, np.float32))
                done += len(parts[-1])
            # Noise and level are the sentence's own, so that an edit leaves the others as they were.
            key, cut = zlib.crc32(breath.text.encode()), 0
            sound, times = self._said(breath, np.random.default_rng([seed, key]), speed)
            begun = done + round(pauses.get(first, 0) * self.rate)
            for index, place in enumerate(breath.places):
                if place in pauses:
                    at = round(self.rate * (times[index - 1, 1] + times[index, 0]) / 2) if index else 0
                    parts += [self._faded(sound[cut:at]), self._silence(pauses[place])]
                    cut, done, paused = at, done + len(parts[-1]), paused + len(parts[-1])
                start, end = (times[index] + done / self.rate).round(3).tolist()
                words.append(Word(start, end, script.words[place]))
            parts.append(self._faded(sound[cut:]))
            done += len(sound)
            sentences += [(begun / self.rate, done / self.rate, key)] if len(sound) else []
        cues = tag_cues(script, words)
        end = max([done / self.rate + pauses.get(len(words), 0) + TAIL, *map(_end, cues)])
        parts.append(self._silence(end - done / self.rate + 1 / self.rate))
        return Spoken((self.rate, np.concatenate(parts)), reading.as_shown(words), cues, notices, sentences)

    def _said(self, breath: reading.Breath, random: np.random.Generator, speed: float) -> tuple[np.ndarray, np.ndarray]:
        """The sound, and a row for each word with its start and end."""
        marks, owners, times = breath.marks, breath.owners, np.zeros((len(breath.places), 2))
        if not marks:
            return self._silence(0), times
        sound, edges = self._synthesiser.say(marks, random, speed)
        # A bare space is the passage from one word to the next, and no pause.
        for at in range(1, len(marks) - 1):
            if marks[at] == " " and owners[at - 1] >= 0 and owners[at + 1] >= 0:
                edges[at : at + 2] = edges[at : at + 2].mean()
        for index in range(len(times)):
            own = np.flatnonzero(owners == index)
            times[index] = edges[[own[0], own[-1] + 1]] if len(own) else times[:, 1].max()
        return at_loudness(sound, self.rate, SPEECH_LUFS), times

    def _silence(self, seconds: float) -> np.ndarray:
        return np.zeros(round(seconds * self.rate), np.float32)

    def _faded(self, sound: np.ndarray) -> np.ndarray:
        to_edge = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1])
        return sound * np.minimum(to_edge / (CUT_SECONDS * self.rate), 1).astype(np.float32)


def _end(cue: Cue) -> float:
    return cue.until or cue.at + (GESTURES[cue.name].seconds if isinstance(cue, GestureCue) else LAST_EMOTION_SECONDS)
