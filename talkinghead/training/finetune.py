"""`talk train` on a folder of one person's videos: the packaged motion networks learn how that person speaks."""

import sys
from pathlib import Path

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.errors import InputError
from talkinghead.face.rig import Rig
from talkinghead.media.footage import find_videos
from talkinghead.training.footage import track_video
from talkinghead.training.motion import finetune_motion
from talkinghead.training.mouth.run import finetune_mouth
from talkinghead.training.own_lips import SHORTEST, finetune_lips
from talkinghead.training.sounds import read_sound
from talkinghead.training.workspace import Workspace, progress

MAX_MINUTES = 20


def _tracks(work: Workspace) -> dict[Path, np.ndarray]:
    """The usable videos' meshes, NaN where the face is lost. The others are named on standard error."""
    tracks, room = {}, MAX_MINUTES * 60.0
    for path in progress(find_videos(work.data), "tracking videos"):
        try:
            room -= len(read_sound(path, MAX_MINUTES * 60 + 1)) / RATE
            if room < 0:
                break
            points = work.cached("tracks", path, track_video)["points"]
            if np.isfinite(points[:, 0, 0]).sum() < SHORTEST:
                raise InputError("it shows no face, or too briefly.")
            tracks[path] = points
        except InputError as error:
            print(f"Skipped {path.name}: {error}", file=sys.stderr)
    if room < 0:
        raise InputError(f"{work.data}: holds over {MAX_MINUTES} minutes of video. Leave out or shorten some.")
    return tracks


def finetune(work: Workspace, rig: Rig) -> dict[str, float]:
    """Writes the networks that it changes, and gives the lips' scores on held-back footage before and after."""
    tracks = _tracks(work)
    scores = finetune_lips(work, rig, tracks)
    finetune_motion(work, tracks)
    finetune_mouth(work, rig, tracks)
    return scores
