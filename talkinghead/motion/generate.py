"""From a recording and a face to a take."""

import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS, FRAME, STEP
from talkinghead.core.models.inference import inference
from talkinghead.core.runtime import in_order
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.motion import Motion
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import Placement
from talkinghead.face.rig import Rig, sides
from talkinghead.motion import reflexes
from talkinghead.motion.articulator import Articulator
from talkinghead.motion.channels import BROWS, CHANNELS, LIPS, traits
from talkinghead.motion.finish_lips import finished
from talkinghead.motion.sampler import Sampler
from talkinghead.speech.encoder import SpeechEncoder, levelled
from talkinghead.speech.listen import Window, levels, prosody, windows
from talkinghead.speech.phonemes import PhonemeHead, intervals, likeliest

URGE, SMOOTHED = CHANNELS.index("blinkUrge"), [CHANNELS.index(name) for name in BROWS + POSE]
GPU_BATCH = 8  # windows of speech
MAX_THREADS = 4  # each holds a window's features, and sampling, which cannot be shared, soon takes longer


@dataclass(frozen=True)
class Speech:
    frames: np.ndarray  # (frames, LIPS + PROSODY)
    phonemes: np.ndarray  # an index for each step

    def __getitem__(self, frames: slice) -> "Speech":
        return Speech(self.frames[frames], self.phonemes.reshape(len(self.frames), -1)[frames].ravel())

    @property
    def voice(self) -> np.ndarray:
        return self.frames[:, len(LIPS)]

    @property
    def fingerprint(self) -> int:
        """Differs between recordings, so that one seed does not give them all the same blinks and nods."""
        return zlib.crc32(self.phonemes[: 20 * FPS : FPS].tobytes())


def joined(*parts: Speech) -> Speech:
    return Speech(np.concatenate([p.frames for p in parts]), np.concatenate([p.phonemes for p in parts]))


def _batched(heard: Iterable[Window], size: int) -> Iterator[list[Window]]:
    """At most so many consecutive windows of one length."""
    for _, alike in groupby(heard, lambda window: len(window.sound)):
        while batch := list(islice(alike, size)):
            yield batch


def rig_curves(
    sampled: np.ndarray, smooth: reflexes.Smoother, lips: np.ndarray, lids: np.ndarray
) -> dict[str, np.ndarray]:
    """From the sampler's channels to a take's curves: both sides alike, and the eyes against the head."""
    moved = dict(zip(CHANNELS, sampled.T, strict=True)) | {"eyeBlink": lids}
    # The denoiser draws lips too, but they follow real speakers less closely than those that it was given.
    moved |= dict(zip(LIPS + BROWS + POSE, np.hstack([lips, smooth(sampled[:, SMOOTHED])]).T, strict=True))
    curves = {side: moved[name].clip(0, 1) for name in (*LIPS, *BROWS, "eyeBlink") for side in sides(name)}
    curves |= {name: moved[name] for name in POSE}
    gaze, head = (np.column_stack([moved[f"{part}Yaw"], moved[f"{part}Pitch"]]) for part in ("gaze", "head"))
    return curves | reflexes.looks(gaze, head)


class Animator:
    def __init__(self, checkpoints: Path, encoder: Path | None, device: str, threads: int = 1) -> None:
        self.threads, self.batch = (min(threads, MAX_THREADS), 1) if device == "cpu" else (1, GPU_BATCH)
        self.rig = Rig.load(checkpoints / "rig")
        self.head = PhonemeHead.read(checkpoints / "phonemes", device)
        self.articulator = Articulator.read(checkpoints / "articulator", device)
        self.sampler = Sampler(checkpoints, device)
        self.encoder = SpeechEncoder(encoder, device)

    def traits_of(self, avatar: Avatar | None) -> np.ndarray | None:
        return traits(Placement.fit(avatar.points, self.rig.neutral).to_head(avatar.points)) if avatar else None

    def read(self, sounds: list[np.ndarray], skipped: int = 0) -> Iterator[Speech]:
        """The frames of levelled sounds of one length, after `skipped` that only the encoder hears."""
        with inference(self.sampler.device):
            features = self.encoder.batch(sounds)[:, skipped * FRAME // STEP :]
            posteriors = self.head(features).softmax(-1)
            outputs = self.articulator(features, posteriors).cpu().numpy(), posteriors.cpu().numpy()
        for sound, lips, heard in zip(sounds, *outputs, strict=True):
            yield Speech(np.hstack([lips, prosody(levels(sound)[skipped:], heard)]), likeliest(heard))

    def _hear_batch(self, batch: list[Window]) -> list[Speech]:
        parts = self.read([levelled(window.sound) for window in batch])
        return [part[window.keep] for part, window in zip(parts, batch, strict=True)]

    def hear(self, audio: Iterable[np.ndarray]) -> Speech:
        """No window hears another, so neither threads nor batches change the result."""
        batches = _batched(windows(audio), self.batch)
        return joined(*(part for heard in in_order(self._hear_batch, batches, self.threads) for part in heard))

    def animate(self, audio: Iterable[np.ndarray], avatar: Avatar | None, *, seed: int) -> Motion:
        """`audio` is consecutive pieces of 16 kHz mono."""
        speech = self.hear(audio)
        sampled = self.sampler.sample(speech.frames, self.traits_of(avatar), (seed, speech.fingerprint))
        lips = finished(speech.frames[:, : len(LIPS)], speech.voice, self.rig)
        lids = reflexes.blinks(reflexes.blink_frames(sampled[:, URGE], speech.voice), len(lips))
        curves = rig_curves(sampled, reflexes.Smoother(reflexes.POSE_SMOOTHING), lips, lids)
        curves["breath"] = reflexes.breath(speech.voice)
        return Motion(FPS, curves, intervals(speech.phonemes, len(lips) / FPS))
