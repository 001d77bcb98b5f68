"""Lip sync when the sound is harder to hear, and what each kind of sound does to the lips, before rendering."""

import argparse
from collections.abc import Callable
from pathlib import Path

import librosa
import numpy as np
from scipy import signal

import talkinghead
from talkinghead import Motion
from talkinghead.core.clock import FPS, RATE
from talkinghead.core.models import weights
from talkinghead.core.take.curves import SHAPES
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.training.evaluate import references
from talkinghead.training.scores import agreement, pooled
from talkinghead.training.sounds import read_sound

SNR_DB = 10
SOUNDS = {"p b m": "P B M", "f v": "F V", "oo w": "UW W", "ee": "IY", "ah": "AA AE"}
RIG = Rig.load(weights.packaged() / "rig")


def curves(motion: Motion) -> dict[str, np.ndarray]:
    shapes = motion.matrix(SHAPES)
    return {"gap": shapes @ lip_gap(RIG.shapes), "width": shapes @ mouth_width(RIG.shapes)}


def visemes(takes: list[Motion]) -> str:
    """The median gap and change of width in the middle of each kind of sound, by the takes' own phonemes."""
    cells = []
    for names in SOUNDS.values():
        rows = [np.full(2, np.nan)]
        for take in takes:
            lips = np.column_stack(list(curves(take).values()))
            frames = [int(FPS * (start + end) / 2) for start, end, name in take.phonemes if name in names.split()]
            rows += list(lips[frames])
        cells.append("{:6.3f} {:+.3f}".format(*np.nanmedian(rows, 0)) if len(rows) > 1 else " " * 13)
    return "  ".join(cells)


def over(noise: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    def mixed(sound: np.ndarray) -> np.ndarray:
        piece = np.resize(noise, len(sound))
        return sound + piece * sound.std() / piece.std() * 10 ** (-SNR_DB / 20)

    return mixed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="videos of people who are not in the training data")
    parser.add_argument("--noise", type=Path, nargs="*", default=[], help="recordings without speech, to mix in")
    parser.add_argument(
        "--voices", type=Path, nargs="*", default=[], help="recordings of speech or song, without video"
    )
    parser.add_argument("--checkpoints", type=Path)
    args = parser.parse_args()
    model = talkinghead.load(checkpoints=args.checkpoints)
    videos = list(references(args.videos, model, RIG))
    noises = {"white noise": np.random.default_rng(0).normal(0, 0.05, 20 * RATE)}
    noises |= {path.stem: read_sound(path) for path in args.noise}
    telephone = signal.butter(6, (300, 3400), "bandpass", fs=RATE, output="sos")
    conditions: dict[str, Callable[[np.ndarray], np.ndarray]] = {
        "clean": lambda sound: sound,
        **{f"over {name}": over(noise) for name, noise in noises.items()},
        "telephone": lambda sound: signal.sosfilt(telephone, sound),
        "5 semitones up": lambda sound: librosa.effects.pitch_shift(sound, sr=RATE, n_steps=5, n_fft=512),
    }
    print(f"{'':30}gap r  width r  " + "  ".join(f"{name:>13}" for name in SOUNDS))
    for name, change in conditions.items():
        takes = [model.animate(None, (RATE, change(video.sound))) for video in videos]
        figures = pooled(agreement(curves(take), video.curves) for take, video in zip(takes, videos, strict=True))
        print(f"{name[:29]:30}{figures['lip_gap_r']:5.3f}{figures['mouth_width_r']:9.3f}  {visemes(takes)}", flush=True)
    for path in args.voices:
        print(f"{path.stem[:45]:46}{visemes([model.animate(None, path)])}")
    for name, noise in noises.items():
        print(f"{name} alone: the widest gap is {curves(model.animate(None, (RATE, noise)))['gap'].max():.3f}")


if __name__ == "__main__":
    main()
