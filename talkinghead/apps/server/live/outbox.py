"""What waits to be sent to one client. It cannot grow: the oldest of each kind gives way."""

import asyncio
import itertools
from collections import deque

from fastapi import WebSocket

from talkinghead.apps.server.live.protocol import MAX_WAITING_MESSAGES, Kind

TEXT = 0
# Frames go stale at once, while a gap in the sound is heard.
HELD = {TEXT: MAX_WAITING_MESSAGES, Kind.PICTURE: 8, Kind.CURVES: 50, Kind.SOUND: 50}


class Outbox:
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
