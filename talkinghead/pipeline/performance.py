"""Builds a take in order: speech, mannerisms, drive, emotion, the scales, then cues, directions and tags."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.directing.anchors import placed, timed_direction
from talkinghead.core.directing.cues import Cue
from talkinghead.core.errors import InputError
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.curves import CURVES
from talkinghead.core.take.motion import Motion, Phoneme
from talkinghead.core.take.parts import PARTS
from talkinghead.core.words import Word
from talkinghead.face.avatar import Avatar
from talkinghead.media.audio import Recording
from talkinghead.media.mix import mixed
from talkinghead.motion.direct.apply import apply_cues
from talkinghead.motion.direct.idle import idle
from talkinghead.motion.direct.loop import looped
from talkinghead.motion.direct.styling import styled
from talkinghead.motion.direct.wording.director import direction_cues
from talkinghead.motion.transfer.merge import merge
from talkinghead.pipeline.drive import Drive, read_drive
from talkinghead.pipeline.loading import Loader, telling_of_compiling
from talkinghead.pipeline.sources import Sources, with_mannerisms
from talkinghead.pipeline.transcript import words_of
from talkinghead.speech.spoken import Spoken

if TYPE_CHECKING:
    from talkinghead.motion.generate import Animator

_CUES_SHOWN = 30


@dataclass(frozen=True)
class Performance:
    motion: Motion
    sound: Recording | None = None
    spoken: Spoken | None = None  # if the sound was made from a text
    heard: list[Phoneme] | None = None  # the sound's own phonemes, which a driven take may lack
    words: list[Word] | None = None  # spoken, aligned or heard. A recording's are found only if something needs them
    takes: Mapping[int, Motion] = field(default_factory=dict)  # of a conversation, by face. `motion` is the first

    @property
    def every_take(self) -> list[Motion]:
        return list(self.takes.values()) or [self.motion]

    def with_music(self, music: Recording | None, loudness: float | None, notices: list[str]) -> Performance:
        """With the sound as it is to be heard. The lips have followed the voice alone."""
        sound = mixed(self.sound, self.motion.seconds, music=music, loudness=loudness, notices=notices)
        return replace(self, sound=sound)


def perform(
    sources: Sources,
    avatar: Avatar | None,
    load: Loader,
    progress: Progress,
    notices: list[str],
) -> Performance:
    """The networks are asked for only if the sources need them."""
    options, sound = with_mannerisms(sources.options, sources.mannerisms, notices, progress), sources.sound
    drive = None if sources.drive is None else read_drive(sources.drive, notices, fps=options.fps, progress=progress)
    whole = drive and not drive.unseen and options.drive_parts in (None, PARTS)
    if drive and whole and sound is None and options.idle is None:
        motion, heard = drive.motion.resample(options.fps), None
    else:
        motion = _generated(load.animator, avatar, sources, drive, options, progress)
        heard = motion.phonemes
        if drive:
            parts, own_sound = options.drive_parts, sources.own_sound
            motion = merge(motion, drive.motion, parts, notices, own_sound=own_sound, unseen=drive.unseen)
    words, tagged = words_of(sources, heard, load, notices)
    motion = styled(motion, options)
    if cues := [*placed(sources.cues, words), *_directed(options, words, motion.seconds, notices), *tagged]:
        motion = apply_cues(motion, cues, sampler=lambda: load.animator().sampler, seed=options.seed, notices=notices)
    if options.loop:
        motion = looped(motion, Options.parse(**(avatar.defaults if avatar else {})))
    # Every curve is present, so that callers can add to any of them.
    curves = dict.fromkeys(CURVES, np.zeros(motion.frames)) | motion.curves
    return Performance(Motion(motion.fps, curves, motion.phonemes), sound, sources.spoken, heard, words)


def _generated(
    animator: Callable[[], Animator],
    avatar: Avatar | None,
    sources: Sources,
    drive: Drive | None,
    options: Options,
    progress: Progress,
) -> Motion:
    sound, seconds = sources.sound, options.idle or (drive.motion.seconds if drive else 0.0)
    if sound is None and options.mannerisms is None:
        return idle(seconds, fps=options.fps, seed=options.seed)
    count = math.ceil(sound.duration * options.fps) if sound else math.ceil(round(float(seconds * options.fps), 6))
    silence = (np.zeros(RATE, np.float32) for _ in range(math.ceil(seconds)))
    sentences, retakes = sources.spoken.sentences if sources.spoken else (), options.retake or ()
    if (latest := max(retakes, default=(0, 0))[0]) >= (end := float(count / options.fps)):
        raise InputError(f"retake: {latest:g} s is past the end, at {end:.2f} s. Give an earlier time, in seconds.")
    chunks = _heard(sound, count, progress) if sound else silence
    with closing(chunks), telling_of_compiling(progress, "the networks"):
        take = animator().animate(
            chunks, avatar, seed=options.seed, mannerisms=options.mannerisms, sentences=sentences, retakes=retakes
        )
    take = take.resample(options.fps)
    # The take is rounded up to a frame at 25 fps, which is several frames at a higher rate.
    rows = np.minimum(np.arange(count), take.frames - 1)
    return Motion(take.fps, {name: curve[rows] for name, curve in take.curves.items()}, take.phonemes)


def _directed(options: Options, words: list[Word] | None, seconds: float, notices: list[str]) -> list[Cue]:
    if options.direction is None:
        return []
    cues = direction_cues(timed_direction(options.direction, words), seconds, notices)
    notices += [f"direction: understood {str(cue).removeprefix('- ')}" for cue in cues[:_CUES_SHOWN]]
    if len(cues) > _CUES_SHOWN:
        notices.append(f"direction: and {len(cues) - _CUES_SHOWN} more cues.")
    return cues


def _heard(sound: Recording, frames: int, progress: Progress) -> Generator[np.ndarray]:
    samples = 0
    progress.advance("Listening", 0, frames)
    for chunk in sound.chunks():
        yield chunk
        samples += len(chunk)
        progress.advance("Listening", min(frames, round(frames * samples / RATE / sound.seconds)), frames)
