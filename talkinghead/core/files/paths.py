"""Checks on users' paths, and outputs that appear whole or not at all."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from talkinghead.core.errors import InputError

StrPath = str | os.PathLike[str]


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Puts a file's name, or a place in it, before any refusal in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _checked_name(name: StrPath) -> Path:
    """A name from a list or a request may hold what no command line can."""
    with suppress(UnicodeEncodeError):
        if b"\0" not in os.fsencode(name):
            return Path(name)
    raise InputError(f"{os.fspath(name)[:200]!r}: no file can have this name. Check the path.")


def check_input(source: StrPath) -> Path:
    """The path of a readable file with something in it."""
    path = _checked_name(source)
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path}: this is a folder. Give a file.")
        # Inputs are read more than once, which a pipe does not allow.
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path}: this is a pipe or a device. Save it to a file first.")
        path.open("rb").close()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path and its permissions.") from None
    if not status.st_size:
        raise InputError(f"{path}: the file is empty. Copy or export it again.")
    return path


def check_output(target: StrPath, inputs: Iterable[Path] = ()) -> Path:
    """The path of a file that can be written, and that is none of the inputs under any name."""
    path = _checked_name(target)
    try:
        if path.is_dir() or os.fspath(target).endswith(("/", os.sep)):
            raise InputError(f"{os.fspath(target)}: this is a folder. Give the output a file name.")
        with suppress(FileNotFoundError):
            path.lstat()  # from Python 3.14 on, `exists` hides that a name is too long
        if path.exists():
            if any(path.samefile(source) for source in inputs):
                raise InputError(f"{path}: the output would overwrite an input. Choose another name.")
            if not path.is_file() or not os.access(path, os.W_OK):
                raise InputError(f"{path}: this file may not be replaced. Choose another name.")
        # Only trying tells: permissions say nothing of read-only mounts or quotas.
        _create_beside(Path(os.path.realpath(path))).unlink()
    except FileNotFoundError:
        raise InputError(f"{path}: cannot be written, as its folder is missing. Create it or choose another.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written ({error.strerror}). Choose another place.") from None
    return path


def check_avatar_output(target: StrPath, inputs: Iterable[Path] = ()) -> Path:
    path = check_output(target, inputs)
    if path.suffix.lower() != ".avatar":
        raise InputError(f"{path}: the output is an avatar, so give it a name that ends in .avatar.")
    return path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that takes the place of `path` if the block succeeds, and vanishes if it does not."""
    target = Path(os.path.realpath(path))  # A link keeps pointing where it did.
    with scratch_beside(target) as scratch:
        yield scratch
        # Network file systems may report a full disk only now.
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        if target.exists():
            scratch.chmod(stat.S_IMODE(target.stat().st_mode))
        scratch.replace(target)


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """An empty hidden file on the same disk as `path`, which is gone after the block."""
    scratch = _create_beside(Path(os.path.realpath(path)))
    try:
        yield scratch
    finally:
        scratch.unlink(missing_ok=True)


def move_all(moves: list[tuple[Path, Path]]) -> None:
    """Moves each source to its target in turn. If that fails or is interrupted, it is undone."""
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.replace(target)
    except BaseException:
        for source, target in reversed(moves):
            if target.exists() and not source.exists():
                target.replace(source)
        raise


def scratch_name() -> str:
    return f".talkinghead-{secrets.token_hex(6)}.part"


def _create_beside(path: Path) -> Path:
    # Not tempfile, whose files only their owner can read.
    scratch = path.with_name(scratch_name())
    scratch.touch(exist_ok=False)
    return scratch
