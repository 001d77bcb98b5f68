"""What earlier runs made, and for which job. It decides what a run may skip, and what it may replace.

A file is replaced only if a batch made it for the same job, and nobody has changed it since.
"""

import json
import os
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from talkinghead.apps.batch.fingerprints import (
    Identity,
    digest,
    files_digest,
    output_digests,
    recipe,
    speech_digest,
    with_digests,
)
from talkinghead.apps.batch.job import RowJob
from talkinghead.apps.batch.names import LEDGER
from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version
from talkinghead.core.files.paths import naming
from talkinghead.core.speakers import speaker_face
from talkinghead.media.sequence import older_frames

FORMAT, VERSION = "talkinghead.batch-ledger", 1
_WEIGHTS_OF_0_1 = "ab51fbf0826936279d283817ea0f5a4a3506d447a483930ab70208188f8abdf4"
_CAPTIONS = (".srt", ".vtt", ".words.json")  # which depend on the speech alone


class TakenError(InputError):
    def __init__(self, out: Path, name: str, why: str) -> None:
        super().__init__(f"{out / name}: {why}, so it is not replaced. Move or delete it, or choose another name.")
        self.name = name


@dataclass(frozen=True)
class Entry:
    recipe: str
    outputs: dict[str, str]  # each file's digest
    result: dict[str, Any]
    # The entries of talkinghead 0.1 lack the rest.
    identity: dict[str, str] | None = None
    source: str | None = None  # the job list, from the batch's folder
    subject: str | None = None  # a digest of what a default name stands for
    speech: str | None = None  # a digest of what captions depend on


@dataclass(frozen=True)
class Standing:
    """What lies where a row's outputs go."""

    changed: list[str]  # by the user. These stay
    replaceable: list[str]
    result: dict[str, Any] | None  # if nothing needs to be made


class Ledger:
    def __init__(self, out: Path, source: Path, identity: Identity) -> None:
        self._out, self._path, self._identity = out, out / LEDGER, asdict(identity)
        self.source = self._relative(source)
        self._by_name: dict[str, Entry] = {}
        self._by_content: dict[tuple[str, str], Entry] = {}
        lines = self._path.read_bytes().splitlines() if self._path.is_file() else []
        for line in lines:
            # A kill may cut a line short, before its files have moved.
            with (
                naming(self._path),
                suppress(json.JSONDecodeError, UnicodeError, TypeError, AttributeError, RecursionError),
            ):
                fields = json.loads(line)
                if fields.get("format") == FORMAT:
                    check_version(fields.get("version"), VERSION, "ledger")
                else:
                    self._index(Entry(**fields))

    def review(self, job: RowJob) -> Standing:
        """Raises `TakenError` if the row's outputs would cost somebody a file."""
        present, now = output_digests(self._out, job.outputs), recipe(job, self._identity)
        frames = self._frames_of_0_1(job)
        changed, makers = list[str](), list[Entry]()
        for name, content in present.items():
            unchanged = self._by_content.get((name, content), None if name in job.written_exports else frames)
            if (maker := unchanged or self._by_name.get(name)) is None:
                raise TakenError(self._out, name, "no batch made this")
            if not makers or maker is not makers[-1]:
                is_same = self._is_same(maker, job)
                makers.append(maker)
            if not is_same and maker.source != self.source:
                raise TakenError(self._out, name, f"this was made for {maker.source or 'another job'}")
            if not is_same and name in job.unnamed and maker.subject != self._subject(job):
                raise TakenError(self._out, name, "this was made for another row")
            if not unchanged:
                if not is_same and not (name.lower().endswith(_CAPTIONS) and maker.speech == speech_digest(job)):
                    raise TakenError(self._out, name, "this was changed after it was made, and the row has changed too")
                changed.append(name)
        is_current = makers and all(maker.recipe == now and maker.outputs.keys() <= present.keys() for maker in makers)
        return Standing(changed, list(present.keys() - changed), makers[0].result if is_current else None)

    def add(self, job: RowJob, outputs: dict[str, str], result: dict[str, Any]) -> None:
        """Call it before the files move, so that a kill leaves none that the next run would take for a stranger's."""
        made_by = ""  # if an input has changed, it is unknown which content the row saw
        with suppress(InputError):
            made_by = recipe(job, self._identity) if with_digests(job).digests == job.digests else ""
        entry = Entry(made_by, outputs, result, self._identity, self.source, self._subject(job), speech_digest(job))
        with self._path.open("a", encoding="ascii") as file:
            head = "" if file.tell() else json.dumps({"format": FORMAT, "version": VERSION})
            file.write(f"{head}\n{json.dumps(asdict(entry))}")
            file.flush()
            os.fsync(file.fileno())

    def _index(self, entry: Entry) -> None:
        for name, content in entry.outputs.items():
            self._by_name[name] = self._by_content[name, content] = entry

    def _is_same(self, entry: Entry, job: RowJob) -> bool:
        """Whether it was this very job, in whichever list, and whatever code and weights made it."""
        older = [{"version": "0.1.0", "weights": weights} for weights in (_WEIGHTS_OF_0_1, self._identity["weights"])]
        return any(entry.recipe == recipe(job, maker) for maker in ([entry.identity] if entry.identity else older))

    def _frames_of_0_1(self, job: RowJob) -> Entry | None:
        """That version kept one digest for a whole folder."""
        if job.output and job.output.endswith("/") and job.output in self._by_name:
            return self._by_content.get((job.output, files_digest(older_frames(self._out / job.output))))
        return None

    def _subject(self, job: RowJob) -> str:
        shown = ("image", "video", "audio", "drive")
        named = [self._relative(path) for name, path in job.paths.items() if name in shown or speaker_face(name)]
        return digest([job.options.text, sorted(named)])

    def _relative(self, path: Path) -> str:
        """So that a project's folder can be moved."""
        with suppress(ValueError):  # on another drive
            return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(self._out))).as_posix()
        return os.path.realpath(path)
