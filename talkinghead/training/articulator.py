"""Trains the lips and the phoneme head.

There is little footage, so tutors learn from it first. Together they label the hour of speech that has no video, and
the product's networks learn from both.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import groupby, islice
from pathlib import Path

import numpy as np
import torch
from scipy.ndimage import convolve1d

from talkinghead.core.clock import FRAME, STEP, STEPS_PER_SECOND
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.encoder import TARGET_LEVEL, find_weights, levelled
from talkinghead.speech.listen import levels, windows
from talkinghead.trainable.encoder import SpeechEncoder
from talkinghead.training.diction import Lifelike, enunciated
from talkinghead.training.footage import video_tracks
from talkinghead.training.lip_footage import filmed_lips, synchronised
from talkinghead.training.lip_loss import LipLoss
from talkinghead.training.phonemes import labels_at, phoneme_labels, readers, written_text
from talkinghead.training.recordings import UNKNOWN, Recording
from talkinghead.training.sounds import read_backgrounds, read_sound
from talkinghead.training.student import Course, Lessons, Student
from talkinghead.training.tutor import Filmed, Habit, LinearTutor, trained
from talkinghead.training.tutor_encoder import TutorEncoder
from talkinghead.training.workspace import Arrays, Workspace, progress

HABITS = (Habit(500, 0.6, 0), Habit(500, 0.6, 0.6), Habit(500, 0.85, 0.3), Habit(700, 0.7, 1))
LINEAR_SHARE = 0.45  # of the tutors' lips
TUTOR_EFFORT = 0.5  # in a shorter run the tutors listen through the product's Whisper, which spares a download of 2 GB
CLIPS_EACH = 12  # of one speaker: GRID's 51 words would otherwise swamp the rest
STUDIO_SHARE = 0.2  # of the footage that is drawn; the rest is free speech
FILMED_SHARE = 0.1  # of all that the product's networks hear
COURSE = Course()

Features = Callable[[Path], np.ndarray]  # (frames, features) of a recording


def _tutors_ear(work: Workspace) -> Features:
    large = work.effort >= TUTOR_EFFORT

    @cache
    def encoder() -> TutorEncoder | SpeechEncoder:
        return TutorEncoder(work.device) if large else SpeechEncoder(work.encoder, work.device)

    def encode(path: Path) -> Arrays:
        parts = []
        for window in windows([levelled(read_sound(path))]):
            with torch.inference_mode():
                steps = encoder().batch([window.sound])[0].cpu().numpy()
            parts.append(convolve1d(steps, [0.25, 0.5, 0.25], 0, mode="nearest")[:: FRAME // STEP][window.keep])
        return {"frames": np.concatenate(parts).astype(np.float16)}

    kind = "w2v-bert frames" if large else "whisper frames"
    return lambda path: work.cached(kind, path, encode, find_weights(work.encoder))["frames"].astype(np.float32)


def _in_studio(work: Workspace, path: Path) -> bool:
    return work.data / "grid" in path.parents


def _shares(frames: dict[Path, int], total: float) -> dict[Path, float]:
    """How often to draw each clip. A speaker with ten times the footage is drawn four times as often."""
    speakers = Counter[Path]()
    for path, count in frames.items():
        speakers[path.parent] += count
    shares = {path: count * speakers[path.parent] ** -0.4 for path, count in frames.items()}
    return {path: total * share / sum(shares.values()) for path, share in shares.items()}


def _footage(work: Workspace, rig: Rig, features: Features) -> dict[Path, Filmed]:
    """With each web clip's picture moved to match its sound: by what the studio's teach, and then by all."""
    lips: dict[Path, np.ndarray] = {}
    for _, videos in groupby(video_tracks(work).items(), lambda video: video[0].parent):
        lips |= filmed_lips(dict(islice(videos, CLIPS_EACH)), rig)
    heard = {path: features(path)[: len(lips[path])] for path in progress(lips, "encoding footage")}
    studio, free = ({p: len(heard[p]) for p in lips if _in_studio(work, p) == kind} for kind in (True, False))
    shares = _shares(studio, STUDIO_SHARE) | _shares(free, 1 - STUDIO_SHARE)
    footage = {path: Filmed(heard[path], lips[path][:frames], shares[path]) for path, frames in studio.items()}
    for _ in range(2):
        scout = LinearTutor(list(footage.values()))
        for path in free:
            gap = scout.lips(heard[path]) @ lip_gap(lip_shapes(rig))
            footage[path] = Filmed(heard[path], synchronised(lips[path], gap, rig), shares[path])
    return footage


def _tutored(work: Workspace, rig: Rig, footage: list[Filmed]) -> Callable[[np.ndarray], np.ndarray]:
    """Trains the tutors, and returns what gives the mean of their lips."""
    linear, loss = LinearTutor(footage), LipLoss(rig, work.device)
    tutors = [trained(work, f"tutor {number}", habit, footage, loss) for number, habit in enumerate(HABITS, 1)]

    def lips(features: np.ndarray) -> np.ndarray:
        mean = np.mean([tutor.lips(features) for tutor in tutors], 0)
        return mean + LINEAR_SHARE * (linear.lips(features) - mean)

    return lips


def _in_speech(recordings: list[Recording]) -> np.ndarray:
    louds = [np.flatnonzero(levels(one.sound)[: len(one.lips)] > TARGET_LEVEL / 10) for one in recordings]
    return np.concatenate([one.lips[loud] for one, loud in zip(recordings, louds, strict=True)])


def _steps(labels: np.ndarray, count: int) -> np.ndarray:
    return labels_at(labels, np.arange(count) / STEPS_PER_SECOND)


def recordings(work: Workspace, rig: Rig, features: Features, unfilmed: list[Path]) -> dict[Path, Recording]:
    """The footage with its own lips, and other speech with the tutors'."""
    footage, shapes = _footage(work, rig, features), lip_shapes(rig)
    said = phoneme_labels(work, readers(work) + [path for path in footage if written_text(path)])
    found = {
        path: Recording(levelled(read_sound(path)), one.lips, said.get(path), FILMED_SHARE * one.share, filmed=True)
        for path, one in footage.items()
    }
    tutored = _tutored(work, rig, list(footage.values()))
    taught = {
        path: Recording(levelled(read_sound(path)), tutored(features(path)), said.get(path))
        for path in progress(unfilmed, "labelling speech")
    }
    free = [one for path, one in found.items() if not _in_studio(work, path)]
    lifelike = Lifelike(_in_speech(list(taught.values())), _in_speech(free or list(found.values())), shapes)
    frames = sum(len(one.lips) for one in taught.values())
    for path, one in taught.items():
        lips = lifelike(one.lips)
        if one.phonemes is not None:
            lips = enunciated(lips, _steps(one.phonemes, 2 * len(lips)), shapes)
        found[path] = replace(one, lips=lips, share=(1 - FILMED_SHARE) * len(lips) / frames)
    return found


def frame_accuracy(work: Workspace, student: Student) -> dict[str, float]:
    """Of the phoneme head, on readers that it never heard."""
    held_out = phoneme_labels(work, sorted(work.data.glob("speech/librispeech_transcribed/*.opus")))
    heard = {path: student.hear(read_sound(path))[0].argmax(1) for path in held_out}
    truth = np.concatenate([_steps(held_out[path], len(steps)) for path, steps in heard.items()])
    right = np.concatenate(list(heard.values())) == truth
    return {
        "phoneme_frame_accuracy": float(right[truth != UNKNOWN].mean()),
        "phoneme_frame_accuracy_in_speech": float(right[truth > SILENCE].mean()),
    }


def train_lips(work: Workspace, rig: Rig) -> dict[str, float]:
    """Writes the phoneme head and the articulator."""
    unfilmed = sorted({*readers(work), *work.data.glob("speech/fleurs/*.opus")})
    heard = recordings(work, rig, _tutors_ear(work), unfilmed)
    lessons = Lessons(work, rig, list(heard.values()), read_backgrounds(work.data))
    student = lessons.newcomer()
    lessons.teach(student, COURSE)
    student.head.write(work.out / "phonemes")
    student.articulator.write(work.out / "articulator")
    return frame_accuracy(work, student)
