"""Trains the articulator.

There is little footage, so tutors learn from it first, listening through a larger encoder than the product can afford.
Together they then label the hour of speech that has no video, and the shipped network learns from both, hearing each
recording through its augmentations.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d
from torch import Tensor

from talkinghead.core.clock import FPS
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig, fit_weights
from talkinghead.motion.articulator import Articulator
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.speech.alphabet import SILENCE
from talkinghead.speech.phonemes import PhonemeHead
from talkinghead.training.diction import enunciated
from talkinghead.training.features import Heard, Listener
from talkinghead.training.footage import Clip, clips, speakers
from talkinghead.training.phonemes import NO_SPEECH_CLIPS, labels_at, phoneme_labels, posteriors, readers
from talkinghead.training.scores import exact_lag
from talkinghead.training.tutor import Tutor
from talkinghead.training.workspace import Workspace, crop, progress


@dataclass(frozen=True)
class Course:
    steps: int
    hidden: float  # the share of the encoder's channels, lest a network learn its few speakers by heart
    mixing: float = 0  # the largest share of another example that is blended into each
    rate: float = 2e-3
    decay: float = 0.1


BATCH, CROP = 8, 96
DILATIONS, STUDENT_DILATIONS = (1, 2, 4, 8), (1, 1, 1, 2, 4, 6)  # 0.6 s each way. live.ear.REACH must cover it
SCOUT, STUDENT = Course(400, 0.3), Course(5500, 0.12, rate=3e-3, decay=1)
TUTORS = (
    Course(1000, 0.7, mixing=0.5, decay=1.5),
    Course(600, 0.5, mixing=1, decay=1.5),
    Course(600, 0.8, mixing=0.3, decay=1.5),
    Course(1000, 0.6, mixing=1, decay=1.5),
)
TUTOR_EFFORT = 0.5  # in a shorter run the tutors listen through the product's Whisper, which spares a download of 2 GB
TUTOR_VARIANTS, TUTOR_STUDIO_VARIANTS, TUTOR_CLIPS = 4, 1, 40  # they hear no more of a clip, and of a speaker
FREE_SPEECH_SHARE = 0.7  # of the footage that is drawn; the rest is studio commands
MAX_OFFSET = 6  # frames by which a web clip's sound may be off

Labeller = Callable[[Path, np.ndarray], np.ndarray]  # from a recording and its phoneme posteriors to lips


@dataclass(frozen=True)
class Example:
    heard: Heard
    posteriors: np.ndarray  # (steps, phonemes)
    lips: np.ndarray  # (frames, LIPS)
    share: float  # how often it is drawn
    clip: Clip | None = None

    @property
    def voice(self) -> np.ndarray:
        return 1 - self.posteriors[::2, SILENCE]


def played(curves: np.ndarray, heard: Heard, offset: float = 0) -> np.ndarray:
    """Curves of the original recording, at each frame of its variant."""
    frames = heard.source_seconds[::2] * FPS + offset
    return np.stack([np.interp(frames, np.arange(len(curves)), curve) for curve in curves.T], 1).astype(np.float32)


def articulate(network: Articulator, heard: Heard, phonemes: np.ndarray) -> np.ndarray:
    with torch.inference_mode():
        inputs = (torch.from_numpy(array)[None].to(network.device).float() for array in (heard.features, phonemes))
        return network(*inputs)[0].cpu().numpy()


class LipTrainer:
    def __init__(self, work: Workspace, rig: Rig) -> None:
        self.work, self.rig, self.listener = work, rig, Listener(work)
        self.head = PhonemeHead.read(work.out / "phonemes", work.device)
        self.shapes = shapes = lip_shapes(rig)
        self.gap = lip_gap(shapes)
        flat = (shapes * fit_weights()).reshape(len(LIPS), -1)
        # An error in the curves counts by how far it moves the mesh.
        metric = np.linalg.cholesky(flat @ flat.T + 0.05 * np.eye(len(LIPS)))
        measures = np.column_stack([self.gap, mouth_width(shapes), metric])
        self.measures = torch.from_numpy(measures).float().to(work.device)

    def _loss(self, made: Tensor, wanted: Tensor, weight: Tensor, filmed: Tensor) -> Tensor:
        def robust(x: Tensor) -> Tensor:
            return (x.square() + 1e-4).sqrt()

        def mean(x: Tensor) -> Tensor:
            return (x * weight).sum(1, keepdim=True) / weight.sum(1, keepdim=True)

        def likeness(ours: Tensor, real: Tensor) -> Tensor:
            ours, real = ours - mean(ours), real - mean(real)
            return (mean(ours * real) / ((mean(ours.square()) + 2e-5) * (mean(real.square()) + 1e-4)).sqrt()).mean()

        made, wanted = made @ self.measures, wanted @ self.measures
        error = made - wanted
        gap, width, mesh = error[..., 0], error[..., 1], (error[..., 2:].square().sum(-1) + 1e-3).sqrt()
        # A steady offset on film is mostly the speaker's habit, which the sound cannot tell.
        gap, width = gap - 0.5 * filmed * mean(gap), width - 0.7 * filmed * mean(width)
        each = 0.5 * mesh + 10 * robust(gap) * (1 + (wanted[..., 0] < 0.02)) + 14 * robust(width)
        distance = ((weight * each).mean() + 8 * (weight[:, 1:] * robust(gap.diff(dim=1))).mean()) / weight.mean()
        return distance - 3 * likeness(made[..., 0], wanted[..., 0]) - 2 * likeness(made[..., 1], wanted[..., 1])

    def fit(self, name: str, network: Articulator, examples: list[Example], course: Course) -> Articulator:
        shares = np.array([example.share for example in examples])
        # What filmed lips do in silence has little to do with the sound.
        weights = [
            0.4 + 0.6 * maximum_filter1d(one.voice, 5) if one.clip else np.ones(len(one.lips)) for one in examples
        ]

        def loss_of(rng: np.random.Generator) -> Tensor:
            rows = []
            for index in rng.choice(len(examples), BATCH, p=shares / shares.sum()):
                one = examples[index]
                frames = crop(rng, len(one.posteriors) // 2, CROP)
                steps = (2 * frames[:, None] + (0, 1)).ravel()
                heard = one.heard.features[steps], one.posteriors[steps]
                rows.append((*heard, one.lips[frames], weights[index][frames], [one.clip is not None]))
            *mixed, weight, filmed = self.work.batch(rows)
            if course.mixing:
                share = course.mixing * torch.rand_like(mixed[0][:, :1, :1])
                mixed = [torch.lerp(one, one.roll(1, 0), share) for one in mixed]
            features, phonemes, lips = mixed
            kept = (torch.rand_like(features[:, :1]) > course.hidden) * (torch.rand_like(features[:, :1, :1]) > 0.1)
            features = torch.lerp(network.standardise.mean, features, kept / (1 - course.hidden))
            return self._loss(network(features, phonemes), lips, weight, filmed)

        self.work.optimise(name, network, loss_of, course.steps, course.rate, course.decay)
        return network

    def taught(
        self,
        name: str,
        examples: list[Example],
        course: Course,
        kind: Callable[..., Articulator] = Articulator,
        **config: Any,
    ) -> Articulator:
        """A new network of that `kind` and `config`, fitted."""
        torch.manual_seed(sum(name.encode()))
        network = kind(**{"dilations": DILATIONS} | config)
        sample = np.concatenate([one.heard.features[::20] for one in examples])
        network.standardise.fit(torch.from_numpy(sample).float())
        return self.fit(name, network, examples, course)

    def synchronised(self, examples: list[Example], scout: Articulator) -> list[Example]:
        """With each clip's picture moved to match its sound. Its first example is the recording as it is."""
        moved, offsets = [], {}
        for one in examples:
            assert one.clip
            if one.clip.path not in offsets:
                expected = articulate(scout, one.heard, one.posteriors) @ self.gap
                offsets[one.clip.path] = exact_lag(one.clip.lips @ self.gap, expected, MAX_OFFSET)
            curves = (one.clip.lips, one.clip.brows, one.clip.pose)
            lips, brows, pose = (played(curve, one.heard, offsets[one.clip.path]) for curve in curves)
            moved.append(replace(one, lips=lips, clip=replace(one.clip, brows=brows, pose=pose)))
        return moved

    def variants(self, clip: Clip, count: int, share: float) -> list[Example]:
        heard = [self.listener.hear(clip.path, variant) for variant in range(count)]
        return [Example(one, posteriors(self.head, one), played(clip.lips, one), share, clip) for one in heard]

    def filmed(self) -> list[Example]:
        """The footage, balanced between speakers, with each web clip's picture moved to match its sound."""
        footage = clips(self.work, self.rig, speakers(self.work, self.rig.neutral))
        counts, examples = Counter(clip.path.parent for clip in footage), []
        for clip in progress(footage, "encoding footage"):
            # The most variants are made of free speech, and of the speakers with the least footage.
            variants = 10 if clip.free_speech else np.clip(200 // counts[clip.path.parent], 2, 12)
            variants = max(1, round(variants * min(self.work.effort, 1)))
            share = len(clip.lips) ** 0.7 if clip.free_speech else counts[clip.path.parent] ** -0.65
            examples += self.variants(clip, variants, share / variants)
        studio = [one for one in examples if one.clip and not one.clip.free_speech]
        scout = self.taught("scout", studio, SCOUT)
        free = self.synchronised([one for one in examples if one.clip and one.clip.free_speech], scout)
        return shared(studio, 1 - FREE_SPEECH_SHARE) + shared(free, FREE_SPEECH_SHARE)

    def teaching(self, filmed: list[Example]) -> Labeller:
        """Trains the tutors, and returns what gives the mean of their lips."""
        larger = Listener(self.work, tutor=self.work.effort >= TUTOR_EFFORT)
        tutored = _heard_by(larger, filmed)
        features = tutored[0].heard.features.shape[1]
        tutors = [
            self.taught(f"tutor {number}", tutored, course, Tutor, features=features)
            for number, course in enumerate(TUTORS, 1)
        ]

        def label(path: Path, phonemes: np.ndarray) -> np.ndarray:
            heard = larger.hear(path)
            return np.mean([articulate(tutor, heard, phonemes) for tutor in tutors], 0)

        return label

    def unfilmed(self, label: Labeller) -> list[Example]:
        """Speech without video, each labelled from its clean recording; and sounds that are not speech."""
        labels = phoneme_labels(self.work, readers(self.work))
        paths = sorted({*readers(self.work), *self.work.data.glob("speech/fleurs/*.opus")})
        examples = []
        for path in progress(paths, "labelling speech"):
            variants = self.listener.hear_unfilmed(path)
            phonemes = [posteriors(self.head, heard) for heard in variants]
            clean = variants[0]
            said = labels_at(labels[path], clean.source_seconds) if path in labels else phonemes[0].argmax(1)
            lips = enunciated(label(path, phonemes[0]), said, self.shapes)
            examples += [Example(h, p, played(lips, h), len(lips)) for h, p in zip(variants, phonemes, strict=True)]
        quiet = [self.listener.no_speech(variant) for variant in range(self.work.steps(NO_SPEECH_CLIPS))]
        still = [Example(h, posteriors(self.head, h), np.zeros((len(h.features) // 2, len(LIPS))), 1) for h in quiet]
        return shared(examples, 0.98) + shared(still, 0.02)

    def train(self) -> list[Example]:
        """Writes the network, and returns what it learnt from, which the later stages need too."""
        filmed = self.filmed()
        lessons = shared(filmed, 0.1) + shared(self.unfilmed(self.teaching(filmed)), 0.9)
        student = self.taught("articulator", lessons, STUDENT, width=160, dropout=0, dilations=STUDENT_DILATIONS)
        student.write(self.work.out / "articulator")
        return lessons


def shared(examples: list[Example], total: float) -> list[Example]:
    whole = sum(example.share for example in examples)
    return [replace(example, share=example.share * total / whole) for example in examples]


def _heard_by(listener: Listener, filmed: list[Example]) -> list[Example]:
    """A part of the footage through another encoder, with each speaker's share as it was."""
    found = []
    for _, group in groupby(progress(filmed, "encoding for the tutors"), lambda one: one.clip and one.clip.path.parent):
        speaker, chosen = list(group), []
        for clip, variants in islice(groupby(speaker, lambda one: one.clip and one.clip.path), TUTOR_CLIPS):
            for variant, one in enumerate(variants):
                assert clip and one.clip
                if variant < (TUTOR_VARIANTS if one.clip.free_speech else TUTOR_STUDIO_VARIANTS):
                    chosen.append(replace(one, heard=listener.hear(clip, variant)))
        found += shared(chosen, sum(one.share for one in speaker))
    return found
