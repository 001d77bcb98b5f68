"""A job's files appear together, and a name that we chose never replaces anything."""

import filecmp
import itertools
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import move_all, scratch_name


class Outputs:
    """Files wait in hidden folders beside their places. Make one with `together`."""

    def __init__(self) -> None:
        self.waiting: dict[Path, Path] = {}  # by the name that each is meant for
        self.renamed: dict[Path, Path] = {}  # filled as they land
        self._ours: set[Path] = set()

    def add(self, path: Path, *, named: bool = True) -> Path:
        """Where to write what is meant for `path`. Unless the user `named` it, a file that is there stays."""
        place = Path(os.path.realpath(path)) if named else path  # a link keeps pointing where it did
        self.waiting[path] = place.with_name(scratch_name()) / path.name
        self.waiting[path].parent.mkdir()
        if not named:
            self._ours.add(path)
        return self.waiting[path]

    def land(self) -> None:
        """If that fails or is stopped, what was there is put back."""
        moves, claimed = list[tuple[Path, Path]](), list[Path]()
        try:
            for path, new in self.waiting.items():
                place = Path(os.path.realpath(path))
                if path in self._ours:
                    place = self.renamed[path] = _free_name(path, new)
                    if place.stat().st_size:  # it holds these bytes already
                        continue
                    claimed.append(place)
                elif place.exists():
                    shutil.copymode(place, new)
                    moves.append((place, new.with_name(scratch_name())))
                moves.append((new, place))
            move_all(moves)
        except BaseException:
            for place in claimed:
                place.unlink(missing_ok=True)
            raise


def _free_name(path: Path, new: Path) -> Path:
    """The first of NAME, NAME_2 and so on that is free, or that holds these very bytes from a run of the same job."""
    for number in itertools.count(1):
        place = path if number == 1 else path.with_stem(f"{path.stem}_{number}")
        try:
            place.touch(exist_ok=False)  # which claims it against a run beside this one
        except FileExistsError:
            if not place.is_file() or not filecmp.cmp(place, new, shallow=False):
                continue
        break
    return place


@contextmanager
def together() -> Iterator[Outputs]:
    """All of the files take their places if the block succeeds, and none if it does not."""
    outputs = Outputs()
    try:
        yield outputs
        outputs.land()
    except (InputError, OSError) as error:
        for path, new in outputs.waiting.items():
            if str(error).startswith(str(new)):  # a writer knows only the hidden name
                raise type(error)(str(error).replace(str(new), str(path))) from error
        raise
    finally:
        for new in outputs.waiting.values():
            shutil.rmtree(new.parent, ignore_errors=True)
