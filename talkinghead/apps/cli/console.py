"""Messages and progress, on standard error."""

import dataclasses
import json
import os
import sys
import time
from typing import Any

from talkinghead.apps.loading import progress_bar
from talkinghead.core.progress import Progress

_LOG_EVERY_SECONDS, _SET_UP_EVERY_SECONDS = 10, 2


def say(text: str) -> None:
    """Prints one line, whatever control characters a file's name holds."""
    print("".join(repr(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in text), file=sys.stderr)


def print_json(result: Any) -> None:
    """Prints a dataclass on standard output."""
    print(json.dumps(dataclasses.asdict(result), default=os.fspath))


class Console(Progress):
    """A bar for each stage on a terminal, and an occasional plain line in a log."""

    def __init__(self) -> None:
        self._stage: str | None = None
        self._bar: Any = None
        self._logged_at, self._setting_up = 0.0, False

    def notice(self, text: str) -> None:
        say(f"Note: {text}")

    def set_up(self, text: str) -> None:
        if self._bar is not None and self._bar.n < self._bar.total:
            self._bar.set_description_str(text)
        elif not self._setting_up or time.monotonic() - self._logged_at > _SET_UP_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            say(text)
        self._setting_up = True

    def advance(self, stage: str, done: int, total: int) -> None:
        is_new, self._stage = stage != self._stage, stage
        if sys.stderr.isatty():
            if is_new or self._bar is None:
                self.close()
                self._bar = progress_bar(stage, total)
            elif self._setting_up:
                self._bar.set_description_str(stage)
                self._setting_up = False
            self._bar.update(done - self._bar.n)
        elif is_new or time.monotonic() - self._logged_at > _LOG_EVERY_SECONDS:
            self._logged_at = time.monotonic()
            say(f"{stage}: {done / total:.0%} of {total} frames")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
