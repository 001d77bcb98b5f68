"""The studio on the real server: in Chromium, and through the endpoint that scripts call."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import threading
from contextlib import chdir

import httpx
import numpy as np
import pytest
from gradio_client import Client, handle_file
from helpers import FFMPEG, LINE, ROOT, decode_frames, decode_sound, write_wav
from PIL import Image
from playwright.sync_api import expect
from whole_server import Server

from talkinghead import Motion, pipeline
from talkinghead.apps.cli import speak
from talkinghead.apps.studio import uploads, videos
from talkinghead.apps.studio.app import mount
from talkinghead.formats.export import SUFFIXES

PATIENCE_MS, SOON_MS = 180_000, 20_000
TOKEN = "open-sesame"
SIGNED = {"Authorization": f"Bearer {TOKEN}"}
expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="module")
def server(model, tmp_path_factory):
    with Server(model, tmp_path_factory, token=TOKEN, studio=mount, upload_megabytes=5) as server:
        yield server


@pytest.fixture
def address(server):
    return server.address


@pytest.fixture(autouse=True)
def ffmpeg_without_ffprobe(request, tmp_path_factory, monkeypatch):
    """Gradio's own handling of sound and video fails on such a machine."""
    if "page" in request.fixturenames:
        request.getfixturevalue("browser")
    folder = tmp_path_factory.mktemp("bin")
    (folder / "ffmpeg").symlink_to(FFMPEG)
    monkeypatch.setenv("PATH", str(folder))


@pytest.fixture
def context(browser):
    context = browser.new_context(viewport={"width": 1280, "height": 900}, reduced_motion="reduce")
    context.set_default_timeout(PATIENCE_MS)
    yield context
    context.close()


@pytest.fixture
def page(context, address):
    """Whatever a test does in it, it asks nothing of any other server."""
    page, requests, faults = context.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.goto(f"{address}/?token={TOKEN}")
    settle(page)
    yield page
    page.close()
    assert requests
    assert [url for url in requests if not url.removeprefix("blob:").startswith((f"{address}/", "data:"))] == []
    assert faults == []


def settle(page):
    expect(page.locator("#status [data-visitor]")).to_be_attached()


def press(page, name):
    page.get_by_role("button", name=name).click()


def unfold_options(page):
    """Gradio gives the controls their first values a frame after they appear, over whatever a test has typed."""
    press(page, "More options")
    expect(page.get_by_label("Seed")).to_be_visible()
    page.evaluate("async () => { for (let frame = 0; frame < 5; frame++) await new Promise(requestAnimationFrame); }")


def way(page, step, name):
    page.locator(f"#{step} .ways label", has_text=name).click()


def upload(page, place, path):
    page.locator(f"#{place} input[type=file]").first.set_input_files(path)
    if place == "audio":
        expect(page.locator("#listen audio")).to_be_attached()


def make(page):
    press(page, "Make the video")
    return played(page)


def played(page):
    expect(page.locator("#screen video, .mistake:visible").first).to_be_visible()
    assert page.locator(".mistake:visible").all_inner_texts() == []
    page.wait_for_function("document.querySelector('#screen video').currentTime > 0.2")
    page.locator("#screen video").evaluate("video => video.pause()")
    return page.locator("#details code").text_content()


def download(page, name, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name=name).click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def assert_the_command_gives_the_video(page, command, model, folder, monkeypatch):
    shown = decode_frames(download(page, "Download the video", folder / "shown"))
    # A real shell reads the words, and `talk` then gets the model that is already loaded.
    echo = subprocess.run(["/bin/sh", "-c", f"talk() {{ printf '%s\\0' \"$@\"; }}; {command}"], capture_output=True)
    monkeypatch.setattr(pipeline, "load", lambda **_: model)
    with chdir(folder):
        speak.run([*echo.stdout.decode().split("\0")[:-1], "--quiet"])
    assert np.array_equal(decode_frames(next(folder.glob("*.mp4"))), shown)


def test_a_picked_face_speaks_and_the_command_line_gives_the_same(page, model, portrait, speech, tmp_path, monkeypatch):
    pair, face, exif = Image.new("RGB", (416, 224), "white"), Image.open(portrait), Image.Exif()
    pair.paste(face.resize((224, 224)), (0, 0))
    pair.paste(face.resize((192, 192)), (224, 16))
    exif[0x0112] = 6  # It is stored on its side, as a phone stores it.
    pair.rotate(90, expand=True).save(picture := tmp_path / "-it's <i>$HOME.jpg", exif=exif, quality=95)
    expect(page.get_by_text("Animate only people who have agreed to it.")).to_be_visible()
    upload(page, "portrait", picture)
    expect(page.locator("#picker")).to_contain_text("2 faces found. Face 1 will speak.")
    press(page, "Face 2")
    expect(page.locator("#picker")).to_contain_text("Face 2 will speak.")
    upload(page, "audio", shutil.copy(speech, tmp_path / "<i>line.wav"))
    unfold_options(page)
    page.get_by_label("Emotion").click()
    page.get_by_role("option", name="Happy").click()
    page.get_by_label("Watermark").fill('<b>"AI" `id`')
    page.get_by_label("End as it began").check()
    captions = set(uploads.folder().glob("*/*.srt"))
    command = make(page)

    assert shlex.split(command)[1] == f"--image={picture.name}"
    assert "--face 2 --emotion happy:1" in command
    assert_the_command_gives_the_video(page, command, model, tmp_path, monkeypatch)
    motion = decode_frames(next(tmp_path.glob("*.mp4")))[:, :180].std(axis=0)
    assert motion[:, 224:].mean() > 5 * motion[:, :200].mean()
    assert page.locator("#steps i, #details code *").count() == 0
    assert page.locator(".plot .phoneme").count() > 1
    assert page.locator(".plot .wave, .plot polyline").count() == 6

    links = page.locator("#details a[download]").evaluate_all("links => links.map(link => link.href)")
    assert sorted(link.rpartition("/")[2] for link in links) == sorted([".jpg", *SUFFIXES])
    assert set(uploads.folder().glob("*/*.srt")) == captions
    assert "hello" in download(page, re.compile("^Captions"), tmp_path).read_text("utf-8").lower()
    assert all(httpx.get(link, headers=SIGNED, timeout=None).raise_for_status().content for link in links)


def test_a_drawing_speaks_once_its_five_points_are_clicked(page, model, speech, tmp_path, monkeypatch):
    Image.open(ROOT / "examples/drawing.png").resize((256, 256)).save(drawing := tmp_path / "drawing.png")
    points = {key: np.divide(xy, 2) for key, xy in json.loads((ROOT / "examples/drawing.json").read_bytes()).items()}
    upload(page, "portrait", drawing)
    upload(page, "audio", shutil.copy(speech, tmp_path))
    expect(page.locator("#picker img")).to_be_visible()
    if page.get_by_role("button", name="Mark it myself").count():
        press(page, "Mark it myself")
    expect(page.locator("#picker")).to_contain_text("1 of 5")
    press(page, "Make the video")
    expect(page.locator("#portrait .mistake")).to_have_text("Click the five points of the face first.")
    picture = page.locator("#picker .picture")
    for count, key in enumerate(["right_eye", "left_eye", "mouth_left", "mouth_right", "chin"], 1):
        x, y = points[key] * picture.bounding_box()["width"] / 256
        picture.click(position={"x": x, "y": y})
        expect(page.locator("#picker .point")).to_have_count(count)
    command = make(page)

    saved = json.loads(download(page, "landmarks.json", tmp_path).read_text("utf-8"))
    assert all(np.abs(saved[key] - point).max() <= 2 for key, point in points.items())
    assert_the_command_gives_the_video(page, command, model, tmp_path, monkeypatch)


def test_errors_stand_beside_their_inputs_and_cancel_stops_the_work(page, portrait, tmp_path):
    (tmp_path / "<b>notes.png").write_bytes(b"not a picture")
    upload(page, "portrait", tmp_path / "<b>notes.png")
    expect(page.locator("#portrait .mistake")).to_contain_text(re.compile("^<b>notes.png: not a picture"))
    upload(page, "portrait", portrait)
    press(page, "Make the video")
    expect(page.locator("#speech .mistake")).to_have_text("Add a recording of the speech.")
    upload(page, "audio", shutil.copy(portrait, tmp_path / "picture.wav"))
    press(page, "Make the video")
    expect(page.locator("#speech .mistake")).to_contain_text(re.compile("^picture.wav: this is a picture"))
    page.locator("#audio").get_by_label("Clear").click()
    expect(page.locator("#listen audio")).to_have_count(0)
    upload(page, "audio", write_wav(tmp_path / "long.wav", np.tile(decode_sound(LINE), 2)))
    unfold_options(page)
    page.get_by_label("Seed").fill("lucky")
    press(page, "More options")
    press(page, "Make the video")
    expect(page.locator("#seed-error")).to_be_visible()
    expect(page.locator("#seed-error")).to_contain_text("seed must be a whole number")

    page.get_by_label("Seed").fill("1")
    page.get_by_label("Longer side").fill("1920")
    page.keyboard.press("Enter")
    before = set(uploads.folder().iterdir())
    press(page, "Make the video")
    expect(page.locator("#status")).to_contain_text("Rendering")
    press(page, "Cancel")
    expect(page.locator("#status")).to_have_text("Cancelled.")
    assert set(uploads.folder().iterdir()) == before
    expect(page.get_by_role("button", name="Make the video")).to_be_visible()


def test_the_webcam_and_the_microphone_make_a_video(page, tmp_path):
    way(page, "portrait", "Webcam")
    page.get_by_text("Click to Access Webcam").click()
    page.wait_for_function("document.querySelector('#portrait video')?.currentTime > 0.2")
    press(page, "capture photo")
    expect(page.locator("#picker")).to_contain_text("Face found.")
    way(page, "speech", "Record")
    page.locator("#speech .record-button").click()
    expect(page.locator("#speech").get_by_text(re.compile("0:0[1-9]"))).to_be_visible()
    page.locator("#speech .stop-button").click()
    expect(page.locator("#speech").get_by_label("Clear")).to_be_visible()
    page.wait_for_function("JSON.parse(sessionStorage['talkinghead.studio']).form.microphone")
    page.reload()  # Neither could be given again.
    settle(page)
    command = make(page)
    assert re.match(r"talk --image webcam\.\w+ --audio microphone\.wav", command)
    assert np.abs(decode_sound(download(page, "microphone.wav", tmp_path))).max() > 0.05


def test_an_example_plays_in_full_view_on_a_phone_and_gives_the_inputs_back(page, portrait, speech):
    page.set_viewport_size({"width": 360, "height": 640})
    upload(page, "portrait", portrait)
    press(page, "Mark it myself")
    page.locator("#picker .picture[data-action]").click()
    expect(page.locator("#picker .point")).to_have_count(1)
    way(page, "speech", "Type")
    page.get_by_label("Words to speak").fill("My own words.")
    press(page, "A drawing")
    assert played(page).startswith("talk --image drawing.png --audio line.wav --landmarks landmarks.json")
    expect(page.locator("#screen video")).to_be_in_viewport(ratio=1, timeout=SOON_MS)
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.reload()
    press(page, "Put my inputs back")
    expect(page.locator("#picker img")).to_have_attribute("alt", "face.png")
    expect(page.locator("#picker .point")).to_have_count(1)
    expect(page.get_by_label("Words to speak")).to_have_value("My own words.")
    expect(page.locator("#undo")).to_be_hidden()


@pytest.fixture
def gate(monkeypatch):
    """Holds each video back, at its start, until the test lets it go."""
    gate, run_job = threading.Semaphore(0), videos.run_job
    monkeypatch.setattr(videos, "run_job", lambda *job: gate.acquire(timeout=PATIENCE_MS / 1000) and run_job(*job))
    return gate


def test_work_and_videos_outlast_reloads_lost_connections_and_failures(page, server, gate, portrait, speech, tmp_path):
    video, status = page.locator("#screen video"), page.locator("#status")
    upload(page, "portrait", portrait)
    upload(page, "audio", shutil.copy(speech, tmp_path / "my $line.wav"))
    unfold_options(page)
    page.get_by_label("Seed").fill("7")
    press(page, "Make the video")
    expect(status).to_have_text("Getting ready")
    page.reload()
    expect(status).to_have_text("Getting ready")
    page.context.set_offline(True)
    expect(status).to_contain_text("The server does not answer")
    gate.release()
    page.context.set_offline(False)
    command = played(page)
    assert command.startswith("talk --image face.png --audio 'my $line.wav' --seed 7")
    first = video.get_attribute("src")

    page.get_by_role("link", name="Live", exact=True).click()
    page.wait_for_url("**/live")
    page.go_back()
    expect(video).to_have_attribute("src", first)
    expect(page.locator("#picker")).to_contain_text("Face found.")
    gate.release()
    press(page, "Make the video")
    expect(video).not_to_have_attribute("src", first)
    assert played(page) == command
    page.locator("#recent .chip").first.click()
    expect(video).to_have_attribute("src", first)

    way(page, "speech", "Video")
    upload(page, "drive", speech)
    expect(page.locator("#drive .file-preview")).to_be_visible()
    gate.release()
    press(page, "Make the video")
    expect(page.locator("#speech .mistake")).to_contain_text("recording with no picture, so it belongs under Upload.")
    expect(video).to_have_attribute("src", first)

    with page.context.browser.new_context() as stranger:
        (other := stranger.new_page()).goto(f"{server.address}/?token={TOKEN}")
        settle(other)
        assert other.locator("#screen video, #picker img, #recent .chip, #listen audio").count() == 0


def test_after_a_restart_the_page_says_what_is_gone_and_keeps_the_rest(page, server, portrait, speech):
    upload(page, "portrait", portrait)
    expect(page.locator("#picker")).to_contain_text("Face found.")
    upload(page, "audio", speech)
    way(page, "speech", "Type")
    page.get_by_label("Words to speak").fill("My own words.")
    server.stop()
    expect(page.locator("#status")).to_contain_text("The server does not answer")
    server.start()
    expect(page.locator("#portrait .mistake")).to_have_text(f"{uploads.RESTARTED} Add the portrait again.")
    expect(page.locator("#speech .mistake")).to_have_text(f"{uploads.RESTARTED} Add line.wav again.")
    expect(page.get_by_label("Words to speak")).to_have_value("My own words.")


def test_the_controls_show_what_an_avatar_remembers_and_can_undo_it(page, model, portrait, speech, tmp_path):
    model.prepare(portrait, head=0, lips=0.33, size=64, aspect="2:3", watermark="AI").save(tmp_path / "host.avatar")
    upload(page, "portrait", tmp_path / "host.avatar")
    expect(page.locator("#picker")).to_contain_text("This avatar remembers")
    upload(page, "audio", speech)
    unfold_options(page)
    for label, value in {"number input for Head motion": "0", "Aspect": "2:3", "Watermark": "AI"}.items():
        expect(page.get_by_label(label)).to_have_value(value, timeout=SOON_MS)
    page.get_by_label("number input for Head motion").fill("1")
    page.get_by_label("Watermark").fill("")
    assert "line.wav --head 1 --watermark original --output" in make(page)
    assert np.ptp(Motion.load(download(page, "Take", tmp_path)).curves["headYaw"]) > 0.2


@pytest.fixture
def submit(address, tmp_path):
    client = Client(address, verbose=False, analytics_enabled=False, download_files=tmp_path, headers=SIGNED)
    yield lambda *paths, **options: client.predict(
        *(path and handle_file(path) for path in paths), api_name="/make_video", **options
    )
    client.close()


def test_a_script_gets_a_video_of_the_shape_and_background_that_it_asks_for(submit, portrait, speech):
    video, status = submit(portrait, speech, aspect="9:16", background="transparent")
    frames = decode_frames(video, alpha=True)
    assert (frames.shape, frames[0, 0, 0, 3]) == ((31, 256, 144, 4), 0)
    assert status.startswith("Done")


def test_a_script_gets_errors_in_words_that_name_no_server_path(submit, portrait, speech, tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")
    assert submit(None, speech) == (None, "Add a portrait.")
    assert submit(tmp_path / "blank.png", speech)[1].startswith("blank.png: no face found")
    assert submit(portrait, speech, background=str(portrait))[1].startswith("background must be")


def test_a_url_or_a_path_is_refused_in_place_of_an_upload(address, portrait):
    with socket.create_server(("127.0.0.1", 0)) as mock, httpx.Client(base_url=address, headers=SIGNED) as client:
        url = f"http://127.0.0.1:{mock.getsockname()[1]}/face.png"
        for path in (url, str(portrait)):
            file = {"path": path, "meta": {"_type": "gradio.FileData"}}
            replies = [
                client.post("/gradio_api/call/make_video", json={"data": [file, file, "original", "crop", "original"]}),
                client.get(f"/gradio_api/file={path}"),
            ]
            assert all(reply.status_code == 403 and "never a URL or a path" in reply.text for reply in replies)
        assert client.get(f"/gradio_api/proxy={url}").status_code == 404
        mock.setblocking(False)
        with pytest.raises(BlockingIOError):
            mock.accept()


def test_the_page_knows_the_servers_limit_on_uploads(address):
    assert httpx.get(f"{address}/config", headers=SIGNED).json()["max_file_size"] == 5_000_000
