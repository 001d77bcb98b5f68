"""Picks the command, and turns what happens to it into an exit status."""

import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from types import FrameType

from talkinghead.apps.cli import batch, describe, evaluate, live, prepare, serve, speak, train
from talkinghead.apps.cli.console import say
from talkinghead.core.errors import InputError

Command = Callable[[Sequence[str]], None]

_SUBCOMMANDS: dict[str, Command] = {
    "prepare": prepare.run,
    "describe": describe.run,
    "batch": batch.run,
    "serve": serve.run,
    "live": live.run,
    "train": train.run,
    "evaluate": evaluate.run,
}


def dispatch(arguments: Sequence[str]) -> None:
    if arguments and arguments[0] in _SUBCOMMANDS:
        _SUBCOMMANDS[arguments[0]](arguments[1:])
    else:
        speak.run(arguments)


def main(command: Command = dispatch) -> int:
    # By default these end the process at once, which would leave a partial file.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, _exit_in_order)
    # Pillow warns of odd EXIF data, and of sizes that are within our own limit.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    return exit_status(command, sys.argv[1:])


def exit_status(command: Command, arguments: Sequence[str]) -> int:
    try:
        command(arguments)
    except InputError as error:
        say(f"talk: {error}")
        return 2
    except OSError as error:
        say(f"talk: {error}")
        return 1
    except ImportError as error:
        say(f"talk: {error}. {_how_to_install(error)}")
        return 1
    except MemoryError:
        say("talk: out of memory. Try a smaller picture or --size.")
        return 1
    except KeyboardInterrupt:
        say("talk: interrupted.")
        return 130
    return 0


def _how_to_install(error: ImportError) -> str:
    if any(library in str(error) for library in ("libGL.so", "libglib-", "libgthread-")):
        return "OpenCV needs it. On Debian or Ubuntu, run: apt install libgl1 libglib2.0-0"
    return "In the checkout, run `make install`, then use .venv/bin/talk or .venv/bin/python."


def _exit_in_order(number: int, frame: FrameType | None) -> None:
    raise SystemExit(128 + number)
