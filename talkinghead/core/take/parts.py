"""The four parts of a performance that can come from different sources."""

import difflib
import re
from collections.abc import Iterable

from talkinghead.core.errors import InputError
from talkinghead.core.take.curves import POSE

PARTS = ("lips", "head", "eyes", "brows")
_OTHER_NAMES = {"lip": "lips", "mouth": "lips", "eye": "eyes", "brow": "brows", "eyebrows": "brows"}


def parse_parts(value: str | Iterable[str] | None) -> tuple[str, ...]:
    """Reads "head,eyes" or a list of names, and gives them in the order of PARTS. None and "all" mean all."""
    if value is None:
        return PARTS
    cure = f"Name some of {', '.join(PARTS)}, such as head,eyes."
    if not isinstance(value, Iterable):
        raise InputError(f"drive parts cannot be {value!r}. {cure}")
    text = value if isinstance(value, str) else ",".join(map(str, value))
    named = {_OTHER_NAMES.get(word, word) for word in re.split(r"[\s,;|+]+", text.lower())} - {"", "and"}
    if not named:
        raise InputError(f"no drive parts are named. {cure}")
    for word in sorted(named - {*PARTS, "all"}):
        hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(word, PARTS, n=1))
        raise InputError(f"there is no drive part {word[:40]!r}.{hint} {cure}")
    return tuple(part for part in PARTS if {part, "all"} & named)


def part_of(curve: str) -> str:
    """The lips are the whole lower face, and also take any curve that we do not know."""
    if curve in POSE or curve == "breath":
        return "head"
    return "eyes" if curve.startswith("eye") else "brows" if curve.startswith("brow") else "lips"
