"""The hosts that the operator lets webhooks go to, and the secret that signs them."""

import base64
from collections.abc import Iterable

import httpx
import standardwebhooks

from talkinghead.core.errors import InputError

SECRET_VARIABLE = "TALKINGHEAD_WEBHOOK_SECRET"
MAX_URL = 2000
_PORTS = {"http": 80, "https": 443}
_MIN_SECRET_BYTES = 24  # by the Standard Webhooks specification

Place = tuple[bytes, int]  # a host's name in ASCII, and a port


class Receivers:
    """Each of `hosts` is HOST or HOST:PORT. Without a port, it stands for 80 and 443."""

    def __init__(self, hosts: Iterable[str], secret: str) -> None:
        self._places = {_listed(scheme, host) for host in hosts for scheme in _PORTS}
        try:
            key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
        except ValueError:
            key = b""
        if len(key) < _MIN_SECRET_BYTES:
            cure = f"Set {SECRET_VARIABLE} to what this prints: echo whsec_$(openssl rand -base64 32)"
            raise InputError(f"webhooks need a secret of {_MIN_SECRET_BYTES} bytes or more, in base64. {cure}")
        self.sign = standardwebhooks.Webhook(key).sign

    def place_of(self, url: str) -> Place:
        """Refuses an address that may not be called. It is read by the library that will call it."""
        place = _place(url)
        if place is None:
            raise InputError(f"webhook must be an http or https address, of up to {MAX_URL:,} characters.")
        if place not in self._places:
            name = f"{place[0].decode()[:100]} on port {place[1]}"
            raise InputError(f"this server may not call {name}. Ask its operator to list that with --webhook-host.")
        return place


def _listed(scheme: str, host: str) -> Place:
    place = None if set(host) & set("/@?#*, ") else _place(f"{scheme}://{host}")
    if place is None:
        raise InputError(f"--webhook-host must be one host, like example.com or 10.0.0.7:9000, not {host[:60]!r}.")
    return place


def _place(url: str) -> Place | None:
    try:
        parts = httpx.URL(url)
        if len(url) > MAX_URL or parts.scheme not in _PORTS or not parts.raw_host:
            return None
    except (httpx.InvalidURL, ValueError):
        return None
    port = _PORTS[parts.scheme] if parts.port is None else parts.port
    return (parts.raw_host.lower(), port) if 0 < port < 65536 else None
