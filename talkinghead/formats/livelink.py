"""The CSV of Epic's Live Link Face app: 52 ARKit shapes, then the angles of the head and eyes in radians."""

import csv
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path

import numpy as np

from talkinghead.core.errors import InputError
from talkinghead.core.files.paths import StrPath, check_input, naming
from talkinghead.core.files.text import lines_of, read_pieces
from talkinghead.core.take.curves import SHAPES
from talkinghead.core.take.motion import Motion
from talkinghead.formats import timecode

MAX_HOURS = 4
MAX_MEGABYTES = 800  # the app writes 180 MB an hour
MAX_LINES, MAX_LINE_CHARACTERS = 2_000_000, 20_000
# The app documents none of what follows. Its captures show it, and docs/export.md gives the figures.
HEAD_SIGNS = {"headYaw": 1, "headPitch": -1, "headRoll": 1}
EYE_ANGLES = tuple(f"{side}Eye{turn}" for side in ("left", "right") for turn in ("Yaw", "Pitch", "Roll"))
EYE_RADIANS = (0.6, 0.5)  # an eye's yaw and pitch with an eyeLook shape at 1
CURVES = (*SHAPES, *HEAD_SIGNS)
COLUMNS = (*CURVES, *EYE_ANGLES)
HEADER = ("Timecode", "BlendShapeCount", *(name[0].upper() + name[1:] for name in COLUMNS))
# A row has the order of a packet, and the header calls these four values by the other side's name.
MISNAMED = {"jawRight": "jawLeft", "jawLeft": "jawRight", "mouthRight": "mouthLeft", "mouthLeft": "mouthRight"}
# The shapes that a positive yaw or pitch goes with, then their opposites. They are the other eye's.
GAZE = {
    "leftEyeYaw": ("eyeLookOutRight", "eyeLookInRight"),
    "leftEyePitch": ("eyeLookDownRight", "eyeLookUpRight"),
    "rightEyeYaw": ("eyeLookInLeft", "eyeLookOutLeft"),
    "rightEyePitch": ("eyeLookDownLeft", "eyeLookUpLeft"),
}
# Marks each row of our exports, since importers take no further column. Half a degree of roll does not show on a
# round iris, and outlasts a spreadsheet that rounds to two decimals.
MARK = {"leftEyeRoll": 0.01, "rightEyeRoll": -0.01}
REST_PERCENTILE = 20  # even in steady speech, each shape is at rest for this much of the time
# The most that resting faces show in captures, by the start of a shape's name. Twice that is a held expression.
MAX_REST = {"mouthSmile": 0.1, "mouthDimple": 0.12, "cheekSquint": 0.12, "browDown": 0.5, "eye": 0.5, "": 0.25}
MAX_VALUE = 4  # shapes overshoot 1 a little, and angles stay within pi
_BLOCK_ROWS = 4096
_ROUNDING_SECONDS = 2  # a take is as long as its recording, rounded up to a frame
_HEADER_WITHIN = 1000  # lines
_TIMECODE = re.compile(r"^(?!# ).*?(?<![a-z])time ?code", re.IGNORECASE)
_TOO_LONG = f"longer than the limit of {MAX_HOURS} hours. Split the take into parts."

Columns = dict[str, np.ndarray]


def write(path: Path, motion: Motion) -> None:
    """60 rows a second in the app's own order, since some importers look at neither timecodes nor header."""
    curves = motion.resample(timecode.BASE).matrix(CURVES)
    mark = [MARK.get(name, 0) for name in COLUMNS]
    spelling = f"%s,{len(COLUMNS)}" + ",%.5f" * len(COLUMNS) + "\n"
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(",".join(HEADER) + "\n")
        for first in range(0, len(curves), _BLOCK_ROWS):
            rows = as_values(curves[first : first + _BLOCK_ROWS]).round(5) + mark  # adding 0 turns -0 into 0
            for frame, row in enumerate(rows.tolist(), first):
                file.write(spelling % (timecode.spell(frame), *row))


def as_values(curves: np.ndarray) -> np.ndarray:
    """From (frames, CURVES) to the 61 values of each row or packet."""
    named = dict(zip(CURVES, curves.astype(float).T, strict=True))
    values = {name: named[MISNAMED.get(name, name)].clip(0, 1) for name in SHAPES}
    values |= {name: sign * np.radians((named[name] + 180) % 360 - 180) for name, sign in HEAD_SIGNS.items()}
    for (angle, (toward, away)), radians in zip(GAZE.items(), 2 * EYE_RADIANS, strict=True):
        values[angle] = radians * (values[toward] - values[away])
    return np.column_stack([values.get(name, np.zeros(len(curves))) for name in COLUMNS])


def read(path: StrPath, notices: list[str]) -> Motion:
    """A take at the file's own rate, with gaps bridged and a performer's resting face taken away."""
    source, remarks = check_input(path), list[str]()
    text = partial(read_pieces, source, max_bytes=MAX_MEGABYTES * 1_000_000, what="Live Link Face CSV")
    with naming(source), closing(text()) as skimmed, closing(text()) as pieces:
        _check_length(skimmed)
        motion = _motion(*_table(chain.from_iterable(lines_of(pieces, MAX_LINE_CHARACTERS)), remarks), remarks)
    notices += [f"{source}: {remark}" for remark in remarks]
    return motion


def _check_length(pieces: Iterable[str]) -> None:
    """From the first and last timecode of each piece: reading all rows takes twenty times as long."""
    lines, clocks, end = 0, list[int](), ""
    for piece in pieces:
        if (lines := lines + piece.count("\n")) > MAX_LINES:
            raise InputError(f"more than the limit of {MAX_LINES:,} lines. Split the take into parts.")
        end = (end + piece)[-MAX_LINE_CHARACTERS:]
        clocks += timecode.whole_seconds(piece[:MAX_LINE_CHARACTERS])[:1] + timecode.whole_seconds(end)[-1:]
        steps = np.diff(clocks) % timecode.DAY
        # Rows that are out of order have a message of their own.
        onward = (steps < timecode.DAY / 2).all() and steps.sum() < lines * timecode.MAX_JUMP_SECONDS
        if onward and lines > _BLOCK_ROWS and steps.sum() > MAX_HOURS * 3600 + _ROUNDING_SECONDS:
            raise InputError(_TOO_LONG)


def _motion(clock: np.ndarray, rate: int, seen: np.ndarray, columns: Columns, remarks: list[str]) -> Motion:
    times, frames = clock - clock[0], clock * timecode.BASE
    if times[-1] > MAX_HOURS * 3600 + _ROUNDING_SECONDS:
        raise InputError(_TOO_LONG)
    rolls = {name: columns[name] for name in MARK if name in columns}
    marked = bool(rolls) and all(np.allclose(roll, MARK[name]) for name, roll in rolls.items())
    # Version 0.1 wrote each shape under its own name, and the head's yaw with the other sign. Its eyes never roll, and
    # its clock counts whole frames from zero. A phone's eyes always roll a little, and its clock tells the time of day.
    unmarked = clock[0] < 3600 and np.abs(frames - frames.round()).max() < 5e-4 and not np.any([*rolls.values()])
    sides, signs = ({}, HEAD_SIGNS | {"headYaw": -1}) if unmarked else (MISNAMED, HEAD_SIGNS)
    curves = {sides.get(name, name): columns[name].clip(0, 1) for name in SHAPES if name in columns}
    curves |= {name: sign * np.degrees(columns[name]) for name, sign in signs.items() if name in columns}
    if not marked and not unmarked:  # our exports have no resting face to subtract
        curves = _from_rest(curves)
        remarks.append("the performer's resting face, gaze and pose were subtracted.")
    if lost := np.count_nonzero(~seen):
        remarks.append(f"{lost} of {len(times)} rows have no face or are cut short, and were bridged.")
    frames, places = np.arange(round(times[-1] * rate) + 1), (times[seen] * rate).round(4)
    return Motion(rate, {name: np.interp(frames, places, curve).astype("f4") for name, curve in curves.items()})


def _from_rest(curves: Columns) -> Columns:
    rested = {}
    for name, curve in curves.items():
        if name in HEAD_SIGNS:
            rested[name] = curve - np.median(curve)
        else:
            most = next(most for start, most in MAX_REST.items() if name.startswith(start))
            lowest = float(np.percentile(curve, REST_PERCENTILE))
            rest = max(0, min(lowest, 2 * most - lowest))
            rested[name] = ((curve - rest) / (1 - rest)).clip(0, 1)  # so that a blink still closes
    # Performers look at a script or a partner, and seldom at the phone: their usual gaze becomes straight ahead.
    for toward, away in GAZE.values():
        if toward in curves and away in curves:
            look = curves[toward] - curves[away]
            look -= np.median(look)
            rested[toward], rested[away] = look.clip(0, 1), (-look).clip(0, 1)
    return rested


def _table(text: Iterable[str], remarks: list[str]) -> tuple[np.ndarray, int, np.ndarray, Columns]:
    """The time of each row, their rate, whether each has a face, and the columns of those that have one."""
    rows = _rows(text)
    _, header = next(rows)
    places = _places(header, remarks)
    clock, count = places.pop("Timecode"), places.pop("BlendShapeCount", None)
    names, short = [HEADER[2 + COLUMNS.index(name)] for name in places], ""
    lines, timecodes, seen, values = [], [], [], array("f")
    for line, cells in rows:
        if cells == header:  # joined files
            continue
        if "".join(cells[len(header) :]).strip():
            raise InputError(
                f"line {line}: {len(cells)} cells under a header of {len(header)}. "
                "With decimal commas, part the cells with semicolons."
            )
        cells += [""] * (len(header) - len(cells))
        given = [cells[place] for place in places.values()]
        faceless = count is not None and _number(cells[count]) == 0
        numbers = [] if faceless else _numbers(given, names, line)
        if len(numbers) == len(names):
            values.extend(numbers)
        elif numbers:
            short = short or f"line {line}: {names[len(numbers)]} is empty. Fill the column, or delete it."
        elif sum(map(bool, cells)) == 1:  # a recording that was cut off may end in the middle of a timecode
            continue
        lines.append(line)
        timecodes.append(cells[clock])
        seen.append(len(numbers) == len(names))
    if not values:
        raise InputError(short or "no row has a face. Record the take again, with the face in view.")
    columns = np.frombuffer(values, np.float32).reshape(-1, len(places)).T
    return *timecode.parse(timecodes, lines, remarks), np.array(seen), dict(zip(places, columns, strict=True))


def _rows(text: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
    """The number and cells of each line that holds any, from the header on."""
    lines = enumerate(text, 1)
    header = next((pair for pair in islice(lines, _HEADER_WITHIN) if _TIMECODE.search(pair[1])), None)
    if header is None:
        raise InputError("there is no Timecode column. Give the CSV that Live Link Face recorded, with its header.")
    delimiter = max(",;\t|", key=header[1].count)
    # A spreadsheet that expects another delimiter takes each line for one cell, and may quote it.
    quoted = re.fullmatch(r'("[^"]*")[,;\t\s]*', header[1])
    for number, line in chain([header], lines):
        if not line.strip(' \t,;"') or line.startswith("# "):
            continue
        line = line.strip(" \t,;")[1:-1] if quoted else line
        yield number, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _places(header: list[str], remarks: list[str]) -> dict[str, int]:
    """The column of each name that we know, from the left."""
    known = {name.lower(): name for name in (*HEADER[:2], *COLUMNS)}
    places: dict[str, int] = {}
    unknown = []
    for place, cell in enumerate(header):
        name = known.get(re.sub(r"[\W_]", "", cell).lower())
        if name in places:
            raise InputError(f"the column {cell.strip()!r} is given twice. Keep one.")
        if name:
            places[name] = place
        elif cell.strip():
            unknown.append(repr(cell.strip()[:40]))
    if "Timecode" not in places or not places.keys() & set(CURVES):
        raise InputError("the header lacks Timecode, or shapes such as JawOpen. Record in the app's ARKit mode.")
    if unknown:
        remarks.append(f"these columns are unknown and were left out: {_some(unknown)}.")
    if missing := [name for name in SHAPES if name not in places]:
        remarks.append(f"these shapes have no column and stay at 0: {_some(missing)}.")
    return places


def _some(names: list[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def _number(cell: str) -> float | None:
    text = cell.strip("=' \"\xa0").replace(",", ".").replace("\u2212", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return None


def _numbers(cells: list[str], names: list[str], line: int) -> list[float]:
    """Fewer than the names if the row ends early."""
    with suppress(ValueError):  # the quick way, for a row as the app writes it
        numbers = list(map(float, cells))
        if math.isfinite(sum(numbers)) and max(map(abs, numbers)) <= MAX_VALUE:
            return numbers
    filled = max((place + 1 for place, cell in enumerate(cells) if cell.strip(" -")), default=0)
    return [_checked(cell, f"line {line}: {name}") for name, cell in zip(names, cells[:filled], strict=False)]


def _checked(cell: str, where: str) -> float:
    if (number := _number(cell)) is None:
        shown = repr(cell.strip()[:40]) if cell.strip() else "empty"
        raise InputError(f"{where} is {shown}. Give a number, or delete the row.")
    if not math.isfinite(number):
        raise InputError(f"{where} is NaN or infinite. Give a number, or delete the row.")
    if abs(number) > MAX_VALUE:
        raise InputError(
            f"{where} is {number:g}, but shapes run from 0 to 1 and angles are in radians. "
            "If a spreadsheet dropped the decimal points, use the file as it was recorded."
        )
    return number
