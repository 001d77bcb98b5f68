"""Reads a job list in either format, within the limits."""

import itertools
import re
from pathlib import Path

from talkinghead.apps.batch import jsonlines, sheet
from talkinghead.apps.batch.columns import Row
from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import check_input, naming
from talkinghead.core.files.text import read_text

MAX_BYTES = 10_000_000
MAX_ROWS = 20_000
MAX_LINES = 1_100_000  # a spreadsheet may save all of its 1,048,576 rows, though they are empty

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers; .xls


def read_rows(path: Path) -> list[Row]:
    with check_input(path).open("rb") as file:
        if file.read(4) in _WORKBOOKS:
            raise InputError(f"{path}: this is a workbook or an archive. Save the sheet as CSV UTF-8, and give that.")
    text = read_text(path, max_bytes=MAX_BYTES, what="job list")
    with naming(path):
        if text.count("\n") > MAX_LINES:
            raise InputError(f"longer than the limit of {MAX_LINES:,} lines. Delete the empty rows, or split it.")
        if re.match(r"\s*(\[\s*\{|\{\s*\n)", text):
            raise InputError("this is one JSON document. Write JSON Lines: one object on each line, and no list.")
        is_json = path.suffix.lower() in (".jsonl", ".ndjson") or re.match(r'\s*\{\s*["}]', text)
        rows = list(itertools.islice((jsonlines if is_json else sheet).rows(text), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise InputError(f"more than the limit of {MAX_ROWS:,} rows. Split it into several lists.")
        if not rows:
            raise InputError("there are no rows. Add one for each video.")
    return rows
