"""From a recording and the options to a take."""

from __future__ import annotations

import math
from collections.abc import Generator
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from talkinghead.media.audio import Recording
from talkinghead.media.samplerate import SPEECH_RATE
from talkinghead.motion.curves import CURVES
from talkinghead.motion.take import Motion
from talkinghead.options import Options
from talkinghead.pipeline.stages import Stages
from talkinghead.progress import Progress

if TYPE_CHECKING:
    from talkinghead.face.avatar import Avatar


def perform(stages: Stages, avatar: Avatar | None, sound: Recording, options: Options, progress: Progress) -> Motion:
    animator = stages.animator()
    count = math.ceil(sound.duration * options.fps)
    with closing(_heard(sound, count, progress)) as chunks:
        take = animator.animate(
            chunks, avatar, seed=options.seed, lips=options.lips, head=options.head, blink=options.blink
        )
    take = take.resample(options.fps)
    # The take is rounded up to a frame at 25 fps, which is several frames at a higher rate.
    rows = np.minimum(np.arange(count), take.frames - 1)
    # Every curve is present, so that callers can add to any of them.
    curves = {name: take.curves[name][rows] if name in take.curves else np.zeros(count) for name in CURVES}
    return Motion(take.fps, curves, take.phonemes)


def _heard(sound: Recording, frames: int, progress: Progress) -> Generator[np.ndarray]:
    samples = 0
    progress.advance("Listening", 0, frames)
    for chunk in sound.chunks():
        yield chunk
        samples += len(chunk)
        progress.advance("Listening", min(frames, round(frames * samples / SPEECH_RATE / sound.seconds)), frames)
