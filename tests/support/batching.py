"""Runs `talk batch`, in this process or in another."""

import json
import signal
import subprocess
import sys
import time
from functools import partial

from talkinghead.apps.cli.main import dispatch, exit_status

TALK = [sys.executable, "-m", "talkinghead"]


def write_jobs(folder, *rows, name="jobs.jsonl"):
    path = folder / name
    path.write_text("".join(json.dumps(row, default=str) + "\n" for row in rows))
    return path


def take(name, seconds=0.2, **more):
    """A row that needs no network, and so is quick."""
    return {"idle": seconds, "export": name, **more}


def batch(jobs, out, *flags):
    try:
        return exit_status(dispatch, ["batch", str(jobs), "--out", str(out), *map(str, flags)])
    except SystemExit as stop:
        return stop.code


def start_batch(jobs, out, *flags):
    command = [*TALK, "batch", str(jobs), "--out", str(out), *map(str, flags)]
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a shell's background job ignores it
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True, preexec_fn=hear_ctrl_c)


def report(out):
    return json.loads((out / "report.json").read_text())


def statuses(out):
    return [row["status"] for row in report(out)["rows"]]


def files_in(out):
    """Apart from the batch's own."""
    names = {path.relative_to(out).as_posix() for path in out.rglob("*") if path.is_file()}
    return names - {".talkinghead-batch/lock", ".talkinghead-batch/report.digest"}


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.005)
    return found
