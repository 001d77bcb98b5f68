"""A job server on loopback, in this process, and a client of it."""

import socket
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import uvicorn

from talkinghead.apps.server.app import create_app
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.queue import Queue


class Client(httpx.Client):
    def __init__(self, address):
        super().__init__(base_url=address, timeout=120, trust_env=False)

    def order(self, key=None, **fields):
        """A Path, or a pair of a name and bytes, is uploaded. All else is sent as text."""
        parts = []
        for name, values in fields.items():
            for value in values if isinstance(values, list) else [values]:
                value = (value.name, value.read_bytes()) if isinstance(value, Path) else value
                parts.append((name, value if isinstance(value, tuple) else (None, str(value))))
        return self.post("/v1/talks", files=parts, headers={} if key is None else {"Idempotency-Key": key})

    def create(self, **fields):
        reply = self.order(**fields)
        assert reply.status_code == 201, reply.text
        return f"/v1/talks/{reply.json()['id']}"

    def refusal(self, **fields):
        reply = self.order(**fields)
        assert reply.status_code == 422, reply.text
        return reply.json()["detail"]

    def wait(self, job, stage=None):
        """Until the job has ended, or is at that stage."""

        def there():
            state = self.get(job).json()
            return state if state["status"] in ("done", "error") or (stage and state["stage"] == stage) else None

        return until(there)


def until(condition):
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


@contextmanager
def serving(model, data, token=None, studio=False, receivers=None, **limits):
    queue = Queue(model, data, Limits(**limits))
    app = create_app(model, queue, token=token, studio=studio, receivers=receivers)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="info", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with Client(f"http://127.0.0.1:{listener.getsockname()[1]}") as client:
                client.data = data
                yield client
        finally:
            server.should_exit = True
            thread.join()
