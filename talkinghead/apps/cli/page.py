"""`python app.py`."""

import os
from collections.abc import Sequence

from talkinghead.apps.cli.arguments import Parser, runtime_of
from talkinghead.apps.cli.console import say
from talkinghead.apps.cli.serve import studio_folder
from talkinghead.apps.server.app import serve
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.studio.app import mount
from talkinghead.core.options import whole_number
from talkinghead.pipeline import load

_PORT_VARIABLE = "GRADIO_SERVER_PORT"
_UPLOAD_MEGABYTES = 2200  # Only this computer can reach the page, so there is room for a film of 2 GiB.


def run(arguments: Sequence[str]) -> None:
    parser = Parser("app.py", "python app.py [options]", "Open the studio, a page that makes a portrait speak.")
    parser.add_argument("--port", metavar="N", help=f"(default: ${_PORT_VARIABLE}, or the first free one from 7860)")
    parser.add_sign_flag()
    parser.add_runtime_flags()
    args = parser.parse(arguments)
    port = args.port or os.environ.get(_PORT_VARIABLE)
    number = whole_number("port" if args.port else _PORT_VARIABLE, port, 0, 65535) if port else None

    with studio_folder():
        serve(
            load(**runtime_of(args)),
            port=number,
            limits=Limits(upload_megabytes=_UPLOAD_MEGABYTES),
            studio=mount,
            open_browser=True,
            ready=lambda address: say(f"The studio is at {address}. Ctrl-C stops it."),
        )
