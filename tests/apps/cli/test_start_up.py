"""What a run loads, and the state that it leaves its host in."""

import json
import os
import subprocess
import sys

UNNEEDED = {
    "diffusers", "transformers", "gradio", "fastapi", "distributed", "librosa", "sklearn", "pandas", "matplotlib",
    "piper", "sympy", "torch._dynamo", "scipy.interpolate", "scipy.signal", "scipy.stats", "talkinghead.training",
}  # fmt: skip
HOST = """
import gc, json, logging, os, sys, tempfile, warnings
import cv2, numpy, threadpoolctl, torch
import talkinghead

def state():
    blas = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
    return {
        "threads": [torch.get_num_threads(), cv2.getNumThreads(), sorted({pool["num_threads"] for pool in blas})],
        "environment": {name: value for name, value in os.environ.items() if not name.startswith("KMP_")},
        "collector": [gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()],
        "others": [tempfile.gettempdir(), logging.root.level, len(logging.root.handlers), os.fstat(2).st_ino],
    }

before = state()
talkinghead.talk(*sys.argv[1:], size=64)
print(json.dumps({"before": before, "after": state(), "loaded": list(sys.modules)}))
"""


def test_the_command_makes_a_video_without_pytorch(model, portrait, speech, tmp_path):
    model.animate(None, speech)
    flags = ["--image", portrait, "--audio", speech, "--size", "64", "--output", tmp_path / "out.mp4"]
    command = [sys.executable, "-X", "importtime", "-m", "talkinghead", *flags]
    lines = subprocess.run(command, stderr=subprocess.PIPE, check=True, encoding="utf-8").stderr.splitlines()
    assert {"numba", "torch"} & {line.rpartition("|")[2].strip() for line in lines} == {"numba"}


def test_a_plain_run_leaves_its_host_as_it_was_and_loads_only_what_it_needs(model, portrait, speech, tmp_path):
    model.animate(None, speech)  # so that the encoder is in the cache
    command = [sys.executable, "-c", HOST, portrait, speech, tmp_path / "out.mp4"]
    environment = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, env=environment).stdout)
    assert found["after"] == found["before"]
    assert not UNNEEDED & set(found["loaded"])
