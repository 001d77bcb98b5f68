"""`talk serve`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from talkinghead.apps import loading
from talkinghead.apps.cli.arguments import Parser, runtime_of
from talkinghead.apps.cli.console import say
from talkinghead.apps.server.app import serve
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.receivers import SECRET_VARIABLE, Receivers
from talkinghead.apps.server.scratch import private_folder
from talkinghead.core.errors import InputError
from talkinghead.core.options import number, whole_number
from talkinghead.formats.livelink_udp import LiveLink
from talkinghead.pipeline import load

_TOKEN_VARIABLE = "TALKINGHEAD_TOKEN"
_EPILOG = f"""\
The studio is at /, live streaming at /live, and the job API's own docs at /docs.

examples:
  talk serve
  {_TOKEN_VARIABLE}=$(cat token.txt) talk serve --host 0.0.0.0 --data /srv/talks
  curl -F image=@face.png -F audio=@line.wav http://127.0.0.1:8000/v1/talks"""


def parser() -> Parser:
    parser = Parser("talk serve", "talk serve [options]", "Serve the job API, the studio and live streaming.", _EPILOG)
    add = parser.add_argument_group("the server").add_argument
    add("--host", metavar="ADDRESS", default="127.0.0.1", help="off loopback it needs a token (default: %(default)s)")
    add("--port", metavar="N", default=8000, help="0 takes any free one (default: %(default)s)")
    add("--data", metavar="DIR", default="talkinghead-data", help="where jobs are kept (default: %(default)s)")
    add("--token", metavar="TEXT", help=f"the secret that clients must send (default: ${_TOKEN_VARIABLE})")
    add("--no-studio", action="store_true", help="leave out the studio, and start sooner")
    hosts = f"a host that jobs' webhooks may name; may be repeated, and needs ${SECRET_VARIABLE}"
    add("--webhook-host", metavar="HOST[:PORT]", action="append", help=hosts)
    add("--live-link", metavar="HOST[:PORT]", help="where Unreal runs, for the live streams that ask to be sent there")
    add = parser.add_argument_group("limits").add_argument
    add("--max-upload", metavar="MB", default=Limits.upload_megabytes, help="of one request (default: %(default)s)")
    add("--max-queue", metavar="N", default=Limits.queue, help="unfinished jobs (default: %(default)s)")
    add("--keep", metavar="HOURS", default=Limits.keep_hours, help="until a result expires (default: %(default)s)")
    parser.add_sign_flag()
    parser.add_runtime_flags()
    return parser


@contextmanager
def studio_folder() -> Iterator[None]:
    """Gradio takes these from the environment alone. Its usual folder is shared with every other Gradio program."""
    with private_folder(os.environ.get("GRADIO_TEMP_DIR") or None) as folder:
        os.environ.update(GRADIO_TEMP_DIR=str(folder), GRADIO_ANALYTICS_ENABLED="False")
        yield


def run(arguments: Sequence[str]) -> None:
    args = parser().parse(arguments)
    port = whole_number("port", args.port, 0, 65535)
    limits = Limits(
        number("max-upload", args.max_upload, 0.001, 1_000_000),
        whole_number("max-queue", args.max_queue, 1, 1_000_000),
        number("keep", args.keep, 0.0001, 100_000),
    )
    token = (os.environ.get(_TOKEN_VARIABLE) or None) if args.token is None else args.token
    if token is not None and not re.fullmatch(r"[!-~]+", token := token.strip()):
        raise InputError("the token must be ASCII letters, digits or signs, with no spaces. Try: openssl rand -hex 24")
    receivers = Receivers(args.webhook_host, os.environ.get(SECRET_VARIABLE, "")) if args.webhook_host else None
    if args.live_link is not None:
        LiveLink(args.live_link).close()  # which refuses a bad address now

    with nullcontext() if args.no_studio else studio_folder():
        serve(
            load(**runtime_of(args)),
            host=args.host,
            port=port,
            data=Path(args.data),
            token=token,
            limits=limits,
            studio=None if args.no_studio else loading.part("apps.studio.app").mount,
            receivers=receivers,
            unreal=args.live_link,
            ready=lambda address: say(f"Serving at {address}{', with a token' if token else ''}. Ctrl-C stops it."),
        )
