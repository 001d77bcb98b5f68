"""Evens out frames that are made several at a time."""

import queue
import threading
import time
from collections.abc import Iterator
from typing import TypeVar

Frame = TypeVar("Frame")

WAITING_SECONDS = 0.5  # of frames that may be made early


def paced(frames: Iterator[Frame], fps: float) -> Iterator[Frame]:
    """The frames, `1 / fps` seconds apart. They are made on another thread, so that making them causes no stutter."""
    made: queue.Queue[tuple[Frame] | Exception | None] = queue.Queue(max(1, round(WAITING_SECONDS * fps)))

    def make() -> None:
        try:
            for frame in frames:
                made.put((frame,))
            made.put(None)
        except Exception as error:
            made.put(error)

    threading.Thread(target=make, daemon=True).start()
    due = 0.0
    while (item := made.get()) is not None:
        if isinstance(item, Exception):
            raise item
        now = time.monotonic()
        time.sleep(max(due - now, 0))
        due = max(due, now) + 1 / fps
        yield item[0]
