"""Trains what the product listens with, on sound that is drawn anew for each step: phoneme head and articulator."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.core.clock import FRAME
from talkinghead.face.rig import Rig
from talkinghead.motion.live.ear import AHEAD, PAST
from talkinghead.speech.encoder import levelled
from talkinghead.speech.listen import OVERLAP, WINDOW, windows
from talkinghead.trainable.articulator import Articulator
from talkinghead.trainable.encoder import SpeechEncoder
from talkinghead.trainable.phonemes import PhonemeHead
from talkinghead.training.augment import drawn
from talkinghead.training.lip_loss import LipLoss
from talkinghead.training.precision import quickly
from talkinghead.training.recordings import UNKNOWN, Recording, Tape
from talkinghead.training.workspace import Workspace

WIDTH, DILATIONS = 160, (1, 1, 1, 2, 4, 6)  # 0.6 s each way. live.ear.REACH must cover it
LIVE = PAST + AHEAD
LENGTHS = (LIVE, LIVE, 100, 150, 220, WINDOW + 2 * OVERLAP)  # frames, as a stream and a take hear them
LIVE_WEIGHT = 5  # of the last frames of a stream's hearing, which are the only ones that it uses


@dataclass(frozen=True)
class Course:
    steps: int = 4200
    frames: int = 900  # in a batch
    rate: float = 2e-3
    decay: float = 0.5
    hidden: float = 0.1  # the share of the encoder's channels
    lengths: tuple[int, ...] = LENGTHS


class Student(nn.Module):
    def __init__(self, whisper: SpeechEncoder, head: PhonemeHead, articulator: Articulator) -> None:
        super().__init__()
        self.whisper, self.head, self.articulator = whisper, head, articulator

    @classmethod
    def read(cls, folder: Path, work: Workspace) -> "Student":
        networks = PhonemeHead.read(folder / "phonemes"), Articulator.read(folder / "articulator")
        return cls(SpeechEncoder(work.encoder), *networks).eval().to(work.device)

    def forward(self, sound: Tensor, hidden: float = 0) -> tuple[Tensor, Tensor]:
        """The phonemes' logits and the lips."""
        features = self.whisper(sound)
        logits = self.head(features)
        kept = (torch.rand_like(features[:, :1]) >= hidden) / (1 - hidden)
        features = torch.lerp(self.articulator.standardise.mean, features, kept)
        return logits, self.articulator(features, logits.detach().softmax(-1))

    def hear(self, sound: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The phonemes' posteriors and the lips of a whole recording, as in a take."""
        posteriors, lips = [], []
        for window in windows([sound]):
            with torch.inference_mode():
                logits, made = self(torch.from_numpy(levelled(window.sound))[None].to(self.head.device))
            frames = len(window.sound) // FRAME
            posteriors.append(logits[0].softmax(-1).unflatten(0, (frames, -1))[window.keep].flatten(0, 1).cpu().numpy())
            lips.append(made[0, window.keep].cpu().numpy())
        return np.concatenate(posteriors), np.concatenate(lips)


class Lessons:
    def __init__(self, work: Workspace, rig: Rig, recordings: list[Recording], backgrounds: np.ndarray) -> None:
        self.work, self.lip_loss = work, LipLoss(rig, work.device)
        self.tape, self.backgrounds = Tape(recordings, work.device), torch.from_numpy(backgrounds).to(work.device)

    def newcomer(self) -> Student:
        torch.manual_seed(0)
        articulator = Articulator(WIDTH, dropout=0, dilations=DILATIONS)
        student = Student(SpeechEncoder(self.work.encoder), PhonemeHead(), articulator).to(self.work.device)
        with torch.no_grad():
            sample = student.whisper(drawn(self.tape, self.backgrounds, np.random.default_rng(0), 16, LIVE).sound)
        for network in (student.head, student.articulator):
            network.standardise.fit(sample.flatten(0, 1))
        return student

    def teach(self, student: Student, course: Course, name: str = "articulator") -> None:
        """A run of less effort has smaller batches as well as fewer."""

        def loss_of(rng: np.random.Generator) -> Tensor:
            frames = course.lengths[rng.integers(len(course.lengths))]
            rows = max(2, round(course.frames * min(self.work.effort, 1) / frames))
            batch = drawn(self.tape, self.backgrounds, rng, rows, frames)
            with quickly(self.work.device):
                logits, lips = student(batch.sound, course.hidden)
            weight = torch.ones(frames, device=lips.device)
            weight[-AHEAD:-1] = LIVE_WEIGHT if frames == LIVE else 1
            wrong = functional.cross_entropy(
                logits.float().mT, batch.phonemes, ignore_index=UNKNOWN, reduction="none", label_smoothing=0.03
            )
            wrong = (wrong * weight.repeat_interleave(2)).mean() / weight.mean()
            return self.lip_loss(lips, batch.lips, batch.filmed, weight) + wrong

        self.work.optimise(name, student, loss_of, course.steps, course.rate, course.decay)
