import threading
from concurrent.futures import CancelledError
from contextlib import closing

import pytest

from talkinghead.apps.runner import Runner


@pytest.fixture
def runner():
    with closing(Runner()) as runner:
        yield runner


def endless(runner):
    """A task that has begun, and is halfway through its frames until it is cancelled."""
    begun = threading.Event()

    def work(progress):
        while True:
            progress.advance("Rendering", 1, 2)
            begun.set()
            threading.Event().wait(0.005)

    task = runner.submit(work)
    assert begun.wait(60)
    return task


def test_jobs_take_turns_and_know_their_place(runner):
    made, first = [], endless(runner)
    second, third, fourth = (runner.submit(lambda _, name=name: made.append(name) or name) for name in "abc")
    assert [runner.ahead_of(task) for task in (first, second, third, fourth)] == [None, 1, 2, 3]
    assert (first.state, round(first.share, 3), second.state) == (("Rendering", 1, 2), 0.595, None)
    third.cancel()
    assert [runner.ahead_of(task) for task in (third, fourth)] == [None, 2]
    first.cancel()
    assert fourth.future.result(60) == "c" and made == ["a", "c"]
    for task in (first, third):
        with pytest.raises(CancelledError):
            task.future.result()


def test_a_job_that_fails_stops_no_other(runner):
    broken, sound = runner.submit(lambda _: 1 / 0), runner.submit(lambda _: 1)
    assert sound.future.result(60) == 1 and isinstance(broken.future.exception(), ZeroDivisionError)


def test_closing_ends_running_waiting_and_later_jobs(runner):
    tasks = [endless(runner), runner.submit(print)]
    runner.close()
    for task in [*tasks, runner.submit(print)]:
        with pytest.raises(CancelledError):
            task.future.result(60)
