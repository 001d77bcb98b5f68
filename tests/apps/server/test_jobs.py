import json
import os
import re
import socket
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import replace

import numpy as np
import pytest
from api_helpers import Client, serving, until
from helpers import ROOT, decode_frames
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from talkinghead import InputError
from talkinghead.apps.server.jobs import order
from talkinghead.apps.server.jobs.database import VERSION
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.queue import MAX_ATTEMPTS, Queue
from talkinghead.core.options import FLAGS, Options
from talkinghead.media.audio import open_audio

QUICK = {"idle": 0.2, "export": "json"}


@pytest.fixture(scope="module")
def api(model, tmp_path_factory):
    with serving(model, tmp_path_factory.mktemp("data")) as client:
        yield client


@pytest.fixture(scope="module")
def face(avatar, tmp_path_factory):
    path = tmp_path_factory.mktemp("face") / "face.avatar"
    avatar.save(path)
    return path


@pytest.fixture
def gate(monkeypatch):
    """Jobs report progress, and get no further, until this is set."""
    opened, run_job = threading.Event(), order.run_job

    def held(*arguments):
        while not opened.wait(0.01):
            arguments[-1].advance("Rendering", 0, 1)
        return run_job(*arguments)

    monkeypatch.setattr(order, "run_job", held)
    return opened


def folder_of(client, job):
    return client.data / "talks" / job.split("/")[-1]


def test_a_portrait_and_a_recording_become_a_video_and_exports(api, portrait, speech, tmp_path):
    Image.new("RGB", (8, 8), "blue").save(tmp_path / "sky.png")
    files = {"image": portrait, "audio": speech, "background": tmp_path / "sky.png"}
    files["cues"] = ("cues.yaml", b"- {at: 0.5, pose: {browInnerUp: 0.9}}")
    reply = api.order(**files, size=128, format="webm", export=["json", "csv"], emotion="", drive=("", b""))
    assert (reply.status_code, reply.json().keys(), reply.json()["status"]) == (201, {"id", "status"}, "created")
    job = reply.headers["location"]
    done = api.wait(job)
    assert (done["status"], done["progress"], done["result"]["frames"]) == ("done", 1, 31)
    (tmp_path / "a.webm").write_bytes(api.get(done["result_url"]).content)
    frames = decode_frames(tmp_path / "a.webm")
    assert frames.shape == (31, 128, 128, 3) and np.abs(frames[0, 1, 1].astype(int) - (0, 0, 255)).max() < 20
    assert max(api.get(done["exports"]["json"]).json()["curves"]["browInnerUp"]) > 0.8
    part = api.get(done["result_url"], headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.headers["content-type"], len(part.content)) == (206, "video/webm", 4)
    until(lambda: not (folder_of(api, job) / "in").exists())
    assert api.get(f"{job}/files/talk.mp4").status_code == api.get(f"{job}/files/%2e%2e").status_code == 404
    assert api.delete(job).status_code == 204
    assert api.get(job).status_code == api.get(done["result_url"]).status_code == api.delete(job).status_code == 404
    assert not folder_of(api, job).exists()


def test_a_transparent_video_with_no_format_keeps_its_alpha(api, avatar, face, tmp_path):
    replace(avatar, defaults=Options.parse(background="transparent").remembered()).save(tmp_path / "clear.avatar")
    for fields in ({"image": face, "background": "transparent"}, {"image": tmp_path / "clear.avatar"}):
        done = api.wait(api.create(**fields, idle=0.1, size=64))
        assert done["result_url"].endswith("/talk.webm")


def test_the_docs_page_downloads_a_file_whole_and_by_its_name(api, browser):
    job = api.create(idle=0.2, export="glb")
    content = api.get(api.wait(job)["result_url"]).content
    with browser.new_context(accept_downloads=True) as context:
        page = context.new_page()
        page.goto(f"{api.base_url}/docs")
        operation = page.locator("#operations-default-download")
        operation.locator(".opblock-summary-control").click()
        operation.get_by_role("button", name="Try it out").click()
        operation.get_by_placeholder("id", exact=True).fill(job.split("/")[-1])
        operation.get_by_placeholder("name", exact=True).fill("talk.glb")
        operation.get_by_role("button", name="Execute").click()
        with page.expect_download() as saving:
            operation.get_by_role("link", name="Download file").click()
        assert (saving.value.suggested_filename, saving.value.path().read_bytes()) == ("talk.glb", content)


def test_every_option_is_a_field_of_the_published_form(api):
    body = api.get("/openapi.json").json()["paths"]["/v1/talks"]["post"]["requestBody"]
    assert body["content"]["multipart/form-data"]["schema"]["properties"].keys() == {*order.FIELDS, "webhook"}
    assert {*order.FIELDS} > FLAGS.keys() - {"start"} | {"from"}


def test_bad_input_is_refused_at_once_by_the_clients_name_and_leaves_nothing(api, portrait, speech):
    good, before = {"image": portrait, "audio": speech}, {*(api.data / "talks").iterdir()}
    for change, cause in [
        ({"image": ("../../me é.png", b"junk")}, "me é.png: not a picture"),
        ({"audio": ("%d.wav", b"")}, "%d.wav: the file is empty"),
        ({"audio": portrait}, "face.png: this is a picture"),
        ({"cues": ("acts.yaml", b"- {at: 1, do: juggle}")}, "acts.yaml: "),
        ({"landmarks": ("dots.json", b"{")}, "dots.json: not valid JSON"),
        ({"audio": ""}, "there is nothing to perform: give `audio`, or else `text`"),
        ({"image": ""}, "a video needs a portrait"),
        ({"seed": "many"}, "seed must be"),
        ({"seed": [1, 2]}, "seed is given twice"),
        ({"format": "avi"}, "format must be"),
        ({"audio": "", "idle": 1, "export": "wav"}, "talk.wav: there is no speech"),
        ({"from": 2}, "`from` is a time in a video"),
        ({"music": str(speech)}, "music must be an uploaded file"),
        ({"image": "", "video": str(portrait)}, "video must be an uploaded file"),
        ({"logo": str(portrait)}, "logo must be a picture's file"),
        ({"lexicon": str(speech)}, "lexicon must be a file"),
        ({"audio": "", "speaker_1": str(speech)}, "speaker_1 must be an uploaded file"),
        ({"audio": "", "speaker": f"1={speech}"}, "speaker names the voices"),
        ({"audio": "", "text": "[1] Hi.", "speaker": "1=own.onnx"}, "unknown voice"),
        ({"audio": "", "text": "[1] Hi.", "speaker": "1=xx_XX-some-low"}, "this server has no voice"),
        ({"thumbnail": "a.svg"}, "thumbnail must be one of jpg, png"),
        ({"output": "a.mp4"}, "'output' is not a field"),
    ]:
        assert api.refusal(**good | change).startswith(cause)
    assert {*(api.data / "talks").iterdir()} <= before


def test_a_failed_job_says_why_and_only_if_the_cause_is_the_clients(api, speech, tmp_path, monkeypatch):
    Image.new("RGB", (64, 64)).save(tmp_path / "blank.png")
    failed = api.wait(api.create(image=tmp_path / "blank.png", audio=speech))
    assert (failed["status"], failed["result_url"]) == ("error", None)
    assert failed["error"].startswith("blank.png: no face found")

    def damaged(*arguments):
        raise InputError(f"{ROOT}/checkpoints: these weights are damaged.")

    monkeypatch.setattr(order, "run_job", damaged)
    assert api.wait(api.create(**QUICK))["error"] == "The server could not finish this job. Its log says why."


@pytest.mark.parametrize("field", [*order.UPLOADS, "voice", "format", "export"])
def test_text_never_names_a_file(api, portrait, speech, tmp_path, field):
    (tmp_path / "cues.yaml").write_text("- {at: 0.5, do: nod}")
    real = {"audio": speech, "cues": tmp_path / "cues.yaml", "landmarks": "face-alignment"}.get(field, portrait)
    assert field in api.refusal(**{"image": portrait, "audio": speech, field: str(real)})


def test_only_the_listed_voices_can_be_asked_for_even_by_an_avatar(api, avatar, face, tmp_path):
    pytest.importorskip("piper")
    replace(avatar, defaults={"voice": "de_DE-karlsson-low"}).save(tmp_path / "a.avatar")
    assert "has no voice" in api.refusal(image=tmp_path / "a.avatar", text="Hallo")
    assert "has no voice" in api.refusal(image=face, text="Hallo", voice="de_DE-karlsson-low")
    assert "must be text" in api.refusal(image=face, text="Hallo", voice=("a.onnx", b"x"))


@pytest.mark.parametrize("field", ["audio", "drive", "mannerisms", "image"])
def test_a_playlist_is_refused_and_nothing_in_it_is_fetched(api, portrait, speech, field):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/a.ts"
        hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        scripts = [("a.m3u8", hls.format(address)), ("a.m3u8", hls.format(speech))]
        for name, script in [*scripts, ("a.wav", f"ffconcat version 1.0\nfile {address}\n")]:
            said = api.refusal(**{"image": portrait, "audio": speech, field: (name, script.encode())})
            assert said.startswith(f"{name}: {'not a picture' if field == 'image' else 'this is a playlist'}")
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_ffmpeg_does_not_so_much_as_open_what_a_playlist_names(tmp_path):
    os.mkfifo(tmp_path / "secret.wav")
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile secret.wav\n")
    opened = False
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(open_audio, tmp_path / "list.wav")
        while not reading.done():
            with suppress(OSError):  # which is what a pipe with no reader gives
                os.close(os.open(tmp_path / "secret.wav", os.O_WRONLY | os.O_NONBLOCK))
                opened = True
    assert not opened and "playlist" in str(reading.exception())


@given(st.sampled_from(order.FIELDS), st.text(max_size=20) | st.tuples(st.text(max_size=20), st.binary(max_size=20)))
def test_any_field_is_taken_or_refused_without_a_path_of_the_servers(api, field, value):
    reply = api.order(**{"idle": 0.1, "export": "json", field: value})
    assert reply.status_code in (201, 422) and str(api.data) not in reply.text
    if reply.status_code == 201:
        api.delete(reply.headers["location"])


def test_a_direction_may_have_several_lines(api):
    api.delete(api.create(idle=2, export="json", direction="smile\nnod"))


def test_malformed_requests_get_a_4xx(api):
    assert api.post("/v1/talks", json={"image": "face.png"}).status_code == 415
    for kind in (
        "multipart/form-data",
        "multipart/form-data; boundary=x",
        f"multipart/form-data; boundary={'x' * 999}",
    ):
        assert api.post("/v1/talks", content=b"junk", headers={"Content-Type": kind}).status_code == 400


def test_twenty_clients_at_once_each_get_their_own_job(model, tmp_path):
    def client(number):
        with Client(api.base_url) as own:
            done = own.wait(own.create(idle=number, export="json"))
            return len(own.get(done["result_url"]).json()["curves"]["jawOpen"])

    with serving(model, tmp_path, queue=20) as api, ThreadPoolExecutor(20) as pool:
        assert list(pool.map(client, range(1, 21))) == [25 * number for number in range(1, 21)]


def test_a_full_queue_gives_429_until_a_job_leaves_it(model, tmp_path, gate):
    with serving(model, tmp_path, queue=3) as api, ThreadPoolExecutor(8) as pool:
        replies = sorted(pool.map(lambda _: api.order(**QUICK), range(8)), key=lambda reply: reply.status_code)
        assert [reply.status_code for reply in replies] == [201] * 3 + [429] * 5
        assert replies[-1].headers["retry-after"].isdigit()
        api.delete(replies[0].headers["location"])
        last = api.create(**QUICK)
        gate.set()
        assert api.wait(last)["status"] == "done"


def test_a_repeated_key_gives_the_first_job_even_at_once_in_a_full_queue_or_after_a_restart(model, tmp_path, gate):
    fields = QUICK | {"cues": ("a.yaml", b"- {at: 0, do: nod}")}
    with serving(model, tmp_path, queue=6) as api, ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: api.order(key="one", **fields), range(6)))
        [job] = {reply.json()["id"] for reply in replies}
        assert sum("idempotent-replayed" in reply.headers for reply in replies) == 5
        assert [folder.name for folder in (tmp_path / "talks").iterdir()] == [job]
    with serving(model, tmp_path, queue=1) as api:
        assert api.order(key="two", **fields).status_code == 429
        assert api.create(key='"one"', seed="", **dict(reversed(fields.items()))).endswith(job)
        for change in ({"seed": 1}, {"cues": ("a.yaml", b"- {at: 0, do: wink}")}):
            assert "other fields or files" in api.refusal(key="one", **fields | change)
        assert "1 to 255" in api.refusal(key="x" * 256, **fields)


def test_a_key_is_free_again_once_its_job_was_refused_or_has_expired(model, tmp_path):
    with serving(model, tmp_path, keep_hours=1e-4) as api:
        api.refusal(key="one", **QUICK, seed="many")
        first = api.create(key="one", **QUICK)
        until(lambda: api.get(first).status_code == 404)
        assert api.create(key="one", **QUICK, seed=1) != first


def test_a_large_upload_gives_413_before_it_has_all_been_sent(model, tmp_path):
    head = b"POST /v1/talks HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data; boundary=x\r\n"
    part = b'--x\r\nContent-Disposition: form-data; name="audio"; filename="a.wav"\r\n\r\n' + bytes(20_000)
    unended = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (len(part), part)
    with serving(model, tmp_path, upload_megabytes=0.01, queue=1) as api:
        for rest in (b"Content-Length: 10001\r\n\r\n", unended):
            with socket.create_connection(("127.0.0.1", api.base_url.port), timeout=60) as connection:
                connection.sendall(head + rest)
                assert connection.recv(100).startswith(b"HTTP/1.1 413")
        assert "0.01 MB" in api.order(audio=("a.wav", bytes(3_000_000))).json()["detail"]
        assert api.wait(api.create(**QUICK))["status"] == "done"


def test_deleting_a_running_job_stops_it(api, face):
    endless = api.create(image=face, idle=600, fps=120)  # far longer than the wait for the next job
    assert api.wait(endless, "rendering")["status"] == "started"
    waiting = api.create(**QUICK)
    assert api.get(waiting).json().items() >= {"status": "created", "ahead": 1}.items()
    assert api.delete(endless).status_code == 204
    assert api.wait(waiting)["status"] == "done"
    assert not folder_of(api, endless).exists()


def test_results_expire_with_their_files(model, tmp_path):
    with serving(model, tmp_path) as api:
        job = api.create(**QUICK)
        assert api.wait(job)["expires_at"]
    with serving(model, tmp_path) as api:
        assert api.get(job).status_code == 200 and folder_of(api, job).exists()
    with serving(model, tmp_path, keep_hours=1e-5) as api:
        until(lambda: not folder_of(api, job).exists())
        assert api.get(job).status_code == 404


def test_orderly_stops_do_not_count_against_a_job_but_crashes_do(model, tmp_path, gate):
    for stop in range(MAX_ATTEMPTS + 1):
        with serving(model, tmp_path) as api:
            if stop == 0:
                deadly, after = api.create(**QUICK), api.create(**QUICK)
            assert api.wait(deadly, "rendering")["status"] == "started"
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite", isolation_level=None)) as database:
        assert database.execute("SELECT max(attempts) FROM jobs").fetchone() == (0,)
        database.execute(
            "UPDATE jobs SET status = 'started', attempts = ? WHERE number = 1", [MAX_ATTEMPTS]
        )  # as crashes do
    gate.set()
    with serving(model, tmp_path) as api:
        assert "died 3 times" in api.wait(deadly)["error"]
        assert api.wait(after)["status"] == "done"


@contextmanager
def talk_serve(data):
    command = [sys.executable, "-m", "talkinghead", "serve", "--no-studio", "--port", "0", "--data", data]
    environment = os.environ | {"TALKINGHEAD_TOKEN": "open-sesame"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as process:
        try:
            address = next(filter(None, (re.search(r"http://[\d.:]+", line) for line in process.stderr)))[0]
            with Client(address) as client:
                assert client.get("/docs").status_code == 401
                client.headers["Authorization"] = "Bearer open-sesame"
                yield client
        finally:
            process.kill()


def test_jobs_finish_after_kill_9_and_a_restart(model, face, tmp_path):
    with talk_serve(tmp_path) as api:
        with pytest.raises(InputError, match="another server"):
            Queue(model, tmp_path, Limits())
        running, waiting = api.create(image=face, idle=8, size=64), api.create(**QUICK)
        assert api.wait(running, "rendering")["status"] == "started"
    with serving(model, tmp_path) as api:
        (tmp_path / "a.mp4").write_bytes(api.get(api.wait(running)["result_url"]).content)
        assert len(decode_frames(tmp_path / "a.mp4")) == 200
        assert api.wait(waiting)["status"] == "done"


def test_a_folder_of_version_1_still_runs_and_a_newer_one_is_named(model, tmp_path):
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        database.executescript((ROOT / "tests" / "samples" / "jobs_version1.sql").read_text())
    for name in ("1" * 32, "2" * 32, "notes"):
        (tmp_path / "talks" / name).mkdir(parents=True)
    with serving(model, tmp_path) as api:
        assert json.loads(api.get(api.wait(f"/v1/talks/{'1' * 32}")["result_url"]).text)["fps"] == 30
        assert api.create(key="one", **QUICK) == api.create(key="one", **QUICK)
        api.delete(api.create(key="one", **QUICK))
        until(lambda: len([*(tmp_path / "talks").iterdir()]) == 2)
    assert {folder.name for folder in (tmp_path / "talks").iterdir()} == {"1" * 32, "notes"}
    with closing(sqlite3.connect(tmp_path / "jobs.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (VERSION,)
        database.execute(f"PRAGMA user_version = {VERSION + 1}")
    with pytest.raises(InputError, match="Upgrade talkinghead"):
        Queue(model, tmp_path, Limits())
    (tmp_path / "jobs.sqlite").write_text("not a database")
    with pytest.raises(InputError, match="Move it away"):
        Queue(model, tmp_path, Limits())
