"""An avatar that is a video, and how the video and its tracking are kept in an .avatar file."""

import io
import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np
import safetensors.numpy
from PIL import Image
from safetensors import SafetensorError

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import Avatar
from talkinghead.face.geometry import eye_span
from talkinghead.face.video.track import MOMENT, Cutout, Reference, Track
from talkinghead.media.reel import Reel

VIDEO, TRACKING = "video", "tracking.safetensors"
MAX_CUTOUT_SIDE = 8192


@dataclass(frozen=True, eq=False, kw_only=True)
class VideoAvatar(Avatar):
    """Its `image` is the frame in which the person was first seen."""

    reel: Reel
    track: Track | None = None

    def members(self) -> dict[str, bytes | Path]:
        track = self.track
        if track is None or len(track.moments) != self.reel.count:
            raise InputError(f"{self.reel.name}: it has not been tracked. Make the avatar with model.prepare.")
        cutouts = list(dict.fromkeys(cut for each in track.references for cut in (each.face, each.teeth) if cut))
        numbers = {cutout: number for number, cutout in enumerate(cutouts)} | {None: -1}
        arrays = {name: np.ascontiguousarray(track.moments[name]) for name in MOMENT.names or ()} | {
            "cutout_points": np.array([cutout.points for cutout in cutouts], np.float32),
            "reference_cutouts": np.array([(numbers[r.face], numbers[r.teeth]) for r in track.references], np.int32),
            "reference_blur": np.array([reference.blur for reference in track.references], np.float32),
        }
        pictures = {_name(number): cutout.encoded for number, cutout in enumerate(cutouts)}
        return super().members() | {TRACKING: safetensors.numpy.save(arrays), **pictures, VIDEO: self.reel.path}


def _name(cutout: int) -> str:
    return f"cutouts/{cutout}.jpg"


def with_video(avatar: Avatar, video: IO[bytes], read: Callable[[str], bytes], name: str) -> VideoAvatar:
    """`read` gives a member of the avatar's file. What is wrong with them raises ValueError."""
    # FFmpeg seeks freely, and the avatar's file may be replaced or removed while this one is in use.
    with tempfile.NamedTemporaryFile(prefix="talkinghead-", delete=False) as copy:
        try:
            shutil.copyfileobj(video, copy)
            copy.close()
            reel = replace(Reel.open(Path(copy.name), "its video"), name=name)
        except BaseException:
            copy.close()
            os.unlink(copy.name)
            raise
    weakref.finalize(reel, reel.path.unlink, missing_ok=True)
    try:
        track = _track(safetensors.numpy.load(read(TRACKING)), read, reel)
    except (KeyError, IndexError, TypeError, SafetensorError, Image.DecompressionBombError):
        raise ValueError("its tracking is incomplete") from None
    return VideoAvatar(**vars(avatar), reel=reel, track=track)


def _track(arrays: dict[str, np.ndarray], read: Callable[[str], bytes], reel: Reel) -> Track:
    if not all((np.abs(array) < 1e6).all() for array in arrays.values()):  # NaN is not less
        raise ValueError("its tracking holds impossible numbers")
    moments = np.zeros(reel.count, MOMENT)
    for name in MOMENT.names or ():
        moments[name] = arrays[name].reshape(moments[name].shape)
    cutouts = [_cutout(read(_name(n)), points) for n, points in enumerate(arrays["cutout_points"])]
    references = [
        Reference(cutouts[face], cutouts[teeth] if teeth >= 0 else None, blur.reshape(2))
        for (face, teeth), blur in zip(arrays["reference_cutouts"].tolist(), arrays["reference_blur"], strict=True)
    ]
    shown = moments[moments["presence"] > 0]
    sizes = (shown["scale"] >= 1) & (shown["blur"].max(1) < shown["scale"]) & (shown["scale"] < MAX_CUTOUT_SIDE)
    turns = np.abs(np.linalg.det(shown["rotation"]) - 1) < 0.5
    if not (sizes & turns).all() or not np.isin(shown["references"], range(len(references))).all():
        raise ValueError("its tracking holds impossible numbers")
    return Track(0, moments, references)


def _cutout(encoded: bytes, points: np.ndarray) -> Cutout:
    size = Image.open(io.BytesIO(encoded), formats=["JPEG"]).size
    whole = points.shape == (lm.COUNT, 3) and eye_span(points[:, :2]) >= 1 and max(size) <= MAX_CUTOUT_SIDE
    if not whole or not (np.abs(points[:, :2] / size - 0.5) < 1).all():
        raise ValueError("a cutout's points are not on it")
    return Cutout(encoded, points.astype(np.float32))
