"""Someone's way of moving, as a small value that an avatar can store."""

from __future__ import annotations

import json
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from talkinghead.errors import InputError
from talkinghead.media.audio import open_audio
from talkinghead.media.clips import Clip
from talkinghead.media.jsonfile import check_version
from talkinghead.motion.curves import POSE, SHAPES
from talkinghead.motion.take import Motion
from talkinghead.progress import Progress
from talkinghead.speech.clock import FPS, FRAME
from talkinghead.transfer.bridge import BRIEF_SECONDS
from talkinghead.transfer.drive import DriveSource, open_drive, read_drive

if TYPE_CHECKING:
    from collections.abc import Generator, Iterator

    from talkinghead.face.rig import Rig

FORMAT, VERSION = "talkinghead.mannerisms", 1
MIN_SECONDS, MAX_SECONDS = 2, 300  # of a reference. More is not refused, but adds nothing
BROWS = tuple(name for name in SHAPES if name.startswith("brow"))
COLUMNS = (*POSE, *BROWS, "eyeBlink")
HEAD, BROW, BLINK = slice(0, len(POSE)), slice(len(POSE), -1), -1
STILL_DEG, STILL_BROWS, SHUT = 0.1, 0.02, 0.6
_WIDTHS = {"curves": (len(COLUMNS),), "prosody": (3, 4)}


@dataclass(frozen=True, eq=False)
class Mannerisms:
    """A row for each frame of the reference, at 25 a second."""

    curves: np.ndarray  # (frames, COLUMNS), the pose about its median
    prosody: np.ndarray  # (frames, 4) if the reference was heard, and (frames, 3) if only its lips were seen
    joins: np.ndarray  # the frames that do not follow from the one before, since a stretch with no face was cut out

    @property
    def moves_head(self) -> bool:
        return bool(self.curves[:, :3].std(0).max() > STILL_DEG)

    @property
    def moves_brows(self) -> bool:
        return bool(np.ptp(self.curves[:, BROW], axis=0).max() > STILL_BROWS)

    @property
    def blinks(self) -> list[slice]:
        """The frames of each whole blink. Eyes that stay shut for longer than a second are no blink."""
        lids = self.curves[:, BLINK]
        edges = np.flatnonzero(np.diff(lids > np.median(lids) + 0.05, prepend=False, append=False)).reshape(-1, 2)
        whole = [slice(first, last) for first, last in edges.tolist() if first > 0 and last < len(lids)]
        return [span for span in whole if lids[span].max() > SHUT and span.stop - span.start <= FPS]

    @property
    def stretches(self) -> np.ndarray:
        """(n, 2): the first frame of each unbroken stretch, and the one after its last."""
        edges = np.concatenate([[0], self.joins, [len(self.curves)]])
        return np.column_stack([edges[:-1], edges[1:]]).astype(int)

    def to_bytes(self) -> bytes:
        """Safetensors, at most 0.5 MB."""
        arrays = {"curves": self.curves, "prosody": self.prosody, "joins": self.joins}
        # One entry, because several would be written in a random order.
        about = {"about": json.dumps({"format": FORMAT, "version": VERSION})}
        return save({name: np.ascontiguousarray(values) for name, values in arrays.items()}, about)

    @classmethod
    def from_bytes(cls, data: bytes) -> Mannerisms:
        damaged = InputError("the stored mannerisms are damaged. Prepare the avatar again, with --mannerisms.")
        try:
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            about = json.loads(header["__metadata__"]["about"])
            if about["format"] != FORMAT:
                raise damaged
            check_version(about["version"], VERSION, "record of mannerisms")
            found = cls(**load(data))
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError, SafetensorError):
            raise damaged from None
        if not found._is_sound():
            raise damaged
        return found

    def _is_sound(self) -> bool:
        for name, widths in _WIDTHS.items():
            values = getattr(self, name)
            if values.ndim != 2 or values.dtype != np.float32 or values.shape[1] not in widths:
                return False
            if len(values) != len(self.curves) or len(values) > MAX_SECONDS * FPS or not np.isfinite(values).all():
                return False
        if self.joins.ndim != 1 or self.joins.dtype.kind != "i":
            return False
        within = (self.joins > 0) & (self.joins < len(self.curves))
        return bool(within.all() and (np.diff(self.stretches) >= MIN_SECONDS * FPS).all())


def _first(chunks: Generator[np.ndarray], frames: int) -> Iterator[np.ndarray]:
    """Just that many frames of sound, with silence if it ends sooner."""
    missing = frames * FRAME
    with closing(chunks):
        for chunk in chunks:
            yield chunk[:missing]
            if (missing := missing - len(chunk)) <= 0:
                return
    for start in range(0, missing, FPS * FRAME):
        yield np.zeros(min(FPS * FRAME, missing - start), np.float32)


def read_mannerisms(
    source: DriveSource | Mannerisms, notices: list[str], *, rig: Rig | None = None, progress: Progress | None = None
) -> Mannerisms:
    """The mannerisms in a video, a Live Link Face CSV, a take, or what `open_drive` gave."""
    if isinstance(source, Mannerisms):
        return source
    opened = open_drive(source, notices)
    name = "mannerisms" if isinstance(source, Motion) else str(source.path if isinstance(source, Clip) else source)
    from talkinghead.transfer.prosody import heard_prosody, seen_prosody

    drive = read_drive(opened, notices, rig=rig, progress=progress, first_seconds=MAX_SECONDS)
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

    sound = None if drive.sound is None else open_audio(drive.sound, first_seconds=MAX_SECONDS)
    prosody = None if sound is None else heard_prosody(_first(sound.chunks(), frames))
    if prosody is None or prosody[:, 0].max() < 0.5:  # a soundtrack may hold only silence
        prosody = seen_prosody(motion)
    pose = motion.matrix(POSE)[rows]
    lids = motion.matrix(("eyeBlinkLeft", "eyeBlinkRight")).min(1)  # a wink is a message, and no mannerism
    face = np.column_stack([motion.matrix(BROWS), lids])[rows].clip(0, 1)
    joins = np.cumsum([len(stretch) for stretch in stretches])[:-1]
    found = Mannerisms(np.hstack([pose - np.median(pose, axis=0), face]), prosody[rows], joins)

    shown = {"head turns": found.moves_head, "brow movements": found.moves_brows, "blinks": bool(found.blinks)}
    if not any(shown.values()):
        raise InputError(f"{name}: its head, brows and lids never move. Give a livelier reference.")
    if missing := [what for what, there in shown.items() if not there]:
        notices.append(f"{name}: it shows no {' or '.join(missing)}, so those are generated.")
    return found
