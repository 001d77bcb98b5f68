"""Drives a portrait with each video in a folder, tracks the result, and correlates it with the driver."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

import talkinghead
from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.tracker import track
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.pipeline.drive import read_drive
from talkinghead.training.scores import MEETING, correlation

MEASURES = ("lip_gap", "width", "pitch", "yaw", "roll", "lids", "brows")
TOUCHING = 0.01  # eye spans between the driver's lips


def measures(meshes: np.ndarray) -> np.ndarray:
    """(frames, MEASURES), from the line of the eyes and that of the nose: not the fit that the transfer uses."""

    def between(start: int, end: int) -> np.ndarray:
        return meshes[:, end] - meshes[:, start]

    eyes, nose = between(lm.RIGHT_EYE_OUTER, lm.LEFT_EYE_OUTER), between(lm.FOREHEAD_TOP, lm.NOSE_BASE)
    forward = np.cross(eyes, nose)
    across, down = (axis / np.linalg.norm(axis, axis=1, keepdims=True) for axis in (eyes, np.cross(forward, eyes)))

    def length(axis: np.ndarray, *pairs: tuple[int, int]) -> np.ndarray:
        return sum((between(*pair) * axis).sum(1) for pair in pairs) / np.linalg.norm(eyes, axis=1)

    return np.column_stack(
        [
            length(down, (lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE)),
            length(across, (lm.MOUTH_RIGHT, lm.MOUTH_LEFT)),
            np.degrees([np.arcsin(down[:, 2]), np.arcsin(across[:, 2]), np.arctan2(across[:, 1], across[:, 0])]).T,
            length(down, (lm.LEFT_UPPER_LID[4], lm.LEFT_LOWER_LID[4]), (lm.RIGHT_UPPER_LID[4], lm.RIGHT_LOWER_LID[4])),
            length(down, (lm.LEFT_BROW_MIDDLE, lm.LEFT_EYE_OUTER), (lm.RIGHT_BROW_MIDDLE, lm.RIGHT_EYE_OUTER)),
        ]
    )


def tracked(video: Path) -> np.ndarray:
    return np.stack(list(track(read_frames(video, FPS))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("videos", type=Path, help="a folder of videos with one face each")
    parser.add_argument("portraits", type=Path, nargs="+", help="they take turns")
    parser.add_argument("--size", type=int, default=384)
    parser.add_argument("--every", type=int, default=1, help="use only every nth video")
    parser.add_argument("--keep", type=Path, help="a folder for the results, and for the drivers' tracks to be reused")
    args = parser.parse_args()

    model = talkinghead.load(threads=1)
    avatars = [model.prepare(portrait) for portrait in args.portraits]
    rows, closures = [], []
    print("".ljust(20) + "".join(f"{name:>9}" for name in MEASURES))
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for index, video in enumerate(find_videos(args.videos)[:: args.every]):
            cache, output = folder / f"{video.stem}.npy", folder / f"{video.stem}_driven.mp4"
            if not cache.exists():
                np.save(cache, tracked(video))
            model.render(avatars[index % len(avatars)], read_drive(video, []).motion, output, size=args.size)
            real, ours = measures(np.load(cache)), measures(tracked(output))
            real, ours = real[: len(ours)], ours[: len(real)]
            rows.append([correlation(*pair) for pair in zip(ours.T, real.T, strict=True)])
            closures += list(ours[real[:, 0] < TOUCHING, 0] < MEETING)
            print(f"{video.stem:<20}" + "".join(f"{r:>9.3f}" for r in rows[-1]), flush=True)
    for name, share in (("median", 0.5), ("lower quartile", 0.25)):
        print(f"{name:<20}" + "".join(f"{r:>9.3f}" for r in np.quantile(rows, share, axis=0)))
    print(f"Lips meet in {np.mean(closures):.3f} of the {len(closures)} frames in which the driver's do.")


if __name__ == "__main__":
    main()
