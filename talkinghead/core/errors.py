"""The error that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager

SWAPPED = "Are the image and the audio swapped?"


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


@contextmanager
def advising(usual: str, instead: str) -> Iterator[None]:
    """For a reader that serves several flags, and whose cure is worded for another than this one."""
    try:
        yield
    except InputError as error:
        raise InputError(str(error).replace(usual, instead)) from None
