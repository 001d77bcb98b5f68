"""Fills `{column}` in a row's texts and file names from the row's own cells."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from talkinghead.apps.batch.columns import INPUTS, MAX_NAME, Row, check_cell, column
from talkinghead.core.errors import InputError
from talkinghead.core.names import folded, shown
from talkinghead.core.options import spelt

MAX_FILLED = 100_000  # characters that one cell may gain

_FILLED = (*INPUTS, "text", "direction", "watermark", "output", "export", "thumbnail")
_LISTS = ("export", "speaker")
_PLACEHOLDER = re.compile(rf"\{{([^{{}}]{{1,{MAX_NAME}}})\}}")


def wanted_by(flags: Mapping[str, object]) -> set[str]:
    """The folded names that stand in braces."""
    return {folded(found) for name in flags if name in _FILLED for found in _PLACEHOLDER.findall(str(flags[name]))}


class Placeholders:
    """Of one list. Braces around anything but the name of one of its columns stay text."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self._exact = dict.fromkeys(heading for row in rows for heading in row.headings)
        self._loose = {folded(heading): heading for heading in self._exact if folded(heading)}

    def fill(self, row: Row, defaults: Mapping[str, str]) -> tuple[Row, dict[str, str]]:
        """The row, and the flags that stand for its empty cells. What is filled in is not searched again."""
        try:
            cells = {name: self._filled(name, cell, row) for name, cell in row.cells.items()}
            flags = {name: self._filled(name, flag, row) for name, flag in defaults.items() if name not in cells}
        except InputError as error:
            return replace(row, fault=row.fault or str(error)), dict(defaults)
        return replace(row, cells=_not_empty(cells)), _not_empty(flags)

    def _filled(self, name: str, text: str, row: Row) -> str:
        room = MAX_FILLED

        def value_of(found: re.Match[str]) -> str:
            nonlocal room
            if (heading := found[1] if found[1] in self._exact else self._loose.get(folded(found[1]))) is None:
                return found[0]
            value = row.cells.get(flag) if (flag := column(heading)) else row.others.get(heading)
            if isinstance(value, dict | list):
                raise InputError(f"{shown(heading)} is a list or an object, and cannot fill {spelt(name)}. Give text.")
            check_cell(heading, value := "" if value is None else str(value))
            if name in _LISTS and "|" in value:
                raise InputError(f"{shown(value)} holds a |, which would split {spelt(name)} in two. Delete it.")
            if (room := room - len(value)) < 0:
                raise InputError(f"{spelt(name)} would be filled with more than {MAX_FILLED:,} characters. Shorten it.")
            # Within a script, a cell is words and never a tag.
            return value.replace("[", "[[").replace("]", "]]") if name == "text" and found[0] != text else value

        return _PLACEHOLDER.sub(value_of, text) if name in _FILLED else text


def _not_empty(cells: dict[str, str]) -> dict[str, str]:
    return {name: cell for name, cell in cells.items() if cell.strip()}
