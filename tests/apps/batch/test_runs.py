import json
import os
import shutil
from dataclasses import replace

import pytest
from batching import batch, files_in, report, statuses, take, write_jobs
from helpers import ROOT, decode_frames
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import talkinghead
from talkinghead import InputError
from talkinghead.apps.batch import engine
from talkinghead.apps.batch.names import output_name
from talkinghead.core.models import weights
from talkinghead.core.options import Options

SAMPLE = ROOT / "tests" / "samples" / "batch1"
OURS = {"report.json", ".talkinghead-batch/ledger.jsonl"}


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def errors(jobs, out, capsys, *flags):
    """By a dry run."""
    batch(jobs, out, "--dry-run", "--json", *flags)
    return [row["error"] for row in json.loads(capsys.readouterr().out)["rows"]]


@pytest.mark.weights
def test_rows_give_what_talk_gives_and_bad_rows_stop_no_others(tmp_path, out, portrait, speech, monkeypatch, capsys):
    Image.new("RGB", (128, 128), "grey").save(tmp_path / "wall.png")
    (tmp_path / "jobs.csv").write_text(
        "image;audio;idle;head;output;export;customer\n"
        f"{portrait};{speech};;0,5;;.json;Ada\n"
        "wall.png;;0,2;;wall1.mp4\n"
        f"{portrait};gone.wav\n\n"
        f"{portrait};;0,2;;still\\frames/;still/frames/take.json\n"
        "wall.png;;0,2;;wall2.mp4\n"
    )
    searched, prepare = [], talkinghead.Model.prepare
    monkeypatch.setattr(
        talkinghead.Model, "prepare", lambda *given, **how: searched.append(1) or prepare(*given, **how)
    )

    assert batch(tmp_path / "jobs.csv", out, "--size", 64, "--watermark", "AI") == 1
    rows = {row["row"]: row for row in report(out)["rows"]}
    assert statuses(out) == ["done", "failed", "failed", "done", "failed"] and list(rows) == [2, 3, 4, 6, 7]
    assert "wall.png: no face found" in rows[3]["error"] and rows[7]["error"] == rows[3]["error"]
    assert (rows[2]["frames"], rows[2]["width"], rows[2]["columns"]) == (31, 64, {"customer": "Ada"})
    assert len(searched) == 2
    said = capsys.readouterr().err
    assert said.index("row 4: ") < said.index("gone.wav: no such file") < said.index("Wrote")
    frames = {f"still/frames/frame_00000{number}.png" for number in range(1, 6)}
    assert files_in(out) == OURS | frames | {"face_line.mp4", "face_line.json", "still/frames/take.json"}

    talkinghead.talk(portrait, speech, tmp_path / "alone.mp4", head=0.5, size=64, watermark="AI")
    assert (decode_frames(tmp_path / "alone.mp4") == decode_frames(out / "face_line.mp4")).all()

    (out / "still/frames/frame_000003.png").unlink()
    (out / "still/frames/notes.txt").write_text("mine")
    batch(tmp_path / "jobs.csv", out, "--size", 64, "--watermark", "AI")
    assert statuses(out) == ["skipped", "failed", "failed", "done", "failed"]
    assert files_in(out) >= frames | {"still/frames/notes.txt"}


def test_a_transparent_video_with_no_name_keeps_its_alpha(tmp_path, out, portrait, avatar, capsys):
    replace(avatar, defaults=Options.parse(background="transparent").remembered()).save(tmp_path / "clear.avatar")
    clear = {"image": "clear.avatar"}
    rows = [
        {"background": "transparent"},
        {"seed": 1},
        clear,
        clear | {"background": "red"},
        clear | {"output": ".mov"},
    ]
    assert batch(write_jobs(tmp_path, *rows), out, "--image", portrait, "--idle", 1, "--dry-run", "--json") == 0
    names = [row["output"] for row in json.loads(capsys.readouterr().out)["rows"]]
    assert names == ["face_idle.webm", "face_idle.mp4", "clear_idle.webm", "clear_idle.mp4", "clear_idle.mov"]


def test_a_dry_run_finds_bad_files_and_writes_nothing(tmp_path, out, portrait, speech, capsys):
    (tmp_path / "bad.yaml").write_text("cues:\n  - {at: 0, do: somersault}")
    (tmp_path / "cut.png").write_bytes(portrait.read_bytes()[:2000])
    (tmp_path / "marks.json").write_text("[1]")
    cases = [
        ({"image": speech}, "swapped"),
        ({"image": "cut.png"}, "corrupt"),
        ({"audio": portrait}, "swapped"),
        ({"audio": "."}, "folder"),
        ({"cues": "bad.yaml"}, "somersault"),
        ({"landmarks": "marks.json"}, "marks.json"),
        ({"background": "whit"}, "not a colour"),
        ({"drive": "bad.yaml"}, "not a video"),
        ({"voice": "nobody"}, "unknown voice"),
        ({"lips": 9}, "from 0 to 2"),
        ({"idle": 1}, "only one"),
        ({"output": "a.avi"}, "a.avi: end the output's name"),
        ({"export": "a.fbx"}, "Blender"),
        ({"audio": None, "idle": 1, "export": "a.wav"}, "no speech"),
    ]
    rows = [{"image": portrait, "audio": speech, "output": f"{n}.mp4"} | cells for n, (cells, _) in enumerate(cases)]
    for error, (_, expected) in zip(errors(write_jobs(tmp_path, *rows), out, capsys), cases, strict=True):
        assert expected in error and "talkinghead-" not in error
    assert batch(tmp_path / "jobs.jsonl", out, "--dry-run") == 1
    assert batch(ROOT / "examples" / "jobs.csv", out, "--dry-run") == 0
    assert not out.exists()


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"output": "a.mp4"}, {"output": "./A.MP4"}, "an output of row 1"),
        ({}, {"seed": 1}, "an output of row 1"),
        ({"output": "caf\u00e9.mp4"}, {"output": "cafe\u0301.mp4"}, "an output of row 1"),
        ({"output": "a/b.mp4"}, {"output": "a.\\b.mp4"}, "an output of row 1"),
        ({"export": "t.json"}, {"output": "b.mp4", "export": "t.bvh|T.json"}, "an output of row 1"),
        ({"output": "a/b/c.mp4"}, {"output": "a/"}, "holds an output of row 1"),
        ({"output": "a/"}, {"output": "A/b.mp4"}, "inside an output of row 1"),
        ({"output": "kept/a.mp4"}, {"output": "inward/a.mp4"}, "an output of row 1"),
        ({}, {"output": "b.mp4", "export": "t.json|T.json"}, "one file"),
        ({}, {"output": "b.mp4", "export": "b.mp4/t.json"}, "inside another file"),
        ({}, {"output": "b.mp4", "export": "Report.json"}, "the batch's report"),
        ({}, {"output": ".talkinghead-batch/a.mp4"}, "own folder"),
        ({}, {"output": "../a.mp4"}, "inside --out"),
        ({}, {"output": "a\\..\\..\\a.mp4"}, "inside --out"),
        ({}, {"output": "/tmp/a.mp4"}, "inside --out"),
        ({}, {"output": "C:\\a.mp4"}, "inside --out"),
        ({}, {"output": "./"}, "inside --out"),
        ({}, {"output": "outward/a.mp4"}, "a link leads"),
        ({}, {"output": "dangling.mp4"}, "a link leads"),
        ({}, {"output": "x" * 300 + ".mp4"}, "too long"),
        ({}, {"output": "kept/cues.json/a.mp4"}, "not a folder"),
        ({"cues": "out/kept/cues.json"}, {"output": "b.mp4", "export": "inward/cues.json"}, "an input of row 1"),
        ({"cues": "out/kept/cues.json"}, {"output": "kept/"}, "holds an input of row 1"),
    ],
)
def test_an_output_belongs_to_one_row_and_stays_inside(tmp_path, out, portrait, capsys, first, second, message):
    (out / "kept").mkdir(parents=True)
    (out / "kept" / "cues.json").write_text('{"cues": [{"at": 0, "do": "nod"}]}')
    (out / "inward").symlink_to("kept")
    (out / "outward").symlink_to(tmp_path)
    (out / "dangling.mp4").symlink_to(tmp_path / "elsewhere.mp4")
    allowed, refused = errors(
        write_jobs(tmp_path, first | {"id": 1}, second), out, capsys, "--image", portrait, "--idle", 1
    )
    assert allowed is None and message in refused


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", " ", "C:", "~"]), max_size=8).map("".join))
def test_no_name_that_is_accepted_leaves_the_folder(text):
    try:
        name = output_name(text)
    except InputError:
        return
    assert os.path.normpath(os.path.join("/out", name)).startswith("/out/") and "\\" not in name


def test_the_list_and_the_inputs_of_later_and_bad_rows_are_never_overwritten(tmp_path):
    (tmp_path / "line.json").write_text("mine")
    listed = "idle,export,cues\n1,jobs.csv\n1,line.json\nlong,a.json,line.json\n1,new.json\n1,b.json,new.json\n"
    (tmp_path / "jobs.csv").write_text(listed)
    assert batch(tmp_path / "jobs.csv", tmp_path) == 1
    assert statuses(tmp_path) == ["failed"] * 5
    assert ((tmp_path / "line.json").read_text(), (tmp_path / "jobs.csv").read_text()) == ("mine", listed)


@pytest.mark.weights
def test_a_rerun_makes_only_what_changed(tmp_path, out, monkeypatch):
    cues = tmp_path / "cues.yaml"
    cues.write_text("cues: [{at: 0, emotion: sad, strength: 0.5}]")
    rows = [take("0.json", cues="cues.yaml"), take("1.json", head=0.5), take("2.json"), take("3.json|3.bvh")]

    def made(*flags):
        assert batch(write_jobs(tmp_path, *rows), out, *flags) == 0
        return [row["exports"][0] for row in report(out)["rows"] if row["status"] == "done"]

    assert len(made()) == 4
    first = report(out)["rows"][0]
    cues.touch()
    rows[1] |= {"head": "0,50", "note": "respelt"}
    assert made() == [] and report(out)["rows"][0] == first | {"status": "skipped"}

    before = cues.stat()
    cues.write_text(cues.read_text().replace("0.5", "0.9"))
    os.utime(cues, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert made() == ["0.json"]
    rows[1]["head"] = 2
    rows.insert(0, take("new.json"))
    assert made() == ["new.json", "1.json"]
    (out / "2.json").unlink()
    (out / "3.bvh").unlink()
    assert made() == ["2.json", "3.json"]

    copy = shutil.copytree(weights.packaged(), tmp_path / "weights")
    assert made("--checkpoints", copy) == []
    with (copy / "mouth_look" / "config.json").open("a") as file:
        file.write(" ")
    assert len(made("--checkpoints", copy)) == 5
    monkeypatch.setattr(talkinghead, "__version__", "9.9")
    assert len(made("--checkpoints", copy)) == 5


def test_a_row_whose_input_changed_as_it_ran_is_not_trusted(tmp_path, out, monkeypatch):
    cues, sad = tmp_path / "cues.yaml", "cues: [{at: 0, emotion: sad}]"
    cues.write_text(sad)
    jobs, run_job = write_jobs(tmp_path, take("a.json", cues="cues.yaml")), engine.run_job
    with monkeypatch.context() as patch:
        patch.setattr(
            engine, "run_job", lambda *given: cues.write_text(sad.replace("sad", "happy")) and run_job(*given)
        )
        assert batch(jobs, out) == 0
    cues.write_text(sad)
    assert batch(jobs, out) == 0 and statuses(out) == ["done"]


def test_a_row_that_breaks_halfway_leaves_none_of_its_files(tmp_path, out, monkeypatch):
    monkeypatch.setattr("talkinghead.formats.bvh.write", lambda *given: 1 / 0)
    assert batch(write_jobs(tmp_path, take("a.json|a.bvh"), take("b.json")), out) == 1
    assert "ZeroDivisionError" in report(out)["rows"][0]["error"]
    assert files_in(out) == OURS | {"b.json"}


def test_a_kill_that_cuts_the_ledger_short_loses_one_row(tmp_path, out):
    jobs, ledger = write_jobs(tmp_path, take("a.json"), take("b.json")), out / ".talkinghead-batch" / "ledger.jsonl"
    batch(jobs, out)
    ledger.write_bytes(ledger.read_bytes()[:-20])
    (out / "b.json").unlink()  # which moves in after its line is written
    for expected in (["skipped", "done"], ["skipped", "skipped"]):
        assert batch(jobs, out) == 0 and statuses(out) == expected


def test_the_files_of_version_1_open_and_newer_ones_are_refused(tmp_path, out, capsys):
    (out / ".talkinghead-batch").mkdir(parents=True)
    copies = [
        shutil.copy(SAMPLE / "report.json", out),
        shutil.copy(SAMPLE / "ledger.jsonl", out / ".talkinghead-batch"),
    ]
    assert batch(SAMPLE / "jobs.jsonl", out) == 1
    assert report(out) == report(SAMPLE)
    for copy in map(type(out), copies):
        text = copy.read_text()
        copy.write_text(text.replace('"version": 1', '"version": 2'))
        assert batch(SAMPLE / "jobs.jsonl", out) == 2 and "newer" in capsys.readouterr().err
        copy.write_text(text)


def test_a_report_that_is_not_ours_is_kept(tmp_path, capsys):
    (tmp_path / "report.json").write_text('{"sales": 1}')
    assert batch(write_jobs(tmp_path, take("a.json")), tmp_path) == 2
    assert "not a batch's report" in capsys.readouterr().err
    assert (tmp_path / "report.json").read_text() == '{"sales": 1}'


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_json_is_one_document_though_rows_fail(tmp_path, out, capsys, flags):
    assert batch(write_jobs(tmp_path, take("a.json"), take("../b.json")), out, "--json", *flags) == 1
    assert json.loads(capsys.readouterr().out)["counts"]["failed"] == 1


@pytest.mark.parametrize(
    "flags",
    [
        ["--workers", 0],
        ["--lips", 9],
        ["--cluster", "http://x"],
        ["--workers", 2, "--cluster", "x:1"],
        ["--threads", 0],
    ],
)
def test_a_bad_flag_is_one_line_and_no_folder(tmp_path, out, capsys, flags):
    assert batch(write_jobs(tmp_path, take("a.json")), out, *flags) == 2
    assert capsys.readouterr().err.count("\n") == 1 and not out.exists()
