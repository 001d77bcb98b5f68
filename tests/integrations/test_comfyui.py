"""The node's own work, with a stand-in for ComfyUI's progress bar; and ComfyUI's loader, where there is one."""

import importlib
import json
import os
import runpy
import subprocess
import sys
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
import torch
from helpers import ROOT, decode_sound
from PIL import Image

from talkinghead import InputError

FOLDER = ROOT / "examples" / "comfyui"
IN_COMFYUI = """
import asyncio, sys, numpy, torch
from PIL import Image
from comfy.cli_args import args
args.cpu = True
import nodes
assert asyncio.run(nodes.load_custom_node(sys.argv[1]))
node = nodes.NODE_CLASS_MAPPINGS["TalkingHead"]
image = torch.from_numpy(numpy.array(Image.open(sys.argv[2])))[None] / 255
audio = {"waveform": 0.1 * torch.randn(1, 2, 8000), "sample_rate": 16_000}
with torch.inference_mode():
    frames, _, fps = getattr(node(), node.FUNCTION)(image=image, audio=audio, size="64")
assert (frames.shape, fps) == ((13, 64, 64, 3), 25)
"""


@pytest.fixture
def node(model, monkeypatch):
    monkeypatch.setitem(sys.modules, "comfy.utils", SimpleNamespace(ProgressBar=None))
    module, bar = importlib.import_module("talkinghead.integrations.comfyui"), mock.Mock()
    monkeypatch.setattr(module, "ProgressBar", bar)
    monkeypatch.setattr(module, "_model", lambda: model)
    kind = runpy.run_path(FOLDER / "__init__.py")["NODE_CLASS_MAPPINGS"]["TalkingHead"]
    widgets = {name: settings["default"] for name, (_, settings) in kind.INPUT_TYPES()["optional"].items()}

    def run(**inputs):
        with torch.inference_mode():  # as ComfyUI runs every node
            return getattr(kind(), kind.FUNCTION)(**widgets | inputs)

    return SimpleNamespace(kind=kind, run=run, bar=bar)


@pytest.fixture
def inputs(portrait, speech):
    waveform = torch.tensor(decode_sound(speech)[:8000]).expand(1, 2, -1)
    image = torch.from_numpy(np.array(Image.open(portrait)))[None] / 255
    return {"image": image, "audio": {"waveform": waveform, "sample_rate": 16_000}}


def test_the_frames_are_those_of_the_python_api(node, inputs, model, avatar):
    frames, audio, fps = node.run(**inputs, size="64", fps=29.97, seed=3, emotion="happy")
    take = model.animate(avatar, (16_000, inputs["audio"]["waveform"][0].T.numpy()), fps=29.97, seed=3, emotion="happy")
    assert (frames.dtype, frames.shape, audio) == (torch.float32, (15, 64, 64, 3), inputs["audio"])
    assert np.array_equal((frames * 255).round(), list(model.frames(avatar, take, size=64)))
    assert fps == pytest.approx(29.97, abs=0.001) and node.bar.return_value.update.call_count == 15


def test_a_batch_is_refused_and_not_cut_short(node, inputs):
    with pytest.raises(InputError, match="image is a batch of 2"):
        node.run(**inputs | {"image": inputs["image"].expand(2, -1, -1, -1)})


def test_the_example_workflow_gives_the_node_only_inputs_that_it_has(node):
    steps = json.loads((FOLDER / "workflow.json").read_text(encoding="utf-8")).values()
    [given], known = (step["inputs"] for step in steps if step["class_type"] == "TalkingHead"), node.kind.INPUT_TYPES()
    assert known["required"].keys() <= given.keys() <= known["required"].keys() | known["optional"].keys()


@pytest.mark.weights
@pytest.mark.skipif(not os.environ.get("COMFYUI"), reason="set COMFYUI to ComfyUI's folder, to try its own loader")
def test_comfyuis_own_loader_takes_the_node_and_it_runs(portrait):
    subprocess.run([sys.executable, "-c", IN_COMFYUI, FOLDER, portrait], cwd=os.environ["COMFYUI"], check=True)
