"""Finds people in a video, and tracks them through it."""

import io
from collections.abc import Callable, Sequence
from contextlib import closing

import cv2
import numpy as np
from PIL import Image

from talkinghead.core.errors import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import MAX_YAW_DEG, Avatar, yaw_deg
from talkinghead.face.finding import choose
from talkinghead.face.geometry import Placement, eye_span
from talkinghead.face.video.follower import Covering, Follower, Lookout
from talkinghead.face.video.references import Plan
from talkinghead.face.video.track import Cutout, Reference, Track, moments_of
from talkinghead.media.reel import Reel

GLIMPSES, GLIMPSE_SECONDS = 24, 0.4  # the most moments at which faces are looked for, and the least time between two
CUT, SUDDEN = 10.0, 3.0  # a cut changes the picture by so many grey levels, and so many times as much as the last frame
MARGINS = ((0.35, 0.25), (0.35, 0.7))  # of a cutout, in eye spans: left and above the face, then right and below
_SKETCH = 24  # the side of the picture that is compared from frame to frame


def first_sight(reel: Reel, faces: Sequence[int | None], first: int, neutral: np.ndarray) -> list[Avatar]:
    """Those faces, counted from the left in the first frame from `first` that shows them all. None is the largest."""
    lookout, most, step = Lookout(neutral), 0, max(GLIMPSE_SECONDS * reel.fps, (reel.count - first) / GLIMPSES, 1)
    needed = max(face or 1 for face in faces)
    with closing(reel.frames(np.arange(first, reel.count, float(step)).astype(int).tolist())) as frames:
        for frame in frames:
            found = lookout.faces(frame, 4)
            most, sizes = max(most, len(found)), [float(eye_span(points)) for points in found]
            chosen = [choose(sizes, face, reel.name) for face in faces] if len(found) >= needed else []
            if chosen and all(abs(yaw_deg(found[index])) <= MAX_YAW_DEG for index, _ in chosen):
                return [Avatar(frame, found[index], notices) for index, notices in chosen]
    if not most:
        raise InputError(f"{reel.name}: no face found. Give a video that shows a person's eyes and mouth.")
    choose([1.0] * most, needed, reel.name, " at once")
    raise InputError(f"{reel.name}: the face is in profile throughout. Use a front or three-quarter view.")


def tracks_of(
    reel: Reel,
    people: Sequence[Avatar],
    numbers: range,
    neutral: np.ndarray,
    covering: Covering,
    advance: Callable[[int], None],
) -> list[Track]:
    """Each person's, through those frames. `advance` is told how many are done."""
    lookout, fps = Lookout(neutral), float(reel.fps)
    followers = [Follower(lookout, person.image, person.points, fps, covering) for person in people]
    change, cuts, before = np.zeros(len(numbers), np.float32), np.zeros(len(numbers), bool), None
    with closing(reel.frames(numbers)) as frames:
        for n, frame in enumerate(frames):
            sketch = cv2.resize(cv2.resize(frame, (4 * _SKETCH,) * 2), (_SKETCH,) * 2, interpolation=cv2.INTER_AREA)
            before = before or (frame, sketch)
            change[n] = cv2.absdiff(sketch, before[1]).mean()
            cuts[n] = change[n] > max(CUT, SUDDEN * change[max(n - 2, 0) : n].max(initial=0))
            for follower in followers:
                follower.see(frame, before[0], bool(cuts[n]))
            before = frame, sketch
            advance(n + 1)
    return [_finished(reel, numbers.start, follower.rows(), change, cuts, lookout) for follower in followers]


def _finished(
    reel: Reel, first: int, rows: np.ndarray, change: np.ndarray, cuts: np.ndarray, lookout: Lookout
) -> Track:
    moments = moments_of(rows, change, cuts, float(reel.fps))
    plan = Plan(rows, moments, float(reel.fps)).frames
    wanted = sorted({*plan, *(row for row in plan.values() if row is not None)})
    with closing(reel.frames(first + row for row in wanted)) as frames:
        cutouts = {row: _cutout(frame, rows[row], lookout) for row, frame in zip(wanted, frames, strict=True)}
    references = [
        Reference(cutouts[row], None if teeth is None else cutouts[teeth], moments["blur"][row] / rows["scale"][row])
        for row, teeth in plan.items()
    ]
    return Track(first, moments, references)


def _cutout(frame: np.ndarray, row: np.ndarray, lookout: Lookout) -> Cutout:
    """Whole meshes are not kept, so this one is fitted again."""
    points = Placement(row["rotation"], row["scale"], row["shift"]).to_picture(lookout.neutral).astype(np.float32)
    for _ in range(3):
        points = points if (better := lookout.refit(frame, points)) is None else better
    outline, (before, after) = points[lm.OVAL, :2], row["scale"] * np.array(MARGINS)
    start, size = (outline.min(0) - before).astype(int), (np.ptp(outline, axis=0) + before + after).astype(int)
    shift = np.column_stack([np.eye(2), -start])
    pixels = cv2.warpAffine(frame, shift, size.tolist(), flags=cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    Image.fromarray(pixels).save(encoded := io.BytesIO(), "JPEG", quality=97, subsampling=0)
    return Cutout(encoded.getvalue(), (points - (*start, 0)).astype(np.float32))
