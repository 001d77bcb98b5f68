"""The batch's folder. All that is unfinished lies in one place inside it, which the next run clears."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from talkinghead.apps.batch.names import PRIVATE, REPORT, place
from talkinghead.apps.batch.report import check_replaceable
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import move_all


def check_folder(out: Path) -> None:
    _check_above(out.absolute() / REPORT, "Give another --out.")
    if (out / PRIVATE).is_symlink() or (out / PRIVATE).is_file():
        raise InputError(f"{out / PRIVATE}: a batch keeps a folder of its own here. Move this, or give another --out.")
    check_replaceable(out / REPORT)


def check_place(out: Path, name: str) -> None:
    """Whether an output can be put there. Nothing is written to find out."""
    path = place(out, name)
    is_its_kind = path.is_dir() if name.endswith("/") else path.is_file()
    if path.exists() and not (is_its_kind and os.access(path, os.W_OK)):
        raise InputError(f"{out / name}: what is there may not be replaced by this output. Choose another name.")
    _check_above(path, f"Choose another place for {name}.")


def _check_above(path: Path, cure: str) -> None:
    above = next(folder for folder in path.parents if os.path.lexists(folder))
    if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"{above}: not a folder that can be written. {cure}")


@contextmanager
def holding(out: Path) -> Iterator[Path]:
    """Locks the folder, and gives an empty place in it to work in. The system frees the lock of a killed process."""
    lock, unfinished = FileLock(out / PRIVATE / "lock", timeout=0), out.absolute() / PRIVATE / "unfinished"
    try:
        (out / PRIVATE).mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise InputError(f"{out}: another batch is writing here. Wait for it, or give another --out.") from None
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror}). Give another --out.") from None
    try:
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(exist_ok=True)
        # A new name each time, in case a worker of a killed run is still closing its file.
        yield Path(tempfile.mkdtemp(dir=unfinished))
    finally:
        shutil.rmtree(unfinished, ignore_errors=True)
        lock.release()


def land(made: Path, out: Path, new: Iterable[str], old: Iterable[str]) -> None:
    """Moves a row's old files out, and only then its new ones in. If that fails or is interrupted, it is undone."""
    with tempfile.TemporaryDirectory(dir=made.parent) as aside:
        moves = [(place(out, name), Path(aside, str(number))) for number, name in enumerate(old)]
        moves += [(made / name, place(out, name)) for name in new]
        move_all(moves)
