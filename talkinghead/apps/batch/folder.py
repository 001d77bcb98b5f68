"""The batch's folder. All that is unfinished lies in one place inside it, which the next run clears."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from talkinghead.apps.batch.checks import check_place
from talkinghead.apps.batch.fingerprints import output_digest
from talkinghead.apps.batch.names import PRIVATE, REPORT
from talkinghead.apps.batch.report import check_replaceable
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import replacing
from talkinghead.media.sequence import exchange

LEDGER = Path(PRIVATE, "ledger.jsonl")


def check_folder(out: Path) -> None:
    above = next(path for path in (out, *out.absolute().parents) if os.path.lexists(path))
    if not above.is_dir() or not os.access(above, os.W_OK | os.X_OK):
        raise InputError(f"{above}: not a folder that can be written. Give another --out.")
    if (out / PRIVATE).is_symlink() or (out / PRIVATE).is_file():
        raise InputError(f"{out / PRIVATE}: a batch keeps a folder of its own here. Move this, or give another --out.")
    check_replaceable(out / REPORT)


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
    usual = tempfile.tempdir
    try:
        shutil.rmtree(unfinished, ignore_errors=True)
        unfinished.mkdir(exist_ok=True)
        # A new name each time, in case an encoder of a killed run is still closing its file.
        work = tempfile.tempdir = tempfile.mkdtemp(dir=unfinished)
        yield Path(work)
    finally:
        tempfile.tempdir = usual
        shutil.rmtree(unfinished, ignore_errors=True)
        lock.release()


def write_whole(path: Path, text: str, work: Path) -> None:
    """A link at `path` is replaced and not followed."""
    with replacing(work / path.name) as scratch:
        scratch.write_text(text, encoding="ascii")
    (work / path.name).replace(path)


def land(made: Path, out: Path, names: tuple[str, ...]) -> dict[str, str]:
    """Moves a finished row's outputs into place, and gives their digests."""
    places = {name: check_place(out, name) for name in names}
    digests = {name: output_digest(made / name) for name in names}
    # The exports go first, since they may lie among the frames.
    for name, path in reversed(places.items()):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir():
            for emptied in [inner for inner in (made / name).iterdir() if inner.is_dir()]:
                shutil.rmtree(emptied)
            exchange(path, made / name)
        else:
            (made / name).replace(path)
    return digests
