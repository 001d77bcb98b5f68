"""The UDP packets of Epic's Live Link Face app, which Unreal Engine takes as a face's live capture."""

import socket
import struct
import uuid
from collections.abc import Mapping
from typing import Self
from urllib.parse import urlsplit

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.take.framerate import FrameRate, parse_fps
from talkinghead.formats.livelink import CURVES, as_values

VERSION, PORT = 6, 11111
SUBJECT, MAX_SUBJECT_BYTES = "talkinghead", 255


class LiveLink:
    """Sends frames of curves to `address`, which is HOST or HOST:PORT. Unreal lists them under `subject`."""

    def __init__(self, address: str, *, subject: str = SUBJECT, fps: FrameRate = 25) -> None:
        if not (subject.isascii() and subject.isprintable() and 0 < len(subject) <= MAX_SUBJECT_BYTES):
            raise InputError(f"the subject must be 1 to {MAX_SUBJECT_BYTES} ASCII characters, not {subject[:40]!r}.")
        device = str(uuid.uuid5(uuid.NAMESPACE_OID, subject)).upper()  # the same each time, as a phone's is
        self._names = b"".join(struct.pack(">i", len(text)) + text.encode() for text in (device, subject))
        self._fps, self._frame = parse_fps(fps), 0
        family, self._target = _resolved(address)
        self._socket = socket.socket(family, socket.SOCK_DGRAM)

    def send(self, curves: Mapping[str, float]) -> None:
        """Sends the next frame at once. A missing curve is 0."""
        time = struct.pack(">ifii", self._frame % 2**31, 0, self._fps.numerator, self._fps.denominator)
        (row,) = as_values(np.array([[curves.get(name, 0) for name in CURVES]]))
        values = struct.pack(f">B{len(row)}f", len(row), *row)
        self._socket.sendto(bytes([VERSION]) + self._names + time + values, self._target)
        self._frame += 1

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _resolved(address: str) -> tuple[socket.AddressFamily, tuple]:
    try:
        parts = urlsplit(f"//{address.strip()}")
        if not parts.hostname or parts.path or parts.port == 0:
            raise ValueError(address)
        found = socket.getaddrinfo(parts.hostname, parts.port or PORT, type=socket.SOCK_DGRAM)
    except ValueError:
        raise InputError(f"the Live Link address must be like 127.0.0.1:{PORT}, not {address[:60]!r}.") from None
    except socket.gaierror:
        raise InputError(f"{address[:60]}: no such host. Give the address of the machine that runs Unreal.") from None
    family, *_, target = min(found, key=lambda entry: entry[0] != socket.AF_INET)  # the app speaks IPv4
    return family, target
