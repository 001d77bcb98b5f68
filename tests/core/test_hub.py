import hashlib
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from huggingface_hub import constants

from talkinghead import InputError
from talkinghead.core.models import hub
from talkinghead.speech.voices import REPOSITORY, voice_files

pytestmark = pytest.mark.weights


class MovingHub(BaseHTTPRequestHandler):
    """Each voice is published in a commit of its own, so `main` has moved whenever another is asked for."""

    def do_HEAD(self):
        self.server.requests.append((self.path, self.headers["User-Agent"]))
        asked = re.search(r"/resolve/(\w+)/(.*)\.onnx", self.path)
        self.send_response(200 if asked else 404)
        if asked:
            commit = hashlib.sha1(asked[2].encode()).hexdigest() if asked[1] == "main" else asked[1]
            self.send_header("X-Repo-Commit", commit)
        self.send_header("ETag", hashlib.sha1(self.path.encode()).hexdigest())
        self.send_header("Content-Length", str(len(self.path)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(self.path.encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def requests(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), MovingHub) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_HOME", str(tmp_path))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        for name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "HF_TOKEN"):
            monkeypatch.delenv(name, raising=False)
        yield server.requests
        server.shutdown()


def test_a_voice_needs_no_request_after_another_was_downloaded(requests):
    john, _ = voice_files("john"), voice_files("cori")
    assert all(f"/resolve/{hub.REVISIONS[REPOSITORY]}/" in path for path, _ in requests)
    assert not any("torch" in agent for _, agent in requests)
    assert "HF_HUB_DISABLE_TELEMETRY" not in os.environ
    requests.clear()
    assert voice_files("john") == john
    assert not requests


def test_a_copy_of_another_commit_serves_only_while_the_hub_is_out_of_reach(requests, tmp_path, monkeypatch):
    kept = tmp_path / "models--rhasspy--piper-voices"
    stem = "snapshots/old/en/en_US/john/medium/en_US-john-medium.onnx"
    for name in ("refs/main", stem, f"{stem}.json"):
        (kept / name).parent.mkdir(parents=True, exist_ok=True)
        (kept / name).write_bytes(b"newer")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert voice_files("john")[0] == kept / stem
    with pytest.raises(InputError, match=r"cannot download the voice en_GB-cori-high .*\(Offline"):
        voice_files("cori")
    monkeypatch.delenv("HF_HUB_OFFLINE")
    assert hub.REVISIONS[REPOSITORY] in voice_files("john")[0].parts
