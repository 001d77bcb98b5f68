"""How real shoulders move with the head: the table in render/head/trunk.py, fitted to the footage."""

import argparse
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS
from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE
from talkinghead.face.geometry import FLIP, NECK, TURN_SEEN, Placement, attitude_deg, from_attitude
from talkinghead.face.rig import Rig
from talkinghead.media.footage import read_frames
from talkinghead.render.masks import grey
from talkinghead.training.footage import video_tracks
from talkinghead.training.workspace import Workspace

APART = 12  # frames between the two pictures of a sample
ACROSS, DOWN = (0.5, 1.4), (1.7, 2.5)  # where shoulders are, in eye spans from the neck's pivot and below the eyes
MOVES = ("across", "up", "tilt")  # eye spans, eye spans, and degrees against the clock


def samples(path: Path, points: np.ndarray, neutral: np.ndarray) -> list[np.ndarray]:
    """Rows of a change in pose, and the MOVES of the shoulders meanwhile."""
    place = Placement.fit(points, neutral)
    usual, span = np.median(attitude_deg(place.rotation), 0), place.scale.mean()
    angles = (attitude_deg(place.rotation) - usual) / TURN_SEEN
    neck = (place.shift + span * from_attitude(usual + angles) @ NECK)[:, :2] / span
    poses = gaussian_filter1d(np.column_stack([angles, neck]), 1.5, axis=0)[::APART]
    middle, eyes = neck[:, 0].mean() * span, -place.shift[:, 1].mean()
    rows, before = list[np.ndarray](), None
    for n, frame in enumerate(grey(frame) for n, frame in enumerate(read_frames(path, FPS)) if n % APART == 0):
        y, x = np.indices(frame.shape)
        down, out = (y - eyes) / span, np.abs(x - middle) / span
        zone = (down > DOWN[0]) & (down < DOWN[1]) & (out > ACROSS[0]) & (out < ACROSS[1])
        if zone.sum() < 0.4 * span**2:
            break
        starts = None if before is None else cv2.goodFeaturesToTrack(before, 80, 0.01, span / 20, mask=zone.view("u1"))
        if starts is not None:
            ends = cv2.calcOpticalFlowPyrLK(before, frame, starts, None)[0]
            kept = np.linalg.norm(cv2.calcOpticalFlowPyrLK(frame, before, ends, None)[0] - starts, axis=2)[:, 0] < 0.5
            at, moved = (starts[kept, 0, 0] - middle) / span, (ends - starts)[kept, 0] * FLIP[:2] / span
            if min((at < 0).sum(), (at > 0).sum()) >= 8:
                left, right = (np.median(np.column_stack([moved, at])[side], 0) for side in (at < 0, at > 0))
                tilt = np.degrees((right[1] - left[1]) / (right[2] - left[2]))
                rows.append(np.r_[poses[n] - poses[n - 1], (left[:2] + right[:2]) / 2, tilt])
        before = frame
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="laid out as for talk train")
    parser.add_argument("cache", type=Path, help="for the tracks")
    args = parser.parse_args()
    neutral, tracks = (
        Rig.load(weights.packaged() / "rig").neutral,
        video_tracks(Workspace(args.data, Path(), args.cache)),
    )
    firsts = [next(paths) for _, paths in groupby(tracks, lambda path: path.parent)]
    people = [
        np.array(rows) for path in firsts if "hdtf" in path.parts and (rows := samples(path, tracks[path], neutral))
    ]
    parts = [np.concatenate(people[half::2]) for half in (0, 1)]
    print(f"{len(people)} speakers, {sum(map(len, parts))} samples. Rows: {', '.join(MOVES)}. Columns: {POSE[:5]}")
    whole = np.concatenate(parts)
    print(np.linalg.lstsq(whole[:, :5], whole[:, 5:])[0].T.round(4))
    errors = [b[:, 5:] - b[:, :5] @ np.linalg.lstsq(a[:, :5], a[:, 5:])[0] for a, b in (parts, parts[::-1])]
    print("Variance explained on other speakers:", 1 - np.concatenate(errors).var(0) / whole[:, 5:].var(0))
    print("Spreads:", whole.std(0).round(3))


if __name__ == "__main__":
    main()
