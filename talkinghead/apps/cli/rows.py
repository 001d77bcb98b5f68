"""A batch's progress on standard error: a line for each row."""

from pathlib import Path

from talkinghead.apps.batch.report import Line, Report
from talkinghead.apps.batch.run import Watcher
from talkinghead.apps.cli.console import say


class RowConsole(Watcher):
    def __init__(self, out: Path, quiet: bool) -> None:
        self._out, self._quiet = out, quiet
        self._settled = self._pending = 0

    def notice(self, text: str) -> None:
        self._remark(f"Note: {text}")

    def checked(self, report: Report) -> None:
        counts = report.counts
        self._settled, self._pending = 0, counts["pending"]
        self._remark(f"Checked: {self._pending} to make, {counts['skipped']} unchanged, {counts['failed']} bad.")

    def settled(self, line: Line) -> None:
        self._settled += 1
        if line.status == "failed":
            say(f"talk: row {line.row}: {line.error}")
            return
        for text in line.result["notices"]:
            self.notice(f"row {line.row}: {text}")
        written = self._out / (line.output or line.exports[0])
        self._remark(f"Wrote {written} (row {line.row}; {self._settled} of {self._pending})")

    def _remark(self, text: str) -> None:
        if not self._quiet:
            say(text)
