"""Applies cues of every kind to a take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from talkinghead.core.directing.cues import Cue, EmotionCue, GestureCue, KeyCue, check_times
from talkinghead.core.take.motion import Motion
from talkinghead.motion.direct.acting import apply_emotions, apply_gestures, seconds_of
from talkinghead.motion.direct.keyframes import apply_keys

if TYPE_CHECKING:
    from talkinghead.motion.sampler import Sampler


def apply_cues(
    motion: Motion, cues: Sequence[Cue], *, sampler: Callable[[], Sampler], seed: int, notices: list[str]
) -> Motion:
    """The take with its emotions, then its gestures, then its keys. `motion` itself is left alone.

    `sampler` is called only if a key names the head or the brows.
    """
    check_times(cues, motion.seconds)
    if emotions := [cue for cue in cues if isinstance(cue, EmotionCue)]:
        motion = apply_emotions(motion, emotions)
    if gestures := [cue for cue in cues if isinstance(cue, GestureCue)]:
        motion = apply_gestures(motion, gestures, seed)
    if keys := [cue for cue in cues if isinstance(cue, KeyCue)]:
        motion = apply_keys(motion, keys, sampler, seed)
    if cut := [cue for cue in gestures if cue.at + seconds_of(cue) / 2 > motion.seconds]:
        more = f", and {len(cut) - 1} more," if cut[1:] else ""
        notices.append(f"The gesture {cut[0].name} at {cut[0].at:g} s{more} is cut short by the end. Start it earlier.")
    return motion
