"""One server and one model for the job API, live streaming and the studio."""

import errno
import os
import socket
import webbrowser
from collections.abc import AsyncIterator, Callable
from contextlib import ExitStack, asynccontextmanager, closing, nullcontext
from pathlib import Path
from types import FrameType

import anyio
import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from talkinghead import __version__
from talkinghead.apps.runner import Runner
from talkinghead.apps.server import talks
from talkinghead.apps.server.guard import HEALTH, BodyLimit, Guard, is_loopback
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.queue import Queue
from talkinghead.apps.server.live import connection as live
from talkinghead.apps.server.receivers import Receivers
from talkinghead.apps.server.schema import Health
from talkinghead.apps.server.scratch import private_folder
from talkinghead.apps.server.webhooks import delivering
from talkinghead.core.errors import InputError
from talkinghead.pipeline import Model

Mount = Callable[[FastAPI, Model, Runner, float], None]  # the studio's, which needs an extra of its own

_FREE_PORTS = range(7860, 7960)
_GOODBYE_SECONDS = 2  # for open connections


def create_app(
    model: Model,
    queue: Queue,
    *,
    token: str | None = None,
    studio: Mount | None = None,
    receivers: Receivers | None = None,
    unreal: str | None = None,
) -> FastAPI:
    """The app starts the queue, and closes it at its own end. Without a token, serve it only on loopback."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            async with delivering(queue, receivers) if receivers else nullcontext():
                queue.start()
                yield
        finally:
            await anyio.to_thread.run_sync(queue.close)

    app = FastAPIOffline(
        title="talkinghead",
        version=__version__,
        description="Make a portrait speak. Animate only people who have agreed to it.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
    )
    app.add_middleware(BodyLimit, megabytes=queue.limits.upload_megabytes)
    app.add_middleware(Guard, token=token)

    @app.head(HEALTH, include_in_schema=False)
    @app.get(HEALTH)
    async def health() -> Health:
        """Needs no token."""
        return Health(status="ok", version=__version__)

    talks.refuse_other_methods(app.router, HEALTH, ["GET", "HEAD"])
    app.include_router(talks.router(queue, receivers))
    app.include_router(live.router(model, unreal), include_in_schema=False)
    if studio:
        studio(app, model, queue.runner, queue.limits.upload_megabytes)
    return app


def serve(
    model: Model,
    *,
    host: str = "127.0.0.1",
    port: int | None = None,
    data: Path | None = None,
    token: str | None = None,
    limits: Limits | None = None,
    studio: Mount | None = None,
    receivers: Receivers | None = None,
    unreal: str | None = None,
    open_browser: bool = False,
    ready: Callable[[str], None] | None = None,
) -> None:
    """Serves until a signal comes. `ready` is told the address once it answers.

    Without `port`, it takes the first free one from 7860. Without `data`, jobs last only as long as the server.
    """
    with ExitStack() as held:
        listener = held.enter_context(_listen(host, port, guarded=bool(token)))
        data = data or held.enter_context(private_folder())
        queue = held.enter_context(closing(Queue(model, data, limits or Limits())))
        app = create_app(model, queue, token=token, studio=studio, receivers=receivers, unreal=unreal)
        name, number = listener.getsockname()[:2]
        address = f"http://[{name}]:{number}" if ":" in name else f"http://{name}:{number}"

        class Server(uvicorn.Server):
            async def startup(self, sockets: list[socket.socket] | None = None) -> None:
                await super().startup(sockets)
                if ready:
                    ready(address)
                if open_browser:
                    await anyio.to_thread.run_sync(webbrowser.open, address, abandon_on_cancel=True)

            def handle_exit(self, sig: int, frame: FrameType | None) -> None:
                queue.interrupt()
                super().handle_exit(sig, frame)

        config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=_GOODBYE_SECONDS)
        config.ws_per_message_deflate = False  # live frames are compressed already
        Server(config).run([listener])


def _listen(host: str, port: int | None, guarded: bool) -> socket.socket:
    try:
        # IPv4 comes first, since clients of "localhost" all try it.
        family, *_, place = min(socket.getaddrinfo(host, 0, type=socket.SOCK_STREAM))
    except (OSError, UnicodeError):
        raise InputError(f"host {host[:60]!r} is not an address. Give one of this machine's, or 127.0.0.1.") from None
    if not guarded and not is_loopback(str(place[0])):
        raise InputError(f"other machines could reach {host}, so it needs a token. Set TALKINGHEAD_TOKEN or --token.")
    for number in _FREE_PORTS if port is None else [port]:
        try:
            return socket.create_server((place[0], number, *place[2:]), family=family)
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                reason = os.strerror(error.errno or 0)
                raise InputError(f"cannot listen on {host}:{number} ({reason}). Check --host and --port.") from None
    raise InputError(f"port {number} is in use. Stop what is using it, or give another --port.")
