"""A face for a Pipecat voice agent."""

import asyncio
import time
from collections import deque
from typing import Any

import numpy as np
import soxr
from pipecat.frames.frames import (
    CancelFrame,
    EndFrame,
    Frame,
    InterruptionFrame,
    OutputImageRawFrame,
    StartFrame,
    SystemFrame,
    TTSAudioRawFrame,
    TTSStoppedFrame,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.services.ai_service import AIService
from pipecat.services.settings import ServiceSettings

from talkinghead.core.clock import FPS
from talkinghead.face.avatar import Avatar
from talkinghead.motion.live.cueing import LiveCues
from talkinghead.motion.live.ear import AHEAD
from talkinghead.pipeline import Model, load
from talkinghead.pipeline.inputs import PortraitSource
from talkinghead.pipeline.live.samples import mono

RATE = 24_000  # Pipecat's usual one
# The face hears so far ahead of what it shows: its look-ahead, and time to work. Speech is held back as long.
DELAY_SECONDS = AHEAD / FPS + 0.16
EARLY_SECONDS = 0.12  # of sound that waits in the transport, so that a slow frame is not heard
LATE_SECONDS = 0.2  # after a longer stall, the clock starts afresh rather than hurry


class TalkingHeadVideoService(AIService):
    """Goes between the TTS service and the output transport, to which give `transport_params`.

    `options` are those of `Model.stream`. Making it takes some seconds, so share `model` and an avatar between calls.
    """

    def __init__(self, image: PortraitSource, *, model: Model | None = None, **options: Any) -> None:
        super().__init__(settings=ServiceSettings(model=None))
        model = model or load()
        avatar = image if isinstance(image, Avatar) else model.prepare(image)
        self._stream = model.stream(avatar, RATE, curves=True, **options)
        height, width, channels = self._stream.draw({}).shape
        self._size, self._mode, self._fps = (width, height), "RGBA"[:channels], float(self._stream.fps)
        self.transport_params: dict[str, Any] = {
            "video_out_enabled": True,
            "video_out_is_live": True,
            "video_out_width": width,
            "video_out_height": height,
            "video_out_framerate": round(self._fps),
        }
        self._unheard, self._heard = deque[np.ndarray](), 0  # the sound to feed, and the samples that were fed
        self._spoken = 0  # the sample at which the speech so far ends
        self._held = deque[tuple[float, Frame]]()  # each until the face reaches that second
        self._settled = asyncio.Queue[tuple[int, dict[str, float]]]()
        self._shown, self._interrupted = 0.0, False  # the first in seconds
        self._moved, self._quiet = asyncio.Event(), asyncio.Event()
        self._running: asyncio.Task[None] | None = None

    async def cue(self, cues: LiveCues) -> list[str]:
        """Plays tags or a direction in words now, and gives any notices."""
        return await asyncio.to_thread(self._stream.cue, cues)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InterruptionFrame):
            self._interrupt()
        if direction == FrameDirection.UPSTREAM or isinstance(frame, SystemFrame) or not self._running:
            await self.push_frame(frame, direction)
        elif frame.pts and not isinstance(frame, TTSAudioRawFrame | TTSStoppedFrame):
            frame.pts += round(DELAY_SECONDS * 1e9)  # a word, which the transport releases by its clock
            await self.push_frame(frame)
        else:
            self._hold(frame)
        if isinstance(frame, StartFrame):  # only now may anything follow it
            self._running = self.create_task(self._run())

    async def stop(self, frame: EndFrame) -> None:
        await super().stop(frame)
        if self._running:
            await self._quiet.wait()
        await self._halt()

    async def cancel(self, frame: CancelFrame) -> None:
        await super().cancel(frame)
        await self._halt()

    async def cleanup(self) -> None:
        await super().cleanup()
        await self._halt()

    async def _halt(self) -> None:
        if running := self._running:
            self._running = None
            await self.cancel_task(running)

    def _hold(self, frame: Frame) -> None:
        """Frames that are not speech only keep their place in its order."""
        due = 0.0
        if isinstance(frame, TTSAudioRawFrame):
            sound = mono(np.frombuffer(frame.audio, "<i2").reshape(-1, frame.num_channels))
            self._unheard.append(sound if frame.sample_rate == RATE else soxr.resample(sound, frame.sample_rate, RATE))
            due = self._spoken / RATE - EARLY_SECONDS if self._spoken >= self._heard else self._heard / RATE
            self._spoken = max(self._spoken, self._heard) + len(self._unheard[-1])
        self._held.append((due, frame))
        self._quiet.clear()

    def _interrupt(self) -> None:
        kept = [frame for _, frame in self._held if not frame.interruptible]
        self._held.clear()
        self._unheard.clear()
        self._spoken, self._interrupted = 0, True
        for frame in kept:
            self._hold(frame)

    async def _run(self) -> None:
        try:
            async with asyncio.TaskGroup() as both:
                both.create_task(self._listen())
                both.create_task(self._show())
        except ExceptionGroup as failures:
            await self.push_error("The face failed, and the voice goes on without it.", failures.exceptions[0])
            while self._held:
                await self.push_frame(self._held.popleft()[1])
            self._running = None
            self._quiet.set()

    async def _listen(self) -> None:
        """Feeds speech, or else silence, as far ahead of the picture as it may."""
        frames = 0
        while True:
            if self._interrupted:  # here, since no sound is on its way to the stream
                self._interrupted = False
                self._stream.interrupt()
                while not self._settled.empty():
                    self._settled.get_nowait()
            if self._heard / RATE - self._shown >= DELAY_SECONDS and not self._settled.empty():
                self._moved.clear()
                await self._moved.wait()
                continue
            for curves in await asyncio.to_thread(self._stream.feed, self._piece()):
                self._settled.put_nowait((frames, curves))
                frames += 1

    def _piece(self) -> np.ndarray:
        piece, filled = np.zeros(RATE // FPS, np.float32), 0
        while self._unheard and filled < len(piece):
            taken, rest = np.split(self._unheard.popleft(), [len(piece) - filled])
            piece[filled : filled + len(taken)], filled = taken, filled + len(taken)
            if len(rest):
                self._unheard.appendleft(rest)
        self._heard += len(piece)
        return piece

    async def _show(self) -> None:
        """Each frame at its time, with the speech that begins in it. One that is late is not drawn."""
        due = time.monotonic()
        while True:
            number, curves = await self._settled.get()
            self._shown = number / self._fps
            self._moved.set()
            if (late := time.monotonic() - due) > LATE_SECONDS:
                due, late = due + late, 0
            picture = await asyncio.to_thread(self._stream.draw, curves) if late < 1 / self._fps else None
            await asyncio.sleep(due - time.monotonic())
            due += 1 / self._fps
            while self._held and self._held[0][0] < (number + 0.5) / self._fps:
                await self.push_frame(self._held.popleft()[1])
            if picture is not None:
                await self.push_frame(OutputImageRawFrame(picture.tobytes(), self._size, self._mode))
            if not self._held and self._shown >= self._spoken / RATE:
                self._quiet.set()
