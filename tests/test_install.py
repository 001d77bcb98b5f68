"""What `make` asks of pip, on each kind of system. A script stands in for Python, and notes its arguments."""

import json
import os
import shutil
import subprocess
import tomllib

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

from talkinghead import InputError
from talkinghead.apps.cli.main import dispatch

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def installs(folder, target, system="Linux", gpu=False):
    if not shutil.which("make"):
        pytest.skip("needs make")
    programs = {"python": f'echo "$@" >> "{folder}/log"; [ "$3" != show ]', "uname": f"echo {system}"}
    programs |= {"nvidia-smi": f"exit {int(not gpu)}", "pip": "", "talk": ""}
    (folder / "bin").mkdir()
    for name, script in programs.items():
        (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n", encoding="utf-8")
        (folder / "bin" / name).chmod(0o755)
    settings = {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["make", target, f"VENV={folder}"], cwd=ROOT, env=settings, check=True, capture_output=True)
    lines = (folder / "log").read_text(encoding="utf-8").splitlines()
    return [line.split()[3:] for line in lines if line.startswith("-m pip install")]


@pytest.mark.parametrize(("system", "gpu"), [("Darwin", False), ("Linux", True)])
def test_pip_is_free_to_take_the_newest_wheels_that_the_system_has(tmp_path, system, gpu):
    """macOS 13 has no wheel of the newest PyTorch or OpenCV."""
    assert installs(tmp_path, "demo", system, gpu) == [["--prefer-binary", "--no-compile", "--editable", "."]]


def test_a_linux_without_a_gpu_gets_pytorchs_cpu_build(tmp_path):
    torch, ours = installs(tmp_path, "demo")
    assert torch[-1].endswith("+cpu") and ours[-1] == "."


@pytest.mark.parametrize(("target", "extras"), [("app", "studio,captions,text"), ("test", "dev"), ("quick", "dev")])
def test_each_target_sets_up_its_own_extras(tmp_path, target, extras):
    assert installs(tmp_path, target)[-1][-1] == f".[{extras}]"
    assert set(extras.split(",")) <= PROJECT["optional-dependencies"].keys()


def test_the_last_releases_for_macos_13_are_allowed():
    ranges = {wanted.name: wanted.specifier for wanted in map(Requirement, PROJECT["dependencies"])}
    for name, release in {"torch": "2.11.0", "av": "15.1.0", "opencv-python-headless": "5.0.0.93"}.items():
        assert release in ranges[name], name


def test_nothing_holds_back_python_or_numpy():
    (numpy,) = (wanted for wanted in map(Requirement, PROJECT["dependencies"]) if wanted.name == "numpy")
    assert "<" not in PROJECT["requires-python"] + str(numpy.specifier)


def test_the_image_serves_as_a_plain_user_and_not_without_a_token(monkeypatch, tmp_path):
    steps = dict(line.partition(" ")[::2] for line in (ROOT / "Dockerfile").read_text(encoding="utf-8").splitlines())
    assert int(steps["USER"]) != 0
    assert set(steps["ARG"].removeprefix("EXTRAS=").split(",")) <= PROJECT["optional-dependencies"].keys()
    monkeypatch.delenv("TALKINGHEAD_TOKEN", raising=False)
    with pytest.raises(InputError, match="needs a token"):
        dispatch([*json.loads(steps["ENTRYPOINT"])[1:], "--no-studio", "--data", str(tmp_path)])
