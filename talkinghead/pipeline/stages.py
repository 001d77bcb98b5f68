"""The networks, each loaded on first use."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from talkinghead.core import runtime
from talkinghead.core.imports import uncollected

if TYPE_CHECKING:
    from talkinghead.face.rig import Rig
    from talkinghead.motion.direct.wording.director import Director
    from talkinghead.motion.generate import Animator
    from talkinghead.render.renderer import Renderer
    from talkinghead.speech.transcribe import Transcriber
    from talkinghead.speech.voice import Voice

Stage = TypeVar("Stage")

# Our networks are small. Threads inside one step spin against each other and ffmpeg, and collapse on a busy machine.
_THREADS_EACH_STEP = 1


class Stages:
    def __init__(self, checkpoints: Path, encoder: Path | None, device: str | None, threads: int) -> None:
        self.checkpoints, self.threads, self._encoder, self._device = checkpoints, threads, encoder, device
        self._loading = threading.Lock()
        self._loaded: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, make: Callable[[], Stage]) -> Stage:
        with self._loading:
            if key not in self._loaded:
                with uncollected():
                    self._loaded[key] = make()
            return self._loaded[key]

    def _start(self) -> str:
        return self._once("device", lambda: runtime.start(self._device, _THREADS_EACH_STEP))

    def rig(self) -> Rig:
        from talkinghead.face.rig import Rig

        return self._once("rig", lambda: Rig.load(self.checkpoints / "rig"))

    def animator(self) -> Animator:
        def make() -> Animator:
            from talkinghead.motion.generate import Animator

            return Animator(self.checkpoints, self._encoder, device, self.threads)

        device = self._start()
        return self._once("animator", make)

    def renderer(self) -> Renderer:
        def make() -> Renderer:
            from talkinghead.render.renderer import Renderer

            return Renderer(self.checkpoints, device, self.threads)

        device = self._start()
        return self._once("renderer", make)

    def director(self) -> Director:
        self._start()
        from talkinghead.motion.direct.wording.director import Director

        return self._once("director", Director)

    def transcriber(self) -> Transcriber:
        device = self._start()
        from talkinghead.speech.transcribe import Transcriber

        return self._once("transcriber", lambda: Transcriber(self._encoder, device))

    def voice(self, name: str | Path | None) -> Voice:
        from talkinghead.core.voice_names import DEFAULT_VOICE
        from talkinghead.speech.voice import Voice

        chosen = name or DEFAULT_VOICE
        return self._once(("voice", chosen), lambda: Voice(chosen, self.threads))
