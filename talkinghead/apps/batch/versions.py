"""The rule for the versions of a batch's files."""

from talkinghead.core.errors import InputError
from talkinghead.core.names import shown


def check_version(found: object, known: int, what: str) -> None:
    if type(found) is not int or found < 1:
        raise InputError(f"the version of a {what} is a whole number, such as {known}, not {shown(found)}.")
    if found > known:
        raise InputError(f"this {what} is of version {found}, newer than the {known} that we read. Update talkinghead.")
