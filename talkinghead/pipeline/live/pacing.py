"""Evens out frames that are made several at a time."""

import queue
import threading
import time
from collections.abc import Generator, Iterator
from typing import TypeVar

Frame = TypeVar("Frame")

WAITING_SECONDS = 0.5  # of frames that may be made early
BURST_SECONDS = 0.2  # more frames than this are a backlog


def paced(frames: Iterator[Frame], fps: float, *, catch_up: bool = False) -> Generator[Frame]:
    """The frames, `1 / fps` seconds apart. They are made on another thread, so that making them causes no stutter.

    A live source needs `catch_up`, or every stall would add to its delay for good.
    """
    made: queue.SimpleQueue[tuple[Frame] | Exception | None] = queue.SimpleQueue()
    room, stopped = threading.Semaphore(2 + round(WAITING_SECONDS * fps)), threading.Event()

    def make() -> None:
        try:
            for frame in frames:
                if room.acquire() and stopped.is_set():
                    return
                made.put((frame,))
            made.put(None)
        except Exception as error:
            made.put(error)

    maker, due = threading.Thread(target=make, daemon=True), 0.0
    maker.start()
    try:
        while (item := made.get()) is not None:
            if isinstance(item, Exception):
                raise item
            room.release()
            now = time.monotonic()
            due = now if catch_up and made.qsize() > BURST_SECONDS * fps else max(due, now)
            time.sleep(due - now)
            due += 1 / fps
            yield item[0]
    finally:
        # PyTorch aborts if Python exits in the middle of a step. A source that has gone quiet is not waited for.
        stopped.set()
        room.release()
        maker.join(1)
