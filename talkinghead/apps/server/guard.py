"""Middleware that decides who may reach the server, and how much they may send."""

import hashlib
import hmac
import ipaddress
from html import escape
from urllib.parse import parse_qsl, unquote_to_bytes

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import cookie_parser
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEALTH = "/healthz"

_NO_TOKEN = "This server needs its token. Send Authorization: Bearer TOKEN, or in a browser add ?token=TOKEN."
_OTHER_HOST = "Without a token, this server answers only as localhost or 127.0.0.1. Use one of those names."
_OTHER_PAGE = "Pages from another origin may not use this server, unless they send its token."
_POLICY_VIOLATION = 1008
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>talkinghead</title><link rel="icon" href="data:,"><style>
:root {{ color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }}
body {{ max-width: 26rem; margin: 15vh auto; padding: 0 1rem }} input, button {{ padding: 0.5rem; font: inherit }}
</style><h1>talkinghead</h1>{}</html>"""
_TOKEN_FORM = """<p role="alert">{}</p><form onsubmit="token.value = token.value.trim()">{}
<label>Token <input name="token" type="password" required autofocus></label> <button>Open</button></form>"""


class Guard:
    """Covers HTTP and WebSockets alike.

    A token that a request spells out proves who sent it. A cookie does not, and nor does being on loopback, since a
    browser lends both to any page that it shows. So those requests must also come from a page of ours.
    """

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token.encode() if token else None
        self._cookie = hmac.new(self._token or b"", b"talkinghead cookie", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        headers, in_address = Headers(scope=scope), _take_tokens(scope)
        if self._token and any(_same(given, self._token) for given in in_address):
            send = self._setting_cookie(scope, send)
        elif scope["path"] != HEALTH and (refusal := self._refusal(scope, headers)):
            if scope["type"] == "websocket":
                return await send({"type": "websocket.close", "code": _POLICY_VIOLATION})
            return await _refused(scope, *refusal, tried=bool(in_address))(scope, receive, send)
        await self._app(scope, receive, send)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        if self._token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and _same(given.strip().encode(), self._token):
                return None
            cookie = cookie_parser(headers.get("cookie", "")).get(_cookie_name(scope), "")
            if not _same(cookie.encode(), self._cookie.encode()):
                return 401, _NO_TOKEN
        # Another site can point its own name at 127.0.0.1, and is then of the same origin as we are.
        elif not _names_loopback(headers.get("host", "")):
            return 403, _OTHER_HOST
        return (403, _OTHER_PAGE) if _from_another_page(scope, headers) else None

    def _setting_cookie(self, scope: Scope, send: Send) -> Send:
        cookie = f"{_cookie_name(scope)}={self._cookie}; Path=/; HttpOnly; SameSite=Lax"

        async def sending(message: Message) -> None:
            if message["type"] == "http.response.start":
                message.setdefault("headers", [])
                headers = MutableHeaders(scope=message)
                headers.append("Set-Cookie", cookie + ("; Secure" if scope["scheme"] == "https" else ""))
                headers["Referrer-Policy"] = "strict-origin"  # the address holds the token
            await send(message)

        return sending


class BodyLimit:
    """Refuses a request by the length that it states, or else at the first byte too many."""

    def __init__(self, app: ASGIApp, megabytes: float) -> None:
        self._app, self._bytes = app, megabytes * 1_000_000
        self._reason = f"The request is larger than this server's limit of {megabytes:g} MB. Send smaller files."

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        stated, received = Headers(scope=scope).get("content-length", ""), 0
        if stated.isdecimal() and float(stated) > self._bytes:
            return await JSONResponse({"detail": self._reason}, 413)(scope, receive, send)

        async def counting() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > self._bytes:
                raise HTTPException(413, self._reason)
            return message

        await self._app(scope, counting, send)


def _refused(scope: Scope, status: int, reason: str, tried: bool) -> Response:
    """A program gets JSON, and a person a page."""
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    if scope["method"] != "GET" or "text/html" not in Headers(scope=scope).get("accept", ""):
        return JSONResponse({"detail": reason}, status, challenge)
    if status != 401:
        return HTMLResponse(_PAGE.format(f"<p>{reason}</p>"), status)
    query = parse_qsl(scope["query_string"].decode(errors="replace"))
    kept = "".join(f'<input type="hidden" name="{escape(name)}" value="{escape(value)}">' for name, value in query)
    why = "That is not this server's token." if tried else "This server needs its token."
    return HTMLResponse(_PAGE.format(_TOKEN_FORM.format(f"{why} Ask whoever runs it.", kept)), status, challenge)


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return False


def _names_loopback(host: str) -> bool:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    return name.lower() == "localhost" or is_loopback(name)


def _from_another_page(scope: Scope, headers: Headers) -> bool:
    if "origin" in headers:
        return headers["origin"].partition("://")[2].lower() != headers.get("host", "?").lower()
    # Pictures, scripts and frames are fetched with no Origin.
    follows_link = scope.get("method") == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site") in ("cross-site", "same-site") and not follows_link


def _take_tokens(scope: Scope) -> list[bytes]:
    """Cuts them out of the address in place, so that no route and no access log sees them."""
    parts = scope.get("query_string", b"").split(b"&")
    scope["query_string"] = b"&".join(part for part in parts if not part.startswith(b"token="))
    return [unquote_to_bytes(part.removeprefix(b"token=")) for part in parts if part.startswith(b"token=")]


def _cookie_name(scope: Scope) -> str:
    """Browsers share a host's cookies between its ports."""
    _, port = scope.get("server") or (None, None)
    return f"talkinghead-{port}"


def _same(given: bytes, secret: bytes) -> bool:
    """The time that this takes tells nothing of the secret, not even its length."""
    return hmac.compare_digest(hashlib.sha256(given).digest(), hashlib.sha256(secret).digest())
