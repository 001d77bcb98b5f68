"""A whole batch: read, claim, skip or check, and only then make."""

import shutil
import tempfile
import time
from collections.abc import Hashable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict
from pathlib import Path

from talkinghead.apps.batch.checks import Checker
from talkinghead.apps.batch.columns import notices_on
from talkinghead.apps.batch.engine import Outcome, Runner, Settings, cause, face_key, folder_of
from talkinghead.apps.batch.fingerprints import Fingerprints, output_digest, recipe
from talkinghead.apps.batch.folder import LEDGER, check_folder, holding, land, write_whole
from talkinghead.apps.batch.job import RowJob, paths_of, read_inputs, read_job
from talkinghead.apps.batch.ledger import Entry, Ledger
from talkinghead.apps.batch.names import REPORT, Claims, place
from talkinghead.apps.batch.report import Line, Report
from talkinghead.apps.batch.row import Row
from talkinghead.core.errors import InputError

# The report is rewritten whole. Waiting 50 times as long as that took keeps a batch's time linear in its rows.
_REPORT_PAUSE = 50


class Watcher:
    """Ignores everything. A front end overrides what it shows."""

    def notice(self, text: str) -> None:
        """About the batch as a whole."""

    def checked(self, report: Report) -> None:
        """Every row has failed, is skipped or is pending."""

    def settled(self, line: Line) -> None:
        """A row has failed or is done."""


class Batch:
    def __init__(
        self,
        source: Path,
        rows: list[Row],
        out: Path,
        defaults: Mapping[str, str],
        settings: Settings,
        watcher: Watcher,
    ) -> None:
        """`rows` are those of the file `source`, and `defaults` the text of the flags that stand for empty cells."""
        self._source, self._rows, self._out, self._defaults, self._watcher = source, rows, out, defaults, watcher
        self._identity, self._fingerprints = asdict(settings.identity()), Fingerprints()
        self.report = Report({row.number: Line(row.number, columns=row.others) for row in rows}, [])
        check_folder(out)

    def notice(self, text: str) -> None:
        self.report.notices.append(text)
        self._watcher.notice(text)

    def dry_run(self) -> None:
        """Writes nothing in the batch's folder."""
        with tempfile.TemporaryDirectory(prefix="talkinghead-") as scratch:
            self._plan(Ledger(self._out / LEDGER), Path(scratch))

    def run(self, runner: Runner) -> None:
        with holding(self._out) as work:
            ledger = Ledger(self._out / LEDGER)
            write_whole(self._out / LEDGER, ledger.text(), work)
            jobs = self._plan(ledger, work)
            due = self._write_report(work)
            if not jobs:
                return
            try:
                with closing(runner(jobs, work)) as outcomes:
                    for job, outcome in outcomes:
                        self._settle(job, outcome, ledger, folder_of(job, work))
                        if time.monotonic() > due:
                            due = self._write_report(work)
            finally:
                self._write_report(work)

    def _plan(self, ledger: Ledger, scratch: Path) -> list[RowJob]:
        """The jobs to make, with those of one face together."""
        for text in notices_on(name for row in self._rows for name in row.others):
            self.notice(text)
        inputs = {row.number: read_inputs(row, self._defaults, self._source.parent) for row in self._rows}
        claims, checker, by_face = Claims(self._out), Checker(self._out, scratch), dict[Hashable, list[RowJob]]()
        claims.protect(self._source, "the job list")
        for number, named in inputs.items():
            for path in paths_of(named).values():
                claims.protect(path, f"an input of row {number}")
        for row in self._rows:
            with self._answering_for(row.number) as line:
                job = read_job(row, self._defaults, inputs[row.number])
                line.output, line.exports = job.output, job.exports
                claims.claim(row.number, job.outputs)
                if (entry := ledger.find(job.outputs)) and self._is_current(job, entry):
                    line.status, line.result = "skipped", entry.result
                else:
                    checker.check(job)
                    job = self._fingerprints.taken(job)
                    by_face.setdefault(face_key(job), []).append(job)
        self._watcher.checked(self.report)
        return [job for jobs in by_face.values() for job in jobs]

    def _is_current(self, job: RowJob, entry: Entry) -> bool:
        with suppress(InputError, OSError):
            return entry.recipe == recipe(self._fingerprints.taken(job), self._identity) and all(
                output_digest(place(self._out, name)) == digest for name, digest in entry.outputs.items()
            )
        return False

    def _settle(self, job: RowJob, outcome: Outcome, ledger: Ledger, made: Path) -> None:
        with self._answering_for(job.row) as line:
            if outcome.error is not None:
                raise InputError(outcome.error)
            digests = land(made, self._out, job.outputs)
            if self._fingerprints.still_hold(job):
                ledger.add(Entry(recipe(job, self._identity), digests, outcome.result))
            line.status, line.result = "done", outcome.result
        shutil.rmtree(made, ignore_errors=True)
        if line.status == "done":
            self._watcher.settled(line)

    @contextmanager
    def _answering_for(self, row: int) -> Iterator[Line]:
        """What goes wrong in the block fails this row alone."""
        line = self.report.lines[row]
        try:
            yield line
        except ImportError:
            raise
        except Exception as error:
            line.status, line.error = "failed", cause(error)
            self._watcher.settled(line)

    def _write_report(self, work: Path) -> float:
        """Gives the time from which it may be written again."""
        start = time.monotonic()
        write_whole(self._out / REPORT, self.report.text(), work)
        return start + _REPORT_PAUSE * (time.monotonic() - start)
