import threading

import numpy as np
import pytest
import threadpoolctl
from helpers import LINE, decode_sound

from talkinghead.core import cores, runtime
from talkinghead.core.models import weights
from talkinghead.motion.generate import Animator

V2 = "30 20 0:26 {root} {place} rw,nosuid shared:4 - cgroup2 cgroup2 rw"
V1 = "31 20 0:27 {root} {place} rw - cgroup cgroup rw,cpu,cpuacct"


@pytest.mark.parametrize(
    ("mount", "root", "membership", "files", "expected"),
    [
        (V2, "/", "0::/", {"cpu.max": "50000 100000"}, 1),
        (V2, "/", "0::/", {"cpu.max": "max 100000"}, 16),
        (V2, "/", "0::/", {"cpu.max": "6400000 100000"}, 16),
        (V2, "/", "0::/", {"cpu.max": ""}, 16),
        (V2, "/", "0::/a/b", {"a/b/cpu.max": "max 100000", "a/cpu.max": "250000 100000"}, 3),
        (V2, "/", "0::/a/b", {"a/b/cpu.max": "200000 100000", "a/cpu.max": "800000 100000"}, 2),
        (V2, "/", "0::/a", {"other/cpu.max": "100000 100000"}, 16),
        (V2, "/pod", "0::/pod/job", {"job/cpu.max": "400000 100000"}, 4),
        (V1, "/box", "4:cpu,cpuacct:/box", {"cpu.cfs_quota_us": "200000", "cpu.cfs_period_us": "100000"}, 2),
        (V1, "/", "4:cpu:/a\n3:cpuset:/b", {"a/cpu.cfs_quota_us": "150000", "a/cpu.cfs_period_us": "50000"}, 3),
        (V1, "/", "4:cpu,cpuacct:/", {"cpu.cfs_quota_us": "-1", "cpu.cfs_period_us": "100000"}, 16),
    ],
)
def test_a_containers_quota_limits_the_threads(mount, root, membership, files, expected, tmp_path, monkeypatch):
    for name, content in files.items():
        (tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "groups" / name).write_text(f"{content}\n")
    (tmp_path / "cgroup").write_text(f"{membership}\n")
    (tmp_path / "mountinfo").write_text(mount.format(root=root, place=tmp_path / "groups") + "\n")
    monkeypatch.setattr(cores, "_PROCESS", tmp_path)
    monkeypatch.setattr(cores, "visible_cores", lambda: 16)
    assert runtime.parse_threads(None) == expected
    assert runtime.parse_threads("5") == 5


def test_without_control_groups_the_affinity_decides(tmp_path, monkeypatch):
    monkeypatch.setattr(cores, "_PROCESS", tmp_path)
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda _: {0, 5, 6}, raising=False)
    assert cores.usable_cores() == 3


def test_a_quota_also_limits_blas(monkeypatch):
    monkeypatch.setattr(runtime, "visible_cores", lambda: 16)
    monkeypatch.setattr(runtime, "usable_cores", lambda: 2)
    with threadpoolctl.threadpool_limits(4, "blas"):
        runtime.start("cpu", 1)
        assert max(pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas") == 2


def test_work_runs_side_by_side_comes_back_in_order_and_is_read_only_as_needed():
    both, source = threading.Barrier(2, timeout=60), iter(range(100))

    def make(number):
        if number < 2:
            both.wait()
        return -number

    made = runtime.in_order(make, source, 2)
    assert [next(made) for _ in range(5)] == [0, -1, -2, -3, -4]
    assert next(source) <= 8


def test_the_batches_of_a_gpu_hear_the_same():
    sound = [np.resize(decode_sound(LINE), 45 * 16_000)]
    animator = Animator(weights.packaged(), None, "cpu")
    single, animator.batch = animator.hear(sound), 2
    assert np.allclose(animator.hear(sound).frames, single.frames, atol=1e-4)


def test_threads_do_not_change_what_is_heard():
    runtime.start("cpu", 1)
    sound = [np.resize(decode_sound(LINE), 23 * 16_000)]
    alone, shared = (Animator(weights.packaged(), None, "cpu", threads).hear(sound) for threads in (1, 3))
    assert np.array_equal(alone.frames, shared.frames) and np.array_equal(alone.phonemes, shared.phonemes)
