"""What waits between a client and its stream, in each direction. Neither queue can grow without bound."""

import asyncio
import itertools
from collections import deque
from typing import Any

from fastapi import WebSocket

from talkinghead.apps.server.live import protocol
from talkinghead.apps.server.live.protocol import MAX_WAITING_MESSAGES, MAX_WAITING_SECONDS, Close, Kind, Refusal
from talkinghead.core.errors import InputError

SAMPLE_BYTES = 2
TEXT = 0
WAITING_PICTURES = 4  # from a camera
# Frames go stale at once, while a gap in the sound is heard.
HELD = {TEXT: MAX_WAITING_MESSAGES, Kind.PICTURE: 8, Kind.CURVES: 50, Kind.SOUND: 50}


class Inbox:
    """The sound that the face has yet to speak, with the cues, marks and camera's pictures at their places in it."""

    def __init__(self, rate: int, paced: bool = False) -> None:
        self._paced, self._pictures = paced, deque[tuple[int, dict[str, Any]]](maxlen=WAITING_PICTURES)
        self._limit = MAX_WAITING_SECONDS * rate * SAMPLE_BYTES
        self._sound, self._taken = bytearray(), 0
        self._messages: deque[tuple[int, dict[str, Any]]] = deque()  # each after so many bytes of sound
        self._changed = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._sound or self._messages or self._pictures)

    async def filled(self) -> None:
        while not self:
            self._changed.clear()
            await self._changed.wait()

    def put_sound(self, data: bytes) -> None:
        protocol.check_size(data, protocol.MAX_SOUND_BYTES, "a message of sound")
        if len(data) % SAMPLE_BYTES:
            raise InputError(f"{len(data)} bytes of sound end in the middle of a sample. Send whole 16-bit samples.")
        if len(self._sound) + len(data) > self._limit:
            raise Refusal(f"over {MAX_WAITING_SECONDS} s of sound are waiting. Send it more slowly.", Close.TOO_LARGE)
        self._sound += data
        self._changed.set()

    def put_message(self, message: dict[str, Any]) -> None:
        if len(self._messages) >= MAX_WAITING_MESSAGES:
            raise Refusal(f"over {MAX_WAITING_MESSAGES:,} messages are waiting. Send fewer.", Close.TOO_LARGE)
        self._messages.append((self._taken + len(self._sound), message))
        self._changed.set()

    def put_picture(self, jpeg: bytes) -> None:
        """The oldest gives way. By the server's clock, sound may wait for minutes, and a picture is for now."""
        protocol.check_size(jpeg, protocol.MAX_CAMERA_BYTES, "a camera's picture")
        place = self._taken + (0 if self._paced else len(self._sound))
        self._pictures.append((place, {"type": "picture", "jpeg": jpeg}))
        self._changed.set()

    def interrupt(self) -> None:
        self._pictures.clear()
        self._sound.clear()
        self._messages.clear()
        self.put_message({"type": "interrupt"})

    def take(self, samples: int) -> bytes | dict[str, Any]:
        """The message that is due, or else up to so much of the sound before the next one."""
        size = min(samples * SAMPLE_BYTES, len(self._sound))
        for waiting in filter(None, (self._pictures, self._messages)):
            if waiting[0][0] <= self._taken:
                return waiting.popleft()[1]
            size = min(size, waiting[0][0] - self._taken)
        sound = bytes(self._sound[:size])
        del self._sound[:size]
        self._taken += size
        return sound


class Outbox:
    """What is to be sent to one client. The oldest of each kind gives way."""

    def __init__(self) -> None:
        self._queues = {kind: deque[tuple[int, str | bytes]](maxlen=length) for kind, length in HELD.items()}
        self._order, self._changed, self._ended = itertools.count(), asyncio.Event(), False

    @property
    def crowded(self) -> bool:
        return any(2 * len(queue) > HELD[kind] for kind, queue in self._queues.items())

    def put(self, message: str | bytes) -> None:
        self._queues[TEXT if isinstance(message, str) else message[0]].append((next(self._order), message))
        self._changed.set()

    def end(self) -> None:
        self._ended = True
        self._changed.set()

    async def deliver(self, socket: WebSocket) -> None:
        """Sends messages in their order, until the last one after `end`."""
        while (waiting := [queue for queue in self._queues.values() if queue]) or not self._ended:
            if waiting:
                _, message = min(waiting, key=lambda queue: queue[0][0]).popleft()
                await (socket.send_text(message) if isinstance(message, str) else socket.send_bytes(message))
            else:
                self._changed.clear()
                await self._changed.wait()
