"""What phonemes, Whisper's features, the denoiser and the portrait do for lip sync with unseen speakers, unrendered."""

import argparse
from pathlib import Path

import numpy as np

import talkinghead
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.motion.articulator import Articulator
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import finished, lip_shapes
from talkinghead.motion.generate import Animator
from talkinghead.training.articulator import TUTORS, LipTrainer
from talkinghead.training.evaluate import Reference, references
from talkinghead.training.scores import agreement, pooled
from talkinghead.training.workspace import Workspace

FIGURES = ("lip_gap_r", "mouth_width_r", "closures_met")
VARIANTS = {"both": {}, "no phonemes": {"hears_phonemes": False}, "phonemes alone": {"hears_features": False}}


def score(animator: Animator, videos: list[Reference], denoised: bool = False, portrait: bool = True) -> list[float]:
    """FIGURES, then how far the mouth spreads for the third of the speakers with the narrowest and the widest."""
    rows, spreads, shapes = [], [], lip_shapes(animator.rig)
    for video in videos:
        speech, traits = animator.hear([video.sound]), animator.traits_of(video.avatar if portrait else None)
        channels = animator.sampler.sample(speech.frames, traits, (0,)) if denoised else speech.frames
        lips = finished(channels[:, : len(LIPS)], speech.voice, animator.rig)
        ours = {"gap": lips @ lip_gap(shapes), "width": lips @ mouth_width(shapes)}
        rows.append(agreement(ours, video.curves))
        spreads.append(np.quantile(ours["width"], 0.95))
    narrow, _, wide = np.array_split(np.argsort([np.nanmedian(video.curves["width"]) for video in videos]), 3)
    return [*(pooled(rows)[name] for name in FIGURES), *(np.mean(np.take(spreads, part)) for part in (narrow, wide))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the training data")
    parser.add_argument("run", type=Path, help="the folder that talk train wrote, with its cache")
    parser.add_argument("videos", type=Path, help="videos of people who are not in the training data")
    args = parser.parse_args()

    animator = Animator(args.run, None, "cpu")
    videos = list(references(args.videos, talkinghead.load(checkpoints=args.run), animator.rig))
    table = {
        "as shipped": score(animator, videos),
        "denoised": score(animator, videos, denoised=True),
        "no portrait": score(animator, videos, denoised=True, portrait=False),
    }
    # The denoiser is trained to do without a portrait. The articulator needs both its inputs, so others stand in.
    trainer = LipTrainer(Workspace(args.data, args.run, args.run / "cache"), animator.rig)
    filmed = trainer.filmed()
    for name, config in VARIANTS.items():
        animator.articulator = trainer.taught(name, filmed, TUTORS[0], Articulator, **config)
        table[name] = score(animator, videos)

    print(
        f"{len(videos)} videos".ljust(16)
        + "".join(f"{name:>15}" for name in (*FIGURES, "spread_narrow", "spread_wide"))
    )
    for name, figures in table.items():
        print(f"{name:<16}" + "".join(f"{figure:>15.3f}" for figure in figures))


if __name__ == "__main__":
    main()
