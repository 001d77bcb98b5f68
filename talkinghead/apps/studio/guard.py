"""Keeps Gradio to uploads. Left alone, it downloads any URL that a client gives in place of a file."""

import json
import re
from pathlib import Path

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from talkinghead.apps.studio.uploads import folder

MAX_EVENT_MEGABYTES = 16
# What the page and Gradio's clients use. Its other routes proxy URLs, store sessions, or run an ffmpeg from the PATH.
_ROUTES = re.compile(
    r"/(config/?|theme\.css|manifest\.json|favicon\.ico|robots\.txt|(assets|static|svelte)/.+)?"
    r"|/gradio_api/(info/?|openapi\.json|app_id|upload|upload_progress|cancel|reset/?|startup-events"
    r"|(queue|heartbeat|call|run|api)/.+|file=(?P<file>.+))"
)
_ONLY_UPLOADS = "The studio opens only files uploaded since its server last started, and never a URL or a path."


class UploadsOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            try:
                receive = await _checked(Request(scope, receive))
            except ClientDisconnect:
                return
            except HTTPException as refusal:
                return await JSONResponse({"detail": refusal.detail}, refusal.status_code)(scope, receive, send)
        await self._app(scope, receive, send)


async def _checked(request: Request) -> Receive:
    """Gives the way to read the body, which the check may have used up."""
    path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
    if not (route := _ROUTES.fullmatch(path)):
        raise HTTPException(404, "Not Found")
    if route["file"] and not _is_upload(route["file"]):
        raise HTTPException(403, _ONLY_UPLOADS)
    if path == "/gradio_api/upload":
        return request.receive
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_EVENT_MEGABYTES * 1_000_000:
            raise HTTPException(413, f"The request is larger than the limit of {MAX_EVENT_MEGABYTES} MB.")
    try:
        json.loads(body or b"{}", object_hook=_check_file)
    except (ValueError, RecursionError):
        raise HTTPException(400, "The request is not JSON.") from None
    unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

    async def again() -> Message:
        return unread.pop() if unread else await request.receive()

    return again


def _check_file(value: dict[str, object]) -> None:
    """Gradio takes any object with a path for a file, whichever component it is sent to."""
    if isinstance(path := value.get("path"), str) and not _is_upload(path):
        raise HTTPException(403, _ONLY_UPLOADS)


def _is_upload(path: str) -> bool:
    return "\0" not in path and Path(path).is_absolute() and Path(path).resolve().is_relative_to(folder())
