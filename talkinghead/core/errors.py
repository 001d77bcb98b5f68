"""The error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the caller gave cannot be used. The message is one line naming the cause and the cure."""


@contextmanager
def needing(extra: str, what: str) -> Iterator[None]:
    """For the import of an optional part."""
    try:
        yield
    except ModuleNotFoundError as error:
        cure = f"In the project's folder, run: pip install '.[{extra}]'"
        raise InputError(f"{what} needs {error.name}, which is in the extra {extra!r}. {cure}") from error
