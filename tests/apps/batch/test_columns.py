"""`{column}`, columns that name newer flags, and the files that those bring."""

import json
from pathlib import Path

import pytest
from batching import batch, report, statuses, take, write_jobs

from talkinghead.apps.batch.fingerprints import recipe, with_digests
from talkinghead.apps.batch.job import read_inputs, read_job
from talkinghead.apps.batch.joblist import read_rows
from talkinghead.apps.batch.placeholders import Placeholders, wanted_by
from talkinghead.core.errors import InputError
from talkinghead.core.job import Files


@pytest.fixture
def jobs_of(tmp_path):
    def read(content, **flags):
        (tmp_path / "jobs.csv").write_text(content, encoding="utf-8")
        rows = read_rows(tmp_path / "jobs.csv", wanted_by(flags))
        filled = [Placeholders(rows).fill(row, flags) for row in rows]
        return [read_job(row, standing, read_inputs(row, standing, tmp_path)) for row, standing in filled]

    return read


def test_a_column_fills_texts_and_file_names_and_other_braces_stay(jobs_of, tmp_path):
    [job] = jobs_of(
        "First Name,title,note,language,image,text,output\n"
        "Ada,,[UK] {title},es,{first_name}.png,Hi {title}{First Name} {note} {other} {},{language}/{First Name}.mp4",
        thumbnail=".jpg",
    )
    assert job.options.text == "Hi Ada [[UK]] {title} {other} {}"
    assert (job.inputs["image"], job.outputs) == (tmp_path / "Ada.png", ("es/Ada.mp4", "es/Ada.jpg"))


def test_flags_are_filled_from_a_list_with_none_of_our_columns(jobs_of):
    jobs = jobs_of("name;town\nAda;Bath\nBo;Oslo", image="f.png", text="Hi {name}.", output="{town}.mp4")
    assert [(job.options.text, job.output) for job in jobs] == [("Hi Ada.", "Bath.mp4"), ("Hi Bo.", "Oslo.mp4")]


@pytest.mark.parametrize(("name", "cause"), [("../up", "inside --out"), ("a|b", "would split"), ("#N/A", "error")])
def test_what_fills_a_name_is_checked_like_the_name(jobs_of, name, cause):
    with pytest.raises(InputError, match=cause):
        jobs_of(f"name,idle,export\n{name},1,{{name}}.json")


def test_speakers_are_files_beside_the_list_or_with_a_text_voices(jobs_of, tmp_path):
    heard, read = jobs_of("image,speaker,text\nf.png,1=a.wav|2=b.wav,\nf.png,,Hi.", speaker="1=john|2=v.onnx")
    assert Files.of(heard.inputs).speaker == {1: tmp_path / "a.wav", 2: tmp_path / "b.wav"}
    assert Files.of(read.inputs).speaker == {1: "john", 2: Path("v.onnx")}
    assert Path("v.onnx.json") in read.paths.values()


def test_a_flag_that_a_row_has_no_use_for_is_set_aside(jobs_of):
    [job] = jobs_of("video,audio,from\nv.mp4,a.wav,1:05", image="f.png", speed="1.2", lexicon="words.txt")
    assert (job.inputs.keys(), job.options.speed, job.options.start) == ({"video", "audio"}, 1, 65)


@pytest.mark.parametrize("changed", ["v.mp4", "a.wav", "m.wav", "l.png", "w.txt"])
def test_a_change_to_any_input_file_changes_the_rows_recipe(jobs_of, tmp_path, changed):
    for name in ("v.mp4", "a.wav", "m.wav", "l.png", "w.txt"):
        (tmp_path / name).write_bytes(b"one")
    [job] = jobs_of("video,speaker,music,logo,lexicon\nv.mp4,2=a.wav,m.wav,l.png,w.txt")
    before = recipe(with_digests(job), None)
    (tmp_path / changed).write_bytes(b"another")
    assert recipe(with_digests(job), None) != before


def test_a_column_that_became_a_flag_is_told_of_and_stops_a_folder_that_knew_it_as_the_users(tmp_path, capsys):
    out = tmp_path / "out"
    jobs = write_jobs(tmp_path, take("a.json", Position="left"), take("b.json", Position="Manager"))
    assert batch(jobs, out) == 1
    assert "'position' sets --position" in report(out)["notices"][0]
    assert report(out)["rows"][1]["error"].endswith("rename it, such as to my_position.")

    (out / "report.json").write_text(json.dumps(report(out) | {"rows": [{"columns": {"Position": "left"}}]}))
    assert batch(jobs, out) == 2 and "column 'Position' was your own" in capsys.readouterr().err
    assert batch(write_jobs(tmp_path, take("a.json", my_position="left")), out) == 0
    assert (statuses(out), report(out)["notices"]) == (["done"], [])
