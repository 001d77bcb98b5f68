"""The cache of compiled kernels."""

import errno
import importlib
import os
import pickle
import sys

import numba
import pytest

HELPER = """
from talkinghead.core.compile import inline
FACTOR = {factor}
@inline
def scaled(x):
    return x * FACTOR + {offset}
"""
CALLER = """
from talkinghead.core.compile import kernel
from some_helper import scaled
@kernel
def run(x):
    return scaled(x)
"""


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    (tmp_path / "some_caller.py").write_text(CALLER, encoding="utf-8")

    def load(factor, offset):
        (tmp_path / "some_helper.py").write_text(HELPER.format(factor=factor, offset=offset), encoding="utf-8")
        importlib.invalidate_caches()
        for name in ("some_helper", "some_caller"):
            sys.modules.pop(name, None)
        return importlib.import_module("some_caller").run

    return load


def is_cached(load, folder):
    def stamps():
        return {path: path.stat().st_ino for path in folder.rglob("*.nb?")}  # Numba replaces a file to write it

    before = stamps()
    return load(2, 0)(10) == 20 and before and stamps() == before


def test_a_kernel_is_compiled_once_and_again_when_a_helper_or_its_constant_changes(load, tmp_path):
    assert load(2, 0)(10) == 20
    assert is_cached(load, tmp_path)
    assert load(3, 0)(10) == 30
    assert load(3, 1)(10) == 31


def test_a_kernel_runs_where_no_cache_can_be_written(load, tmp_path, monkeypatch):
    (tmp_path / "__pycache__").touch()  # a file in the way stops root too
    for name in ("HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "__pycache__"))
    assert load(2, 0)(10) == 20
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("damaged", ["*.nbi", "*.nbc"])
def test_a_damaged_cache_is_made_anew(load, tmp_path, damaged):
    load(2, 0)(10)
    (path,) = tmp_path.rglob(damaged)
    path.write_bytes(path.read_bytes()[:40])
    assert load(2, 0)(10) == 20
    assert is_cached(load, tmp_path)


@pytest.mark.parametrize("module", ["os", "a_module_that_is_gone"])
def test_a_cache_that_names_a_class_of_an_older_version_is_made_anew(load, tmp_path, module):
    load(2, 0)(10)
    (path,) = tmp_path.rglob("*.nbi")
    path.write_bytes(pickle.dumps(numba.__version__) + f"c{module}\nGone\n.".encode())
    assert load(2, 0)(10) == 20
    assert is_cached(load, tmp_path)


def test_a_kernel_runs_when_the_disk_is_full(load, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run = load(2, 0)
    monkeypatch.setattr(os, "replace", full)
    assert [run(10), run(1.5)] == [20, 3]
