import re
import shutil
import urllib.request

import pytest
from gradio_client import Client, handle_file
from helpers import FFMPEG, decode_frames
from PIL import Image

from talkinghead.web.page import launch


@pytest.fixture(scope="module")
def page(model, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRADIO_TEMP_DIR", str(tmp_path_factory.mktemp("gradio")))
        page = launch(model, block=False)
        yield page
        page.close()


@pytest.fixture
def submit(page, tmp_path):
    client = Client(page.local_url, verbose=False, analytics_enabled=False, download_files=tmp_path)
    yield lambda *paths, **options: client.predict(
        *(path and handle_file(path) for path in paths), api_name="/make_video", **options
    )
    client.close()


def test_a_portrait_and_a_recording_give_a_video_without_ffprobe(submit, portrait, speech, tmp_path, monkeypatch):
    (tmp_path / "ffmpeg").symlink_to(FFMPEG)
    monkeypatch.setenv("PATH", str(tmp_path))
    video, status = submit(portrait, speech)
    assert decode_frames(video).shape == (31, 256, 256, 3)
    assert status.startswith("Done")


def test_the_shape_and_the_background_can_be_chosen_but_not_a_file(submit, portrait, speech):
    video, _ = submit(portrait, speech, aspect="9:16", background="transparent")
    frames = decode_frames(video, alpha=True)
    assert (frames.shape, frames[0, 0, 0, 3]) == ((31, 256, 144, 4), 0)
    assert submit(portrait, speech, background=str(portrait))[1].startswith("background must be")


def test_errors_are_in_words_and_name_no_server_path(submit, portrait, speech, tmp_path):
    Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")
    shutil.copy(portrait, tmp_path / "picture.wav")
    assert submit(None, speech) == (None, "Add a portrait.")
    assert submit(tmp_path / "blank.png", speech)[1].startswith("blank.png: no face found")
    assert submit(portrait, tmp_path / "picture.wav")[1].startswith("picture.wav: this is a picture")


def test_the_page_is_local_and_loads_nothing_from_elsewhere(page):
    assert page.server.config.host == "127.0.0.1"
    assert not page.analytics_enabled
    with urllib.request.urlopen(page.local_url) as reply:
        sources = re.findall(r'<(?:script|link)[^>]*(?:src|href)="([^"]*)"', reply.read().decode())
    assert sources
    assert not [source for source in sources + page.config["stylesheets"] if "//" in source]
