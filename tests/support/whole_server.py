"""A server for the pages' tests, which can be stopped and started again."""

import os
import socket
import threading
import time
from contextlib import ExitStack
from unittest import mock

import uvicorn

from talkinghead.apps.server.app import create_app
from talkinghead.apps.server.jobs.limits import Limits
from talkinghead.apps.server.jobs.queue import Queue


class Server:
    """The whole server, in this process. Started again, it has the same address and nothing else of its past."""

    def __init__(self, model, folders, token=None, studio=None, unreal=None, **limits):
        self._model, self._folders, self._limits = model, folders, Limits(**limits)
        self._settings, self._held, self.port = {"token": token, "studio": studio, "unreal": unreal}, ExitStack(), 0

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self._held.enter_context(mock.patch.dict(os.environ, GRADIO_TEMP_DIR=str(self._folders.mktemp("studio"))))
        queue = Queue(self._model, self._folders.mktemp("jobs"), self._limits)
        app = create_app(self._model, queue, **self._settings)
        listener = self._held.enter_context(socket.create_server(("127.0.0.1", self.port)))
        self.port = listener.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, log_level="info", timeout_graceful_shutdown=1))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        self._held.callback(thread.join)
        self._held.callback(setattr, server, "should_exit", True)
        while not server.started and thread.is_alive():
            time.sleep(0.05)

    def stop(self):
        self._held.close()
