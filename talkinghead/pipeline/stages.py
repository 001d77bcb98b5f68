"""The networks, each loaded on first use."""

from __future__ import annotations

import threading
from pathlib import Path
from typing import TYPE_CHECKING

from talkinghead import runtime

if TYPE_CHECKING:
    from talkinghead.motion.generate import Animator
    from talkinghead.render.renderer import Renderer

# Our networks are small. Threads inside one step spin against each other and ffmpeg, and collapse on a busy machine.
_THREADS_EACH_STEP = 1


class Stages:
    def __init__(self, checkpoints: Path, encoder: Path | None, device: str | None, threads: int) -> None:
        self.checkpoints, self.threads, self._encoder, self._device = checkpoints, threads, encoder, device
        self._loading = threading.Lock()
        self._animator: Animator | None = None
        self._renderer: Renderer | None = None

    def animator(self) -> Animator:
        with self._loading:
            if self._animator is None:
                device = runtime.start(self._device, _THREADS_EACH_STEP)
                from talkinghead.motion.generate import Animator

                self._animator = Animator(self.checkpoints, self._encoder, device)
            return self._animator

    def renderer(self) -> Renderer:
        with self._loading:
            if self._renderer is None:
                device = runtime.start(self._device, _THREADS_EACH_STEP)
                from talkinghead.render.renderer import Renderer

                self._renderer = Renderer(self.checkpoints, device, self.threads)
            return self._renderer
