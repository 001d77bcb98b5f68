"""A batch replaces a file only if it made it for the same job, and nobody has changed it since."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from batching import batch, files_in, report, statuses, take, write_jobs
from helpers import ROOT

from talkinghead.apps.batch import engine
from talkinghead.pipeline import Model, Result


@dataclass
class Face:
    notices: tuple = ()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(autouse=True)
def made(monkeypatch):
    """Jobs write what they were asked for as text, which needs no weights. Gives the texts so far."""
    texts = []

    def run_job(model, job, progress):
        texts.append(text := f"{job.options.text or job.options.idle} {job.options.head}")
        paths = list(job.exports)
        if job.output and job.output.endswith("/"):
            Path(job.output).mkdir(exist_ok=True)
            paths += [Path(job.output, f"frame_{n:06d}.png") for n in range(1, int(job.options.idle) + 1)]
        elif job.output:
            paths.append(Path(job.output))
        for path in paths:
            path.write_text(text, encoding="utf-8")
        return Result(None, [], 1, 25, None, None, 0.04, 0, [])

    monkeypatch.setattr(engine, "run_job", run_job)
    monkeypatch.setattr(Model, "prepare", lambda *given, **more: Face())
    monkeypatch.setattr("talkinghead.apps.batch.checks.check_job", lambda job: (job.options, []))
    monkeypatch.setattr("talkinghead.apps.batch.fingerprints.older_frames", lambda folder: sorted(folder.glob("*.png")))
    return texts


@pytest.fixture
def run(tmp_path, out, portrait):
    def run(*rows, name="jobs.jsonl"):
        batch(write_jobs(tmp_path, *rows, name=name), out, "--image", portrait)
        return statuses(out)

    return run


def held(out):
    names = (name for name in files_in(out) if not name.startswith((".", "report")))
    return {name: (out / name).read_text(encoding="utf-8") for name in names}


def test_corrected_captions_stay_while_the_words_do(run, out, made):
    row = {"text": "Hi", "output": "a.mp4", "export": ".srt"}
    run(row)
    (out / "a.srt").write_text("corrected")
    assert run(row) == ["skipped"] and "kept your changes to a.srt" in report(out)["rows"][0]["notices"][0]
    (out / "a.mp4").unlink()
    assert run(row) == ["done"] and held(out) == {"a.mp4": "Hi 1.0", "a.srt": "corrected"}
    assert run(row | {"head": 2}) == ["done"] and held(out) == {"a.mp4": "Hi 2.0", "a.srt": "corrected"}
    assert run(row | {"text": "Bye"}) == ["failed"] and held(out) == {"a.mp4": "Hi 2.0", "a.srt": "corrected"}
    assert "a.srt: this was changed" in report(out)["rows"][0]["error"] and len(made) == 3
    (out / "a.srt").unlink()
    assert run(row | {"text": "Bye"}) == ["done"] and held(out) == {"a.mp4": "Bye 1.0", "a.srt": "Bye 1.0"}


def test_a_named_output_replaces_no_file_of_another_list_or_of_a_stranger(run, out, made):
    run({"text": "One", "output": "a.mp4"})
    first = report(out)
    (out / "b.srt").write_text("mine")
    rows = [{"text": "Two", "output": "a.mp4"}, {"text": "Two", "output": "b.mp4", "export": ".srt"}]
    assert run(*rows, name="second.jsonl") == ["failed", "failed"] and len(made) == 1
    assert "made for ../jobs.jsonl" in report(out)["rows"][0]["error"]
    assert held(out) == {"a.mp4": "One 1.0", "b.srt": "mine"}
    assert json.loads((out / "report.earlier-1.json").read_text()) == first
    assert run({"text": "One", "output": "a.mp4"}) == ["skipped"]


def test_a_default_name_that_is_taken_gets_a_number_and_keeps_it(run, out):
    one, two = ({"idle": seconds, "export": ".json"} for seconds in (1, 2))
    run(one)
    (out / "face_idle_2.json").write_text("mine")
    later = {"idle": 3, "output": "face_idle_3.mp4"}
    assert run(two, later, name="second.jsonl") == ["done", "done"]
    assert run(two, later, name="second.jsonl") == ["skipped", "skipped"]
    assert report(out)["rows"][0]["output"] == "face_idle_4.mp4"
    assert run(one | {"head": 0}) == ["done"]
    assert held(out) == {
        **dict.fromkeys(["face_idle.mp4", "face_idle.json"], "1.0 0.0"),
        **dict.fromkeys(["face_idle_4.mp4", "face_idle_4.json"], "2.0 1.0"),
        **{"face_idle_2.json": "mine", "face_idle_3.mp4": "3.0 1.0"},
    }


def test_other_words_in_the_same_list_do_not_take_a_default_name(run, out):
    assert run({"text": "Monday"}) == run({"text": "Tuesday"}) == ["done"]
    assert sorted(held(out).values()) == ["Monday 1.0", "Tuesday 1.0"]


def test_a_retouched_frame_stays_and_frames_that_are_no_longer_wanted_go(run, out):
    assert run({"idle": 3, "output": "f/"}) == run({"idle": 2, "output": "f/"}) == ["done"]
    (out / "f/frame_000001.png").write_text("retouched")
    (out / "f/frame_000002.png").unlink()
    assert run({"idle": 2, "output": "f/"}) == ["done"] and run({"idle": 1, "output": "f/"}) == ["failed"]
    assert held(out) == {"f/frame_000001.png": "retouched", "f/frame_000002.png": "2.0 1.0"}


def test_a_file_that_appears_while_its_row_is_made_is_kept(run, out, monkeypatch):
    run_job = engine.run_job
    monkeypatch.setattr(engine, "run_job", lambda *given: (out / "a.mp4").write_text("mine") and run_job(*given))
    assert run({"idle": 1, "output": "a.mp4", "export": ".json"}) == ["failed"] and held(out) == {"a.mp4": "mine"}


def test_a_report_is_kept_only_if_somebody_changed_it(run, out):
    assert run({"idle": 1}) == ["done"] and run({"idle": 1}) == ["skipped"] and not list(out.glob("report.earlier*"))
    noted = (out / "report.json").read_text().replace('"notices": []', '"notices": ["sent to Ada"]')
    (out / "report.json").write_text(noted)
    run({"idle": 1})
    assert (out / "report.earlier-1.json").read_text() == noted


@pytest.mark.parametrize("stop", [OSError("disk full"), KeyboardInterrupt()])
def test_a_rows_outputs_appear_together(run, out, monkeypatch, stop):
    row, move, stops = {"idle": 1, "output": "a.mp4", "export": ".json|.bvh"}, Path.replace, [stop]
    run(row)
    before = held(out)

    def failing(source, target):
        assert len({*held(out).values()}) <= 1  # where a kill would leave it
        if stops and target == out / "a.json":
            raise stops.pop()
        return move(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    assert run(row | {"head": 2}) != ["done"] and held(out) == before
    assert run(row | {"head": 2}) == ["done"] and held(out) == dict.fromkeys(before, "1.0 2.0")


def test_other_code_of_the_same_version_makes_rows_again(run, tmp_path, monkeypatch):
    package = tmp_path / "talkinghead"
    (package / "render").mkdir(parents=True)
    monkeypatch.setattr("talkinghead.__file__", str(package / "__init__.py"))
    monkeypatch.setattr(engine, "code_digest", engine.code_digest.__wrapped__)
    for code, expected in [(b"A = 1\n", "done"), (b"A = 1\r\n", "skipped"), (b"A = 2\n", "done")]:
        (package / "render" / "mouth.py").write_bytes(code)
        assert run({"idle": 1}) == [expected]


def test_what_the_first_release_made_is_made_again_for_its_own_row_only(tmp_path, out):
    shutil.copytree(ROOT / "tests" / "samples" / "batch1_folder", out)
    before = held(out)
    assert batch(write_jobs(tmp_path, take("a.json", head=2)), out) == 1 and held(out) == before
    assert batch(write_jobs(tmp_path, take("a.json", head=0.5)), out) == 0 and held(out) == {"a.json": "0.2 0.5"}
