"""Rows from CSV, however a spreadsheet or a person saved it."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Container, Iterator

from talkinghead.apps.batch.columns import MAX_NAME, Row, column
from talkinghead.core.errors import InputError
from talkinghead.core.names import folded, shown
from talkinghead.core.options import spelt

MAX_COLUMNS = 200

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # which `read_text` lets no file hold
_HEADER_WITHIN = 30  # lines that are not empty
_SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_PROSE = ("text", "direction", "watermark", "drive_parts")  # columns whose values may hold commas
_BLANK = ' \t,;|"\n'


def rows(text: str, filled: Container[str] = ()) -> Iterator[Row]:
    """`filled` are the folded names of the columns that flags take values from, which also mark the header."""
    # A spreadsheet obeys a first line such as "sep=;" and does not show it, so it has no number.
    stated = _SEP_LINE.match(text)
    lines = [f"{line}\n" for line in text[stated.end() if stated else 0 :].split("\n")] + ["\n"]
    start, delimiter = _find_header(lines, stated[1] if stated and stated[1] != '"' else _DELIMITERS, filled)
    records = _records(lines, start, delimiter)
    _, cells, written = next(records)
    header, width, is_spaced = _trimmed(cells), len(cells), f"{delimiter} " in written
    columns = [column(name) for name in header[: MAX_COLUMNS + 1]]
    names = tuple(_names(header, columns))
    for number, cells, written in records:
        if (values := _trimmed(cells)) != header:  # which joined files repeat
            cut = _cut(values, columns, len(cells) > width, "" if is_spaced else written, delimiter)
            yield _row(number, values, columns, names, cut)


def _find_header(lines: list[str], delimiters: str, filled: Container[str]) -> tuple[int, str]:
    """The line and the delimiter that give the most of our columns. What stands above is a title."""
    written = (index for index, line in enumerate(lines) if line.strip(_BLANK))
    best, found = (0, 0), (0, "")
    for index, delimiter in itertools.product(itertools.islice(written, _HEADER_WITHIN), delimiters):
        try:
            cells = next(csv.reader([lines[index]], delimiter=delimiter, skipinitialspace=True))
        except csv.Error:
            continue
        known = {column(cell) or (folded(cell) in filled and cell) for cell in cells[: MAX_COLUMNS + 1]} - {False}
        if known and (score := (len(known), len(cells))) > best:
            # Under a lone heading, a comma or a semicolon is part of the text.
            best, found = score, (index, delimiter if len(cells) > 1 else _NO_DELIMITER)
    if not best[0]:
        raise InputError("found no header. Start with a row that names the columns, such as image,audio,output.")
    return found


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str], str]]:
    """From line `start` on, each row that is not empty: its number, its cells, and its text."""
    number = sum(1 for _ in _parsed(lines[:start], delimiter))
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True)
    while (first := start + reader.line_num) < len(lines):
        number += 1
        try:
            values = next(reader)
            # The lenient reader lets a quote that is left open swallow the rows below.
            if (end := start + reader.line_num) > first + 1:
                next(csv.reader(lines[first:end], delimiter=delimiter, skipinitialspace=True, strict=True))
        except csv.Error:
            raise InputError(
                f"row {number}: a quote is never closed, or a cell is longer than {csv.field_size_limit():,} "
                'characters. Close the quote, and write "" for a quote inside it.'
            ) from None
        if "".join(values).strip():
            yield number, [value.strip() for value in values], "".join(lines[first:end])


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(place for place, cell in enumerate(cells, 1) if cell)]


def _cut(values: list[str], columns: list[str | None], too_long: bool, written: str, delimiter: str) -> str | None:
    """A cell that may have been cut at a delimiter that lacks its quotes, although the row's values fit the header.

    The signs are an empty cell too many, or a space after this delimiter alone, as in a sentence.
    """
    for place, ((cell, name), (rest, after)) in enumerate(itertools.pairwise(zip(values, columns, strict=False))):
        if not cell or not rest:
            continue
        is_free = name in _PROSE or (name is None and any(columns[place:]))
        is_spaced = f"{cell}{delimiter} {rest}" in written and f"{delimiter} {cell}{delimiter} " not in written
        # What lands in a column with few values, such as emotion, is refused there.
        passes = after is None or after in _PROSE
        is_number = cell[-1].isdigit() and rest.isdigit()
        if (is_free and too_long + is_spaced + passes > 1) or (too_long and is_number):
            return cell
    return None


def _parsed(title: list[str], delimiter: str) -> Iterator[object]:
    try:
        yield from csv.reader(title, delimiter=delimiter)
    except csv.Error:
        raise InputError("the title is too long. Delete what stands above the header.") from None


def _names(header: list[str], columns: list[str | None]) -> list[str]:
    """A distinct name for each column."""
    if len(header) > MAX_COLUMNS or max(map(len, header)) > MAX_NAME:
        raise InputError(f"the limit is {MAX_COLUMNS} columns, with names of {MAX_NAME} characters. Delete the rest.")
    for name, count in Counter(columns).items():
        if name not in (None, "export", "speaker") and count > 1:
            raise InputError(f"the header has {count} columns for {spelt(str(name))!r}. Keep one.")
    names: list[str] = []
    for place, name in enumerate(header, 1):
        names.append(name if name and name not in names else f"{name} (column {place})".strip())
    return names


def _row(number: int, values: list[str], columns: list[str | None], names: tuple[str, ...], cut: str | None) -> Row:
    cells, others = dict[str, str](), dict[str, object]()
    for value, known, name in zip(values, columns, names, strict=False):
        if value and known:
            cells[known] = f"{cells[known]}|{value}" if known in cells else value
        elif value:
            others[name] = value
    cure = "Put quotes around a cell that holds a comma or a semicolon"
    fault = None
    if len(values) > len(names):
        fault = f"{shown(values[-1])} is in cell {len(values)}, and the header names only {len(names)}. "
        fault += f"{cure}, or name the column."
    elif cut:
        fault = f"the cell {shown(cut)} may be cut short. {cure}, or else delete the space or the empty cell after it."
    return Row(number, cells, others, fault, names)
