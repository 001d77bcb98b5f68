"""`python app.py`."""

import os
from collections.abc import Sequence

from talkinghead.apps.cli.arguments import Parser, runtime_of
from talkinghead.apps.cli.console import say
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.core.options import whole_number

_PORT_VARIABLE = "GRADIO_SERVER_PORT"
_UPLOAD_MEGABYTES = 2200  # Only this computer can reach the page, so there is room for a film of 2 GiB.


def run(arguments: Sequence[str]) -> None:
    parser = Parser("app.py", "python app.py [options]", "Open the studio, a page that makes a portrait speak.")
    parser.add_argument("--port", metavar="N", help=f"(default: ${_PORT_VARIABLE}, or the first free one from 7860)")
    parser.add_runtime_flags()
    args = parser.parse(arguments)
    port = args.port or os.environ.get(_PORT_VARIABLE)
    number = whole_number("port" if args.port else _PORT_VARIABLE, port, 0, 65535) if port else None

    from talkinghead.pipeline import load

    model = load(**runtime_of(args))

    from talkinghead.apps.server.app import serve

    serve(
        model,
        port=number,
        limits=Limits(upload_megabytes=_UPLOAD_MEGABYTES),
        open_browser=True,
        ready=lambda address: say(f"The studio is at {address}. Ctrl-C stops it."),
    )
