"""One person's new mouth, in any frame of their video."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

import cv2
import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face.video.references import KEPT
from talkinghead.face.video.track import Track
from talkinghead.render.scene import Controls
from talkinghead.render.video.patch import Patch

if TYPE_CHECKING:
    from talkinghead.render.renderer import Renderer

_OF_MOUTH = np.array([name.startswith(("jaw", "mouth", "tongue")) for name in SHAPES], np.float32)
_SMALLEST_WINDOW = 8


class Dubber:
    def __init__(self, track: Track, renderer: Renderer) -> None:
        @lru_cache(2 * KEPT)
        def patch(number: int) -> Patch:
            reference = track.references[number]
            avatar = reference.face.avatar()
            bare = renderer.uncovered(avatar)[0]
            layer = renderer.face(bare, reference.teeth.avatar() if reference.teeth else None)
            return Patch(bare, (bare.image != avatar.image).any(2), reference.blur, layer, renderer.rig)

        self._track, self._patch = track, patch

    def warm(self) -> None:
        """Prepares what a stream has no time for."""
        for number in range(min(len(self._track.references), 2 * KEPT)):
            self._patch(number)

    def at(self, number: int, controls: Controls, strength: float, seed: int) -> Callable[[np.ndarray], None] | None:
        """What dubs that frame in place, if anything is to change. Call this on one thread, and that on any."""
        row = number - self._track.first
        if not 0 <= row < len(self._track.moments):
            return None
        moment = self._track.moments[row]
        if not (strength := strength * float(moment["presence"])) > 0:
            return None
        patches = [self._patch(int(each)) for each in dict.fromkeys(moment["references"].tolist())]
        controls = controls._replace(shapes=controls.shapes * _OF_MOUTH)

        def dub(frame: np.ndarray) -> None:
            window = patches[0].window(moment, frame.shape)
            if min(frame[window].shape[:2]) < _SMALLEST_WINDOW:
                return
            versions = [frame[window].copy() for _ in patches]
            for patch, pixels in zip(patches, versions, strict=True):
                patch.dub(pixels, np.array([window[1].start, window[0].start]), moment, controls, seed)
            new = _mixed(versions[0], versions[1], float(moment["fade"])) if len(versions) > 1 else versions[0]
            frame[window] = new if strength >= 1 else _mixed(frame[window], new, strength)

        return dub


def _mixed(one: np.ndarray, other: np.ndarray, share: float) -> np.ndarray:
    return cv2.addWeighted(one, 1 - share, other, share, 0)
