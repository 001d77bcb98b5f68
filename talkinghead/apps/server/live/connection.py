"""The addresses of live streaming, and one WebSocket from its first message to its close code."""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from importlib import resources
from typing import Any

from anyio.to_thread import run_sync
from fastapi import APIRouter, HTTPException, Response, WebSocket, WebSocketDisconnect

from talkinghead.apps.server.live import protocol
from talkinghead.apps.server.live.broadcast import Broadcast
from talkinghead.apps.server.live.opening import open_stream
from talkinghead.apps.server.live.protocol import MAX_STREAMS, MAX_WATCHERS, Close, Kind, Refusal, Start, for_client
from talkinghead.apps.server.live.queues import Inbox, Outbox
from talkinghead.core.errors import InputError
from talkinghead.formats.livelink_udp import LiveLink
from talkinghead.pipeline import Model

_FIELDS = {"cue": ("cues",), "mark": ("id",), "interrupt": (), "end": ()}
_MAX_ID = 200
_GOODBYE_SECONDS = 5  # for a client that has stopped reading
_LEAVING_SECONDS = 2  # by which a client's new connection may overtake the close of its old one
_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:",
    "Referrer-Policy": "strict-origin",  # the bare view's address is a secret
    "Cache-Control": "no-cache",
}


@dataclass
class _Place:
    """What a stream holds of the server, from its first message until no thread works for it."""

    broadcast: Broadcast | None = None  # None while it is being opened
    left: asyncio.Event = field(default_factory=asyncio.Event)  # by its client
    freed: asyncio.Event = field(default_factory=asyncio.Event)


Streams = dict[str, _Place]  # by name


def router(model: Model, unreal: str | None) -> APIRouter:
    """The WebSocket at /v1/live, and the pages under /live. `unreal` is the one address that Live Link may go to."""
    routes, streams = APIRouter(include_in_schema=False), Streams()
    files = {file.name: file.read_bytes() for file in (resources.files(__package__) / "static").iterdir()}

    @routes.websocket("/v1/live")
    async def socket(socket: WebSocket) -> None:
        await _serve(socket, model, streams, unreal)

    @routes.get("/live/static/{name}")
    async def static(name: str) -> Response:
        if name not in files:
            raise HTTPException(404)
        return Response(files[name], media_type=_TYPES[name.rpartition(".")[2]], headers=_HEADERS)

    @routes.get("/live")
    @routes.get("/live/")
    async def page() -> Response:
        return await static("live.html")

    @routes.get("/live/view")
    async def view() -> Response:
        return await static("view.html")

    return routes


async def _serve(socket: WebSocket, model: Model, streams: Streams, unreal: str | None) -> None:
    await socket.accept()
    code, reason = Close.DONE, None
    try:
        greeting = protocol.parse_text(await _promptly(socket, "first message"), "start", "watch")
        protocol.check_version(greeting)
        if greeting["type"] == "start":
            await _feed(socket, Start.parse(greeting), model, streams, unreal)
        else:
            await _watch(socket, greeting, streams)
    except WebSocketDisconnect:
        return
    except InputError as error:
        code, reason = error.code if isinstance(error, Refusal) else Close.BAD_MESSAGE, for_client(error)
    except Exception:
        logging.getLogger(__name__).exception("A live stream failed.")
        code, reason = Close.FAULT, "the server failed. Its log has the cause."
    with suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
        async with asyncio.timeout(_GOODBYE_SECONDS):
            if reason:
                await socket.send_text(protocol.text("error", message=reason, fatal=True))
            await socket.close(code)


async def _feed(socket: WebSocket, start: Start, model: Model, streams: Streams, unreal: str | None) -> None:
    if start.subject is not None and unreal is None:
        raise InputError("this server sends nothing to Unreal. Its operator can start it with a Live Link address.")
    while holder := streams.get(start.name):
        try:
            await asyncio.wait_for(holder.left.wait(), _LEAVING_SECONDS)
        except TimeoutError:
            raise Refusal("a stream of this name is running. End it where it was started.", Close.NAME_TAKEN) from None
        await holder.freed.wait()
    if len(streams) >= MAX_STREAMS:
        raise Refusal(f"this server is at its limit of {MAX_STREAMS} streams. Try again later.", Close.BUSY)
    place = streams[start.name] = _Place()
    inbox, opening = Inbox(start.rate, start.paced), None

    async def run(opened: asyncio.Task[Broadcast]) -> None:
        broadcast = place.broadcast = await asyncio.shield(opened)
        link = None
        if unreal and start.subject is not None:
            link = await run_sync(lambda: LiveLink(unreal, subject=start.subject or "", fps=broadcast.fps))
        with link or nullcontext():
            sending = [broadcast.send(link)] if link else []
            await _until(broadcast.outbox.deliver(socket), *sending, broadcast.perform(), broadcast.draw())

    try:
        portrait = None if start.curves else await _portrait(socket)
        opening = asyncio.create_task(run_sync(open_stream, model, start, portrait, inbox))
        del portrait
        await _until(run(opening), _listen(socket, inbox, bool(start.webcam)))
    finally:
        place.left.set()
        for watcher in place.broadcast.watchers if place.broadcast else ():
            watcher.end()
        if opening:  # a thread cannot be stopped, so it counts against the limit until it ends
            await asyncio.gather(opening, return_exceptions=True)
        streams.pop(start.name).freed.set()


async def _portrait(socket: WebSocket) -> bytes:
    portrait = await _promptly(socket, "portrait")
    if isinstance(portrait, str):
        raise InputError("the portrait must follow start. Send its bytes as one binary message.")
    protocol.check_size(portrait, protocol.MAX_PORTRAIT_BYTES, "the portrait")
    return portrait


async def _listen(socket: WebSocket, inbox: Inbox, webcam: bool) -> None:
    while True:
        if isinstance(data := await _receive(socket), bytes):
            if not webcam:
                inbox.put_sound(data)
            elif data and data[0] in (Kind.PICTURE, Kind.SOUND):
                (inbox.put_picture if data[0] == Kind.PICTURE else inbox.put_sound)(data[1:])
            else:
                raise InputError("with a webcam, binary messages start with a kind. Send 1 and a JPEG, or 3 and PCM.")
            continue
        message = protocol.parse_text(data, *_FIELDS)
        protocol.check_fields(message, *_FIELDS[message["type"]])
        if message["type"] == "cue" and "cues" not in message:
            raise InputError('a cue message has no cues. Add them, as in "cues": "[nod]".')
        if type(mark := message.get("id", 0)) not in (str, int) or len(str(mark)) > _MAX_ID:
            raise InputError(f"a mark's id must be a text or a whole number, of up to {_MAX_ID} characters.")
        if message["type"] == "interrupt":
            inbox.interrupt()
        else:
            inbox.put_message(message)


async def _watch(socket: WebSocket, greeting: dict[str, Any], streams: Streams) -> None:
    protocol.check_fields(greeting, "version", "name")
    place = streams.get(protocol.parse_name(greeting.get("name")))
    if place is None or place.left.is_set() or (broadcast := place.broadcast) is None:
        raise Refusal("no stream of this name is running. Start it, and try again.", Close.NO_STREAM)
    if len(broadcast.watchers) >= MAX_WATCHERS:
        raise Refusal(f"this stream is at its limit of {MAX_WATCHERS} watchers. Try again later.", Close.BUSY)
    outbox = Outbox()
    outbox.put(broadcast.ready)
    broadcast.watchers.add(outbox)
    try:
        await _until(outbox.deliver(socket), _expect_nothing(socket))
    finally:
        broadcast.watchers.remove(outbox)


async def _expect_nothing(socket: WebSocket) -> None:
    await _receive(socket)
    raise InputError("a watcher only listens. To feed a stream, connect with start.")


async def _until(main: Coroutine[Any, Any, None], *others: Coroutine[Any, Any, None]) -> None:
    """Runs them all until the first has finished, or any has failed."""
    try:
        async with asyncio.TaskGroup() as group:
            tasks = [group.create_task(other) for other in others]
            await main
            for task in tasks:
                task.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _promptly(socket: WebSocket, what: str) -> str | bytes:
    try:
        return await asyncio.wait_for(_receive(socket), protocol.GREETING_SECONDS)
    except TimeoutError:
        raise InputError(f"no {what} came within {protocol.GREETING_SECONDS} s. Send it at once.") from None


async def _receive(socket: WebSocket) -> str | bytes:
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    return message["bytes"] if message.get("text") is None else message["text"]
