"""The cache of compiled kernels."""

import importlib
import os
import subprocess
import sys

import numba
import pytest

HELPER = """
from talkinghead.render.kernels.compile import inline
FACTOR = {factor}
@inline
def scaled(x):
    return x * FACTOR + {offset}
"""
CALLER = """
from talkinghead.render.kernels.compile import kernel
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
    (tmp_path / "some_caller.py").write_text(CALLER)

    def load(factor, offset):
        (tmp_path / "some_helper.py").write_text(HELPER.format(factor=factor, offset=offset))
        importlib.invalidate_caches()
        for name in ("some_helper", "some_caller"):
            sys.modules.pop(name, None)
        return importlib.import_module("some_caller").run

    return load


def test_a_kernel_is_compiled_once_and_again_when_a_helper_or_its_constant_changes(load):
    assert load(2, 0)(10) == 20
    again = load(2, 0)
    assert again(10) == 20 and again.stats.cache_hits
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
    again = load(2, 0)
    assert again(10) == 20 and again.stats.cache_hits


def test_a_later_run_does_not_load_the_compiler(load, tmp_path):
    load(2, 0)(10)
    script = "import sys, some_caller; print(some_caller.run(10), 'numba.np.arraymath' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment).split() == [
        b"20",
        b"False",
    ]
    assert "numba.np.arraymath" in sys.modules
