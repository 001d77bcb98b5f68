"""From a recording and a face to a take."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS, FRAME, STEP
from talkinghead.core.runtime import in_order
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.core.take.motion import Motion, Phoneme
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig
from talkinghead.motion import reflexes
from talkinghead.motion.channels import LIPS, portrait_traits
from talkinghead.motion.finish_lips import finished, tongue
from talkinghead.motion.intonation import intonation, pitch
from talkinghead.motion.laughter import laughter
from talkinghead.motion.listener import Listens
from talkinghead.motion.passages import CHANGE, EARLY, performed
from talkinghead.motion.readout import MIRTH, URGE, rig_curves
from talkinghead.motion.sampler import Actor, Sampler
from talkinghead.speech.encoder import levelled
from talkinghead.speech.listen import PROSODY, Window, levels, prosody, speaking, windows
from talkinghead.speech.phonemes import intervals, likeliest

HEARD = len(LIPS) + PROSODY + 2  # for each frame: the lips, the prosody, the pitch, and whether it is a laugh
MAX_THREADS = 16  # each holds a window's features, and sampling, which cannot be shared, soon takes longer

Sentence = tuple[float, float, int]  # its start and end in seconds, and a key that is the same for the same words


@dataclass(frozen=True)
class Speech:
    frames: np.ndarray  # (frames, HEARD)
    phonemes: np.ndarray  # an index for each step

    def __getitem__(self, frames: slice) -> "Speech":
        return Speech(self.frames[frames], self.phonemes.reshape(len(self.frames), -1)[frames].ravel())

    @property
    def voice(self) -> np.ndarray:
        return self.frames[:, len(LIPS)]

    @property
    def intonation(self) -> np.ndarray:
        return intonation(self.voice, self.frames[:, len(LIPS) + 1], self.frames[:, -2])

    @property
    def intervals(self) -> list[Phoneme]:
        return intervals(self.phonemes, len(self.frames) / FPS)

    @property
    def laughs(self) -> np.ndarray:
        return self.frames[:, -1]

    @property
    def fingerprint(self) -> int:
        """Differs between recordings, so that one seed does not give them all the same blinks and nods."""
        return zlib.crc32(self.phonemes[: 20 * FPS : FPS].tobytes())


def joined(*parts: Speech) -> Speech:
    return Speech(np.concatenate([p.frames for p in parts]), np.concatenate([p.phonemes for p in parts]))


def _batched(heard: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """At most so many consecutive windows of one length."""
    for _, alike in groupby(heard, lambda window: len(window.sound)):
        while batch := list(islice(alike, size)):
            yield batch


class Animator:
    def __init__(self, checkpoints: Path, listener: Listens, threads: int = 1) -> None:
        self.listener, self.threads = listener, min(threads, MAX_THREADS)
        self.rig, self.sampler = Rig.load(checkpoints / "rig"), Sampler(checkpoints)

    def actor(self, avatar: Avatar | None, seed: int, mannerisms: Mannerisms | None = None) -> Actor:
        traits = portrait_traits(avatar.points, self.rig.neutral) if avatar else None
        return self.sampler.actor(seed, mannerisms, traits)

    def read(self, sounds: list[np.ndarray], skipped: int = 0) -> Iterator[Speech]:
        """The frames of levelled sounds of one length, after `skipped` that only the encoder hears."""
        outputs = self.listener(np.stack(sounds), skipped * FRAME // STEP)
        for sound, lips, heard in zip(sounds, *outputs, strict=True):
            semitones = pitch(sound[skipped * FRAME :])
            laughs = laughter(sound[skipped * FRAME :], semitones, heard[::2])
            rows = [lips, prosody(levels(sound)[skipped:], heard), semitones, laughs]
            yield Speech(np.column_stack(rows).astype(np.float32), likeliest(heard))

    def _hear_batch(self, batch: list[Window]) -> list[Speech]:
        parts = self.read([levelled(window.sound) for window in batch])
        return [part[window.keep] for part, window in zip(parts, batch, strict=True)]

    def hear(self, audio: Iterable[np.ndarray]) -> Speech:
        """No window hears another, so neither threads nor batches change the result."""
        batches = _batched(windows(audio), self.listener.batch)
        return joined(*(part for heard in in_order(self._hear_batch, batches, self.threads) for part in heard))

    def _passages(self, audio: Iterable[np.ndarray], sentences: Sequence[Sentence]) -> list[tuple[Speech, int]]:
        """Each sentence is heard by itself, with the pause after it, so that nothing of the others reaches it."""
        if not sentences:
            speech = self.hear(audio)
            return [(speech, speech.fingerprint)]
        keys = {round(start * FPS) - EARLY: key for start, _, key in sentences}
        if min(keys) <= CHANGE:  # too soon for the silence before it to be a passage
            keys[0] = keys.pop(min(keys))
        starts, sound = sorted({0, *keys}), np.concatenate(list(audio))
        pieces = zip(np.split(sound, [start * FRAME for start in starts[1:]]), starts, strict=True)
        return [(self.hear([piece]), keys.get(start, 0)) for piece, start in pieces if len(piece)]

    def animate(
        self,
        audio: Iterable[np.ndarray],
        avatar: Avatar | None,
        *,
        seed: int,
        mannerisms: Mannerisms | None = None,
        sentences: Sequence[Sentence] = (),
        retakes: Sequence[tuple[float, float]] = (),
    ) -> Motion:
        """`audio` is consecutive pieces of 16 kHz mono. `retakes` are the spans of seconds to draw again."""
        passages = self._passages(audio, sentences)
        speech, actor = joined(*(part for part, _ in passages)), self.actor(avatar, seed, mannerisms)
        blinking = len(mannerisms.blinks) / len(mannerisms.curves) if mannerisms else None
        channels = performed(actor, [(part.intonation, key) for part, key in passages], seed, retakes, blinking)
        lips = finished(speech.frames[:, : len(LIPS)], speech.voice, speech.phonemes, self.rig)
        lids = reflexes.blinks(reflexes.peaks(channels[:, URGE]), len(lips))
        curves = rig_curves(channels, lips, lids, speaking(speech.voice, 0), reflexes.Smoother(MIRTH)(speech.laughs))
        curves |= {"breath": reflexes.breath(speech.voice), "tongueOut": tongue(speech.phonemes)}
        return Motion(FPS, curves, speech.intervals)
