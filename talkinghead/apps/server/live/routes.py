"""The addresses of live streaming."""

from importlib import resources

from fastapi import APIRouter, HTTPException, Response, WebSocket

from talkinghead.apps.server.live.connection import Streams, serve
from talkinghead.pipeline import Model

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:",
    "Referrer-Policy": "strict-origin",  # the bare view's address is a secret
    "Cache-Control": "no-cache",
}


def router(model: Model) -> APIRouter:
    """The WebSocket at /v1/live, and the pages under /live."""
    routes, streams = APIRouter(include_in_schema=False), Streams()
    files = {file.name: file.read_bytes() for file in (resources.files(__package__) / "static").iterdir()}

    @routes.websocket("/v1/live")
    async def socket(socket: WebSocket) -> None:
        await serve(socket, model, streams)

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
