"""Live Link Face packets, sent to a socket of our own."""

import math
import socket
import struct
import threading
import time
from types import SimpleNamespace

import pytest

from talkinghead import InputError, LiveLink
from talkinghead.apps.cli.main import dispatch
from talkinghead.pipeline.live.pacing import paced

JAW_LEFT, JAW_OPEN, MOUTH_RIGHT, HEAD_YAW = 15, 17, 22, 52  # Unreal's EARFaceBlendShape
LOOK_DOWN_LEFT, LOOK_IN_LEFT, RIGHT_EYE_YAW, RIGHT_EYE_PITCH = 1, 2, 58, 59


@pytest.fixture
def unreal():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(5)
        yield listener, f"127.0.0.1:{listener.getsockname()[1]}"


def decoded(packet, subject):
    version, device, _, length, name, *rest = struct.unpack(f">Bi36si{len(subject)}sifiiB61f", packet)
    assert (version, device, length, name, rest[4]) == (6, 36, len(subject), subject, 61)
    return rest[0], rest[2:4], rest[5:]


def test_a_packet_has_each_value_where_unreal_reads_it(unreal):
    listener, address = unreal
    with LiveLink(address, subject="Face", fps="30000/1001") as link:
        link.send({})
        eye = {"eyeLookDownLeft": 1, "eyeLookInLeft": 0.5}
        link.send({"jawLeft": 0.25, "jawOpen": 2, "mouthRight": 0.5, "headYaw": 10} | eye)
    assert decoded(listener.recv(999), b"Face") == (0, [30_000, 1001], [0] * 61)
    number, _, values = decoded(listener.recv(999), b"Face")
    expected = {JAW_LEFT: 0.25, JAW_OPEN: 1, MOUTH_RIGHT: 0.5, HEAD_YAW: math.radians(10)}
    expected |= {LOOK_DOWN_LEFT: 1, RIGHT_EYE_PITCH: 0.5, LOOK_IN_LEFT: 0.5, RIGHT_EYE_YAW: 0.3}
    assert number == 1
    assert {place: value for place, value in enumerate(values) if value} == pytest.approx(expected)


@pytest.mark.parametrize("address", ["", ":11111", "127.0.0.1:port", "127.0.0.1:70000", "udp://127.0.0.1:11111"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="address must be like"):
        LiveLink(address)


@pytest.mark.weights
def test_the_command_sends_a_recording(unreal, speech):
    listener, address = unreal
    dispatch(["live", "--live-link", address, "--audio", str(speech)])
    packets = [decoded(listener.recv(999), b"talkinghead") for _ in range(31)]
    assert [number for number, *_ in packets] == list(range(31))
    assert max(values[JAW_OPEN] for *_, values in packets) > 0.05


def test_paced_frames_are_never_early_and_a_failure_reaches_the_caller():
    def frames():
        yield from range(6)
        raise OSError("gone")

    began, seen = time.monotonic(), []
    with pytest.raises(OSError, match="gone"):
        seen.extend((frame, time.monotonic() - began) for frame in paced(frames(), 50))
    assert [frame for frame, seconds in seen if seconds >= frame / 50] == list(range(6))


def test_a_live_source_catches_up_on_a_backlog(monkeypatch):
    waits, made = [], threading.Event()

    def frames():
        yield from range(12)
        made.set()

    monkeypatch.setattr(
        "talkinghead.pipeline.live.pacing.time", SimpleNamespace(monotonic=lambda: 0.0, sleep=waits.append)
    )
    assert all(made.wait(60) for _ in paced(frames(), 25, catch_up=True))
    assert waits[:6] == [0] * 6 and waits[-1] > 0
