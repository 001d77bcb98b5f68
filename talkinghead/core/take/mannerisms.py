"""Someone's way of moving, as a small value that an avatar can store."""

from __future__ import annotations

import json
from dataclasses import dataclass

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load, save

from talkinghead.core.clock import FPS
from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version
from talkinghead.core.take.curves import POSE, SHAPES

FORMAT, VERSION = "talkinghead.mannerisms", 2  # version 1 also held the reference's prosody, which nothing reads
MIN_SECONDS, MAX_SECONDS = 2, 300  # of a reference. More is not refused, but adds nothing
BROWS = tuple(name for name in SHAPES if name.startswith("brow"))
COLUMNS = (*POSE, *BROWS, "eyeBlink")
BROW, BLINK = slice(len(POSE), -1), -1
STILL_DEG, STILL_BROWS, SHUT = 0.1, 0.02, 0.6


@dataclass(frozen=True, eq=False)
class Mannerisms:
    """A row for each frame of the reference, at 25 a second."""

    curves: np.ndarray  # (frames, COLUMNS), the pose about its median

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

    def to_bytes(self) -> bytes:
        """Safetensors, at most 0.5 MB."""
        # One entry, because several would be written in a random order.
        about = {"about": json.dumps({"format": FORMAT, "version": VERSION})}
        return save({"curves": np.ascontiguousarray(self.curves)}, about)

    @classmethod
    def from_bytes(cls, data: bytes) -> Mannerisms:
        damaged = InputError("the stored mannerisms are damaged. Prepare the avatar again, with --mannerisms.")
        try:
            header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
            about = json.loads(header["__metadata__"]["about"])
            if about["format"] != FORMAT:
                raise damaged
            check_version(about["version"], VERSION, "record of mannerisms")
            found = cls(load(data)["curves"])
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, RecursionError, SafetensorError):
            raise damaged from None
        if not found._is_sound():
            raise damaged
        return found

    def _is_sound(self) -> bool:
        curves = self.curves
        if curves.dtype != np.float32 or curves.shape[1:] != (len(COLUMNS),):
            return False
        return MIN_SECONDS * FPS <= len(curves) <= MAX_SECONDS * FPS and bool(np.isfinite(curves).all())
