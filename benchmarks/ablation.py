"""What the denoiser, the voice, the style and the portrait each add to the motion of unseen speakers, unrendered."""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.models import weights
from talkinghead.face.geometry import lip_gap
from talkinghead.media.footage import find_videos
from talkinghead.motion import lip_state, reflexes
from talkinghead.motion.channels import CHANNELS, LIPS, portrait_traits
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.motion.generate import Animator
from talkinghead.motion.listener import Listener
from talkinghead.motion.passages import performed
from talkinghead.motion.readout import URGE
from talkinghead.motion.sampler import Actor
from talkinghead.motion.style import style_of
from talkinghead.training.footage import bridged, track_video
from talkinghead.training.performances import channels_of, driven
from talkinghead.training.scores import MAX_LAG, best_lag, correlation, follows_voice
from talkinghead.training.sounds import read_sound

SEEDS = 4
BROW = CHANNELS.index("browInnerUp")


@dataclass(frozen=True)
class Video:
    channels: np.ndarray  # moved to fit the sound
    heard: np.ndarray
    traits: np.ndarray


def read(path: Path, animator: Animator) -> Video:
    points, speech = bridged(track_video(path)["points"]), animator.hear([read_sound(path)])
    motion, expected = driven(points, animator.rig), speech.frames[:, : len(LIPS)] @ lip_gap(lip_shapes(animator.rig))
    rows = np.arange(len(expected)) + best_lag(lip_state.gap(motion), expected, MAX_LAG)
    channels = channels_of(motion, np.zeros(2))[rows.clip(0, motion.frames - 1)]
    return Video(channels, speech.intonation, portrait_traits(points[0], animator.rig.neutral))


def speed(channels: np.ndarray) -> np.ndarray:
    return np.linalg.norm(gaussian_filter1d(channels[:, :3], 1.5, axis=0, order=1, mode="nearest"), axis=1)


def figures(channels: np.ndarray, video: Video) -> dict[str, float]:
    voice, loudness, _, rise = video.heard.T
    rise, blinks, quick = gaussian_filter1d(rise, 2), reflexes.peaks(channels[:, URGE]), speed(channels)
    pause = gaussian_filter1d(1 - voice, 3)
    return {
        "speed:loudness": follows_voice(channels[:, :3], loudness),
        "chin:pitch": correlation(-channels[:, 0], rise),
        "brows:pitch": correlation(channels[:, BROW], rise),
        "blinks:pause": correlation(channels[:, URGE], pause),
        "blinks:speed": correlation(channels[:, URGE], quick),
        "bursts": float(quick.std() / quick.mean()),
        "blinks/min": len(blinks) * 60 * FPS / len(channels),
        "speed off by": float(np.abs(np.log(quick.mean() / speed(video.channels).mean()))),
    }


def scrambled(channels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise with each channel's own spectrum, so with its size and speed. Blinks are moved to other moments."""
    spectrum = np.fft.rfft(np.vstack([channels, channels[::-1]]), axis=0)
    noise = np.fft.irfft(spectrum * np.exp(2j * np.pi * rng.random(spectrum.shape)), axis=0)[: len(channels)]
    noise[:, URGE] = np.roll(channels[:, URGE], rng.integers(len(channels)))
    return noise


def variants(animator: Animator, video: Video, seed: int) -> dict[str, np.ndarray]:
    def acted(style: np.ndarray, traits: np.ndarray | None) -> np.ndarray:
        return performed(Actor(animator.sampler, style, traits), [(video.heard, len(video.heard))], seed)

    drawn = animator.sampler.style(seed)
    shipped, deaf = acted(drawn, video.traits), Actor(animator.sampler, drawn, video.traits)
    return {
        "the speakers": video.channels,
        "as shipped": shipped,
        "no denoiser": scrambled(shipped, np.random.default_rng([seed, len(shipped)])),
        "no voice": deaf.perform(np.full_like(video.heard, np.nan), (seed, len(shipped))),
        "their own style": acted(style_of(video.channels), video.traits),
        "no portrait": acted(drawn, None),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="videos of people who are not in the training data")
    parser.add_argument("--checkpoints", type=Path, default=weights.packaged())
    args = parser.parse_args()

    animator, rows = Animator(args.checkpoints, Listener(args.checkpoints, None)), dict[str, list[dict[str, float]]]()
    for video in (read(path, animator) for path in find_videos(args.videos)):
        for seed in range(SEEDS):
            for name, channels in variants(animator, video, seed).items():
                rows.setdefault(name, []).append(figures(channels, video))
    names = list(rows["as shipped"][0])
    print(" " * 16 + "".join(f"{name:>16}" for name in names))
    for variant, found in rows.items():
        print(f"{variant:<16}" + "".join(f"{np.mean([row[name] for row in found]):>16.3f}" for name in names))


if __name__ == "__main__":
    main()
