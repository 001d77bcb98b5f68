"""Joins the driven parts of a performance to the generated ones."""

from collections.abc import Iterable, Mapping

import numpy as np

from talkinghead.core.take.motion import Motion, Phoneme
from talkinghead.core.take.parts import parse_parts, part_of
from talkinghead.motion.reflexes import FULL_LOOK_DEG, HOLDS_CAMERA, looks
from talkinghead.motion.transfer.trace import EASE_SECONDS, Gap, ease, presence

SAME_SECONDS = 0.2  # lengths that differ by less differ by a codec's padding
HANDOVER_SECONDS = {"lips": 0.2, "eyes": 0.2, "brows": 0.6, "head": 1.0}
SHOWN_TURN_DEG = 16  # the renderer turns the head no further, so the eyes have no more to undo

Curves = Mapping[str, np.ndarray]


def _turn(curves: Curves, frames: int) -> np.ndarray:
    angles = np.column_stack([curves.get(name, np.zeros(frames)) for name in ("headYaw", "headPitch")])
    return angles.clip(-SHOWN_TURN_DEG, SHOWN_TURN_DEG)


def aimed_again(eyes: Curves, head: Curves, frames: int) -> dict[str, np.ndarray]:
    """The eyeLook curves of `eyes`, moved from their own head into `head`, so that they look where they did."""
    aimed: dict[str, np.ndarray] = {}
    for side, rightward, leftward in (("Left", "Out", "In"), ("Right", "In", "Out")):
        right, left, down, up = (
            eyes.get(f"eyeLook{way}{side}", np.zeros(frames)) for way in (rightward, leftward, "Down", "Up")
        )
        gaze = np.column_stack([right - left, down - up]) * FULL_LOOK_DEG + HOLDS_CAMERA * _turn(eyes, frames)
        aimed |= {name: curve for name, curve in looks(gaze, _turn(head, frames)).items() if name.endswith(side)}
    return aimed


def _held(curve: np.ndarray, frames: int) -> np.ndarray:
    return np.pad(curve[:frames], (0, max(0, frames - len(curve))), "edge")


def _prolonged(motion: Motion, frames: int) -> dict[str, np.ndarray]:
    """The lips come to rest, and all else goes on by playing back and forth."""
    more = max(0, frames - motion.frames)
    fade = ease(1 - (np.arange(frames) - motion.frames + 1) / float(EASE_SECONDS * motion.fps))
    return {
        name: _held(curve, frames) * fade if part_of(name) == "lips" else np.pad(curve, (0, more), "reflect")
        for name, curve in motion.curves.items()
    }


def _between(phonemes: list[Phoneme], start: float, end: float) -> list[Phoneme]:
    return [(max(first, start), min(last, end), name) for first, last, name in phonemes if last > start and first < end]


def merge(
    generated: Motion,
    driven: Motion,
    parts: str | Iterable[str] | None,
    notices: list[str],
    *,
    own_sound: bool = False,
    unseen: Iterable[Gap] = (),
) -> Motion:
    """`parts` from `driven` and the rest from `generated`, at the rate of `generated` and as long as it is.

    Where `driven` has ended, or in the longer of its `unseen` gaps, the generated motion takes over. `own_sound` says
    that `generated` was made from the driver's own sound: its phonemes then fit the driven lips, and the result lasts
    until both picture and sound have ended.
    """
    parts, driven = parse_parts(parts), driven.resample(generated.fps)
    spare = driven.seconds - generated.seconds
    frames = max(generated.frames, driven.frames) if own_sound and spare > SAME_SECONDS else generated.frames
    times, ends_early = np.arange(frames) / float(generated.fps), spare < -SAME_SECONDS
    lengths = f"The driving motion lasts {driven.seconds:.2f} s and the audio {generated.seconds:.2f} s"
    if ends_early:
        notices.append(f"{lengths}, so the rest is generated from the audio.")
    elif spare > SAME_SECONDS:
        notices.append(f"{lengths}, so the video {'ends in silence' if own_sound else 'ends with the audio'}.")

    seen = presence(unseen, times)
    shares = {part: seen * (part in parts) for part in HANDOVER_SECONDS}
    if ends_early:
        for part, seconds in HANDOVER_SECONDS.items():
            shares[part] *= ease((driven.seconds - times) / min(seconds, driven.seconds / 2))
    ours, theirs = _prolonged(generated, frames), {name: _held(curve, frames) for name, curve in driven.curves.items()}

    def mixed(name: str) -> np.ndarray:
        share, zero = shares[part_of(name)], np.zeros(frames)
        return np.where(
            share == 1, theirs.get(name, zero), share * theirs.get(name, zero) + (1 - share) * ours.get(name, zero)
        )

    if ("head" in parts) != ("eyes" in parts):
        head = {name: mixed(name) for name in ("headYaw", "headPitch")}
        eyes = theirs if "eyes" in parts else ours
        eyes |= aimed_again(eyes, head, frames)
    curves = {name: mixed(name) for name in ours | theirs if name in ours or part_of(name) in parts}

    phonemes = generated.phonemes
    if "lips" in parts and not own_sound:
        turn = driven.seconds if ends_early else frames / float(generated.fps)
        phonemes = _between(driven.phonemes, 0, turn) + _between(generated.phonemes, turn, np.inf)
    return Motion(generated.fps, curves, phonemes)
