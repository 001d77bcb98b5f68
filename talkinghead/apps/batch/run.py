"""A whole batch: read, claim, skip or check, and only then make."""

import itertools
import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from concurrent.futures import as_completed
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from talkinghead.apps.batch.checks import Checker
from talkinghead.apps.batch.columns import column, notice_of_newer, notices_on
from talkinghead.apps.batch.engine import Outcome, Settings, cause, face_key
from talkinghead.apps.batch.fingerprints import output_digests, with_digests
from talkinghead.apps.batch.folder import check_folder, check_place, holding, land
from talkinghead.apps.batch.job import RowJob, paths_of, read_inputs, read_job
from talkinghead.apps.batch.joblist import read_rows
from talkinghead.apps.batch.ledger import Ledger, Standing, TakenError
from talkinghead.apps.batch.names import REPORT, Claims
from talkinghead.apps.batch.placeholders import Placeholders, wanted_by
from talkinghead.apps.batch.report import Line, Report, own_columns, save
from talkinghead.apps.batch.workers import Workers
from talkinghead.apps.runner import Runner
from talkinghead.core.errors import InputError
from talkinghead.core.names import shown
from talkinghead.core.options import spelt

# The report is rewritten whole. Waiting 50 times as long as that took keeps a batch's time linear in its rows.
_REPORT_PAUSE = 50

Say = Callable[[str, bool], None]  # takes a line for the user, and whether it tells of a failure


class Batch:
    def __init__(self, source: Path, out: Path, defaults: Mapping[str, str], settings: Settings, say: Say) -> None:
        """`source` is the job list, and `defaults` the text of the flags that stand for its empty cells."""
        self._source, self._out, self._defaults, self._say = source, out, defaults, say
        self._rows = read_rows(source, wanted_by(defaults))
        self._identity = settings.identity()
        self.report = Report({row.number: Line(row.number, columns=row.others) for row in self._rows}, [])
        check_folder(out)
        self._used = dict.fromkeys(name for row in self._rows for name in row.cells)
        for heading in sorted(own_columns(out)):
            if (flag := column(heading)) and flag in self._used:
                raise InputError(
                    f"column {shown(heading)} was your own when {out / REPORT} was written, and now sets "
                    f"--{spelt(flag)}. Rename it, such as to my_{spelt(flag)}, or delete that report to use the flag."
                )

    def notice(self, text: str) -> None:
        self.report.notices.append(text)
        self._say(f"Note: {text}", False)

    def dry_run(self) -> None:
        """Writes nothing in the batch's folder."""
        with tempfile.TemporaryDirectory(prefix="talkinghead-") as scratch:
            self._plan(Path(scratch))

    def run(self, workers: Workers) -> None:
        with holding(self._out) as work:
            jobs = self._plan(work)
            due = self._write_report(work)
            if not jobs:
                return
            try:
                with workers.started(len(jobs)) as at_once, closing(Runner(at_once)) as runner:
                    folders = {job: work / f"row-{job.row}" for job in jobs}
                    futures = {runner.submit(partial(workers.make, job, folders[job])).future: job for job in jobs}
                    for count, future in enumerate(as_completed(futures) if at_once else futures, 1):
                        if not at_once:
                            runner.run_next()
                        job = futures[future]
                        self._settle(job, future.result(), folders[job], f"{count} of {len(jobs)}")
                        if time.monotonic() > due:
                            due = self._write_report(work)
            finally:
                self._write_report(work)

    def _plan(self, scratch: Path) -> list[RowJob]:
        """The jobs to make, with those of one face together."""
        self._ledger = Ledger(self._out, self._source, self._identity)
        others = (name for row in self._rows for name in row.others)
        for text in filter(None, [notice_of_newer(self._used), *notices_on(others)]):
            self.notice(text)
        claims, checker, by_face = Claims(self._out), Checker(scratch), dict[Hashable, list[RowJob]]()
        for job in self._claimed(claims, checker):
            with self._answering_for(job.row) as line:
                try:
                    job = with_digests(job)
                except InputError:
                    checker.check(job)  # whose message knows what the file is for
                    raise
                job, standing = self._placed(job, claims)
                line.output, line.exports, line.thumbnail = job.output, job.written_exports, job.thumbnail
                if standing.result is None:
                    checker.check(job)
                    for name in job.outputs:
                        check_place(self._out, name)
                    by_face.setdefault(face_key(job), []).append(job)
                else:
                    line.status, line.result = "skipped", self._telling(standing, standing.result)
                    if standing.changed:
                        self._say(f"Note: row {job.row}: {line.result['notices'][-1]}", False)
        self._say("Checked: {pending} to make, {skipped} unchanged, {failed} bad.".format(**self.report.counts), False)
        return [job for jobs in by_face.values() for job in jobs]

    def _claimed(self, claims: Claims, checker: Checker) -> list[RowJob]:
        """The rows that can be read, and whose outputs are no input and no earlier row's."""
        placeholders = Placeholders(self._rows)
        rows = [placeholders.fill(row, self._defaults) for row in self._rows]
        inputs, jobs = {row.number: read_inputs(row, flags, self._source.parent) for row, flags in rows}, []
        claims.protect(self._source, "the job list")
        for number, named in inputs.items():
            for path in paths_of(named).values():
                claims.protect(path, f"an input of row {number}")
        for row, flags in rows:
            with self._answering_for(row.number) as line:
                job = read_job(row, flags, inputs[row.number], checker.usual_suffix)
                line.output, line.exports, line.thumbnail = job.output, job.written_exports, job.thumbnail
                claims.claim(row.number, job.outputs)
                jobs.append(job)
        return jobs

    def _placed(self, usual: RowJob, claims: Claims) -> tuple[RowJob, Standing]:
        """Where a default name is taken, the row gets the first numbered one that is free, or its own from before."""
        job, numbers = usual, itertools.count(2)
        while True:
            try:
                standing = self._ledger.review(job)
                break
            except TakenError as error:
                if error.name not in job.unnamed:
                    raise
            while not claims.are_free((job := usual.numbered(next(numbers))).unnamed):
                pass
        if job is not usual:
            claims.claim(job.row, job.unnamed)
        return job, standing

    def _settle(self, job: RowJob, outcome: Outcome, made: Path, count: str) -> None:
        with self._answering_for(job.row) as line:
            if outcome.error is not None:
                raise InputError(outcome.error)
            for name in job.outputs:
                check_place(self._out, name)
            # Again, since files may have been changed or added while the row waited.
            standing, digests = self._ledger.review(job), output_digests(made, job.outputs)
            self._ledger.add(job, digests, outcome.result)
            land(made, self._out, [name for name in digests if name not in standing.changed], standing.replaceable)
            line.status, line.result = "done", self._telling(standing, outcome.result)
        shutil.rmtree(made, ignore_errors=True)
        if line.status == "done":
            for text in line.result["notices"]:
                self._say(f"Note: row {job.row}: {text}", False)
            self._say(f"Wrote {self._out / job.outputs[0]} (row {job.row}; {count})", False)

    def _telling(self, standing: Standing, result: dict[str, Any]) -> dict[str, Any]:
        if not standing.changed:
            return result
        names = ", ".join(standing.changed[:3]) + ", ..." * (len(standing.changed) > 3)
        notice = f"kept your changes to {names}. Delete a file to have it made again."
        return result | {"notices": [*result["notices"], notice]}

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
            self._say(f"talk: row {row}: {line.error}", True)

    def _write_report(self, work: Path) -> float:
        """Gives the time from which it may be written again."""
        start = time.monotonic()
        if kept := save(self.report, self._out, self._ledger.source, work):
            self._say(f"Note: the report that was there is now {kept}.", False)
        return start + _REPORT_PAUSE * (time.monotonic() - start)
