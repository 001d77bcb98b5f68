"""Lists what users may depend on, a line for each fact. To pin a new release's additions:

python tests/support/surface.py > tests/samples/surface.txt
"""

import argparse
import dataclasses
import inspect
import re
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from unittest import mock

import talkinghead
from talkinghead.apps.cli import main

_MADE_BY_USERS = ("Avatar", "LiveLink", "Motion")  # the other classes come from calls

_NO_PROMISE = ("refuse", "swagger_ui_redirect")  # routes: those that answer 405, and one that FastAPI adds


def python():
    for name in talkinghead.__all__:
        yield f"python {name}"
        value = getattr(talkinghead, name)
        if inspect.isfunction(value) or name in _MADE_BY_USERS:
            yield from _parameters(name, value)
        if inspect.isclass(value):
            fields = [field.name for field in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
            fields += re.findall(r"self\.(\w+)", inspect.getsource(value))
            for member in sorted({*vars(value), *fields}):
                if not member.startswith("_"):
                    yield f"python {name}.{member}"
                    if inspect.isroutine(method := getattr(value, member, None)):
                        yield from _parameters(f"{name}.{member}", method)


def _parameters(name, function):
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name != "self"]
    yield f"python {name}() needs [{', '.join(each.name for each in parameters if each.default is each.empty)}]"
    for place, each in enumerate(parameters):
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"python {name}({each.name}{default})"
        if each.kind is not each.KEYWORD_ONLY:
            yield f"python {name}({each.name}) at {place}"


def flags():
    commands = {"app.py": (main.studio, []), "talk": (main.dispatch, [])}
    commands |= {f"talk {name}": (main.dispatch, [name]) for name in main.SUBCOMMANDS}
    for name, (run, arguments) in commands.items():
        stopped = mock.patch.object(argparse.ArgumentParser, "parse_args", autospec=True, side_effect=InterruptedError)
        with stopped as parse, suppress(InterruptedError):
            run([*arguments, "--help"])
        for action in parse.call_args.args[0]._actions:
            for flag in action.option_strings or [action.dest.upper()]:
                yield f"flag {name} {flag}" + (" VALUE" if action.option_strings and action.nargs != 0 else "")


def routes():
    from talkinghead.apps.server.app import create_app
    from talkinghead.apps.server.jobs.limits import Limits
    from talkinghead.apps.server.jobs.queue import Queue

    model = talkinghead.load()
    with tempfile.TemporaryDirectory() as folder, closing(Queue(model, Path(folder), Limits())) as queue:
        yield from _routes(create_app(model, queue, studio=False).routes)


def _routes(listed):
    for route in listed:
        if inner := getattr(route, "original_router", None):
            yield from _routes(inner.routes)
        elif "WebSocket" in type(route).__name__:
            yield f"route WebSocket {route.path}"
        elif route.name not in _NO_PROMISE:
            yield from (f"route {method} {route.path}" for method in sorted(getattr(route, "methods", None) or ()))


if __name__ == "__main__":
    print("\n".join(dict.fromkeys([*python(), *flags(), *routes()])))
