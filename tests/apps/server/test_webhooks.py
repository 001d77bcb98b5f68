"""Every receiver here is on loopback. Other names are only ever refused."""

import base64
import socket
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from api_helpers import serving, until
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st
from standardwebhooks import Webhook, WebhookVerificationError

from talkinghead import InputError
from talkinghead.apps.server import webhooks
from talkinghead.apps.server.receivers import SECRET_VARIABLE, Receivers

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()
QUICK = {"idle": 0.2, "export": "json"}


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(webhooks, "RETRY_SECONDS", (0.01, 0.01))


@contextmanager
def receiver(*answers, location=""):
    """It gives those statuses in turn, and then 204. For None, it keeps the caller waiting."""
    answers, closing_down = list(answers), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            status = answers.pop(0) if answers else 204
            server.calls.append((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            if status is None:
                return closing_down.wait()
            self.send_response(status)
            self.send_header("Location", location)
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls, server.host = [], f"127.0.0.1:{server.server_port}"
        server.url = f"http://{server.host}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            closing_down.set()
            server.shutdown()


def listing(*hosts):
    return Receivers(hosts, SECRET)


def delivery(api, job):
    until(lambda: api.get(job).json()["webhook"] != "pending")
    return api.get(job).json()["webhook"]


def test_the_standard_library_verifies_the_call_and_it_tells_of_the_job(model, tmp_path, monkeypatch):
    with receiver() as hook, receiver() as proxy:
        monkeypatch.setenv("http_proxy", f"http://{proxy.host}")
        with serving(model, tmp_path, receivers=listing(hook.host)) as api:
            api.wait(api.create(**QUICK, webhook=""))
            job = api.create(**QUICK, webhook=hook.url)
            assert delivery(api, job) == "delivered"
            [call], state = hook.calls, api.get(job).json()
            event = Webhook(SECRET).verify(*call)
            assert (event["type"], event["timestamp"]) == ("talk.done", state["finished_at"])
            assert event["data"] | {"webhook": "delivered"} == state
            assert api.get(event["data"]["result_url"]).json()["fps"] == 25
            with pytest.raises(WebhookVerificationError):
                Webhook(bytes(32)).verify(*call)

            blank = ("blank.ppm", b"P6 64 64 255 " + bytes(3 * 64 * 64))
            delivery(api, api.create(image=blank, idle=1, webhook=hook.url))
            event = Webhook(SECRET).verify(*hook.calls[1])
            assert event["type"] == "talk.error" and "no face" in event["data"]["error"]
    assert not proxy.calls


@pytest.mark.parametrize(
    ("answers", "calls", "end"), [([500, None], 3, "delivered"), ([307, 302, 308], 3, "failed"), ([410], 1, "failed")]
)
def test_it_is_tried_again_as_the_same_message_and_follows_no_redirect(
    model, tmp_path, monkeypatch, answers, calls, end
):
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 2)
    with (
        receiver() as unlisted,
        receiver(*answers, location=unlisted.url) as hook,
        serving(model, tmp_path, receivers=listing(hook.host)) as api,
    ):
        assert delivery(api, api.create(**QUICK, webhook=hook.url)) == end
    assert len(hook.calls) == calls and not unlisted.calls
    assert len({(body, headers["webhook-id"]) for body, headers in hook.calls}) == 1


def test_a_slow_or_dead_receiver_holds_up_no_job_and_no_other_receiver(model, tmp_path, monkeypatch):
    monkeypatch.setattr(webhooks, "ANSWER_SECONDS", 3600)
    with receiver(*[None] * 9) as slow, receiver() as good, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        dead = f"127.0.0.1:{deaf.getsockname()[1]}"
        with serving(model, tmp_path, receivers=listing(slow.host, good.host, dead)) as api:
            stuck = [api.create(**QUICK, webhook=slow.url) for _ in range(6)]
            until(lambda: slow.calls)
            assert delivery(api, api.create(**QUICK, webhook=f"http://{dead}")) == "failed"
            assert delivery(api, api.create(**QUICK, webhook=good.url)) == "delivered"
            assert all(api.get(job).json().items() >= {"status": "done", "webhook": "pending"}.items() for job in stuck)


def test_a_call_survives_a_restart_is_made_only_while_listed_and_is_not_made_again(model, tmp_path, caplog):
    with receiver(None) as hook, receiver() as other:
        with serving(model, tmp_path, receivers=listing(hook.host)) as api:
            job = api.create(**QUICK, webhook=hook.url)
            until(lambda: hook.calls)
        with serving(model, tmp_path, receivers=listing(other.host)) as api:
            until(lambda: "lacks its host" in caplog.text)
            assert len(hook.calls) == 1
        for _ in range(2):
            with serving(model, tmp_path, receivers=listing(hook.host)) as api:
                assert delivery(api, job) == delivery(api, api.create(**QUICK, webhook=hook.url)) == "delivered"
    assert [headers["webhook-id"] for _, headers in hook.calls].count(f"msg_{job.split('/')[-1]}") == 2


def test_a_stored_folder_of_version_2_keeps_its_call_and_its_key(model, tmp_path):
    with receiver() as hook:
        stored = (ROOT / "tests" / "samples" / "jobs_version2.sql").read_text(encoding="utf-8")
        with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
            database.executescript(stored.replace("hooks.invalid", hook.host))
        for digit in "12":
            (tmp_path / "talks" / (digit * 32)).mkdir(parents=True)
        with serving(model, tmp_path, receivers=listing(hook.host)) as api:
            assert delivery(api, f"/v1/talks/{'1' * 32}") == "delivered"
            assert api.create(key="one", **QUICK).endswith("2" * 32)


def test_a_job_that_names_an_unlisted_host_is_refused_and_not_made(model, tmp_path):
    with receiver() as hook, receiver() as unlisted:
        with serving(model, tmp_path) as api:
            assert "calls no webhook" in api.refusal(**QUICK, webhook=hook.url)
        with serving(model, tmp_path, receivers=listing(hook.host)) as api:
            assert "may not call 127.0.0.1 on port" in api.refusal(**QUICK, webhook=unlisted.url)
            assert "given once" in api.refusal(**QUICK, webhook=[hook.url, unlisted.url])
    assert not hook.calls and not unlisted.calls and not any((tmp_path / "talks").iterdir())


def test_only_the_very_host_and_port_are_allowed():
    receivers = listing("Hooks.invalid", "bücher.invalid:9000")
    for url in ("https://hooks.invalid/a?b", "HTTP://me:word@HOOKS.invalid:80", "http://xn--bcher-kva.invalid:9000"):
        receivers.place_of(url)
    for url in (
        *("http://hooks.invalid:22/", "http://bücher.invalid/", "http://a.hooks.invalid/", "hooks.invalid"),
        *("http://hooks.invalid.other.invalid/", "http://hooks.invalid@other.invalid/", "ftp://hooks.invalid/"),
        *("http://other.invalid/hooks.invalid", "http://other.invalid#@hooks.invalid/", "http://hooks.invalid:0/"),
        *("http://hooks.invalid/\r\nHost: a", f"http://hooks.invalid/{'a' * 2000}"),
    ):
        with pytest.raises(InputError):
            receivers.place_of(url)


@given(
    st.lists(st.sampled_from(["http://", "hooks.invalid", "xn--", *"@:/\\[]%#?.0 é\ud800"]), max_size=6).map("".join)
)
def test_any_text_is_a_listed_place_or_is_refused(text):
    try:
        assert listing("hooks.invalid").place_of(f"http://{text}") == (b"hooks.invalid", 80)
    except InputError as refusal:
        assert "\n" not in str(refusal)


@pytest.mark.parametrize(
    ("host", "secret", "cause"),
    [
        *((host, SECRET, "one host") for host in ("https://a.invalid", "*.invalid", "", "a.invalid:x", "a,b")),
        *(("a.invalid", secret, SECRET_VARIABLE) for secret in ("", "whsec_c2hvcnQ=", "not base64, é")),
    ],
)
def test_the_operators_mistakes_are_named(host, secret, cause):
    with pytest.raises(InputError, match=cause):
        Receivers([host], secret)


def test_the_example_prints_the_videos_address(model, portrait, speech, tmp_path, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    monkeypatch.setenv(SECRET_VARIABLE, SECRET)
    with serving(model, tmp_path, receivers=listing(f"127.0.0.1:{port}")) as api:
        flags = ["--image", portrait, "--audio", speech, "--server", str(api.base_url), "--port", str(port)]
        said = subprocess.check_output([sys.executable, ROOT / "examples" / "webhook.py", *flags], encoding="utf-8")
        assert api.head(said.strip()).headers["content-type"] == "video/mp4"
