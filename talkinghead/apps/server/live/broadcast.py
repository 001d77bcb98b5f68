"""Runs one stream: takes what its client sent, and hands frames to that client and to those who watch."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from anyio.to_thread import run_sync

from talkinghead.apps.server.live import camera, protocol
from talkinghead.apps.server.live.protocol import Kind, Start, for_client
from talkinghead.apps.server.live.queues import SAMPLE_BYTES, Inbox, Outbox
from talkinghead.core.errors import InputError
from talkinghead.formats.livelink_udp import LiveLink
from talkinghead.pipeline.live.pacing import BURST_SECONDS

if TYPE_CHECKING:
    from talkinghead.pipeline.live.stream import Stream

Picture = Callable[[Mapping[str, float]], bytes]  # draws and encodes a frame

PIECES = 25  # in a second of sound
UNDRAWN_SECONDS = 0.08  # of frames that may still wait for the renderer when more are settled
BEHIND_SECONDS = 0.2  # when the motion itself is this late, only its newest frames are drawn
POLL_SECONDS = 0.005
LATE_SECONDS = 1  # after a longer stall, the server's clock starts afresh rather than hurry


class Broadcast:
    def __init__(self, stream: "Stream", picture: Picture | None, ready: str, inbox: Inbox, start: Start) -> None:
        """The stream gives curves, and `ready` is the message that describes it to clients."""
        self.ready, self._picture, self._stream, self._paced = ready, picture, stream, start.paced
        self.fps, self._parts, self._seen = stream.fps, start.webcam, False
        self._unsent: asyncio.Queue[dict[str, float]] | None = None  # to Unreal
        self.inbox, self.outbox, self.watchers = inbox, Outbox(), set[Outbox]()
        self.outbox.put(self.ready)
        self._undrawn: deque[tuple[int, dict[str, float]]] = deque()
        self._settled, self._closed = asyncio.Event(), False
        self._samples = self._frames = 0
        self._due = time.monotonic()  # when the next sound would be heard, if it were played as it came

    async def perform(self) -> None:
        """Until the client's `end`."""
        piece = self._stream.rate // PIECES
        while not self._closed:
            await self._turn()
            item = self.inbox.take(piece) or bytes(SAMPLE_BYTES * piece)
            await (self._speak(item) if isinstance(item, bytes) else self._obey(item))

    async def draw(self) -> None:
        """Until the last frame. It runs beside `perform`, so that a second core shortens the delay."""
        while self._undrawn or not self._closed:
            if self._undrawn and self._picture:
                number, curves = self._undrawn.popleft()
                self._publish(protocol.binary(Kind.PICTURE, number, await run_sync(self._picture, curves)))
            else:
                self._settled.clear()
                await self._settled.wait()
        if self._unsent:
            await self._unsent.join()
        self._publish(protocol.text("end", frames=self._frames))
        self.outbox.end()

    async def send(self, link: LiveLink) -> None:
        """Without end. Frames are settled several at a time, and Unreal shows each as it comes."""
        self._unsent, due = asyncio.Queue(), 0.0
        while True:
            curves, now = await self._unsent.get(), time.monotonic()
            due = now if self._unsent.qsize() > BURST_SECONDS * self.fps else max(due, now)
            await asyncio.sleep(due - now)
            due += 1 / self.fps
            link.send(curves)
            self._unsent.task_done()

    async def _turn(self) -> None:
        if self._paced:
            await asyncio.sleep(self._due - time.monotonic())
            if time.monotonic() - self._due > LATE_SECONDS:
                self._due = time.monotonic()
        elif not self.inbox:
            await self.inbox.filled()
            self._due = time.monotonic()
        # Sound that came early can wait for the renderer and the client. Sound that is due cannot.
        while (self._undrawn or self.outbox.crowded) and time.monotonic() < self._due:
            await asyncio.sleep(POLL_SECONDS)

    async def _speak(self, sound: bytes) -> None:
        for watcher in self.watchers:
            watcher.put(protocol.binary(Kind.SOUND, self._samples, sound))
        self._samples += len(sound) // SAMPLE_BYTES
        self._due += len(sound) / SAMPLE_BYTES / self._stream.rate
        frames = await run_sync(self._stream.feed, sound)
        while frames and len(self._undrawn) > UNDRAWN_SECONDS * self.fps:
            self._undrawn.popleft()
        self._queue(frames)
        while frames and len(self._undrawn) > 1 and time.monotonic() - self._due > BEHIND_SECONDS:
            self._undrawn.popleft()

    def _queue(self, frames: list[dict[str, float]]) -> None:
        for number, curves in enumerate(frames, self._frames):
            if self._unsent:
                self._unsent.put_nowait(curves)
            if self._picture is None:
                self._publish(protocol.binary(Kind.CURVES, number, protocol.packed(curves)))
            else:
                self._undrawn.append((number, curves))
        self._frames += len(frames)
        self._settled.set()

    async def _obey(self, message: dict[str, Any]) -> None:
        seconds = round(self._samples / self._stream.rate, 4)
        match message["type"]:
            case "cue":
                try:
                    notices = await run_sync(self._stream.cue, message["cues"])
                except InputError as error:  # a misspelt cue is no reason to take a face off the air
                    self.outbox.put(protocol.text("error", message=for_client(error), fatal=False))
                else:
                    for notice in notices:
                        self.outbox.put(protocol.text("notice", message=for_client(notice)))
            case "picture":
                seen = await run_sync(lambda: self._stream.see(camera.decoded(message["jpeg"]), self._parts))
                if seen != self._seen:
                    self.outbox.put(protocol.text("face", seen=seen, seconds=seconds))
                self._seen = seen
            case "mark":
                self.outbox.put(protocol.text("mark", id=message.get("id"), seconds=seconds))
            case "interrupt":
                self._stream.interrupt()
                self.outbox.put(protocol.text("interrupted", seconds=seconds))
            case "end":
                self._queue(await run_sync(self._stream.close))
                self._closed = True

    def _publish(self, message: str | bytes) -> None:
        for outbox in (self.outbox, *self.watchers):
            outbox.put(message)
