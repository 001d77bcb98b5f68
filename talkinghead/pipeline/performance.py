"""Builds a take in order: speech, mannerisms, drive, emotion, the scales, then cues, directions and tags."""

from __future__ import annotations

import math
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.directing.cues import Cue
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.curves import CURVES
from talkinghead.core.take.motion import Motion, Phoneme
from talkinghead.core.take.parts import PARTS
from talkinghead.face.avatar import Avatar
from talkinghead.media.audio import Recording
from talkinghead.motion.direct.apply import apply_cues
from talkinghead.motion.direct.idle import idle
from talkinghead.motion.direct.loop import looped
from talkinghead.motion.direct.styling import styled
from talkinghead.motion.direct.wording.director import direction_cues
from talkinghead.motion.transfer import matching
from talkinghead.motion.transfer.merge import merge
from talkinghead.pipeline.drive import Drive, read_drive
from talkinghead.pipeline.sources import Sources, with_mannerisms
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


def perform(
    sources: Sources,
    avatar: Avatar | None,
    animator: Callable[[], Animator],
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
        motion = _generated(animator, avatar, sound, drive, options, progress)
        heard = motion.phonemes
        motion = _transferred(motion, sources, options, drive, notices)
    cues = [*sources.cues, *_directed(options, motion.seconds, notices)]
    motion = styled(motion, options)
    if cues := cues + (sources.spoken.cues if sources.spoken else []):
        motion = apply_cues(motion, cues, sampler=lambda: animator().sampler, seed=options.seed, notices=notices)
    if options.loop:
        motion = looped(motion, Options.parse(**(avatar.defaults if avatar else {})))
    # Every curve is present, so that callers can add to any of them.
    curves = dict.fromkeys(CURVES, np.zeros(motion.frames)) | motion.curves
    return Performance(Motion(motion.fps, curves, motion.phonemes), sound, sources.spoken, heard)


def _generated(
    animator: Callable[[], Animator],
    avatar: Avatar | None,
    sound: Recording | None,
    drive: Drive | None,
    options: Options,
    progress: Progress,
) -> Motion:
    if sound is None:
        return idle(options.idle or (drive.motion.seconds if drive else 0), fps=options.fps, seed=options.seed)
    count = math.ceil(sound.duration * options.fps)
    with closing(_heard(sound, count, progress)) as chunks:
        take = animator().animate(chunks, avatar, seed=options.seed).resample(options.fps)
    # The take is rounded up to a frame at 25 fps, which is several frames at a higher rate.
    rows = np.minimum(np.arange(count), take.frames - 1)
    return Motion(take.fps, {name: curve[rows] for name, curve in take.curves.items()}, take.phonemes)


def _transferred(motion: Motion, sources: Sources, options: Options, drive: Drive | None, notices: list[str]) -> Motion:
    if options.mannerisms is not None:
        chunks = sources.sound.chunks() if sources.sound else None
        motion = matching.with_mannerisms(motion, options.mannerisms, chunks, options.seed)
    if drive:
        parts, own_sound = options.drive_parts, sources.own_sound
        motion = merge(motion, drive.motion, parts, notices, own_sound=own_sound, unseen=drive.unseen)
    return motion


def _directed(options: Options, seconds: float, notices: list[str]) -> list[Cue]:
    if options.direction is None:
        return []
    cues = direction_cues(options.direction, seconds, notices)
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
