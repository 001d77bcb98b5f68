"""The stage of `talk train` that makes the mouth's networks, and their fine-tuning on one person."""

from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch

from talkinghead.core.clock import FPS
from talkinghead.core.errors import InputError
from talkinghead.core.models import weights
from talkinghead.face.finding import MAX_YAW_DEG, yaw_deg
from talkinghead.face.rig import Rig
from talkinghead.media.footage import read_frames
from talkinghead.media.image import read_image
from talkinghead.render.plane import FacePlane
from talkinghead.trainable.look import Look
from talkinghead.trainable.shape import Shape
from talkinghead.training.footage import bridged, still_meshes, video_tracks
from talkinghead.training.mouth.crops import SMILING, clip_crops, other_pose, still_crops
from talkinghead.training.mouth.look import Lesson
from talkinghead.training.mouth.pairs import Pairs
from talkinghead.training.mouth.shape import moves_of, train_shape
from talkinghead.training.muon import Muon
from talkinghead.training.workspace import Arrays, Workspace, progress

SHAPE_STEPS, RECIPE_BATCHES = 1500, 70
LOOK_STEPS, BATCH, RATE = 7000, 10, 2.5e-3
OWN_STEPS, OWN_RATE, OWN_CLIPS = 400, 3e-4, 40


def _clips(work: Workspace, rig: Rig, tracks: dict[Path, np.ndarray]) -> tuple[list[Arrays], list[Arrays]]:
    """The crops of each clip, and the moves of those in which the lips close."""

    def crop(path: Path) -> Arrays:
        return clip_crops(read_frames(path, FPS), tracks[path], rig.neutral)

    clips = [work.cached("mouths", path, crop) for path in progress(tracks, "cropping mouths")]
    moves = [moves_of(bridged(points), crops, rig) for points, crops in zip(tracks.values(), clips, strict=True)]
    return clips, list(filter(None, moves))


def _stills(work: Workspace, rig: Rig) -> list[Arrays]:
    meshes = {path: points for path, points in still_meshes(work).items() if abs(yaw_deg(points)) < MAX_YAW_DEG}
    found = []
    for path in progress([path for path in meshes if path.parent.name != SMILING], "cropping stills"):
        both = [path, *other_pose(path, meshes)]

        def crop(_: Path, both: list[Path] = both) -> Arrays:
            return still_crops([(read_image(one), FacePlane(meshes[one], rig.neutral)) for one in both])

        found.append(work.cached("mouths", path, crop, *both[1:]))
    return list(filter(None, found))


def _train_look(work: Workspace, pairs: Pairs, lesson: Lesson, steps: int, rate: float) -> None:
    lesson.to(memory_format=torch.channels_last)  # type: ignore[call-overload]  # documented, but not typed
    work.optimise("mouth_look", lesson, lambda rng: lesson(pairs.draw(rng, BATCH)), steps, rate, 0.05, Muon)
    lesson.network.write(work.out / "mouth_look")


def train_mouth(work: Workspace, rig: Rig) -> None:
    tracks = video_tracks(work)
    free = {path: points for path, points in tracks.items() if path.is_relative_to(work.data / "hdtf")}
    clips, moves = _clips(work, rig, free)
    if not moves:
        raise InputError(f"{work.data}: nobody in hdtf/ closes their lips. Add videos of people speaking.")
    train_shape(work, rig, moves, SHAPE_STEPS).write(work.out / "mouth_shape")

    # The studio's faces are small, and one clip of each is enough.
    studio = groupby((path for path in tracks if path not in free), lambda path: path.parent)
    clips += _clips(work, rig, {path: tracks[path] for _, paths in studio for path in islice(paths, 1)})[0]
    torch.manual_seed(0)
    pairs, lesson = Pairs(clips + _stills(work, rig), rig.neutral, work.device), Lesson(Look()).to(work.device)
    lesson.fit_recipes(pairs.draw(np.random.default_rng(n), 16) for n in range(work.steps(RECIPE_BATCHES)))
    _train_look(work, pairs, lesson, LOOK_STEPS, RATE)


def finetune_mouth(work: Workspace, rig: Rig, tracks: dict[Path, np.ndarray]) -> None:
    """Teaches the packaged networks one person's lips, teeth and creases. A track is NaN where the face is lost."""
    clips, moves = _clips(work, rig, dict(sorted(tracks.items(), key=lambda video: -len(video[1]))[:OWN_CLIPS]))
    shape = Shape.read(weights.packaged() / "mouth_shape").requires_grad_(True)
    if moves:
        train_shape(work, rig, moves, OWN_STEPS, shape).write(work.out / "mouth_shape")
    torch.manual_seed(0)
    lesson = Lesson(Look.read(weights.packaged() / "mouth_look").requires_grad_(True), variety=0.3)
    _train_look(work, Pairs(clips, rig.neutral, work.device), lesson, OWN_STEPS, OWN_RATE)
