import os

# Before NumPy and PyTorch load. The work is many small steps, whose threads only spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from browser import chromium
from helpers import FACE, LINE, decode_sound, write_wav
from hypothesis import settings
from PIL import Image

import talkinghead

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")


def pytest_collection_modifyitems(items):
    for item in items:
        if {"model", "browser"} & set(item.fixturenames):
            item.add_marker(pytest.mark.weights)


@pytest.fixture(scope="session")
def model():
    return talkinghead.load(device="cpu")


@pytest.fixture(scope="session")
def portrait(tmp_path_factory):
    """The example face at 256 px, which is quick to render."""
    path = tmp_path_factory.mktemp("portrait") / "face.png"
    Image.open(FACE).convert("RGB").resize((256, 256), Image.Resampling.LANCZOS).save(path)
    return path


@pytest.fixture(scope="session")
def speech(tmp_path_factory):
    """The first 1.21 s of the example line: 30 frames and a bit."""
    return write_wav(tmp_path_factory.mktemp("speech") / "line.wav", decode_sound(LINE)[:19_360])


@pytest.fixture(scope="session")
def avatar(model, portrait):
    return model.prepare(portrait)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    """Playwright's Browser. Not for the whole session, since its event loop would be in the way of other tests'."""
    with chromium(tmp_path_factory.mktemp("camera")) as browser:
        yield browser
