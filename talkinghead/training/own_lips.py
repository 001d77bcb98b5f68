"""Fine-tunes the articulator on one person's videos."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS, FRAME, MEL_HOP, STEP
from talkinghead.core.errors import InputError
from talkinghead.core.models import weights
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.encoder import levelled
from talkinghead.training.lip_footage import filmed_lips, synchronised
from talkinghead.training.recordings import Recording
from talkinghead.training.scores import correlation
from talkinghead.training.sounds import read_backgrounds, read_sound
from talkinghead.training.student import LIVE, Course, Lessons, Student
from talkinghead.training.workspace import Workspace, progress

MIN_SECONDS = 10
PIECE, SHORTEST = 4 * FPS, FPS + 10  # frames
HELD_BACK = 5  # every fifth piece
COURSE = Course(400, 600, rate=7e-4, hidden=0.4, lengths=(LIVE, 100))


def _spans(seen: np.ndarray) -> Iterator[np.ndarray]:
    """The frames of stretches that show the face throughout."""
    for start, end in np.flatnonzero(np.diff(seen, prepend=False, append=False)).reshape(-1, 2):
        if end - start >= SHORTEST:
            yield from np.array_split(range(start, end), -(-(end - start) // PIECE))


def _pieces(tracks: dict[Path, np.ndarray], student: Student, rig: Rig) -> Iterator[Recording]:
    """Stretches in which a face speaks, with the phonemes that the head hears."""
    for path, filmed in progress(filmed_lips(tracks, rig).items() if tracks else (), "hearing footage"):
        sound = levelled(read_sound(path))
        posteriors, heard = student.hear(sound)
        lips = synchronised(filmed, heard @ lip_gap(lip_shapes(rig)), rig)
        said = posteriors.argmax(1).repeat(STEP // MEL_HOP).reshape(len(heard), -1)
        for span in _spans(np.isfinite(lips[:, 0])):
            if (said[span] != SILENCE).mean() > 0.2:
                piece = sound[span[0] * FRAME : (span[-1] + 1) * FRAME]
                yield Recording(piece, lips[span], said[span].ravel(), len(span), filmed=True)


def _scores(student: Student, held: list[Recording], rig: Rig) -> dict[str, float]:
    ours = np.concatenate([student.hear(one.sound)[1] for one in held])
    real = np.concatenate([one.lips for one in held])
    measures = {"lip_gap_r": lip_gap(lip_shapes(rig)), "mouth_width_r": mouth_width(lip_shapes(rig))}
    return {name: round(correlation(ours @ measure, real @ measure), 3) for name, measure in measures.items()}


def finetune_lips(work: Workspace, rig: Rig, tracks: dict[Path, np.ndarray]) -> dict[str, float]:
    """Writes the articulator, and gives the scores on held-back footage before and after.

    `tracks` are the videos' meshes, NaN where the face is lost.
    """
    student = Student.read(weights.packaged(), work)
    pieces = list(_pieces(tracks, student, rig))
    if sum(len(one.lips) for one in pieces) < MIN_SECONDS * FPS:
        raise InputError(f"{work.data}: under {MIN_SECONDS} s show a face speaking. Add videos: minutes are best.")
    held = pieces[1::HELD_BACK]
    del pieces[1::HELD_BACK]
    before = _scores(student, held, rig)

    student.articulator.requires_grad_(True)  # one voice must not change what the phoneme head hears
    Lessons(work, rig, pieces, read_backgrounds(work.data)).teach(student, COURSE)
    student.articulator.write(work.out / "articulator")

    after, seconds = _scores(student, held, rig), sum(len(one.lips) for one in held) / FPS
    for name in before:
        print(f"{name} on {seconds:.0f} s held back: {before[name]} before, {after[name]} after", file=sys.stderr)
    return {f"{name}_before": value for name, value in before.items()} | after | {"held_back_seconds": seconds}
