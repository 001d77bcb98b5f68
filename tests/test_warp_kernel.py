"""The cache of compiled kernels."""

import importlib
import sys

import numba
import pytest

HELPER = """
from talkinghead.render.kernel import inline
FACTOR = {factor}
@inline
def scaled(x):
    return x * FACTOR + {offset}
"""
CALLER = """
from talkinghead.render.kernel import kernel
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
