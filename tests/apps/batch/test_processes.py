import json
import multiprocessing
import os
import signal
import subprocess
import threading
from contextlib import suppress

import psutil
import pytest
from batching import TALK, batch, files_in, report, start_batch, statuses, take, wait_for, write_jobs
from helpers import ROOT

import talkinghead

pytestmark = pytest.mark.weights

NAMES = [f"{number}.json" for number in range(6)]
SLOW = 120  # seconds of idling, which take long enough to write that a test can step in


def in_flight(out, row):
    with suppress(FileNotFoundError):
        return list(out.glob(f".talkinghead-batch/unfinished/*/row-{row}"))


def workers_of(pid=None):
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.Error):
            found += [child] if "--multiprocessing-fork" in child.cmdline() else []
    return found


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("flags", [[], ["--workers", 2]], ids=["alone", "workers"])
@pytest.mark.parametrize(("blow", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)], ids=["kill", "interrupt"])
def test_a_stopped_batch_loses_only_the_rows_in_flight(tmp_path, capsys, flags, blow, status):
    out = tmp_path / "out"
    jobs = write_jobs(tmp_path, *map(take, NAMES[:3]), *(take(name, 3600) for name in NAMES[3:]))
    with start_batch(jobs, out, *flags) as running:
        try:
            assert [running.stderr.readline()[:5] for _ in range(4)] == ["Check", "Wrote", "Wrote", "Wrote"]
            wait_for(lambda: in_flight(out, 4))
            workers = workers_of(running.pid)
            assert batch(jobs, out) == 2 and "another batch" in capsys.readouterr().err
        finally:
            os.killpg(running.pid, blow)
        # Workers share this pipe, so it ends only when they have.
        assert "Traceback" not in running.stderr.read()
    assert running.returncode == status and len(workers) == (2 if flags else 0)
    wait_for(lambda: all(map(is_gone, workers)))
    assert statuses(out)[-1] == "pending"
    if blow == signal.SIGINT:
        assert statuses(out)[:3] == ["done"] * 3 and not in_flight(out, 4)

    assert batch(write_jobs(tmp_path, *map(take, NAMES)), out) == 0
    assert statuses(out) == ["skipped"] * 3 + ["done"] * 3
    assert files_in(out) == {*NAMES, "report.json", ".talkinghead-batch/ledger.jsonl"}


def test_a_worker_that_dies_costs_only_its_row(tmp_path):
    out = tmp_path / "out"
    jobs = write_jobs(tmp_path, take("a.json"), take("twice.json", SLOW), take("once.json", SLOW), take("b.json"))

    def kill():
        for row in (2, 2, 3):
            [folder] = wait_for(lambda row=row: in_flight(out, row))
            [worker] = workers_of()
            worker.suspend()
            folder.rename(tmp_path / f"of-{worker.pid}")
            worker.kill()

    killer = threading.Thread(target=kill, daemon=True)
    killer.start()
    assert batch(jobs, out, "--workers", 1) == 1
    assert statuses(out) == ["done", "failed", "done", "done"] and not killer.is_alive() and not workers_of()
    assert "2 workers died on this row, the last with signal 9" in report(out)["rows"][1]["error"]
    assert talkinghead.Motion.load(out / "once.json").seconds == SLOW


def test_no_more_workers_start_than_there_are_rows_to_make(tmp_path, monkeypatch):
    started, kind = [], multiprocessing.get_context("spawn").Process
    start = kind.start
    monkeypatch.setattr(kind, "start", lambda process: started.append(process) or start(process))
    jobs = write_jobs(tmp_path, take("a.json"))
    for _ in range(2):
        assert batch(jobs, tmp_path / "out", "--workers", 8) == 0 and len(started) == 1


# On Windows, loading NumPy waits for any thread that is reading standard input. Here, such a read ends the process.
AS_ON_WINDOWS = """
import os, sys
sys.addaudithook(lambda event, given: event == "open" and given[0] == 0 and os._exit(3))
"""


def test_workers_leave_standard_input_alone(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(AS_ON_WINDOWS)
    command = [*TALK, "batch", write_jobs(tmp_path, take("a.json")), "--out", tmp_path / "out", "--workers", "1"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    printed = subprocess.run([*command, "--json"], env=environment, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed)["counts"]["done"] == 1
