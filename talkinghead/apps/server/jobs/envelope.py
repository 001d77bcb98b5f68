"""What a request says besides its order: how to know it again, and whom to tell of its end."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from talkinghead.apps.server.jobs.order import Upload
from talkinghead.core.errors import InputError

Delivery = Literal["pending", "delivered", "failed"]

MAX_KEY = 255


@dataclass(frozen=True)
class Webhook:
    """It is stored as JSON, beside its job."""

    url: str
    server: str  # our own address, as the client knows it
    delivery: Delivery = "pending"
    tries: int = 0
    due: float = 0  # Unix time


def parse_key(header: str | None) -> str | None:
    """The IETF's draft puts quotes around the key, and most clients do not."""
    if header is None:
        return None
    key = re.sub(r'^"(.*)"$', r"\1", header)
    if not re.fullmatch(rf"[ -~]{{1,{MAX_KEY}}}", key):
        raise InputError(f"Idempotency-Key must be 1 to {MAX_KEY} ASCII characters. Send a new UUID with each job.")
    return key


def fingerprint(form: Iterable[tuple[str, str | Upload]]) -> str:
    """The same for the same fields and files, in whatever order they come and whatever the files are called."""
    parts = sorted([field, *_content(value)] for field, value in form if value != "")
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _content(value: str | Upload) -> tuple[str, str]:
    if isinstance(value, str):
        return "text", value
    digest = hashlib.file_digest(value.content, "sha256")  # type: ignore[call-overload]  # IO lacks readinto
    value.content.seek(0)
    return "file", digest.hexdigest()
