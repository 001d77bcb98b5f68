"""Picks the command, and turns what happens to it into an exit status."""

import atexit
import gc
import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from types import FrameType

from talkinghead.apps.cli.console import say
from talkinghead.apps.loading import part
from talkinghead.core.errors import InputError

Command = Callable[[Sequence[str]], None]

SUBCOMMANDS = ("prepare", "describe", "batch", "serve", "live", "train", "evaluate")


def dispatch(arguments: Sequence[str]) -> None:
    """Only the command that is asked for is imported."""
    name, rest = (arguments[0], arguments[1:]) if arguments and arguments[0] in SUBCOMMANDS else ("speak", arguments)
    part(f"apps.cli.{name}").run(rest)


def studio(arguments: Sequence[str]) -> None:
    part("apps.cli.page").run(arguments)


def main(command: Command = dispatch) -> int:
    own_process()
    # By default these end the process at once, which would leave a partial file.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_in_order)
    return exit_status(command, sys.argv[1:])


def own_process() -> None:
    """Settings for a process that is ours, before NumPy is imported. The library makes none of them."""
    # Each of these libraries would start a thread for every core as it loads, to spin beside ours.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(name, "1")
    for name in ("HF_HUB_DISABLE_TELEMETRY", "ORT_DISABLE_TELEMETRY"):
        os.environ.setdefault(name, "1")
    # Searching for garbage takes a quarter of PyTorch's import, and most of a second at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Pillow warns of odd EXIF data, and of sizes that are within our own limit.
    warnings.filterwarnings("ignore", module=r"PIL\.")


def exit_status(command: Command, arguments: Sequence[str]) -> int:
    try:
        command(arguments)
    except InputError as error:
        status, message = 2, str(error)
    except OSError as error:
        status, message = 1, str(error)
    except ImportError as error:
        status, message = 1, f"{error}. In the checkout, run `make install`, then use .venv/bin/talk."
    except MemoryError:
        status, message = 1, "out of memory. Try a smaller picture or --size."
    except KeyboardInterrupt:
        status, message = 130, "interrupted."
    else:
        return 0
    say(f"talk: {message}")
    if "--json" in arguments:
        print(json.dumps({"error": message, "status": status}))
    return status


def _exit_in_order(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
