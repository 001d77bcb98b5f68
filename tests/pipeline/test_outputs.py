"""No job destroys another's work, and its own files appear together."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import decode_frames

from talkinghead.core.files.outputs import together
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.pipeline import run_job


@pytest.fixture
def make(model, avatar, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    avatar.save("face.avatar")

    def make(output=None, exports=(), progress=None, image="face.avatar", background=None, **options):
        options = Options.parse(size=64, fps=5, **({"idle": 0.6} if "text" not in options else {}) | options)
        job = Job(Files(image=image, background=background), options, output, exports)
        return run_job(model, job, progress or Progress())

    return make


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_each_text_gets_its_own_video_and_a_rerun_finds_its_own(make):
    names = [make(text=text).output.name for text in ("One.", "Two.", "One.", "Two.")]
    assert names == ["face_text.mp4", "face_text_2.mp4"] * 2
    assert len(contents()) == 3


def test_a_default_name_spares_a_file_that_was_changed_and_a_named_one_replaces_it(make):
    make().output.write_bytes(b"edited")
    os.symlink("nowhere", "face_idle_2.mp4")
    assert make().output == Path("face_idle_3.mp4")
    assert Path("face_idle.mp4").read_bytes() == b"edited"
    assert len(decode_frames(make("face_idle.mp4").output)) == 3


def test_a_transparent_background_picks_a_format_with_alpha(make, model, avatar):
    model.prepare(avatar, background="transparent").save("cut.avatar")
    for result in (make(background="transparent"), make(image="cut.avatar")):
        assert (result.output.suffix, result.notices) == (".webm", [])
        alpha = decode_frames(result.output, alpha=True)[0, ..., 3]
        assert alpha[0, 0] < 5 and alpha[32, 32] > 250


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_job_that_stops_leaves_the_older_exports_beside_the_older_video(make, error):
    class Stopping(Progress):
        def advance(self, stage, done, total):
            if stage == "Rendering" and done == 2:
                raise error

    make("a.mp4", ("a.json", "a.csv"))
    before = contents()
    with pytest.raises(error):
        make("a.mp4", ("a.json", "a.csv", "a.bvh"), Stopping(), seed=1)
    assert contents() == before


@pytest.mark.parametrize("failing", range(5))
def test_if_one_file_cannot_take_its_place_none_does(tmp_path, monkeypatch, failing):
    """As on Windows, when a player holds the older video open."""
    monkeypatch.chdir(tmp_path)
    for name in "ac":
        Path(name).write_bytes(b"older")
    before, calls = contents(), iter(range(100))

    def move(source, target):
        if next(calls) == failing:
            raise PermissionError
        shutil.move(source, target)

    monkeypatch.setattr(Path, "rename", move)
    monkeypatch.setattr(Path, "replace", move)
    with pytest.raises(PermissionError), together() as outputs:
        for name in "abc":
            outputs.add(Path(name)).write_bytes(b"newer")
    assert contents() == before
