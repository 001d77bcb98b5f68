"""Tracks the faces in the training data, and turns the videos into the channels that the networks learn."""

from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import NECK, Placement, angles_deg, eye_opening, eye_span, lip_gap, mouth_width
from talkinghead.face.rig import Rig, solve
from talkinghead.face.tracker import FaceFinder, track
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.media.image import read_image
from talkinghead.motion.channels import BROWS, traits
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.training.workspace import Arrays, Workspace, progress

VIDEO_FOLDERS = ("grid", "hdtf")
MAX_LOST = 0.01  # of the frames
OPENING = 0.15  # every speaker is scaled toward this 90th percentile of the lip gap, in eye spans
WIDTH_SPREAD = 0.035  # and toward this standard deviation of the width


def track_video(path: Path) -> Arrays:
    return {"points": np.array(list(track(read_frames(path, FPS))), np.float32).reshape(-1, lm.COUNT, 3)}


def bridged(points: np.ndarray) -> np.ndarray:
    """Each frame in which the face was lost takes the next one's points, or the last."""
    found = np.flatnonzero(np.isfinite(points).all((1, 2)))
    return points[found[np.searchsorted(found, np.arange(len(points))).clip(max=len(found) - 1)]]


def video_tracks(work: Workspace) -> dict[Path, np.ndarray]:
    """(frames, 478, 3) for each video whose face is hardly ever lost. A video's folder names its speaker."""
    paths = [path for folder in VIDEO_FOLDERS for path in find_videos(work.data / folder)]
    paths.sort(key=lambda path: path.parent)
    tracks = {path: work.cached("tracks", path, track_video)["points"] for path in progress(paths, "tracking videos")}
    return {path: bridged(points) for path, points in tracks.items() if np.isnan(points).mean() <= MAX_LOST}


def still_meshes(work: Workspace) -> dict[Path, np.ndarray]:
    """(478, 3) for each still in which a face is found."""
    finder = FaceFinder()

    def fit(path: Path) -> Arrays:
        points = finder.fit_portrait(read_image(path))
        return {} if points is None else {"points": points}

    paths = sorted((work.data / "stills").rglob("*.jpg"))
    fits = {path: work.cached("meshes", path, fit) for path in progress(paths, "fitting stills")}
    return {path: fit["points"] for path, fit in fits.items() if fit}


def lips_together(face: np.ndarray) -> np.ndarray:
    """The same face with what little gap it had closed."""
    face = face.copy()
    gap = face[lm.UPPER_INNER, 1] - face[lm.LOWER_INNER, 1]
    for upper, lower in zip(lm.UPPER_LIP_RUNS, lm.LOWER_LIP_RUNS, strict=True):
        face[upper, 1] -= 0.3 * gap
        face[lower, 1] += 0.7 * gap
    return face


class Speaker:
    """One person's footage in head space, relative to their own face at rest."""

    def __init__(self, videos: dict[Path, np.ndarray], neutral: np.ndarray) -> None:
        self.paths, tracks = list(videos), list(videos.values())
        points = np.concatenate(tracks)
        own = Placement.fit(points, neutral).to_head(points).mean(0)
        self.placements = [Placement.fit(track, own / eye_span(own)) for track in tracks]
        heads = [place.to_head(track).astype(np.float32) for place, track in zip(self.placements, tracks, strict=True)]
        frames = np.concatenate(heads)
        closed = lip_gap(frames) <= max(np.quantile(lip_gap(frames), 0.1), 0.012)
        awake = eye_opening(frames) >= np.quantile(eye_opening(frames), 0.25)
        above_nose = (neutral[:, 1] > neutral[lm.NOSE_TIP, 1])[:, None]
        self.rest = lips_together(np.where(above_nose, frames[awake].mean(0), frames[closed].mean(0)))
        self.displacements = [head - self.rest for head in heads]


def speakers(work: Workspace, neutral: np.ndarray) -> list[Speaker]:
    folders = groupby(video_tracks(work).items(), lambda video: video[0].parent)
    return [Speaker(dict(videos), neutral) for _, videos in folders]


@dataclass(frozen=True)
class Clip:
    path: Path
    free_speech: bool
    traits: np.ndarray
    lips: np.ndarray  # (frames, LIPS)
    brows: np.ndarray  # (frames, BROWS)
    pose: np.ndarray  # (frames, POSE), about the clip's mean


def _pose(speaker: Speaker, index: int) -> np.ndarray:
    place = speaker.placements[index]
    angles = angles_deg(place.rotation)
    neck = place.shift / place.scale.mean() + place.rotation @ NECK
    pose = np.column_stack([angles, neck[:, :2], np.zeros(len(neck))])  # depth is too noisy to learn
    return gaussian_filter1d(pose - pose.mean(0), 1.2, axis=0, mode="nearest").astype(np.float32)


def clips(work: Workspace, rig: Rig, people: list[Speaker]) -> list[Clip]:
    frames = [np.concatenate(speaker.displacements) for speaker in people]
    # A rest face is a guess from few frames, and its error would look like a habit of smiling or pouting.
    habits = [one[lip_gap(one) >= min(lip_gap(one).max(), 0.02)].mean(0) for one in frames]
    common = np.mean(habits, 0)
    found = []
    for speaker, gap, habit in zip(people, map(lip_gap, frames), habits, strict=True):
        gain = np.clip(OPENING / np.quantile(gap[gap >= min(gap.max(), 0.01)], 0.88).clip(0.01), 0.6, 2.2)
        spread = np.mean([mouth_width(one).std() for one in speaker.displacements])
        stretch = min((WIDTH_SPREAD / max(spread, 1e-3)) ** 0.7, 2.2)
        for index, (path, displacement) in enumerate(zip(speaker.paths, speaker.displacements, strict=True)):
            evened = displacement * np.array([1, gain, 1], np.float32)
            evened[..., [0, 2]] += 0.7 * (common - habit)[:, [0, 2]]
            across = evened[..., 0].mean(0)
            evened[..., 0] = across + stretch * (evened[..., 0] - across)
            lips = solve(lip_shapes(rig), evened)
            brows = solve(np.stack([rig.shape(name) for name in BROWS]), displacement - np.median(displacement, 0))
            brows = gaussian_filter1d(brows, 1.2, axis=0, mode="nearest")
            free = work.data / "grid" not in path.parents
            found.append(Clip(path, free, traits(speaker.rest), lips, brows, _pose(speaker, index)))
    return found
