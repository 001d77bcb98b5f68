import io
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import types
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from helpers import decode_frames, decode_sound, ffmpeg, write_wav
from PIL import Image

import talkinghead
from talkinghead.apps.cli.console import Console
from talkinghead.apps.cli.main import dispatch, exit_status

TALK = str(Path(sys.executable).with_name("talk"))
pytestmark = pytest.mark.weights
JOB = ["--image", "face.png", "--audio", "line.wav"]


@pytest.fixture
def folder(tmp_path, monkeypatch, portrait, speech):
    """The current folder, holding face.png and line.wav."""
    shutil.copy(portrait, tmp_path)
    shutil.copy(speech, tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def talk(*arguments):
    """Runs the command in this process, which spares loading PyTorch again."""
    return exit_status(dispatch, arguments)


def test_the_installed_command_needs_nothing_on_path_and_prints_only_the_result(folder):
    command = [TALK, *JOB, "--json", "--quiet"]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": ""})
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {
        "output": "face_line.mp4",
        "exports": [],
        "frames": 31,
        "fps": 25,
        "width": 256,
        "height": 256,
        "seconds": 1.24,
        "seed": 0,
        "notices": [],
        "thumbnail": None,
    }
    assert sorted(os.listdir()) == ["face.png", "face_line.mp4", "line.wav"]
    assert len(decode_frames("face_line.mp4")) == 31


def test_flags_mean_what_the_keywords_do(folder):
    settings = {"seed": 5, "size": "96x128", "fps": 10, "face": 1, "lips": 1.5, "head": 2, "blink": 0}
    settings |= {"aspect": "3:4", "fit": "pad", "background": "navy"}
    assert talk(*JOB, "-o", "flags.mp4", *(f"--{name}={value}" for name, value in settings.items())) == 0
    talkinghead.talk("face.png", "line.wav", "keywords.mp4", **settings)
    assert decode_frames("flags.mp4").shape == (13, 128, 96, 3)
    assert np.array_equal(decode_frames("flags.mp4"), decode_frames("keywords.mp4"))


def test_prepare_keeps_its_flags_as_defaults_that_later_flags_override(folder, capsys):
    kept = ["--seed", "4", "--fps", "3", "--size", "96x128", "--head", "2"]
    assert talk("prepare", "--image", "face.png", "--preview", "points.png", "--json", *kept) == 0
    assert json.loads(capsys.readouterr().out) == {"output": "face.avatar", "preview": "points.png", "notices": []}
    assert max(Image.open("points.png").size) == 1024
    assert talk(*JOB, *kept, "--head", "1", "-o", "direct.mp4") == 0
    os.remove("face.png")
    assert talk("prepare", "--image", "face.avatar", "--preview", "again.png") == 0
    assert Path("again.png").read_bytes() == Path("points.png").read_bytes()
    assert talk("--image", "face.avatar", "--audio", "line.wav", "--head", "1", "--json") == 0
    assert json.loads(capsys.readouterr().out).items() >= {"seed": 4, "fps": 3, "width": 96, "height": 128}.items()
    assert np.array_equal(decode_frames("face_line.mp4"), decode_frames("direct.mp4"))


def test_awkward_paths_work(folder):
    image, audio, output = '-a "b".png', "http:台詞's.wav", "-o: 出力 %d.MP4"
    os.rename("face.png", image)
    os.rename("line.wav", audio)
    assert talk("--image", image, "--audio", audio, "-o", output, "--fps", "2") == 0
    assert len(decode_frames(output)) == 3


def test_notices_and_progress_go_to_standard_error(folder, capsys):
    face = np.array(Image.open("face.png"))
    Image.fromarray(np.hstack([face, face])).save("face.png")
    assert talk(*JOB, "--fps", "2") == 0
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.index("2 faces") < printed.err.index("Rendering") < printed.err.index("Wrote face_line.mp4")


def test_a_terminal_gets_a_bar(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    with closing(Console()) as console:
        console.advance("Rendering", 0, 50)
    assert "\rRendering" in terminal.getvalue()
    assert "0/50" in terminal.getvalue()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give --image FILE and --audio FILE"),
        (["--img", "face.png"], "--img"),
        (["--image", "--audio", "line.wav"], "expected one argument"),
        ([*JOB, "--image", "two\nlines.png"], "no such file"),
        ([*JOB, "--image", "line.wav", "--audio", "face.png"], "swapped"),
        ([*JOB, "--audio", "mute.mp4"], "no sound"),
        ([*JOB, "--audio", "mute.mp4", "-o", "./mute.mp4"], "overwrite an input"),
        ([*JOB, "-o", "gone/a.mp4"], "cannot be written"),
        ([*JOB, "-o", "a.avi"], ".mp4"),
        ([*JOB, "-o", "frames"], "in / for a folder"),
        ([*JOB, "-o", "face.png/"], "not a folder"),
        ([*JOB, "--aspect", "tall"], "aspect must be"),
        ([*JOB, "--background", "gren"], "not a colour"),
        ([*JOB, "--background", "-gone.jpg"], "no such file"),
        ([*JOB, "--background", "wall.gif", "-o", "wall.gif"], "overwrite an input"),
        ([*JOB, "--image", "blank.png"], "--landmarks"),
        ([*JOB, "--landmarks", "gone.json"], "no such file"),
        (["prepare"], "give --image FILE"),
        (["prepare", "--image", "face.png", "-o", "face.zip"], ".avatar"),
        (["prepare", "--image", "face.png", "--preview", "face.png"], "overwrite an input"),
        (["prepare", "--image", "face.png", "--preview", "points.txt"], ".png or .jpg"),
        (["prepare", "--image", "blank.png", "--preview", "points.png"], "no face"),
        ([*JOB, "--face", "2"], "no face 2"),
        ([*JOB, "--lips", "-1"], "lips must be"),
        ([*JOB, "--threads", "0"], "threads must be"),
        ([*JOB, "--device", "gpu"], "device must be"),
        ([*JOB, "--checkpoints", "."], "missing"),
        ([*JOB, "--encoder", "gone"], "no such folder"),
        (["train", "--data", "gone", "--out", "out"], "no such folder"),
        (["train", "--data", ".", "--out", "face.png/out"], "cannot be written"),
        (["train", "--data", ".", "--out", "out", "--effort", "0"], "effort must be"),
        (["evaluate", "gone"], "no such folder"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(folder, capsys, arguments, cause):
    Image.new("RGB", (64, 64)).save("blank.png")
    Image.new("RGB", (64, 64)).save("wall.gif")
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", "mute.mp4")
    before = sorted(os.listdir())
    assert talk(*arguments) == 2
    printed = capsys.readouterr()
    (line,) = printed.err.splitlines()
    assert cause in line
    assert (printed.out, sorted(os.listdir())) == ("", before)


@pytest.mark.parametrize(
    ("arguments", "status", "unwanted"),
    [
        (["--help"], 0, {"cv2", "scipy.spatial"}),
        (["--version"], 0, {"cv2", "scipy.spatial"}),
        ([*JOB, "--image", "gone.png"], 2, {"cv2", "scipy.spatial"}),
        ([*JOB, "--audio", "face.png"], 2, set()),
    ],
)
def test_help_and_refusals_load_no_slow_library(folder, arguments, status, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "talkinghead", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == status
    assert "talkinghead.apps.cli.main" in imported
    assert not imported & {"torch", "numba", "gradio", *unwanted}


def test_without_the_hub_it_says_how_to_supply_the_encoder(folder):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(folder / "empty")}
    done = subprocess.run([TALK, *JOB], capture_output=True, text=True, env=offline)
    trying, line = done.stderr.splitlines()
    assert trying.startswith("Downloading ")
    assert done.returncode == 2
    assert "--encoder" in line


@pytest.mark.parametrize(("stop", "status"), [("ctrl-c", 130), ("terminate", 143)])
def test_a_stopped_job_leaves_the_older_file_and_nothing_else(folder, stop, status):
    write_wav("line.wav", np.tile(decode_sound("line.wav"), 10))
    Path("face_line.mp4").write_bytes(b"older")
    with subprocess.Popen(
        [TALK, *JOB, "--quiet", "--size", "512", "-o", "face_line.mp4", "--export", "take.json"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell's background jobs, as in CI, inherit an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        while not (any(folder.glob(".*.part/take.json")) and any(folder.glob(".*.part/.*.part"))):
            assert job.poll() is None
            time.sleep(0.05)
        if stop == "ctrl-c":
            os.killpg(job.pid, signal.SIGINT)
        else:
            job.terminate()
        errors = job.stderr.read()
    assert job.returncode == status
    assert len(errors.splitlines()) <= 1
    assert sorted(os.listdir()) == ["face.png", "face_line.mp4", "line.wav"]
    assert Path("face_line.mp4").read_bytes() == b"older"


def test_train_is_given_its_flags(folder, monkeypatch):
    calls = []
    training = types.SimpleNamespace(train=lambda *paths, **settings: calls.append((paths, settings)))
    monkeypatch.setitem(sys.modules, "talkinghead.training.run", training)
    assert talk("train", "--data", ".", "--out", "new/out", "--effort", "0.5", "--device", "cpu") == 0
    assert calls == [((Path("."), Path("new/out")), {"encoder": None, "device": "cpu", "effort": 0.5})]


def test_evaluate_prints_a_table_or_strict_json(folder, monkeypatch, capsys):
    scoring = types.SimpleNamespace(evaluate=lambda *_, images: {"lips": 0.75, "closures": float("nan")})
    monkeypatch.setitem(sys.modules, "talkinghead.training.evaluate", scoring)
    assert talk("evaluate", ".") == 0
    assert capsys.readouterr().out.split() == ["lips", "0.75", "closures", "nan"]
    assert talk("evaluate", ".", "--json") == 0
    assert json.loads(capsys.readouterr().out) == {"lips": 0.75, "closures": None}


def test_a_missing_train_extra_is_named_before_training_starts(folder):
    # In a process of its own, since importing the trainers anew would leave other tests with two copies of them.
    code = "import runpy, sys; sys.modules['pocketsphinx'] = None; runpy.run_module('talkinghead')"
    done = subprocess.run([sys.executable, "-c", code, "train", "--data", ".", "--out", "out"], capture_output=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and b"[train]" in line


def test_a_missing_library_is_named_with_its_cure(capsys):
    def command(arguments):
        raise ImportError("No module named 'numpy'")

    assert exit_status(command, []) == 1
    assert "make install" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [[*JOB, "--image", "gone.png"], ["prepare"], ["describe", "line.wav"], ["--img"]])
def test_with_json_an_error_is_json(folder, capsys, arguments):
    assert talk(*arguments, "--json") == 2
    printed = capsys.readouterr()
    assert json.loads(printed.out) == {"error": printed.err.removeprefix("talk: ").strip(), "status": 2}


def test_a_preview_leaves_the_avatar_with_its_options_and_other_options_make_another(folder, capsys):
    assert talk("prepare", "--image", "face.png", "--head", "0.5") == 0
    stored = Path("face.avatar").read_bytes()
    for flags, output in ([("--preview", "p.png"), None], [("--head", "2"), "face_2.avatar"]):
        capsys.readouterr()
        assert talk("prepare", "--image", "face.png", *flags, "--json") == 0
        assert json.loads(capsys.readouterr().out)["output"] == output
    assert talk("prepare", "--image", "face.png", "--head", "0.5") == 0
    assert Path("face.avatar").read_bytes() == stored
    assert sorted(os.listdir()) == ["face.avatar", "face.png", "face_2.avatar", "line.wav", "p.png"]
