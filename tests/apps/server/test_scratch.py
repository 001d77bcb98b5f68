"""Visitors' files do not outlast the server."""

import os
import shutil
import signal
import subprocess
import sys

import httpx
import pytest
from api_helpers import until
from helpers import FACE

from talkinghead.apps.server.scratch import private_folder


@pytest.mark.weights
def test_a_killed_studio_leaves_no_uploads(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    command = [sys.executable, "-m", "talkinghead", "serve", "--port", "0", "--data", tmp_path / "data"]
    environment = os.environ | {"GRADIO_TEMP_DIR": str(temporary), "TALKINGHEAD_TOKEN": ""}
    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, start_new_session=True) as server:
        try:
            address = next(line for line in server.stderr if b"Serving" in line).decode().split()[2].rstrip(".")
            files = {"files": ("face.png", FACE.read_bytes())}
            httpx.post(f"{address}/gradio_api/upload", files=files, trust_env=False, timeout=60).raise_for_status()
            assert list(temporary.rglob("face.png"))
        finally:
            os.killpg(server.pid, signal.SIGKILL)
    until(lambda: not list(temporary.iterdir()))


def test_what_a_power_cut_left_goes_at_the_next_start_and_nothing_else_does(tmp_path):
    (tmp_path / "talkinghead-data" / "files").mkdir(parents=True)
    with private_folder(tmp_path) as running:
        (running / "face.png").touch()
        left = shutil.copytree(running.parent, tmp_path / "talkinghead-left")
        with private_folder(tmp_path):
            assert not left.exists() and (running / "face.png").exists()
    assert [folder.name for folder in tmp_path.iterdir()] == ["talkinghead-data"]
