"""`talk evaluate`: makes each video's speaker say it again, and compares the rendered pixels with the real ones."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS, FRAME, RATE
from talkinghead.core.errors import InputError
from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.rig import Rig, solve
from talkinghead.face.tracker import track
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.motion.lip_state import gap
from talkinghead.pipeline import Model
from talkinghead.render.plane import FacePlane
from talkinghead.speech.listen import levels
from talkinghead.training import closeup
from talkinghead.training.footage import Speaker
from talkinghead.training.performances import driven
from talkinghead.training.scores import MIN_FRAMES, Curves, agreement, follows_voice, liveliness, measured, pooled
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import progress

SIDE = 512
MAX_SECONDS = 60  # of each video
CLOSE_FRAMES = 12
SEEDS, SHUFFLED_FRAMES = 4, 10


@dataclass(frozen=True)
class Reference:
    points: np.ndarray  # (frames, 478, 3), without the frames in which the face was lost
    curves: Curves
    turns: np.ndarray  # (frames, 3): the head's angles, as `--drive` reads them
    sound: np.ndarray
    avatar: Avatar


def _reference(path: Path, model: Model, rig: Rig) -> Reference:
    sound = read_sound(path, MAX_SECONDS)
    points = np.array(list(track(islice(read_frames(path, FPS), MAX_SECONDS * FPS))))
    found = np.isfinite(points).all((1, 2)) if len(points) else np.zeros(0, bool)
    if found.sum() < max(MIN_FRAMES, len(points) / 2):
        raise InputError(f"{path}: shows a face for under half of its length, or too briefly.")
    curves = measured(points, rig.neutral)
    # The frame that is most like a portrait: lips closed, eyes open, facing the camera.
    unlike = np.abs(curves["gap"]) - curves["eyes"] + 0.002 * np.abs(curves["angles"]).sum(1)
    frame = next(islice(read_frames(path, FPS), int(np.nanargmin(unlike)), None))
    return Reference(points[found], curves, driven(points, rig).matrix(POSE[:3]), sound, model.prepare(frame))


def references(folder: Path, model: Model, rig: Rig) -> Iterator[Reference]:
    """The usable videos in a folder and below it. The others are named on standard error."""
    paths, used = find_videos(folder), 0
    for path in progress(paths, "evaluating") if paths else ():
        try:
            reference = _reference(path, model, rig)
        except InputError as error:
            print(f"Skipped {path.name}: {error}", file=sys.stderr)
            continue
        used += 1
        yield reference
    if not used:
        raise InputError(f"{folder}: holds no video of a person talking. Give a folder of MP4, MOV, MKV or WebM files.")


def _explained(points: np.ndarray, rig: Rig) -> float:
    """The share of the lips' motion in the picture's plane that solved curves rebuild."""
    (displacements,) = Speaker({Path(): points}, rig.neutral).displacements
    missed = displacements - np.tensordot(solve(rig.shapes, displacements), rig.shapes, 1)
    return float(1 - missed[:, lm.LIPS, :2].var(0).sum() / displacements[:, lm.LIPS, :2].var(0).sum())


def _close_up(model: Model, avatar: Avatar, motion: Motion, rig: Rig) -> dict[str, float]:
    """The mouth's figures where it is widest, in a face that fills 1080p. Their names end in the skin's tone."""
    plane = FacePlane(avatar.points, rig.neutral)
    corner = (avatar.points[lm.NOSE_TIP, :2] - closeup.SPANS * plane.span / 2).round().astype(int).clip(0)
    near = avatar.cropped(*corner, *(corner + round(closeup.SPANS * plane.span)))
    size = round(max(near.image.shape) / plane.span / closeup.STEP / 2) * 2
    first = np.convolve(gap(motion), np.ones(min(CLOSE_FRAMES, motion.frames)), "valid").argmax()
    widest = Motion(motion.fps, {name: curve[first:][:CLOSE_FRAMES] for name, curve in motion.curves.items()})
    frames = list(model.frames(near, widest, size=size))
    figures = closeup.close_up(zip(frames, track(frames), strict=True), rig.neutral)
    tone = closeup.skin_tone(plane, avatar.image)
    return {
        f"{name}_{skin}_skin": value if skin == tone else np.nan
        for name, value in figures.items()
        for skin in ("light", "dark")
    }


def head_and_voice(model: Model, avatar: Avatar, real: Reference, lag: int) -> dict[str, float]:
    """How head speed follows the video's voice: the speaker's, ours, and ours made from that sound in shuffled pieces.

    `lag` is how late our lips are on the speaker's, and so how early the video's picture is.
    """
    loudness, pieces = (
        np.sqrt(levels(real.sound)),
        np.array_split(real.sound, len(real.sound) // FRAME // SHUFFLED_FRAMES + 1),
    )

    def ours(sound: np.ndarray, seed: int) -> float:
        return follows_voice(model.animate(avatar, (RATE, sound), seed=seed).matrix(POSE[:3]), loudness)

    orders = [np.random.default_rng([seed, len(real.sound)]).permutation(len(pieces)) for seed in range(SEEDS)]
    shuffled = [np.concatenate([pieces[number] for number in order]) for order in orders]
    return {
        "head_voice_r": float(np.mean([ours(real.sound, seed) for seed in range(SEEDS)])),
        "shuffled_head_voice_r": float(np.mean([ours(sound, seed) for seed, sound in enumerate(shuffled)])),
        "real_head_voice_r": follows_voice(real.turns, loudness, -lag),
    }


def evaluate(folder: Path, model: Model, *, images: Sequence[Path] = ()) -> dict[str, float]:
    """`images` take turns as the portrait. Without any, each video's portrait is one of its own frames."""
    rig = Rig.load(weights.packaged() / "rig")
    portraits = cycle([model.prepare(image) for image in images] or [None])
    rows = []
    for real in references(folder, model, rig):
        avatar = next(portraits) or real.avatar
        motion = model.animate(avatar, (RATE, real.sound))
        ours = measured(np.array(list(track(model.frames(avatar, motion, size=SIDE)))), rig.neutral)
        lips = agreement(ours, real.curves)
        rows.append(
            lips
            | head_and_voice(model, avatar, real, int(lips["lag_frames"]))
            | liveliness(ours)
            | {f"real_{name}": value for name, value in liveliness(real.curves).items()}
            | {"lip_motion_in_rig": _explained(real.points, rig)}
            | _close_up(model, avatar, motion, rig)
        )
    return {"videos": len(rows)} | pooled(rows)
