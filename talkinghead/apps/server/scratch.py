"""Temporary folders for visitors' files, which do not outlast the server however it ends."""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from talkinghead.core.files.paths import StrPath

_PREFIX, _LOCK, _CONTENT = "talkinghead-", "server.lock", "files"
# The system closes a process's pipes even when it kills it.
_CLEANER = "import shutil, sys; sys.stdin.buffer.read(); shutil.rmtree(sys.argv[1], ignore_errors=True)"


@contextmanager
def private_folder(parent: StrPath | None = None) -> Iterator[Path]:
    """A second process deletes it if this one is killed. If both are, as by a power cut, the next call does."""
    if parent:
        Path(parent).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        _remove_abandoned(folder.parent)
        # In a session of its own, the cleaner is spared by a signal to our whole group.
        command = [sys.executable, "-I", "-S", "-c", _CLEANER, str(folder)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True), FileLock(folder / _LOCK):
            (folder / _CONTENT).mkdir()
            yield folder / _CONTENT


def _remove_abandoned(parent: Path) -> None:
    """A folder gets its content only once it is locked, so one that is just being made is safe."""
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # in use, or another user's
            if (folder / _LOCK).is_file() and (folder / _CONTENT).is_dir():
                with FileLock(folder / _LOCK, blocking=False):
                    shutil.rmtree(folder / _CONTENT)
                shutil.rmtree(folder)
