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
# Frames go stale at once, while a gap in the sound is heard.
HELD = {TEXT: MAX_WAITING_MESSAGES, Kind.PICTURE: 8, Kind.CURVES: 50, Kind.SOUND: 50}


class Inbox:
    """The sound that the face has yet to speak, with the cues and marks at their places in it."""

    def __init__(self, rate: int) -> None:
        self._limit = MAX_WAITING_SECONDS * rate * SAMPLE_BYTES
        self._sound, self._taken = bytearray(), 0
        self._messages: deque[tuple[int, dict[str, Any]]] = deque()  # each after so many bytes of sound
        self._changed = asyncio.Event()

    def __bool__(self) -> bool:
        return bool(self._sound or self._messages)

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

    def interrupt(self) -> None:
        self._sound.clear()
        self._messages.clear()
        self.put_message({"type": "interrupt"})

    def take(self, samples: int) -> bytes | dict[str, Any]:
        """The message that is due, or else up to so much of the sound before the next one."""
        size = min(samples * SAMPLE_BYTES, self._messages[0][0] - self._taken if self._messages else len(self._sound))
        if self._messages and not size:
            return self._messages.popleft()[1]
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
