import shutil
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress
from types import SimpleNamespace

import pytest
from batching import batch, files_in, report, statuses, take, wait_for, write_jobs
from helpers import ROOT, decode_frames

import talkinghead
from talkinghead.apps.batch import cluster, remote
from talkinghead.apps.batch.columns import Row
from talkinghead.apps.batch.engine import Settings
from talkinghead.apps.batch.fingerprints import with_digests
from talkinghead.apps.batch.job import read_inputs, read_job
from talkinghead.core.models import weights

pytestmark = pytest.mark.weights


@pytest.fixture
def node(tmp_path):
    """Starts a scheduler or a worker, each in a folder of its own."""
    with ExitStack() as nodes:

        def start(name, *arguments):
            (tmp_path / name).mkdir(exist_ok=True)
            command = [sys.executable, ROOT / "tests" / "support" / "batch_node.py", *arguments]
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
            process = nodes.enter_context(subprocess.Popen(command, cwd=tmp_path / name, text=True, **pipes))
            nodes.callback(process.kill)
            return process

        yield start


def address(process):
    line = process.stdout.readline().strip()
    assert line.startswith("tcp://127.0.0.1:")
    return line


def when_busy(folder, pattern, action):
    """Acts from another thread, once the worker in `folder` holds such a file."""

    def holds():
        with suppress(FileNotFoundError):
            return list(folder.rglob(pattern))

    thread = threading.Thread(target=lambda: wait_for(holds) and action(), daemon=True)
    thread.start()
    return thread


def test_a_batch_crosses_a_cluster_with_no_shared_disk_and_outlives_a_worker(
    tmp_path, node, portrait, speech, monkeypatch
):
    scheduler = address(node("scheduler"))
    doomed, survivor = node("doomed", scheduler), node("survivor", scheduler)
    lost, _ = address(doomed), address(survivor)
    # The paths are relative to a folder that is not the workers'.
    monkeypatch.chdir(tmp_path)
    shutil.copy(portrait, "face.png")
    shutil.copy(speech, "line.wav")
    spoken = [{"image": "face.png", "audio": "line.wav", "seed": seed, "output": f"v/{seed}.mp4"} for seed in range(3)]
    frames = {"image": "face.png", "idle": 0.2, "output": "frames/", "export": ".bvh"}
    write_jobs(tmp_path, *spoken, frames, {"image": "face.png", "idle": 1, "face": 2})
    when_busy(tmp_path / "doomed", "face.png", doomed.kill)

    assert batch("jobs.jsonl", "out", "--cluster", scheduler, "--size", 64) == 1
    out = tmp_path / "out"
    assert statuses(out) == ["done"] * 4 + ["failed"]
    assert report(out)["rows"][4]["error"].startswith("face.png: there is no face 2")
    [notice] = report(out)["notices"]
    assert f"worker {lost} was lost with row" in notice
    assert {"v/0.mp4", "v/1.mp4", "v/2.mp4", "frames.bvh", "frames/frame_000005.png"} <= files_in(out)
    assert not list((tmp_path / "survivor").rglob("*.png"))
    talkinghead.talk(portrait, speech, "alone.mp4", seed=1, size=64, threads=1)
    assert (decode_frames(tmp_path / "alone.mp4") == decode_frames(out / "v/1.mp4")).all()
    assert batch("jobs.jsonl", "out", "--size", 64) == 1 and statuses(out)[:4] == ["skipped"] * 4


def test_workers_that_differ_are_refused_and_a_lost_scheduler_ends_the_batch(tmp_path, node, monkeypatch, capsys):
    for folder in (".", "retrained", "older", "same"):
        shutil.copytree(weights.packaged(), tmp_path / folder / "weights")
    with (tmp_path / "retrained/weights/mouth_look/config.json").open("a") as file:
        file.write(" ")
    process = node("scheduler")
    scheduler = address(process)
    unfit = [node("retrained", scheduler), node("older", scheduler, "0.0.1"), node("bare", scheduler, "none")]
    retrained, older, bare = map(address, unfit)
    monkeypatch.chdir(tmp_path)
    out, flags = tmp_path / "out", ["--cluster", scheduler, "--checkpoints", "weights"]
    jobs = write_jobs(tmp_path, take("a.json"), take("b.json"))

    assert batch(jobs, out, *flags) == 2 and statuses(out) == ["pending"] * 2
    said = capsys.readouterr().err
    assert f"{retrained} is refused: its weights differ" in said
    assert f"{older} is refused: it has talkinghead 0.0.1" in said
    assert f"{bare} is refused: it cannot run batches" in said

    address(node("same", scheduler))
    assert batch(jobs, out, *flags) == 0
    monkeypatch.setattr(remote, "MAX_BYTES", 10)
    assert batch(write_jobs(tmp_path, {"drive": "out/a.json", "export": "a.bvh"}), out, *flags) == 1
    assert "inputs pass the limit" in report(out)["rows"][0]["error"]

    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 5)
    when_busy(tmp_path / "same", "made", process.kill)
    assert batch(write_jobs(tmp_path, take("a.json"), take("c.json", 3600)), out, *flags) == 1
    assert statuses(out) == ["skipped", "pending"]
    assert "the scheduler was lost" in capsys.readouterr().err.splitlines()[-1]


@pytest.mark.parametrize("accepts", [False, True])
def test_an_unreachable_scheduler_is_one_line(tmp_path, monkeypatch, capfd, accepts):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.5)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        if accepts:
            deaf.listen()
        scheduler = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert batch(write_jobs(tmp_path, take("a.json")), tmp_path / "out", "--cluster", scheduler, "--quiet") == 2
    [line] = capfd.readouterr().err.splitlines()
    assert f"{scheduler}: cannot reach a Dask scheduler" in line


def test_a_worker_loads_one_model_for_all_its_rows():
    first, second = (remote.engine_for(Settings(), Settings().identity()) for _ in range(2))
    assert first is second


@pytest.mark.weights
def test_a_worker_makes_a_conversation_with_music_from_the_bytes_that_it_was_sent(tmp_path, speech, monkeypatch):
    for name in ("left.wav", "right.wav", "tune.wav"):
        shutil.copy(speech, tmp_path / name)
    row = Row(2, {"speaker": "1=left.wav|2=right.wav", "music": "tune.wav", "export": "a.json|a.wav"})
    job = with_digests(read_job(row, {}, read_inputs(row, {}, tmp_path)))
    sent = remote.packed(job.paths, "inputs")
    for path in job.paths.values():
        path.unlink()
    worker = SimpleNamespace(state=SimpleNamespace(nthreads=1), local_directory=tmp_path)
    monkeypatch.setattr(remote, "get_worker", lambda: worker)
    outcome = remote.make(Settings(), Settings().identity(), job, sent)
    assert (outcome.error, sorted(outcome.files)) == (None, ["a.1.json", "a.2.json", "a.wav"])
