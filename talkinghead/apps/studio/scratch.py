"""Where uploads and videos are kept, and for how long."""

import atexit
import os
import shutil
import tempfile
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

KEEP_HOURS = 24


@cache
def folder() -> Path:
    """Ours alone, and gone when the process ends. Gradio's own is shared with every other Gradio program."""
    if parent := os.environ.get("GRADIO_TEMP_DIR") or None:
        os.makedirs(parent, exist_ok=True)
    path = Path(tempfile.mkdtemp(prefix="talkinghead-studio-", dir=parent)).resolve()
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    os.environ["GRADIO_TEMP_DIR"] = str(path)
    return path


def new_folder() -> Path:
    return Path(tempfile.mkdtemp(dir=folder()))


def sweep() -> None:
    """Deletes what has had its time. Gradio's own sweep leaves folders, and uploads that broke off."""
    for entry in folder().iterdir():
        with suppress(OSError):
            if time.time() - entry.stat().st_mtime > KEEP_HOURS * 3600:
                (shutil.rmtree if entry.is_dir() else os.unlink)(entry)
