"""report.json: each row's result, or the cause of its failure."""

import itertools
import json
import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, get_args

from talkinghead.apps.batch.fingerprints import digest
from talkinghead.apps.batch.names import PRIVATE, REPORT
from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version
from talkinghead.core.files.paths import naming, replacing

FORMAT, VERSION = "talkinghead.batch-report", 1

Status = Literal["done", "skipped", "failed", "pending"]


@dataclass
class Line:
    row: int
    status: Status = "pending"
    error: str | None = None
    output: str | None = None
    exports: tuple[str, ...] = ()
    thumbnail: str | None = None
    result: dict[str, Any] = field(default_factory=dict)  # the other fields of `talk --json`
    columns: dict[str, object] = field(default_factory=dict)

    def as_json(self) -> dict[str, Any]:
        left_out = ("result",) if self.thumbnail else ("result", "thumbnail")
        return {name: value for name, value in vars(self).items() if name not in left_out} | self.result


@dataclass
class Report:
    lines: dict[int, Line]  # by row
    notices: list[str]

    @property
    def counts(self) -> dict[str, int]:
        counts = Counter(line.status for line in self.lines.values())
        return {status: counts[status] for status in get_args(Status)}

    def text(self) -> str:
        """JSON with a row on each line, for grep and diff."""
        head = json.dumps({"format": FORMAT, "version": VERSION, "counts": self.counts, "notices": self.notices})
        rows = ",\n".join(json.dumps(line.as_json()) for line in self.lines.values())
        return f'{head[:-1]}, "rows": [\n{rows}\n]}}\n'


def check_replaceable(path: Path) -> None:
    """Refuses to replace a file that is not a report of ours."""
    if not path.exists():
        return
    start = ""
    if path.is_file():
        with path.open(encoding="ascii", errors="replace") as file:
            start = file.read(4096)
        if not start:
            return
    if f'"{FORMAT}"' not in start:
        raise InputError(f"{path}: this is not a batch's report, and would be replaced. Move it, or change --out.")
    if version := re.search(r'"version":\s*(\d{1,9})', start):
        with naming(path):
            check_version(int(version[1]), VERSION, "report")


def own_columns(out: Path) -> set[str]:
    """The columns that the report in that folder shows as the user's own."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):  # there is none, or it was edited
        return {str(name) for row in json.loads((out / REPORT).read_bytes())["rows"] for name in row["columns"]}
    return set()


def save(report: Report, out: Path, source: str, work: Path) -> Path | None:
    """A report of another list, or one that was changed, is kept under the name that is returned."""
    path, stamp, text, kept = out / REPORT, out / PRIVATE / "report.digest", report.text(), None
    older = path.read_text("ascii", "replace") if path.is_file() else ""
    if older and not (stamp.is_file() and stamp.read_text("ascii", "replace") == digest([source, older])):
        names = (out / f"report.earlier-{number}.json" for number in itertools.count(1))
        kept = path.rename(next(name for name in names if not os.path.lexists(name)))
    with replacing(work / REPORT) as scratch:
        scratch.write_text(text, "ascii")
    (work / REPORT).replace(path)  # A link there is replaced and not followed.
    stamp.write_text(digest([source, text]), "ascii")
    return kept
