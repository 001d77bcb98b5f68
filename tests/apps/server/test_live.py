"""The live WebSocket and its pages, through a real server."""

import asyncio
import io
import json
import runpy
import socket
import struct
import subprocess
import sys
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from acting import FRAMES, TAKE, acted
from helpers import LINE, ROOT, decode_sound
from PIL import Image
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from whole_server import Server

from talkinghead.apps.server.live import connection, protocol, queues
from talkinghead.apps.server.live.queues import HELD, Outbox
from talkinghead.core.models import hub

PICTURE, CURVES, SOUND = 1, 2, 3
NAME = "n" * 22
PATIENCE = 120  # seconds


@pytest.fixture(scope="module")
def unreal():
    with socket.socket(type=socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        listener.settimeout(PATIENCE)
        yield listener


@pytest.fixture(scope="module")
def whole(model, tmp_path_factory, unreal):
    with Server(model, tmp_path_factory, unreal=f"127.0.0.1:{unreal.getsockname()[1]}") as whole:
        yield whole


@pytest.fixture
def server(whole):
    return f"127.0.0.1:{whole.port}"


@pytest.fixture(scope="module")
def pcm():
    return (decode_sound(LINE)[:24_000] * 32767).astype("<i2").tobytes()


def start(**fields):
    return {"type": "start", "version": 1, "output": "curves"} | fields


def send(client, *messages):
    for message in messages:
        client.send(json.dumps(message) if isinstance(message, dict) else message)


@contextmanager
def connected(server, *messages):
    with connect(f"ws://{server}/v1/live", proxy=None, max_queue=None, compression=None) as client:
        send(client, *messages)
        yield client


def received(client, until=None):
    """Objects and (kind, number, body), up to the close or to a message of that type."""
    messages = []
    try:
        while not (messages and isinstance(messages[-1], dict) and messages[-1]["type"] == until):
            data = client.recv(PATIENCE)
            messages.append(json.loads(data) if isinstance(data, str) else (*struct.unpack_from("<BQ", data), data[9:]))
    except ConnectionClosed:
        assert until is None, messages[-1:]
    return messages


def of_kind(messages, kind):
    return [message[1:] for message in messages if isinstance(message, tuple) and message[0] == kind]


def test_curves_are_the_streams_own_and_take_under_32_kbit_a_second(server, model, pcm):
    cue = {"type": "cue", "cues": "[shake]"}
    with connected(server, start(options={"fps": 50}), pcm[:1000], cue, pcm[1000:], {"type": "end"}) as client:
        ready, *frames, end = received(client)
    stream = model.stream(None, fps=50)
    stream.feed(pcm[:1000])
    stream.cue("[shake]")
    expected = stream.feed(pcm[1000:]) + stream.close()
    assert client.close_code == 1000 and end == {"type": "end", "frames": 75}
    assert [frame[:2] for frame in frames] == [(CURVES, number) for number in range(75)]
    for (*_, body), curves in zip(frames, expected, strict=True):
        values = np.array(struct.unpack("<54B6h", body)) * [*[1 / 255] * 54, *ready["pose"].values()]
        assert values == pytest.approx([curves[name] for name in (*ready["shares"], *ready["pose"])], abs=0.0051)
    assert sum(2 + 9 + len(body) for *_, body in frames) * 8 / 1.5 < 32_000


@pytest.mark.parametrize(("background", "kind", "mode"), [(None, "JPEG", "RGB"), ("transparent", "PNG", "RGBA")])
def test_a_watcher_gets_the_frames_and_the_sound(server, portrait, pcm, background, kind, mode):
    greeting = start(output="frames", options={"size": 96, "background": background})
    with connected(server, greeting, portrait.read_bytes()) as feeder:
        [ready] = received(feeder, "ready")
        with connected(server, {"type": "watch", "version": 1, "name": ready["name"]}) as watcher:
            assert received(watcher, "ready") == [ready]
            send(feeder, pcm[:19_200], {"type": "end"})
            fed, watched = received(feeder), received(watcher)
    assert of_kind(watched, PICTURE) == of_kind(fed, PICTURE) and not of_kind(fed, SOUND)
    number, body = of_kind(fed, PICTURE)[-1]
    picture = Image.open(io.BytesIO(body))
    assert (number, picture.format, picture.mode, picture.size) == (14, kind, mode, (ready["width"], 96))
    assert picture.getpixel((48, 48))[0] > picture.getpixel((48, 48))[2]  # skin
    assert [number for number, _ in of_kind(watched, SOUND)] == list(range(0, 9600, 640))
    assert b"".join(body for _, body in of_kind(watched, SOUND)) == pcm[:19_200]


def test_a_stream_starts_from_a_prepared_video(server, model, avatar, pcm, tmp_path):
    model.render(avatar, model.animate(avatar, idle=0.4), tmp_path / "loop.mp4")
    model.prepare(video=tmp_path / "loop.mp4").save(tmp_path / "loop.avatar")
    greeting = start(output="frames", options={"size": 96})
    with connected(server, greeting, (tmp_path / "loop.avatar").read_bytes(), pcm[:19_200], {"type": "end"}) as client:
        number, body = of_kind(received(client), PICTURE)[-1]
    assert (number, Image.open(io.BytesIO(body)).size, client.close_code) == (14, (96, 96), 1000)


def test_the_servers_clock_idles_and_an_interruption_drops_what_waits(server, pcm):
    with connected(server, start(clock="server")) as client:
        received(client, "ready")
        assert client.recv(PATIENCE)[0] == CURVES
        send(client, {"type": "mark", "id": 1}, pcm[:9600], {"type": "mark", "id": 2}, pcm * 20, {"type": "mark"})
        first, second = (received(client, "mark")[-1] for _ in range(2))
        send(client, {"type": "interrupt"}, {"type": "end"})
        events = [message for message in received(client) if isinstance(message, dict)]
    assert (first["id"], second["id"]) == (1, 2) and second["seconds"] >= first["seconds"] + 0.299
    assert [event["type"] for event in events] == ["interrupted", "end"]
    assert events[1]["frames"] < 25 * (second["seconds"] + 20)


def jpeg(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
    return bytes([PICTURE]) + file.getvalue()


def test_a_camera_drives_the_face_and_unreal_gets_the_same_one(server, unreal, model, avatar):
    messages, silence = [], bytes([SOUND]) + bytes(1280)
    with connected(server, start(webcam=True, live_link="Anna")) as client:
        [ready] = received(client, "ready")
        for picture in acted(model, avatar):
            send(client, jpeg(picture), silence, {"type": "mark"})
            messages += received(client, "mark")
        send(client, jpeg(0 * picture), {"type": "end"})
        messages += received(client)
    faces = [(one["seen"], one["seconds"]) for one in messages if isinstance(one, dict) and one["type"] == "face"]
    assert faces == [(True, 0), (False, 2)]
    yaws = [struct.unpack("<54B6h", body)[55] * ready["pose"]["headYaw"] for _, body in of_kind(messages, CURVES)]
    assert np.corrcoef(yaws, TAKE.curves["headYaw"])[0, 1] > 0.9
    packets = [unreal.recv(999) for _ in range(FRAMES)]
    assert np.degrees([struct.unpack(">61f", packet[-244:])[52] for packet in packets]) == pytest.approx(yaws, abs=0.01)
    assert b"Anna" in packets[0]


def test_only_the_operator_says_where_unreal_is(model, tmp_path_factory):
    with (
        Server(model, tmp_path_factory) as other,
        connected(f"127.0.0.1:{other.port}", start(live_link=True)) as client,
    ):
        assert "sends nothing to Unreal" in received(client)[-1]["message"]


@pytest.mark.parametrize(("paced", "order"), [(False, [12, *["picture", 2] * 4]), (True, [*["picture"] * 4, 20])])
def test_only_the_newest_pictures_wait_each_at_its_place_in_the_sound(paced, order):
    inbox, taken = queues.Inbox(8000, paced), []
    for _ in range(10):
        inbox.put_picture(b"")
        inbox.put_sound(bytes(2))
    while inbox:
        taken.append(len(item) if isinstance(item := inbox.take(100), bytes) else item["type"])
    assert taken == order


def test_a_misspelt_cue_is_reported_and_the_stream_goes_on(server, pcm):
    with connected(server, start(), {"type": "cue", "cues": "[nodd]"}, pcm[:1280], {"type": "end"}) as client:
        _, error, frame, _ = received(client)
    assert "nodd" in error["message"] and not error["fatal"] and frame[0] == CURVES


def test_a_typed_direction_plays_at_once_and_waits_for_no_model(server, pcm, monkeypatch):
    with connected(server, start()) as client:
        [ready] = received(client, "ready")
        monkeypatch.delattr(hub, "fetch")
        send(client, {"type": "cue", "cues": "give me a great big smile"}, pcm, {"type": "end"})
        frames = of_kind(received(client), CURVES)
    assert [number for number, _ in frames] == list(range(38))
    assert frames[25][1][ready["shares"].index("mouthSmileLeft")] / 255 > 0.25


@pytest.mark.parametrize(
    ("messages", "cause", "code"),
    [
        ([b"\0\0"], "binary", 1008),
        (["{"], "not JSON", 1008),
        (["[" * 50_000], "not JSON", 1008),
        ([" " * 64_001], "64,000 bytes", 1009),
        ([{"type": "end"}], "out of turn", 1008),
        ([{"type": "start"}], '"version": 1', 1008),
        ([start(version=2, novelty=1)], "newer", 1008),
        ([start(rate=100)], "rate", 1008),
        ([start(name="short")], "secret", 1008),
        ([start(clock=[])], "audio or server", 1008),
        ([start(image="face.png")], "no field 'image'", 1008),
        ([start(options={"mannerisms": "take.json"})], "not an option", 1008),
        ([start(options={"background": str(ROOT / "examples" / "face.png")})], "background must be", 1008),
        ([start(options={"fps": 60})], "up to 50", 1008),
        ([start(options={"size": 4000})], "up to 1920", 1008),
        ([start(output="frames"), "face.png"], "portrait must follow", 1008),
        ([start(output="frames"), b"face.png"], "not a picture", 1008),
        ([start(), b"\0"], "middle of a sample", 1008),
        ([start(), bytes(1_000_002)], "1,000,000 bytes", 1009),
        ([start(rate=8000, clock="server"), *[bytes(1_000_000)] * 3], "120 s", 1009),
        ([start(), {"type": "cue"}], "no cues", 1008),
        ([start(), {"type": "mark", "id": []}], "id must be", 1008),
        ([start(webcam="ears")], "no drive part", 1008),
        ([start(webcam=1)], "true, false or a text", 1008),
        ([start(webcam=True), bytes(2)], "start with a kind", 1008),
        ([start(webcam=True), jpeg(np.zeros((8, 8), np.uint8))[:-20]], "not a whole JPEG", 1008),
        ([start(webcam=True), b"\1GIF89a"], "not a whole JPEG", 1008),
        ([start(webcam=True), jpeg(np.zeros((1, 1921), np.uint8))], "up to 1,920", 1008),
        ([start(live_link="")], "subject must be", 1008),
        ([{"type": "watch", "version": 1, "name": "x" * 22}], "no stream", 4404),
    ],
)
def test_a_bad_message_gets_its_cause_and_a_close_code(server, messages, cause, code):
    with connected(server, *messages) as client:
        error = received(client)[-1]
    assert error["type"] == "error" and error["fatal"] and cause in error["message"]
    assert client.close_code == code


def test_streams_are_limited_and_an_ended_one_frees_its_name(server):
    with ExitStack() as stack:
        clients = []
        for number in range(protocol.MAX_STREAMS):
            clients.append(stack.enter_context(connected(server, start(name=f"{NAME}{number}"))))
            received(clients[-1], "ready")
        for name, code in ((f"{NAME}0", 4409), (NAME, 1013)):
            with connected(server, start(name=name)) as refused:
                received(refused)
            assert refused.close_code == code
        send(clients[0], {"type": "end"})
        received(clients[0])
        received(stack.enter_context(connected(server, start(name=f"{NAME}0"))), "ready")


def test_a_client_that_falls_behind_gets_the_newest_frames_and_every_event():
    sent, outbox = [], Outbox()

    class Client:
        async def send_bytes(self, message):
            sent.append(message)

        send_text = send_bytes

    outbox.put("event")
    for number in range(200):
        outbox.put(bytes([PICTURE, number]))
    outbox.end()
    asyncio.run(outbox.deliver(Client()))
    assert sent == ["event", *(bytes([PICTURE, number]) for number in range(200 - HELD[PICTURE], 200))]


def test_the_example_agent_speaks_each_sentence(server, portrait):
    pytest.importorskip("piper")
    command = [sys.executable, ROOT / "examples" / "agent.py", "--image", portrait, "--server", server]
    run = subprocess.run(command, input="[nod] Yes.\n[nodd] No.\nBye.\n", capture_output=True, encoding="utf-8")
    assert run.stdout.splitlines()[1:] == ["Said: [nod] Yes.", "Said: Bye."], run.stderr
    assert "nodd" in run.stderr and run.returncode == 0


def test_the_example_agent_waits_for_the_server_however_far_ahead_its_text_is(server, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(queues, "MAX_WAITING_SECONDS", 2)
    agent = runpy.run_path(ROOT / "examples" / "agent.py")["Agent"]
    agent.say.__globals__["AHEAD"] = 2
    voice = SimpleNamespace(speak=lambda _: SimpleNamespace(audio=(8000, np.zeros(4 * 8000)), cues=[]))
    (tmp_path / "text").write_text("A long one.\n", encoding="utf-8")
    with (tmp_path / "text").open("rb") as text, connected(server, start(rate=8000, clock="server")) as client:
        monkeypatch.setattr(sys, "stdin", text)
        agent(client, voice).run()
    assert (capsys.readouterr().out, client.close_code) == ("Said: A long one.\n", 1000)


# Notes when each piece of sound is to be heard, and which second of sound is being heard as each frame is drawn.
SPY = """
window.log = {peak: 0, errors: []};
let zero, sample, context;
const Socket = WebSocket, start = AudioBufferSourceNode.prototype.start;
window.WebSocket = class extends Socket {
  constructor(address) {
    super(address);
    this.addEventListener("message", ({data}) => {
      if (typeof data !== "string") sample = new DataView(data).getUint32(1, true);
    });
  }
};
AudioBufferSourceNode.prototype.start = function (when) {
  context = this.context;
  zero = when - sample / this.buffer.sampleRate;
  log.peak = Math.max(log.peak, ...this.buffer.getChannelData(0));
  start.call(this, when);
};
new MutationObserver(([{target}]) => {
  if (context) log.errors.push(context.currentTime - context.outputLatency - zero - target.dataset.frame / 25);
}).observe(document, {subtree: true, attributeFilter: ["data-frame"]});
"""


def test_the_page_follows_the_microphone_and_the_bare_view_plays_it_with_sound(server, browser, portrait, tmp_path):
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE)
        page, view, faults = context.new_page(), context.new_page(), []
        context.on("weberror", lambda error: faults.append(error.error))
        page.goto(f"http://{server}/live")
        address = page.input_value("#view")
        view.add_init_script(SPY)
        view.goto(address)  # as OBS does, before there is a stream

        Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")
        page.set_input_files("#portrait", tmp_path / "blank.png")
        page.click("#start")
        error = page.locator("#error:visible").inner_text()
        assert error.startswith("Portrait: no face") and "--" not in error

        page.set_input_files("#portrait", portrait)
        page.select_option("[name=size]", "256")
        page.click("#start")
        page.wait_for_selector("canvas[data-frame]")
        view.wait_for_selector("canvas[data-frame]")
        view.mouse.click(9, 9)
        view.wait_for_function("() => log.errors.length > 20 && log.peak > 0.05")
        assert np.median(view.evaluate("log.errors")) > -0.05  # frames wait for their sound
        for each in (page, view):
            assert np.array(Image.open(io.BytesIO(each.locator("canvas").screenshot())).convert("L")).std() > 20

        page.fill("#direction", "[nodd]")
        page.press("#direction", "Enter")
        assert "nodd" in page.locator("#error:visible").inner_text()
        page.click("#stop")

        view.close()
        page.select_option("#camera", "head,eyes,brows")
        page.click("#start")
        expect(page.locator("#seen")).to_have_text("Following your face.", timeout=1000 * PATIENCE)
        page.click("#stop")
        page.reload()
        assert page.input_value("#view") == address and not faults


def test_the_page_starts_again_straight_after_stop_and_knows_a_stopped_server(whole, browser, portrait, monkeypatch):
    begun, prepared, open_stream = threading.Event(), threading.Event(), connection.open_stream

    def slowly(*arguments):
        begun.set()
        prepared.wait(PATIENCE)
        return open_stream(*arguments)

    monkeypatch.setattr(connection, "open_stream", slowly)
    with browser.new_context() as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.goto(f"{whole.address}/live")
        page.set_input_files("#portrait", portrait)
        page.select_option("[name=size]", "256")
        page.click("#start")
        assert begun.wait(PATIENCE)
        page.click("#stop")
        with page.expect_websocket():
            page.click("#start")
        prepared.set()
        page.wait_for_selector("canvas[data-frame], #error:visible")
        assert page.text_content("#error") == ""

        page.click("#stop")
        whole.stop()
        try:
            page.click("#start")
            expect(page.locator("#error")).to_contain_text("The server does not answer.", timeout=1000 * PATIENCE)
        finally:
            whole.start()
