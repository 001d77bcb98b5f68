"""An encoder's features of the training audio and of its variants, cached."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import torch

from talkinghead.core.clock import RATE, STEP
from talkinghead.speech.encoder import SpeechEncoder, find_weights, levelled
from talkinghead.speech.listen import levels
from talkinghead.training.augment import Variant, background, plain, vary
from talkinghead.training.sounds import read_sound
from talkinghead.training.tutor import TutorEncoder
from talkinghead.training.workspace import Arrays, Workspace

WINDOW_STEPS = 600
LIVE_STEPS, LIVE_PAST, LIVE_AHEAD = 40, 40, 8  # short chunks that hear 160 ms ahead, as live use will
# The range of tempi, whose slow end stands in for singing, and whether there is loud noise.
UNFILMED_VARIANTS = (
    ((1, 1), False),
    ((0.85, 1.4), False),
    ((0.55, 1.3), False),
    ((0.9, 1.3), True),
    ((0.9, 1.4), False),
    ((0.9, 1.4), True),
    ((0.9, 1.4), False),
)


@dataclass(frozen=True)
class Heard:
    features: np.ndarray  # (steps, features) float16
    source_seconds: np.ndarray  # (steps,)
    levels: np.ndarray  # (frames,)


class Listener:
    def __init__(self, work: Workspace, tutor: bool = False) -> None:
        self.work, self.tutor, self.kind = work, tutor, "w2v-bert" if tutor else "features"
        self.encoder = TutorEncoder(work.device) if tutor else SpeechEncoder(work.encoder, work.device)
        self._read = lru_cache(maxsize=1)(read_sound)  # a recording's variants are made one after another
        self._music, self._weights = sorted(work.data.glob("background/*.opus")), find_weights(work.encoder)

    @cached_property
    def backgrounds(self) -> list[np.ndarray]:
        return [read_sound(path) for path in self._music]

    def _encode(self, sound: np.ndarray, steps: int = WINDOW_STEPS, past: int = 50, ahead: int = 50) -> np.ndarray:
        if len(sound) <= (steps + past + ahead) * STEP:
            steps += past + ahead
        parts = []
        for start in range(0, -(-len(sound) // STEP), steps):
            first = max(start - past, 0)
            with torch.inference_mode():
                features = self.encoder(sound[first * STEP : (start + steps + ahead) * STEP])
            parts.append(features[start - first :][:steps].half().cpu().numpy())
        return np.concatenate(parts)

    def _arrays(self, variant: Variant, rng: np.random.Generator | None) -> Arrays:
        sound = levelled(variant.sound)
        level = levels(sound)
        if rng is not None:
            sound *= 10 ** (rng.uniform(-14, 6) / 20)  # one window may hold a loud speaker and a quiet one
        live = rng is not None and not self.tutor and rng.random() < 0.08
        features = self._encode(sound, LIVE_STEPS, LIVE_PAST, LIVE_AHEAD) if live else self._encode(sound)
        return {"features": features, "source_seconds": variant.source_seconds.astype(np.float32), "levels": level}

    def hear(
        self, path: Path, variant: int = 0, tempi: tuple[float, float] = (0.8, 1.25), noisy: bool = False
    ) -> Heard:
        """Variant 0 is the recording as it is."""

        def make(path: Path) -> Arrays:
            if not variant:
                return self._arrays(plain(self._read(path)), None)
            rng = np.random.default_rng([variant, zlib.crc32(str(path.relative_to(self.work.data)).encode())])
            tempo = float(np.exp(rng.uniform(*np.log(tempi))))
            return self._arrays(vary(self._read(path), self.backgrounds, rng, tempo, noisy), rng)

        return self._cached(str(variant), path, make)

    def _cached(self, name: str, path: Path, make: Callable[[Path], Arrays]) -> Heard:
        return Heard(**self.work.cached(f"{self.kind}/{name}", path, make, self._weights, *self._music))

    def hear_unfilmed(self, path: Path) -> list[Heard]:
        """The recording as it is, and then its variants."""
        return [self.hear(path, variant, tempi, noisy) for variant, (tempi, noisy) in enumerate(UNFILMED_VARIANTS)]

    def no_speech(self, variant: int) -> Heard:
        """Four seconds of music, noise or near silence."""

        def make(_: Path) -> Arrays:
            rng = np.random.default_rng(variant)
            level = 0 if variant % 25 == 0 else 10 ** rng.uniform(-5, -1)
            return self._arrays(plain(background(4 * RATE, self.backgrounds, rng) * np.float32(level)), rng)

        return self._cached("no_speech", self.work.data / str(variant), make)
