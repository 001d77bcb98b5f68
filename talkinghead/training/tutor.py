"""The tutors: small networks that learn lips from the footage, through a larger encoder than the product can afford."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import Tensor, nn
from torch.nn import functional

from talkinghead.motion.channels import LIPS
from talkinghead.trainable.layers import Standardise, TimeBlock
from talkinghead.training.lip_footage import played
from talkinghead.training.lip_loss import LipLoss
from talkinghead.training.workspace import Workspace

BATCH, CROP, RATE, DECAY = 8, 100, 2e-3, 1.5
WIDTH, DILATIONS = 96, (1, 2, 4, 8)
RIDGE = 0.6  # for each frame of footage, in the features' variances
TEMPO = 0.2  # the most by which its logarithm is changed


@dataclass(frozen=True)
class Habit:
    """How a tutor studies. With so little footage, it must be kept from learning its speakers by heart."""

    steps: int
    hidden: float  # the share of the encoder's channels
    mixing: float  # the largest share of another example that is blended into each


@dataclass(frozen=True)
class Filmed:
    features: np.ndarray  # (frames, features)
    lips: np.ndarray  # (frames, LIPS)
    share: float  # how often it is drawn


class Tutor(nn.Module):
    def __init__(self, features: int, habit: Habit) -> None:
        super().__init__()
        self.standardise, self.hide = Standardise(features), nn.Dropout1d(habit.hidden)
        self.entry, self.exit = nn.Linear(features, WIDTH), nn.Linear(WIDTH, len(LIPS))
        self.blocks = nn.Sequential(*(TimeBlock(WIDTH, dilation, 0.1) for dilation in DILATIONS))

    def forward(self, features: Tensor) -> Tensor:  # (batch, frames, features)
        x = self.entry(self.hide(self.standardise(features).mT).mT)
        return functional.softplus(0.1 * self.exit(self.blocks(x)), beta=25)  # (batch, frames, LIPS)

    def lips(self, features: np.ndarray) -> np.ndarray:
        with torch.inference_mode():
            return self(torch.from_numpy(features)[None].to(self.exit.weight.device))[0].cpu().numpy()


def trained(work: Workspace, name: str, habit: Habit, footage: list[Filmed], loss: LipLoss) -> Tutor:
    torch.manual_seed(sum(name.encode()))
    tutor, shares = Tutor(footage[0].features.shape[1], habit), np.array([one.share for one in footage])
    tutor.standardise.fit(torch.from_numpy(np.concatenate([one.features for one in footage])))

    def loss_of(rng: np.random.Generator) -> Tensor:
        rows = []
        for index in rng.choice(len(footage), BATCH, p=shares / shares.sum()):
            one, frames = footage[index], np.arange(CROP) * np.exp(rng.uniform(-TEMPO, TEMPO))
            frames += rng.uniform(0, max(len(one.lips) - frames[-1], 1))
            known = np.where(frames[:, None] < len(one.lips), played(one.lips, frames), np.nan)
            rows.append((played(one.features, frames), known))
        features, lips = work.batch(rows)
        share = habit.mixing * torch.rand_like(lips[:, :1, :1]) * lips.roll(1, 0)[..., :1].isfinite()
        features, lips = (torch.lerp(one, one.roll(1, 0).nan_to_num(), share) for one in (features, lips))
        return loss(tutor(features), lips, torch.ones_like(lips[..., 0]))

    work.optimise(name, tutor, loss_of, habit.steps, RATE, DECAY)
    return tutor


class LinearTutor:
    """A ridge regression. It cannot learn anyone by heart, so it can also tell how far each clip's sound is off."""

    def __init__(self, footage: list[Filmed]) -> None:
        def centred(values: np.ndarray) -> np.ndarray:
            return np.nan_to_num(values - np.nanmean(values, 0))

        weights = np.concatenate([np.full(len(one.lips), one.share / len(one.lips)) for one in footage])
        weights = np.sqrt(weights / weights.sum()).astype(np.float32)[:, None]
        features = np.concatenate([centred(self._in_context(one.features)) for one in footage]) * weights
        lips = np.concatenate([centred(one.lips) for one in footage]) * weights
        spreads = np.tile(np.linalg.norm(features[:, : features.shape[1] // 2], axis=0), 2) + 1e-6
        self._weights = np.linalg.solve(features.T @ features + np.diag(RIDGE * spreads**2), features.T @ lips)
        self._usual = np.nanmean(np.concatenate([one.lips for one in footage]), 0)

    @staticmethod
    def _in_context(features: np.ndarray) -> np.ndarray:
        return np.hstack([gaussian_filter1d(features, frames, axis=0) for frames in (0.7, 3)])

    def lips(self, features: np.ndarray) -> np.ndarray:
        lips = self._in_context(features) @ self._weights
        return lips - lips.mean(0) + self._usual
