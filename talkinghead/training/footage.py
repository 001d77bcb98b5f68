"""Tracks the faces in the training data, and finds each speaker's face at rest."""

from itertools import groupby
from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement, eye_opening, eye_span, lip_gap
from talkinghead.face.tracker import FaceFinder, track
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.media.image import read_image
from talkinghead.training.workspace import Arrays, Workspace, progress

VIDEO_FOLDERS = ("grid", "hdtf")
MAX_LOST = 0.01  # of the frames
STILL = 0.012  # eye spans: a lip gap with a smaller standard deviation is a photograph's, with sound laid over it


def track_video(path: Path) -> Arrays:
    return {"points": np.array(list(track(read_frames(path, FPS))), np.float32).reshape(-1, lm.COUNT, 3)}


def bridged(points: np.ndarray) -> np.ndarray:
    """Each frame in which the face was lost takes the next one's points, or the last."""
    found = np.flatnonzero(np.isfinite(points).all((1, 2)))
    return points[found[np.searchsorted(found, np.arange(len(points))).clip(max=len(found) - 1)]]


def talks(points: np.ndarray) -> bool:
    """Whether a tracked face is hardly ever lost, and moves its lips."""
    if np.isnan(points).mean() > MAX_LOST:
        return False
    gaps = np.linalg.norm(points[:, lm.UPPER_LIP_EDGE] - points[:, lm.LOWER_LIP_EDGE], axis=1) / eye_span(points)
    return bool(np.nanstd(gaps) > STILL)


def video_tracks(work: Workspace) -> dict[Path, np.ndarray]:
    """(frames, 478, 3) for each video of a face that talks. A video's folder names its speaker."""
    paths = [path for folder in VIDEO_FOLDERS for path in find_videos(work.data / folder)]
    paths.sort(key=lambda path: path.parent)
    tracks = {path: work.cached("tracks", path, track_video)["points"] for path in progress(paths, "tracking videos")}
    return {path: bridged(points) for path, points in tracks.items() if talks(points)}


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
