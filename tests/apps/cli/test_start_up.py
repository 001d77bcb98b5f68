"""What a run loads, and the state that it leaves the interpreter in."""

import gc
import json
import os
import runpy
import subprocess
import sys

import pytest

from talkinghead.core.imports import uncollected
from talkinghead.core.models import hub

UNNEEDED = {
    "diffusers", "transformers", "huggingface_hub", "gradio", "fastapi", "distributed", "librosa", "sklearn", "pandas",
    "matplotlib", "jax", "sounddevice", "onnxruntime", "sympy", "torch._dynamo", "scipy.signal", "scipy.stats",
    "mediapipe.tasks.python", "talkinghead.training",
}  # fmt: skip
RUN = """
import gc, json, sys
from talkinghead.apps.cli.main import main

found = {"status": main(), "loaded": list(sys.modules), "collects": gc.isenabled() and not gc.get_freeze_count()}
found["blank"] = [n for n, m in sys.modules.items() if n.startswith("mediapipe") and len(vars(m)) <= 5]
import mediapipe
found["later"] = [
    mediapipe.tasks.vision.FaceLandmarker.__name__,
    mediapipe.solutions.drawing_utils.draw_landmarks.__name__,
    mediapipe.solutions.drawing_styles.get_default_hand_landmarks_style.__name__,
]
from mediapipe.tasks.python import vision
found["same"] = vision is mediapipe.tasks.vision
print(json.dumps(found))
"""


@pytest.fixture(scope="module")
def run(model, portrait, speech, tmp_path_factory):
    model.animate(None, speech)  # so that the encoder is in the cache
    flags = ["--image", portrait, "--audio", speech, "--size", "64", "-o", tmp_path_factory.mktemp("run") / "out.mp4"]
    return json.loads(subprocess.run([sys.executable, "-c", RUN, *flags], stdout=subprocess.PIPE, check=True).stdout)


def test_a_plain_run_loads_no_slow_library_that_it_can_do_without(run):
    assert run["status"] == 0 and {"torch", "mediapipe"} <= set(run["loaded"])
    assert not UNNEEDED & set(run["loaded"])


def test_all_of_mediapipe_still_works_afterwards(run):
    assert run["later"] == ["FaceLandmarker", "draw_landmarks", "get_default_hand_landmarks_style"]
    assert run["same"] and not run["blank"] and run["collects"]


def test_the_collector_is_left_as_the_caller_had_it():
    with pytest.raises(ImportError), uncollected():
        assert not gc.isenabled()
        raise ImportError
    assert gc.isenabled()
    gc.disable()
    try:
        with uncollected():
            pass
        assert not gc.isenabled()
        gc.enable()
        gc.freeze()
        with uncollected():
            pass
        assert gc.get_freeze_count()
    finally:
        gc.unfreeze()
        gc.enable()


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"XDG_CACHE_HOME": "~/x"},
        {"XDG_CACHE_HOME": "~/x", "HF_HOME": "$HOME/h"},
        {"HF_HOME": "~/h", "HUGGINGFACE_HUB_CACHE": "~/old"},
        {"HUGGINGFACE_HUB_CACHE": "~/old", "HF_HUB_CACHE": "~/new"},
    ],
)
def test_the_cache_is_where_the_hubs_client_keeps_it(settings, tmp_path, monkeypatch):
    from huggingface_hub import constants, try_to_load_from_cache

    for name in ("XDG_CACHE_HOME", "HF_HOME", "HUGGINGFACE_HUB_CACHE", "HF_HUB_CACHE"):
        monkeypatch.delenv(name, raising=False)
    for name, value in (settings | {"HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    cache = runpy.run_path(constants.__file__)["HF_HUB_CACHE"]
    assert hub.cached("some/model", ["a/b.bin"]) == []
    for name, content in {"refs/main": "new", "snapshots/new/a/b.bin": "", "snapshots/old/c.bin": ""}.items():
        file = tmp_path / cache / "models--some--model" / name
        file.parent.mkdir(parents=True)
        file.write_text(content)
    (found,) = hub.cached("some/model", ["a/b.bin"])
    assert os.fspath(found) == try_to_load_from_cache("some/model", "a/b.bin", cache)
    assert hub.cached("some/model", ["a/b.bin", "c.bin"]) == []
