"""A local worker. Rows come on standard input and outcomes go to standard output. It lives while that input is open."""

import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from contextlib import suppress


def _listen(orders: queue.SimpleQueue[bytes]) -> None:
    # Its own reader, since Python cannot shut down while a thread waits on that of `sys.stdin`.
    with open(sys.stdin.fileno(), "rb", closefd=False) as pipe, suppress(EOFError, pickle.UnpicklingError):
        while True:
            orders.put(pickle.load(pipe))
    _leave()


def _leave() -> None:
    """The batch is gone, however it ended."""
    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)
    os._exit(1)


def main() -> None:
    orders = queue.SimpleQueue[bytes]()
    threading.Thread(target=_listen, args=(orders,), daemon=True).start()
    # What a library prints must not mix with the outcomes.
    answers = open(os.dup(1), "wb")  # noqa: SIM115
    os.dup2(2, 1)
    warnings.filterwarnings("ignore", module=r"PIL\.")

    from talkinghead.apps.batch.engine import Engine

    engine = None
    while True:
        settings, job, folder = pickle.loads(orders.get())
        engine = engine or Engine(settings)
        outcome = engine.make(job, folder)
        try:
            pickle.dump(outcome, answers)
            answers.flush()
        except OSError:
            _leave()


if __name__ == "__main__":
    main()
