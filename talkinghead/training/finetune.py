"""`talk train` on a folder of one person's videos: the packaged motion networks learn how that person speaks."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS, RATE
from talkinghead.core.errors import InputError
from talkinghead.core.models import weights
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.media.footage import find_videos
from talkinghead.motion.articulator import Articulator
from talkinghead.motion.autoencoder import MotionAutoencoder
from talkinghead.motion.channels import TRAITS
from talkinghead.motion.denoiser import MotionDenoiser
from talkinghead.motion.finish_lips import finished, lip_shapes
from talkinghead.training.articulator import Course, Example, LipTrainer, articulate
from talkinghead.training.features import Heard
from talkinghead.training.footage import Speaker, bridged, clips, track_video
from talkinghead.training.motion import Windows, fit_denoiser
from talkinghead.training.scores import correlation
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import Workspace, progress

MAX_MINUTES, MIN_SECONDS = 20, 10
PIECE, SHORTEST = 4 * FPS, FPS + 10  # frames
HELD_BACK = 5  # every fifth piece
VARIANTS = 4
LIP_COURSE = Course(500, 0.5, rate=5e-4)
DENOISER_STEPS = 300


def _tracks(work: Workspace) -> dict[Path, np.ndarray]:
    """The usable videos' meshes, NaN where the face is lost. The others are named on standard error."""
    tracks, room = {}, MAX_MINUTES * 60.0
    for path in progress(find_videos(work.data), "tracking videos"):
        try:
            room -= len(read_sound(path, MAX_MINUTES * 60 + 1)) / RATE
            if room < 0:
                break
            points = work.cached("tracks", path, track_video)["points"]
            if np.isfinite(points[:, 0, 0]).sum() < SHORTEST:
                raise InputError("it shows no face, or too briefly.")
            tracks[path] = points
        except InputError as error:
            print(f"Skipped {path.name}: {error}", file=sys.stderr)
    if room < 0:
        raise InputError(f"{work.data}: holds over {MAX_MINUTES} minutes of video. Leave out or shorten some.")
    return tracks


def _pieces(found: np.ndarray) -> Iterator[tuple[int, int]]:
    """The first and last frames of stretches that show the face throughout."""
    for start, end in np.flatnonzero(np.diff(found, prepend=False, append=False)).reshape(-1, 2):
        if end - start >= SHORTEST:
            yield from ((part[0], part[-1]) for part in np.array_split(range(start, end), -(-(end - start) // PIECE)))


def _cut(one: Example, first: int, last: int) -> Example:
    assert one.clip
    start, end = np.searchsorted(one.heard.source_seconds[::2] * FPS, (first, last))
    frames, steps = np.s_[start:end], np.s_[2 * start : 2 * end]
    heard = Heard(one.heard.features[steps], one.heard.source_seconds[steps], one.heard.levels[frames])
    clip = replace(one.clip, brows=one.clip.brows[frames], pose=one.clip.pose[frames])
    return Example(heard, one.posteriors[steps], one.lips[frames], end - start, clip)


def _examples(work: Workspace, trainer: LipTrainer, scout: Articulator) -> tuple[list[Example], list[Example]]:
    """Those to learn from, in all their variants, and those held back, as they were recorded."""
    tracks, found = _tracks(work), []
    whole_tracks = {path: bridged(points) for path, points in tracks.items()}
    footage = clips(work, trainer.rig, [Speaker(whole_tracks, trainer.rig.neutral)]) if tracks else []
    for clip in progress(footage, "encoding footage"):
        whole = trainer.synchronised(trainer.variants(clip, VARIANTS, 1), scout)
        for first, last in _pieces(np.isfinite(tracks[clip.path][:, 0, 0])):
            pieces = [_cut(one, first, last) for one in whole]
            if min(len(piece.lips) for piece in pieces) > FPS // 2 and pieces[0].voice.mean() > 0.2:
                found.append(pieces)
    if sum(len(pieces[0].lips) for pieces in found) < MIN_SECONDS * FPS:
        raise InputError(f"{work.data}: under {MIN_SECONDS} s show a face speaking. Add videos: minutes are best.")
    held = [pieces[0] for pieces in found[1::HELD_BACK]]
    del found[1::HELD_BACK]
    return [one for pieces in found for one in pieces], held


def _scores(checkpoints: Path, held: list[Example], rig: Rig, device: str) -> dict[str, float]:
    articulator = Articulator.read(checkpoints / "articulator", device)
    made = [finished(articulate(articulator, one.heard, one.posteriors), one.voice, rig) for one in held]
    ours, real = np.concatenate(made), np.concatenate([one.lips for one in held])
    measures = {"lip_gap_r": lip_gap(lip_shapes(rig)), "mouth_width_r": mouth_width(lip_shapes(rig))}
    return {name: round(correlation(ours @ measure, real @ measure), 3) for name, measure in measures.items()}


def drawn_faces(denoiser: MotionDenoiser) -> np.ndarray:
    """Other portraits than the speaker's own must still work, so traits are drawn as widely as the first training's."""
    mean, spread = denoiser.traits.mean.cpu().numpy(), denoiser.traits.spread.cpu().numpy()
    return np.random.default_rng(0).normal(mean, spread, (200, TRAITS))


def finetune(work: Workspace, rig: Rig) -> dict[str, float]:
    """Writes the articulator and the denoiser, and gives the scores on held-back footage before and after."""
    base = weights.packaged()
    trainer, articulator = LipTrainer(work, rig), Articulator.read(base / "articulator", work.device)
    lessons, held = _examples(work, trainer, articulator)
    trainer.fit("articulator", articulator.requires_grad_(True), lessons, LIP_COURSE).write(work.out / "articulator")

    denoiser = MotionDenoiser.read(base / "denoiser", work.device).requires_grad_(True)
    autoencoder = MotionAutoencoder.read(base / "autoencoder", work.device)
    fit_denoiser(work, denoiser, autoencoder, Windows(work, lessons, drawn_faces(denoiser)), DENOISER_STEPS, 2e-4)

    before, after = (_scores(folder, held, rig, work.device) for folder in (base, work.out))
    seconds = sum(len(one.lips) for one in held) / FPS
    for name in before:
        print(f"{name} on {seconds:.0f} s held back: {before[name]} before, {after[name]} after", file=sys.stderr)
    return {f"{name}_before": value for name, value in before.items()} | after | {"held_back_seconds": seconds}
