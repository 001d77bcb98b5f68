import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from helpers import LINE, decode_sound

import talkinghead
from talkinghead.core import runtime
from talkinghead.core.models import weights
from talkinghead.core.models.inference import inference
from talkinghead.motion.generate import Animator
from talkinghead.motion.listener import Listener


def test_the_affinity_and_the_quota_limit_the_threads(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")  # which joblib weighs with them
    assert (runtime.parse_threads(None), runtime.parse_threads("5")) == (1, 5)


@pytest.mark.weights
@pytest.mark.parametrize("device", [None, "auto"])
def test_the_default_device_is_the_cpu_even_beside_a_gpu(monkeypatch, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert talkinghead.load(device=device).animate(None, (16_000, np.zeros(1600))).frames == 3


@pytest.mark.parametrize(("device", "shared"), [("mps", False), ("cpu", True)])
def test_only_one_thread_at_a_time_uses_mps(device, shared):
    entered = threading.Event()

    def enter():
        with inference(device):
            entered.set()

    with ThreadPoolExecutor(1) as pool, inference(device):
        pool.submit(enter)
        assert entered.wait(60 if shared else 0.2) is shared
    assert entered.is_set()


def test_work_runs_side_by_side_comes_back_in_order_and_is_read_only_as_needed():
    both, source = threading.Barrier(2, timeout=60), iter(range(100))

    def make(number):
        if number < 2:
            both.wait()
        return -number

    made = runtime.in_order(make, source, 2)
    assert [next(made) for _ in range(5)] == [0, -1, -2, -3, -4]
    assert next(source) <= 8


@pytest.mark.weights
def test_the_batches_of_a_gpu_hear_the_same():
    sound = [np.resize(decode_sound(LINE), 45 * 16_000)]
    animator = Animator(weights.packaged(), Listener(weights.packaged(), None))
    single, animator.listener.batch = animator.hear(sound), 2
    assert np.allclose(animator.hear(sound).frames, single.frames, atol=1e-4)


@pytest.mark.weights
def test_threads_do_not_change_what_is_heard():
    sound = [np.resize(decode_sound(LINE), 23 * 16_000)]
    alone, shared = (
        Animator(weights.packaged(), Listener(weights.packaged(), None), threads).hear(sound) for threads in (1, 3)
    )
    assert np.array_equal(alone.frames, shared.frames) and np.array_equal(alone.phonemes, shared.phonemes)
