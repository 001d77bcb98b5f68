"""Reads cues from a file or from Python's lists and dicts, and an emotion from its flag."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from talkinghead.core.directing import document
from talkinghead.core.directing.cues import PAIRS, Cue, EmotionCue, GestureCue, KeyCue
from talkinghead.core.directing.document import Node
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.errors import InputError
from talkinghead.core.files.jsonfile import check_version
from talkinghead.core.files.paths import StrPath, naming
from talkinghead.core.files.text import read_text
from talkinghead.core.names import find, folded, shown
from talkinghead.core.take.curves import CURVES

FORMAT, VERSION = "talkinghead.cues", 1
MAX_BYTES, MAX_CUES = 1_000_000, 5000
ACTIONS = ("emotion", "do", "pose")
FIELDS = ("at", "on", "until", "strength", *ACTIONS)
EXAMPLE = "{at: 1.2, do: nod}"
_NOTHING = ("", "~", "null")
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?")
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,2}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d+)?)")
_SECONDS = {"ms": 0.001, "s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1, "min": 60}
_SHARE = {"%": 0.01}
_DEGREES = {"°": 1.0, "deg": 1.0}

CueSource = StrPath | Mapping[str, Any] | Sequence[Mapping[str, Any] | Cue]


def parse_emotion(text: str) -> EmotionCue:
    """From NAME or NAME:STRENGTH."""
    if not isinstance(text, str):
        raise InputError(f"the emotion must be a name such as 'happy' or 'sad:0.5', not {shown(text)}.")
    name, colon, strength = text.partition(":")
    return EmotionCue(name, strength=_number(strength, "the emotion's strength", _SHARE) if colon else 1)


def read_cues(source: CueSource) -> list[Cue]:
    """The cues in a YAML or JSON file, or in the same structure as Python values, which may hold `Cue`s too."""
    if isinstance(source, str | os.PathLike):
        text = read_text(source, max_bytes=MAX_BYTES, what="cue file")
        with naming(str(source)):
            return [replace(cue, origin=f"{source}: {cue.origin}") for cue in parse_cues(text)]
    return _cues(source)


def parse_cues(text: str) -> list[Cue]:
    """The cues in the text of a cue file."""
    if len(text) > MAX_BYTES:
        raise InputError(f"the cues are longer than the limit of {MAX_BYTES:,} characters. Give fewer.")
    return _cues(document.parse(text))


def _opened(item: object, where: str) -> tuple[Any, str]:
    """A value from a file or from Python, and the best name for its place."""
    return (item.value, f"line {item.line}") if isinstance(item, Node) else (item, where)


def _fields(entries: Mapping[Any, Any], known: Sequence[str], what: str, around: str) -> dict[str, tuple[Any, str]]:
    fields = {}
    for key, item in entries.items():
        value, where = _opened(item, around)
        with naming(where):
            if (name := find("on" if key is True else str(key), known, what)) in fields:  # YAML 1.1 reads it so
                raise InputError(f"{name!r} is given twice. Keep one.")
        fields[name] = value, where
    return fields


def _cues(source: object) -> list[Cue]:
    entries, where = _opened(source, "cues")
    if isinstance(entries, Mapping):
        if any(folded(str(key)) in ACTIONS for key in entries):
            return _cue(source, "cue 1")
        # The version comes first: a newer file may well have fields that we do not know.
        for key in entries:
            if folded(str(key)) == "version":
                _check_version(*_opened(entries[key], where))
        fields = _fields(entries, ("cues", "version", "format"), "field", where)
        if fields.get("format", (FORMAT,))[0] != FORMAT:
            raise InputError(f"{fields['format'][1]}: not a cue file. Its format must be {FORMAT!r}, or left out.")
        entries, where = fields.get("cues", (None, where))
        if entries == "":
            return []
    if not isinstance(entries, list | tuple):
        raise InputError(f"{where}: no list of cues. Write 'cues:', and below it lines such as '- {EXAMPLE}'.")
    if len(entries) > MAX_CUES:
        raise InputError(f"{len(entries):,} cues are more than the limit of {MAX_CUES:,}. Split the job into parts.")
    return [cue for index, entry in enumerate(entries, 1) for cue in _cue(entry, f"cue {index}")]


def _check_version(value: object, where: str) -> None:
    with naming(where):
        check_version(_number(value, "the version", {}, f"a number such as {VERSION}"), VERSION, "cue file")


def _cue(item: object, place: str) -> list[Cue]:
    """One entry's cues: it may ask for an emotion, a gesture and a pose at once."""
    if isinstance(item, Cue):
        return [item]
    entry, place = _opened(item, place)
    if isinstance(entry, str) and not entry:
        return []
    if not isinstance(entry, Mapping):
        raise InputError(f"{place}: not a cue. Write it like {EXAMPLE}.")
    fields = _fields(entry, FIELDS, "field", place)
    fields = {name: (value, where) for name, (value, where) in fields.items() if not _is_nothing(value)}
    if not fields.keys() & ACTIONS:
        raise InputError(f"{place}: the cue asks for nothing. Add 'emotion', 'do' or 'pose', as in {EXAMPLE}.")
    if not fields.keys() & {"at", "on"} and fields.keys() & {"do", "pose"}:
        raise InputError(f"{place}: the cue has no time. Add 'at', as in {EXAMPLE}, or 'on' and a word.")
    if fields.keys() >= {"at", "on"}:
        raise InputError(f"{place}: 'at' and 'on' each give the time. Keep one.")
    timing: dict[str, Any] = {"origin": place}
    actions: list[tuple[type[Cue], Any]] = []
    for name, (value, where) in fields.items():
        if name == "pose":
            actions.append((KeyCue, _pose(value, where)))
            continue
        with naming(where):
            if name == "strength":
                timing[name] = _number(value, name, _SHARE)
            elif name == "on":
                timing[name] = _text(value, name)
            elif name not in ACTIONS:
                timing[name] = _time(value, repr(name))
            elif name == "do":
                actions.append((GestureCue, _gesture(_text(value, name))))
            else:
                emotion = parse_emotion(_text(value, name))
                actions.append((EmotionCue, emotion.name))
                if ":" in value:
                    if "strength" in fields:
                        raise InputError("the strength is given twice. Keep one.")
                    timing["strength"] = emotion.strength
    with naming(place):
        return [kind(what, **timing) for kind, what in actions]


def _is_nothing(value: object) -> bool:
    return value is None or (isinstance(value, str) and value.lower() in _NOTHING)


def _text(value: object, field: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{field!r} takes one name. Write a cue for each, like {EXAMPLE}.")
    return value


def _gesture(name: str) -> str:
    if folded(name) in EMOTIONS:
        raise InputError(f"{shown(name)} is an emotion, not a gesture. Write 'emotion: {folded(name)}'.")
    return find(name, GESTURES, "gesture")


def _pose(entries: object, place: str) -> dict[str, float]:
    if not isinstance(entries, Mapping):
        raise InputError(f"{place}: a pose names curves and their values, such as {{headYaw: 8}}.")
    pose = {}
    for name, (value, where) in _fields(entries, CURVES + PAIRS, "curve", place).items():
        with naming(where):
            pose[name] = _number(value, name, _DEGREES if name.startswith("head") else _SHARE)
            KeyCue({name: pose[name]})  # refuses a value out of range, while its own line is known
    return pose


def _time(value: object, what: str) -> float:
    if isinstance(value, str) and (clock := _CLOCK.fullmatch(value.strip())):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    return _number(value, what, _SECONDS, "a time such as 1.5, 1.5s or 0:03")


def _number(value: object, what: str, units: Mapping[str, float], wanted: str = "a number such as 0.5") -> float:
    if isinstance(value, list | tuple | Mapping):  # never printed: aliases can make it enormous
        raise InputError(f"{what} must be {wanted}, not a list.")
    text = "inf" if isinstance(value, int) and abs(value) > 1e18 else str(value).strip().lower()
    number = _NUMBER.match(text)
    if not number or (unit := text[number.end() :].strip()) not in (*units, ""):
        raise InputError(f"{what} must be {wanted}, not {shown(text)}.")
    if _THOUSANDS.fullmatch(number[0]):
        raise InputError(f"{what} is {shown(text)}, which could be thousands or a decimal. Write it without a comma.")
    return float(number[0].replace(",", ".")) * units.get(unit, 1)
