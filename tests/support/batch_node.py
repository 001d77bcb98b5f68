"""A Dask scheduler, or with its address a worker, on loopback and with no HTTP port. Prints its own address."""

import asyncio
import multiprocessing
import os
import sys
import threading

from distributed import Scheduler, Worker
from distributed.node import ServerNode


def only_loopback(event, arguments):
    if event in ("socket.connect", "socket.bind") and isinstance(arguments[1], tuple):
        assert arguments[1][0] == "127.0.0.1", arguments


def end_with_the_test():
    os.read(0, 1)
    os._exit(0)


async def serve(scheduler=None, version=None):
    if scheduler is None:
        sys.modules["talkinghead"] = None  # A scheduler must do without it.
        node = Scheduler(host="127.0.0.1", port=0, dashboard=False)
    else:
        if version == "none":
            sys.modules["talkinghead"] = None
        elif version:
            import talkinghead

            talkinghead.__version__ = version
        multiprocessing.current_process().daemon = True  # as under `dask worker`
        node = Worker(scheduler, host="127.0.0.1", nthreads=1, memory_limit=0, local_directory="scratch")
    async with node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(only_loopback)
    # Dask opens this port even with no dashboard.
    ServerNode.start_http_server = lambda *arguments, **keywords: None
    threading.Thread(target=end_with_the_test, daemon=True).start()
    asyncio.run(serve(*sys.argv[1:]))
