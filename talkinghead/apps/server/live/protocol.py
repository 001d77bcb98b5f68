"""The messages of /v1/live, as docs/live.md describes them."""

import json
import re
import secrets
import struct
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np

from talkinghead.apps.server.wording import without_flags
from talkinghead.core.clock import RATE
from talkinghead.core.errors import InputError
from talkinghead.core.options import STREAMED, Options
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.parts import parse_parts
from talkinghead.formats.livelink_udp import SUBJECT
from talkinghead.pipeline.live.samples import parse_rate

VERSION = 1
MAX_TEXT_BYTES, MAX_SOUND_BYTES, MAX_PORTRAIT_BYTES = 64_000, 1_000_000, 15_000_000
MAX_CAMERA_BYTES, MAX_CAMERA_SIDE = 1_000_000, 1920
MAX_STREAMS, MAX_WATCHERS = 4, 8  # on a server, and of one stream
MAX_WAITING_SECONDS, MAX_WAITING_MESSAGES = 120, 1000
GREETING_SECONDS = 30  # for the first message, and again for the portrait
DEFAULT_SIDE, MAX_SIDE = 512, 1920
MAX_FPS = 50  # at which curves still take under 32 kbit/s of WebSocket frames
OPTIONS = ("face", *STREAMED)

# The order of a curves message: a byte for each share, then two for each curve of the pose.
SHARES = tuple(name for name in CURVES if name not in POSE)
POSE_UNITS = (0.01, 0.01, 0.01, 0.0001, 0.0001, 0.0001)  # degrees, then eye spans
_CONTROLS = {"mark the eyes and mouth with --landmarks": "give an .avatar in which the eyes and mouth are marked"}
_HEADER = struct.Struct("<BQ")


class Kind(IntEnum):
    PICTURE = 1
    CURVES = 2
    SOUND = 3


class Close(IntEnum):
    DONE = 1000
    BAD_MESSAGE = 1008
    TOO_LARGE = 1009
    FAULT = 1011
    BUSY = 1013
    NO_STREAM = 4404
    NAME_TAKEN = 4409


class Refusal(InputError):
    def __init__(self, reason: str, code: Close) -> None:
        super().__init__(reason)
        self.code = code


@dataclass(frozen=True)
class Start:
    name: str
    rate: int
    curves: bool
    paced: bool  # by the server's clock
    options: dict[str, Any]
    webcam: tuple[str, ...]  # the parts that it drives
    subject: str | None  # under which Unreal gets the face

    @classmethod
    def parse(cls, message: dict[str, Any]) -> "Start":
        check_fields(message, "version", "name", "rate", "output", "clock", "options", "webcam", "live_link")
        options = message.get("options") or {}
        if not isinstance(options, dict):
            raise InputError('options must be an object, such as {"emotion": "happy"}.')
        if unknown := options.keys() - OPTIONS:
            raise InputError(f"{min(unknown)[:40]!r} is not an option of a stream. They are {', '.join(OPTIONS)}.")
        Options.parse(**options)
        return cls(
            parse_name(message["name"]) if message.get("name") is not None else secrets.token_urlsafe(18),
            parse_rate(message.get("rate", RATE)),
            _choice(message, "output", "frames", "curves") == "curves",
            _choice(message, "clock", "audio", "server") == "server",
            options,
            () if (parts := _text_or_true(message, "webcam", "all")) is None else parse_parts(parts),
            _text_or_true(message, "live_link", SUBJECT),
        )


def _text_or_true(message: dict[str, Any], field: str, for_true: str) -> str | None:
    if not isinstance(value := message.get(field), str | bool | None):
        raise InputError(f"{field} must be true, false or a text, not {str(value)[:40]!r}.")
    return for_true if value is True else None if value is False else value


def _choice(message: dict[str, Any], field: str, usual: str, other: str) -> str:
    if (value := message.get(field, usual)) not in (usual, other):
        raise InputError(f"{field} must be {usual} or {other}, not {str(value)[:40]!r}.")
    return value


def parse_name(name: object) -> str:
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_-]{22,64}", name):
        raise InputError("a stream's name must be 22 to 64 random letters, digits, - or _, since it is a secret.")
    return name


def parse_text(text: str | bytes, *types: str) -> dict[str, Any]:
    """A JSON object of one of those types."""
    wanted = f"a JSON object, sent as text, whose type is {' or '.join(types)}"
    if not isinstance(text, str):
        raise InputError(f"this message is binary. Send {wanted}.")
    check_size(text.encode(), MAX_TEXT_BYTES, "a text message")
    try:
        message = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"this message is not JSON. Send {wanted}.") from None
    if not isinstance(message, dict) or message.get("type") not in types:
        raise InputError(f"this message is unknown, or out of turn. Send {wanted}.")
    return message


def check_version(message: dict[str, Any]) -> None:
    version = message.get("version")
    if type(version) is int and version > VERSION:
        raise InputError(f"protocol version {version} is newer than the {VERSION} we know. Upgrade talkinghead.")
    if type(version) is not int or version != VERSION:
        raise InputError(f'the first message must state its protocol. Add "version": {VERSION}.')


def check_fields(message: dict[str, Any], *fields: str) -> None:
    if unknown := message.keys() - {"type", *fields}:
        known = f"It has {', '.join(fields)}" if fields else "Leave it out"
        raise InputError(f"{message['type']} has no field {min(unknown)[:40]!r}. {known}.")


def check_size(data: bytes, limit: int, what: str) -> None:
    if len(data) > limit:
        raise Refusal(f"{what} may have up to {limit:,} bytes, not {len(data):,}. Send less.", Close.TOO_LARGE)


def for_client(message: object) -> str:
    return without_flags(str(message), _CONTROLS)


def text(kind: str, **fields: object) -> str:
    return json.dumps({"type": kind, **fields}, separators=(",", ":"))


def binary(kind: Kind, number: int, body: bytes) -> bytes:
    return _HEADER.pack(kind, number) + body


def packed(curves: Mapping[str, float]) -> bytes:
    shares = np.array([curves[name] for name in SHARES]).clip(0, 1) * 255
    pose = (np.array([curves[name] for name in POSE]) / POSE_UNITS).clip(-32_767, 32_767)
    return shares.round().astype(np.uint8).tobytes() + pose.round().astype("<i2").tobytes()
