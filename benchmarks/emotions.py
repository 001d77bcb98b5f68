"""What each emotion costs in lip sync, on videos of real speakers: in the curves, or in rendered and tracked pixels."""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np

import talkinghead
from talkinghead.core.clock import RATE
from talkinghead.core.directing.cues import EmotionCue
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.models import weights
from talkinghead.core.take.curves import SHAPES
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.motion.direct.acting import apply_emotions
from talkinghead.training.evaluate import references
from talkinghead.training.scores import agreement, measured, pooled

FIGURES = ("lip_gap_r", "mouth_width_r", "closures_met")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder of videos of people who are not in the training data")
    parser.add_argument("portraits", type=Path, nargs="*", help="rendered in turn; with none, the curves are scored")
    parser.add_argument("--most", type=int, help="use only this many of the videos")
    parser.add_argument("--size", type=int, default=384, help="of the rendered frames")
    args = parser.parse_args()

    model, rig = talkinghead.load(), Rig.load(weights.packaged() / "rig")
    avatars = [model.prepare(path) for path in args.portraits]
    rows: dict[str, list[dict[str, float]]] = {name: [] for name in ("no emotion", *EMOTIONS)}
    for index, real in enumerate(islice(references(args.videos, model, rig), args.most)):
        avatar = avatars[index % len(avatars)] if avatars else None
        plain = model.animate(avatar, (RATE, real.sound))
        for name, scores in rows.items():
            take = apply_emotions(plain, [EmotionCue(name)]) if name in EMOTIONS else plain
            if avatar:
                ours = measured(np.array(list(track(model.frames(avatar, take, size=args.size)))), rig.neutral)
            else:
                shapes = take.matrix(SHAPES).clip(0, 1)
                ours = {"gap": shapes @ lip_gap(rig.shapes), "width": shapes @ mouth_width(rig.shapes)}
            scores.append(agreement(ours, real.curves))

    plain_r = np.array([score["lip_gap_r"] for score in rows["no emotion"]])
    print(f"{len(plain_r)} videos".ljust(12) + "".join(f"{name:>15}" for name in (*FIGURES, "worst_change")))
    for name, scores in rows.items():
        worst = min([score["lip_gap_r"] for score in scores] - plain_r)
        figures = [*(pooled(scores)[figure] for figure in FIGURES), worst]
        print(f"{name:<12}" + "".join(f"{figure:>15.3f}" for figure in figures))


if __name__ == "__main__":
    main()
