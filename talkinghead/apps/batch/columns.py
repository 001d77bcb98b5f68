"""What a job list is made of: rows, and columns that are the flags of `talk`."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from talkinghead.core.job import Files
from talkinghead.core.names import folded, shown
from talkinghead.core.options import FLAGS

INPUTS = tuple(file.name for file in fields(Files))
OPTIONS = tuple(name for name in FLAGS if name not in INPUTS)
COLUMNS = (*INPUTS, *OPTIONS, "output", "export")
MAX_NAME = 100  # characters. The report repeats a name in every row

_SPELLINGS = {folded(name): name for name in COLUMNS}
_OF_THE_BATCH = ("device", "threads", "checkpoints", "encoder", "workers", "cluster")
_OTHER_WORDS = {"out": "output", "portrait": "image", "photo": "image", "picture": "image", "script": "text"}
_MAX_COMPARED = 200


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it; in JSON Lines, the line
    cells: dict[str, str] = field(default_factory=dict)  # by column, without the empty ones
    others: dict[str, object] = field(default_factory=dict)  # the user's own columns
    fault: str | None = None  # why the row cannot be read


def column(name: str) -> str | None:
    """The column that is meant, in any case, with or without dashes and spaces."""
    return _SPELLINGS.get(folded(name)) if len(name) <= MAX_NAME else None


def spelt(name: str) -> str:
    return name.replace("_", "-")


def notices_on(others: Iterable[str]) -> list[str]:
    """A notice for each of the user's own columns that was perhaps meant to be a flag."""
    notices = []
    for name in list(dict.fromkeys(others))[:_MAX_COMPARED]:
        word, lead = folded(name), f"column {shown(name)} is only copied to the report."
        if word in _OF_THE_BATCH:
            notices.append(f"{lead} Give --{word} to talk batch, for all rows.")
        elif near := difflib.get_close_matches(_OTHER_WORDS.get(word, word), _SPELLINGS, n=1, cutoff=0.7):
            notices.append(f"{lead} Did you mean {spelt(_SPELLINGS[near[0]])!r}?")
    return notices
