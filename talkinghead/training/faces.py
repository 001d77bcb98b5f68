"""Tracks the faces in the training videos and stills."""

from pathlib import Path

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.face import landmarks as lm
from talkinghead.face.tracker import FaceFinder, track
from talkinghead.media.footage import find_videos, read_frames
from talkinghead.media.image import read_image
from talkinghead.training.workspace import Arrays, Workspace, progress

VIDEO_FOLDERS = ("grid", "hdtf")
MAX_LOST = 0.01  # of the frames


def track_video(path: Path) -> Arrays:
    return {"points": np.array(list(track(read_frames(path, FPS))), np.float32).reshape(-1, lm.COUNT, 3)}


def bridged(points: np.ndarray) -> np.ndarray:
    """Each frame in which the face was lost takes the next one's points, or the last."""
    found = np.flatnonzero(np.isfinite(points).all((1, 2)))
    return points[found[np.searchsorted(found, np.arange(len(points))).clip(max=len(found) - 1)]]


def video_tracks(work: Workspace) -> dict[Path, np.ndarray]:
    """(frames, 478, 3) for each video whose face is hardly ever lost. A video's folder names its speaker."""
    paths = [path for folder in VIDEO_FOLDERS for path in find_videos(work.data / folder)]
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
