"""Loads each stage on first use. Their libraries are slow to import or optional, so this is where they are imported."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from talkinghead.core.errors import needing
from talkinghead.core.progress import Progress
from talkinghead.core.voice_names import DEFAULT_VOICE
from talkinghead.face.rig import Rig

if TYPE_CHECKING:
    from talkinghead.face.video.follower import Covering
    from talkinghead.media.credentials import Signer
    from talkinghead.motion.generate import Animator
    from talkinghead.motion.listener import Listens
    from talkinghead.pipeline.live.stream import Stream
    from talkinghead.render.overlay.captions import Captions
    from talkinghead.render.renderer import Renderer
    from talkinghead.render.video.group import GroupShot
    from talkinghead.render.video.shot import VideoShot
    from talkinghead.speech.transcribe import Transcriber
    from talkinghead.speech.voice import Voice

Stage = TypeVar("Stage")


class Loader:
    """A model's own. The stages never see it: each is handed the parts that it uses."""

    def __init__(self, checkpoints: Path, encoder: Path | None, device: str, threads: int) -> None:
        self._checkpoints, self._encoder, self._device, self._threads = checkpoints, encoder, device, threads
        self._locks: dict[Hashable, threading.Lock] = {}
        self._loaded: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, make: Callable[[], Stage]) -> Stage:
        """Nobody waits for the loading of a stage that they do not use."""
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._loaded:
                self._loaded[key] = make()
            return self._loaded[key]

    def has(self, stage: str) -> bool:
        return stage in self._loaded

    def _on_device(self, make: Callable[[str], Stage]) -> Stage:
        """A GPU that is not there is refused, also by a stage that has no use for one."""
        if self._device == "cpu":
            return make(self._device)
        from talkinghead.core.models.inference import check_device, exclusive

        with exclusive(check_device(self._device)):
            return make(self._device)

    def rig(self) -> Rig:
        return self._once("rig", lambda: Rig.load(self._checkpoints / "rig"))

    def animator(self) -> Animator:
        from talkinghead.motion.generate import Animator

        threads = self._threads if self._device == "cpu" else 1  # a GPU takes batches instead
        return self._once("animator", lambda: Animator(self._checkpoints, self._listener(), threads))

    def _listener(self) -> Listens:
        if self._device == "cpu":
            from talkinghead.motion.listener import Listener

            return Listener(self._checkpoints, self._encoder)
        from talkinghead.trainable.listener import GpuListener

        return self._on_device(lambda on: GpuListener(self._checkpoints, self._encoder, on))

    def renderer(self) -> Renderer:
        from talkinghead.render.renderer import Renderer

        return self._once("renderer", lambda: self._on_device(lambda _: Renderer(self._checkpoints, self._threads)))

    def transcriber(self) -> Transcriber:
        with needing("captions", "making captions from a recording"):
            from talkinghead.speech.transcribe import Transcriber

        return self._once("transcriber", lambda: self._on_device(lambda on: Transcriber(self._encoder, on)))

    def voice(self, name: str | Path | None) -> Voice:
        with needing("text", "speaking a text"):
            from talkinghead.speech.voice import Voice

        return self._once(("voice", name or DEFAULT_VOICE), lambda: Voice(name or DEFAULT_VOICE, self._threads))


def face_aligner() -> Callable[..., list]:
    with needing("face-alignment", "--landmarks face-alignment"):
        from talkinghead.face.aligner import aligned_faces

    return aligned_faces


def aligner() -> Callable[..., tuple[list, list]]:
    with needing("text", "timing a text by its recording"):
        from talkinghead.speech.align import align

    return align


def signer_class() -> type[Signer]:
    with needing("sign", "--sign"):
        from talkinghead.media.credentials import Signer

    return Signer


def captions_class() -> type[Captions]:
    from talkinghead.render.overlay.captions import Captions

    return Captions


def glb_writer() -> Callable[..., None]:
    from talkinghead.formats.glb import write

    return write


def group_shot_class() -> type[GroupShot]:
    from talkinghead.render.video.group import GroupShot

    return GroupShot


def video_shot_class() -> type[VideoShot]:
    from talkinghead.render.video.shot import VideoShot

    return VideoShot


def covering(renderer: Renderer) -> Covering:
    from talkinghead.render.video import cover

    return cover.covering(renderer)


def telling_of_compiling(progress: Progress, what: str) -> AbstractContextManager[None]:
    from talkinghead.pipeline.compiling import telling

    return telling(progress, what)


def stream_class() -> type[Stream]:
    from talkinghead.pipeline.live.stream import Stream

    return Stream
