"""Rhubarb Lip Sync's mouth shapes, for animation that swaps drawings."""

import json
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.core.take.motion import Motion, Phoneme
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig

TICKS = 100  # in a second, since times have two decimals
REST = "X"
# A diphthong has two shapes.
SOUNDS = {
    "A": "P B M",
    "B": "CH D DH G IH IY JH K N NG R S SH T TH Y Z ZH",
    "C": "AE AH EH HH",
    "D": "AA",
    "E": "AO ER",
    "F": "UH UW W",
    "G": "F V",
    "H": "L",
    "CB": "EY",
    "DB": "AY",
    "DF": "AW",
    "EB": "OY",
    "EF": "OW",
}
MOUTHS = {sound: shapes for shapes, sounds in SOUNDS.items() for sound in sounds.split()}
MIN_TICKS = 5  # a drawing that is shown for less may fall between two frames
LONG_L_TICKS = 8
PAUSE_TICKS = 12  # the mouth does not come to rest in less
MUST_SHOW = "AG"  # a viewer misses these, however short the sound
# Rhubarb's drawings are made to follow each other by way of these.
BETWEEN = {("A", "D"): "C", ("B", "D"): "C", ("C", "F"): "E", ("D", "F"): "E"}
# In eye spans. The lip gap of free speech is under 0.14 nine tenths of the time.
PARTED_GAP, OPEN_GAP, WIDE_GAP = 0.015, 0.07, 0.15
ROUNDED, PUCKERED = -0.03, -0.06  # changes of the mouth's width
CLOSURE_TICKS = 25  # lips that stay closed for longer are at rest

Cue = tuple[int, str]  # the tick at which a shape starts


def write_tsv(path: Path, motion: Motion, rig: Rig) -> None:
    rows = (f"{start / TICKS:.2f}\t{shape}\n" for start, shape in _cues(motion, rig))
    path.write_text("".join(rows), encoding="ascii", newline="\n")


def write_json(path: Path, motion: Motion, rig: Rig, sound_file: str) -> None:
    cues = _cues(motion, rig)
    entries = ",\n".join(
        f'    {{"start": {start / TICKS:.2f}, "end": {end / TICKS:.2f}, "value": "{shape}"}}'
        for (start, shape), (end, _) in pairwise(cues)
    )
    metadata = f'{{"soundFile": {json.dumps(sound_file)}, "duration": {cues[-1][0] / TICKS:.2f}}}'
    text = f'{{\n  "metadata": {metadata},\n  "mouthCues": [\n{entries}\n  ]\n}}\n'
    path.write_text(text, encoding="ascii", newline="\n")


def _cues(motion: Motion, rig: Rig) -> list[Cue]:
    """From tick 0, and with a last cue at the take's end."""
    length = max(1, math.floor(motion.frames * TICKS / motion.fps))
    track = _from_phonemes(motion.phonemes, length) if motion.phonemes else _from_lips(motion, rig, length)
    for shape in MUST_SHOW:
        for start, end, _ in (run for run in _runs(track) if run[2] == shape):
            track[max(0, min(start, end - MIN_TICKS)) : max(end, MIN_TICKS)] = shape  # lips move before the sound
    cues: list[Cue] = []
    for start, end, shape in _runs(track):
        if not cues or (shape != cues[-1][1] and (end - start >= MIN_TICKS or shape in MUST_SHOW)):
            cues.append((start, shape))
    return _with_inbetweens([*cues, (length, REST)])


def _runs(track: np.ndarray) -> list[tuple[int, int, str]]:
    bounds = [0, *(np.flatnonzero(track[1:] != track[:-1]) + 1).tolist(), len(track)]
    return [(start, end, str(track[start])) for start, end in pairwise(bounds)]


def _from_phonemes(phonemes: Sequence[Phoneme], length: int) -> np.ndarray:
    track = np.full(length, REST)
    for start_seconds, end_seconds, label in sorted(phonemes):
        start, end = round(start_seconds * TICKS), round(end_seconds * TICKS)
        shapes = MOUTHS.get(label.strip().upper().rstrip("012"), REST)
        if shapes == "H" and end - start < LONG_L_TICKS:
            shapes = "B"
        track[start:end] = shapes[0]
        if end - start >= 2 * MIN_TICKS:
            track[end - max(MIN_TICKS, (end - start) * 2 // 5) : end] = shapes[-1]
    for start, end, shape in _runs(track)[1:-1]:
        if shape == REST and end - start < PAUSE_TICKS:
            track[start:end] = track[start - 1]
    return track


def _from_lips(motion: Motion, rig: Rig, length: int) -> np.ndarray:
    """Without sounds there is no telling an F or an L, so G and H do not occur. Rhubarb makes them optional."""
    shapes, frames = motion.matrix(SHAPES).clip(0, 1), np.arange(length) * float(motion.fps) / TICKS
    gap, width = (
        np.interp(frames, np.arange(len(shapes)), shapes @ measure(rig.shapes)) for measure in (lip_gap, mouth_width)
    )
    rules = {
        "F": (width < PUCKERED) & (gap < OPEN_GAP),
        "A": gap < PARTED_GAP,
        "D": gap > WIDE_GAP,
        "E": width < ROUNDED,
        "C": gap > OPEN_GAP,
    }
    track = np.select(list(rules.values()), list(rules), "B")
    for start, end, shape in _runs(track):
        if shape == "A" and (end - start > CLOSURE_TICKS or start == 0 or end == length):
            track[start:end] = REST
    return track


def _with_inbetweens(cues: list[Cue]) -> list[Cue]:
    """An in-between takes its time from the more open of its neighbours, if that has any to spare."""
    eased = [cues[0]]
    for (start, shape), (end, _) in pairwise(cues[1:]):
        since, before = eased[-1]
        if (between := BETWEEN.get((min(before, shape), max(before, shape)))) is None:
            eased.append((start, shape))
        elif shape in "CD" and end - start >= 2 * MIN_TICKS:
            eased += [(start, between), (start + MIN_TICKS, shape)]
        elif before in "CD" and start - since >= 2 * MIN_TICKS:
            eased += [(start - MIN_TICKS, between), (start, shape)]
        else:
            eased.append((start, shape))
    return [*eased, cues[-1]]
