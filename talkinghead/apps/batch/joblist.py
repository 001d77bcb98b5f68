"""Reads a job list within the limits: JSON Lines here, and CSV by `sheet.py`."""

import itertools
import json
import math
import re
from collections.abc import Container, Iterator
from pathlib import Path
from typing import Any

from talkinghead.apps.batch import sheet
from talkinghead.apps.batch.columns import Row, column
from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version, without_repeats
from talkinghead.core.files.paths import check_input, naming
from talkinghead.core.files.text import read_text
from talkinghead.core.options import spelt

MAX_BYTES = 10_000_000
MAX_ROWS = 20_000
MAX_LINES = 1_100_000  # a spreadsheet may save all of its 1,048,576 rows, though they are empty

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # .xlsx, .ods and .numbers; .xls
FORMAT, VERSION = "talkinghead.jobs", 1
MAX_DEPTH = 16

_JOINERS = {
    "export": "|",
    "drive_parts": ",",
    "size": "x",
    "aspect": ":",
    "speaker": "|",
    "position": ",",
    "retake": ",",
}


def read_rows(path: Path, filled: Container[str] = ()) -> list[Row]:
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
        rows = list(itertools.islice(_json_rows(text) if is_json else sheet.rows(text, filled), MAX_ROWS + 1))
        if len(rows) > MAX_ROWS:
            raise InputError(f"more than the limit of {MAX_ROWS:,} rows. Split it into several lists.")
        if not rows:
            raise InputError("there are no rows. Add one for each video.")
    return rows


def _json_rows(text: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if not (line := line.strip()):
            continue
        try:
            entry = _object(line)
        except InputError as error:
            yield Row(number, fault=str(error))
            continue
        if entry.get("format") == FORMAT:
            del entry["format"]
            check_version(entry.pop("version", VERSION), VERSION, "job list")
        if entry:
            yield _row(number, entry)


def _object(line: str) -> dict[str, Any]:
    try:
        entry = json.loads(line, object_pairs_hook=without_repeats, parse_constant=str, parse_float=_finite)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON ({error.msg}, column {error.colno}). Write one object on a line.") from None
    except (ValueError, RecursionError):
        entry = None
    if not isinstance(entry, dict) or _too_deep(entry, MAX_DEPTH):
        raise InputError('not a plain JSON object. Write a line such as {"image": "face.png", "audio": "line.wav"}.')
    return entry


def _finite(text: str) -> float | str:
    """The report must stay valid JSON, which has no infinity."""
    return float(text) if math.isfinite(float(text)) else text


def _too_deep(value: object, room: int) -> bool:
    inside = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return room < 0 or any(_too_deep(item, room - 1) for item in inside)


def _row(number: int, entry: dict[str, Any]) -> Row:
    cells, others, fault = dict[str, str](), dict[str, object](), None
    for key, value in entry.items():
        name = column(key)
        if name == "speaker" and isinstance(value, dict):
            value = [f"{face}={source}" for face, source in value.items()]
        elif name == "retake" and isinstance(value, list) and all(isinstance(time, int | float) for time in value):
            value = "-".join(map(str, value))
        parts = value if isinstance(value, list) and name in _JOINERS else [value]
        if name is None:
            others[key] = value
        elif name in cells:
            fault = f"{spelt(name)} is given twice. Keep one."
        elif any(isinstance(part, dict | list) for part in parts):
            fault = f"{spelt(name)} cannot be a list or an object. Give what you would type after --{spelt(name)}."
        elif text := _JOINERS.get(name, "").join(str(part).strip() for part in parts if part is not None):
            cells[name] = text
    return Row(number, cells, others, fault, tuple(entry))
