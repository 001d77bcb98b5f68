"""What earlier runs made, so that a rerun can skip it. A line is appended as each row lands."""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from talkinghead.apps.batch.versions import check_version
from talkinghead.core.errors import InputError

FORMAT, VERSION = "talkinghead.batch-ledger", 1


@dataclass(frozen=True)
class Entry:
    recipe: str
    outputs: dict[str, str]  # each name's digest
    result: dict[str, Any]


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._entries: dict[frozenset[str], Entry] = {}
        lines = path.read_bytes().splitlines() if path.is_file() else []
        if lines and self._is_ours(lines[0]):
            for line in lines[1:]:
                # A kill may cut the last line short. Its row is then made again.
                with suppress(ValueError, TypeError, RecursionError):
                    entry = Entry(**json.loads(line))
                    if isinstance(entry.outputs, dict) and isinstance(entry.result, dict):
                        self._entries[frozenset(entry.outputs)] = entry

    def find(self, outputs: tuple[str, ...]) -> Entry | None:
        return self._entries.get(frozenset(outputs))

    def text(self) -> str:
        """The file without the lines that are damaged or outdated. It must be written so before any `add`."""
        lines = [{"format": FORMAT, "version": VERSION}, *map(asdict, self._entries.values())]
        return "".join(json.dumps(line) + "\n" for line in lines)

    def add(self, entry: Entry) -> None:
        with self._path.open("a", encoding="ascii") as file:
            file.write(json.dumps(asdict(entry)) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def _is_ours(self, first_line: bytes) -> bool:
        try:
            head = json.loads(first_line)
        except (ValueError, RecursionError):
            return False
        if not isinstance(head, dict) or head.get("format") != FORMAT:
            return False
        try:
            check_version(head.get("version"), VERSION, "ledger")
        except InputError as error:
            raise InputError(f"{self._path}: {error}") from None
        return True
