"""Speaks one recording with each video's mannerisms, and compares the result with that video."""

import argparse
from pathlib import Path

import numpy as np

import talkinghead
from talkinghead.core.take.mannerisms import BROW, Mannerisms
from talkinghead.media.audio import open_audio
from talkinghead.media.footage import find_videos
from talkinghead.pipeline.drive import read_drive
from talkinghead.pipeline.mannerisms import read_mannerisms


def measures(moved: Mannerisms) -> dict[str, float]:
    angles = moved.curves[:, :3]
    return {
        "spread of head angles": float(angles.std(0).mean()),
        "speed of head angles": float(np.linalg.norm(angles[3:] - angles[:-3], axis=1).mean()),
        "spread of brows": float(np.linalg.norm(moved.curves[:, BROW].std(0))) if moved.moves_brows else np.nan,
        "rate of blinks": len(moved.blinks) / len(angles) or np.nan,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder of videos with sound")
    parser.add_argument("speech", type=Path, help="a recording of a minute or more")
    parser.add_argument("--shortest", type=float, default=9.5, help="seconds; shorter videos are left out")
    args = parser.parse_args()

    model, rows = talkinghead.load(), []
    for seed, video in enumerate(find_videos(args.videos)):
        if open_audio(video).seconds >= args.shortest:
            reference = read_drive(video, []).motion
            ours = model.animate(None, args.speech, mannerisms=reference, seed=seed)
            rows.append([measures(read_mannerisms(motion, [])) for motion in (ours, reference)])
    print(f"Over each of {len(rows)} references".ljust(26) + "  median   least    most       r")
    for name in rows[0][0]:
        pairs = np.array([(ours[name], real[name]) for ours, real in rows])
        ours, real = pairs[np.isfinite(pairs).all(1)].T
        figures = *np.quantile(ours / real, (0.5, 0, 1)), np.corrcoef(ours, real)[0, 1]
        print(f"{name:<26}" + "".join(f"{value:>8.2f}" for value in figures))


if __name__ == "__main__":
    main()
