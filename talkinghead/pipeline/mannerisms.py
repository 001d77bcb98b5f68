"""Reads mannerisms from a video, a capture or a take."""

import numpy as np

from talkinghead.core.clock import FPS
from talkinghead.core.errors import InputError
from talkinghead.core.progress import Progress
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.mannerisms import BROWS, MAX_SECONDS, MIN_SECONDS, Mannerisms
from talkinghead.core.take.motion import Motion
from talkinghead.media.clips import VideoFile
from talkinghead.motion.transfer.trace import BRIEF_SECONDS
from talkinghead.pipeline.drive import DriveSource, open_drive, read_drive


def read_mannerisms(
    source: DriveSource | Mannerisms, notices: list[str], *, progress: Progress | None = None
) -> Mannerisms:
    """The mannerisms in a video, a Live Link Face CSV, a take, or what `open_drive` gave."""
    if isinstance(source, Mannerisms):
        return source
    opened = open_drive(source, notices)
    name = "mannerisms" if isinstance(source, Motion) else str(source.path if isinstance(source, VideoFile) else source)
    drive = read_drive(opened, notices, progress=progress, first_seconds=MAX_SECONDS)
    motion = drive.motion.resample(FPS)
    if motion.seconds > MAX_SECONDS:
        notices.append(f"{name}: the mannerisms come from its first {MAX_SECONDS // 60} minutes.")
    frames = min(motion.frames, MAX_SECONDS * FPS)
    seen = np.ones(frames, bool)
    for start, end in drive.unseen:
        seen[round(start * FPS) : round(end * FPS)] = end - start <= BRIEF_SECONDS
    edges = np.flatnonzero(np.diff(seen, prepend=False, append=False)).reshape(-1, 2)
    stretches = [np.arange(first, last) for first, last in edges if last - first >= MIN_SECONDS * FPS]
    if not stretches:
        raise InputError(
            f"{name}: too short to learn from. Give {MIN_SECONDS} s of one face at least, and 10 s if you can."
        )
    rows = np.concatenate(stretches)

    pose = motion.matrix(POSE)[rows]
    lids = motion.matrix(("eyeBlinkLeft", "eyeBlinkRight")).min(1)  # a wink is a message, and no mannerism
    face = np.column_stack([motion.matrix(BROWS), lids])[rows].clip(0, 1)
    found = Mannerisms(np.hstack([pose - np.median(pose, axis=0), face]))

    shown = {"head turns": found.moves_head, "brow movements": found.moves_brows, "blinks": bool(found.blinks)}
    if not any(shown.values()):
        raise InputError(f"{name}: its head, brows and lids never move. Give a livelier reference.")
    if missing := [what for what, there in shown.items() if not there]:
        notices.append(f"{name}: it shows no {' or '.join(missing)}, so those are generated.")
    return found
