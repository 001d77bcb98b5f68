"""A job list's rows and columns, which are the flags of `talk`, and what a spreadsheet does to their cells."""

import difflib
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

from talkinghead.core.errors import InputError
from talkinghead.core.job import Files
from talkinghead.core.names import folded, shown
from talkinghead.core.options import FLAGS, spelt

INPUTS = tuple(file.name for file in fields(Files))
OPTIONS = tuple(name for name in FLAGS if name not in INPUTS)
COLUMNS = (*INPUTS, *OPTIONS, "output", "export", "thumbnail")
# Lists that were written for 0.2 may have columns of their own by these names.
SINCE_0_3 = (
    *("video", "start", "speaker", "lexicon", "speed", "language", "retake", "captions"),
    *("zoom", "position", "camera", "logo", "music", "thumbnail", "loudness", "preset"),
)
MAX_NAME = 100  # characters. The report repeats a name in every row

_SPELLINGS = {folded(spelt(name)): name for name in COLUMNS}
_OF_THE_BATCH = ("device", "threads", "checkpoints", "encoder", "sign", "workers", "cluster")
_OTHER_WORDS = {"out": "output", "portrait": "image", "photo": "image", "picture": "image", "script": "text"}
_MAX_COMPARED = 200
_FAILED_FORMULA = re.compile(r"#(NAME\?|N/A|REF!|VALUE!|DIV/0!|NUM!|NULL!|SPILL!|ERROR!)|Err:\d{3}")
_UNUSABLE = re.compile("[\0\ud800-\udfff]")  # JSON can spell these
_DECIMAL = re.compile(r"(\w{1,20} ?: ?)?(\d{0,20})[.,](\d{1,20})( ?s)?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,' \u00a0\u202f])\d{3}(\1\d{3}){0,5}")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::00(?:[.,]0+)?)?\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_SHARE_OF_A_DAY = re.compile(r"0[.,]\d{6,20}")
_MINUTES_A_DAY = 1440
# TRUE and FALSE, as spreadsheets write them in other languages.
_SWITCH = dict.fromkeys(("wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "y", "on"), "true")
_SWITCH |= dict.fromkeys(("falsch", "faux", "falso", "onwaar", "n", "off"), "false")


@dataclass(frozen=True)
class Row:
    number: int  # as a spreadsheet shows it; in JSON Lines, the line
    cells: dict[str, str] = field(default_factory=dict)  # by column, without the empty ones
    others: dict[str, object] = field(default_factory=dict)  # the user's own columns
    fault: str | None = None  # why the row cannot be read
    headings: tuple[str, ...] = ()  # as they were written, those of empty cells too


def column(name: str) -> str | None:
    """The column that is meant, in any case, with or without dashes and spaces."""
    return _SPELLINGS.get(folded(name)) if len(name) <= MAX_NAME else None


def if_yours(name: str) -> str:
    return f"If that column is your own, rename it, such as to my_{spelt(name)}."


def notice_of_newer(used: Iterable[str]) -> str | None:
    if not (names := [name for name in dict.fromkeys(used) if name in SINCE_0_3]):
        return None
    flags = ", ".join(f"{spelt(name)!r} sets --{spelt(name)}" for name in names)
    return f"since 0.3, column {flags}. To keep a column as your own, rename it, such as to my_{spelt(names[0])}."


def notices_on(others: Iterable[str]) -> list[str]:
    """A notice for each of the user's own columns that was perhaps meant to be a flag."""
    notices = []
    for name in list(dict.fromkeys(others))[:_MAX_COMPARED]:
        word, lead = folded(name), f"column {shown(name)} is only copied to the report."
        if re.match(r"my[ _-]", name, re.IGNORECASE):
            continue
        if word in _OF_THE_BATCH:
            notices.append(f"{lead} Give --{word} to talk batch, for all rows.")
        elif near := difflib.get_close_matches(_OTHER_WORDS.get(word, word), _SPELLINGS, n=1, cutoff=0.7):
            notices.append(f"{lead} Did you mean {spelt(_SPELLINGS[near[0]])!r}?")
    return notices


def check_cell(name: str, cell: str) -> None:
    if _FAILED_FORMULA.fullmatch(cell):
        raise InputError(f"{spelt(name)} is {cell}, a spreadsheet's error. Mend the formula, or make the cell text.")
    if _UNUSABLE.search(cell):
        raise InputError(f"{spelt(name)} holds a NUL or half of a character. Delete it.")


def as_typed(name: str, cell: str) -> str:
    """The option as one would type it after its flag. What the flag takes as it stands, such as a text, is kept."""
    if name == "aspect":
        _refuse_share_of_a_day(cell)
    readings = _readings(name, cell)
    if not readings or _is_valid(name, cell):
        return cell
    valid = [reading for reading in readings if _is_valid(name, reading)]
    if len(valid) > 1:
        raise InputError(f"{spelt(name)} {shown(cell)} may mean {' or '.join(valid)}. Write one of those.")
    return valid[0] if valid else cell


def _readings(name: str, cell: str) -> list[str]:
    readings = []
    if number := _DECIMAL.fullmatch(cell):
        readings.append(f"{number[1] or ''}{number[2] or 0}.{number[3]}".rstrip("0").rstrip("."))
    if name == "loudness" and re.fullmatch(r"-\d\d?,\d{1,20}", cell):
        readings.append(cell.replace(",", "."))
    if thousands := _THOUSANDS.fullmatch(cell):
        readings.append(cell.replace(thousands[1], ""))
    if FLAGS[name].metavar is None and cell.lower() in _SWITCH:
        readings.append(_SWITCH[cell.lower()])
    if name == "aspect" and (time := _TIME.fullmatch(cell)):
        hours = int(time[1]) % 12 + 12 * (time[3].lower() == "p") if time[3] else int(time[1])
        readings.append(f"{hours}:{int(time[2])}")
    elif name == "aspect" and re.fullmatch(r"\d{1,4},\d{1,4} ?[:x/] ?\d{1,4}", cell):
        readings.append(cell.replace(",", "."))
    return readings


def _refuse_share_of_a_day(cell: str) -> None:
    """A time in a cell that is formatted as a number: 9:16 becomes 0.386111, which is also an aspect."""
    if _SHARE_OF_A_DAY.fullmatch(cell):
        minutes = float(cell.replace(",", ".")) * _MINUTES_A_DAY
        meant = "{}x{}".format(*divmod(round(minutes), 60))
        if abs(minutes - round(minutes)) < 1e-3 and _is_valid("aspect", meant):
            raise InputError(f"aspect {cell} may be a time that a spreadsheet made. Write it with an x, as {meant}.")


def _is_valid(name: str, text: str) -> bool:
    try:
        FLAGS[name].read(text)
    except InputError:
        return False
    return True
