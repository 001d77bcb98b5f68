"""Phonemes, lips and head against the waveform, as an SVG that scrolls sideways."""

import math
from collections.abc import Iterable
from contextlib import closing
from html import escape
from pathlib import Path

import numpy as np

from talkinghead.core.clock import RATE
from talkinghead.core.take.motion import Motion
from talkinghead.media.audio import open_audio

MAX_SECONDS = 300
_SECOND = 220  # pixels, at which most phonemes have room for their names
_LETTER = 7  # pixels
_BARS = 100  # of the waveform, in a second
_LANES = {"Sound": (0, 64), "Phonemes": (64, 30), "Lips": (94, 76), "Head": (170, 76)}  # top and height
_HEIGHT = 266
_LIPS = {"open": "jawOpen", "rounded": "mouthPucker"}
_HEAD = {"turn": "headYaw", "nod": "headPitch", "tilt": "headRoll"}


def plot(motion: Motion, sound: Path | None) -> str:
    seconds = min(motion.seconds, MAX_SECONDS)
    times = np.arange(min(motion.frames, math.ceil(MAX_SECONDS * motion.fps))) / float(motion.fps)
    lips, head = (motion.matrix(list(names.values()))[: len(times)].T for names in (_LIPS, _HEAD))
    reach_deg = max(math.ceil(np.abs(head).max()), 2)
    shapes = [_axis(seconds), _waveform(sound, seconds) if sound else "", _phonemes(motion, seconds)]
    shapes += [_curves("Lips", _LIPS, times, lips / max(lips.max(), 0.3))]
    shapes += [_curves("Head", _HEAD, times, 0.5 + head / reach_deg / 2)]
    keys = {"Lips": _key(_LIPS), "Head": f"\N{PLUS-MINUS SIGN}{reach_deg}\N{DEGREE SIGN}{_key(_HEAD)}"}
    labels = "".join(
        f'<div style="height: {height}px"><b>{lane}</b> {keys.get(lane, "")}</div>'
        for lane, (_, height) in _LANES.items()
    )
    cut = f'<p class="hint">The plot shows the first {MAX_SECONDS // 60} minutes.</p>' * (motion.seconds > seconds)
    return (
        f'<div class="plot"><div class="lanes">{labels}</div><div class="scroller">'
        f'<svg width="{seconds * _SECOND:.0f}" height="{_HEIGHT}" data-second="{_SECOND}" role="img" '
        f'aria-label="Phonemes, lips and head against the waveform">{"".join(shapes)}'
        f'<line class="playhead" y2="{_HEIGHT}"/></svg></div></div>{cut}'
    )


def _key(names: Iterable[str]) -> str:
    return "".join(f'<i class="{name}">{name}</i>' for name in names)


def _axis(seconds: float) -> str:
    return "".join(
        f'<path class="tick" d="M{second * _SECOND} 0V{_HEIGHT}"/>'
        f'<text x="{second * _SECOND + 4}" y="{_HEIGHT - 5}">{second} s</text>'
        for second in range(math.ceil(seconds))
    )


def _points(lane: str, times: np.ndarray, shares: np.ndarray) -> str:
    """`shares` run from 0 at the lane's foot to 1 at its top."""
    top, height = _LANES[lane]
    ys = top + 4 + (1 - np.clip(shares, 0, 1)) * (height - 8)
    return " ".join(f"{x:.0f},{y:.1f}" for x, y in zip(times * _SECOND, ys, strict=True))


def _curves(lane: str, names: Iterable[str], times: np.ndarray, rows: np.ndarray) -> str:
    lines = zip(names, rows, strict=True)
    return "".join(f'<polyline class="{name}" points="{_points(lane, times, row)}"/>' for name, row in lines)


def _waveform(sound: Path, seconds: float) -> str:
    step = RATE // _BARS
    samples, filled = np.zeros(math.ceil(seconds * _BARS) * step, np.float32), 0
    with closing(open_audio(sound).chunks()) as chunks:
        for chunk in chunks:
            samples[filled : filled + len(chunk)] = chunk[: len(samples) - filled]
            if (filled := filled + len(chunk)) >= len(samples):
                break
    peaks = np.abs(samples).reshape(-1, step).max(axis=1)
    half, times = 0.01 + 0.49 * peaks / max(peaks.max(), 0.01), (np.arange(len(peaks)) + 0.5) / _BARS
    outline = _points("Sound", np.r_[times, times[::-1]], np.r_[0.5 + half, 0.5 - half[::-1]])
    return f'<polygon class="wave" points="{outline}"/>'


def _phonemes(motion: Motion, seconds: float) -> str:
    top, height = _LANES["Phonemes"]
    shapes = []
    for start, end, label in motion.phonemes:
        if start < seconds:
            x, width = start * _SECOND, (end - start) * _SECOND
            name = f'<text x="{x + width / 2:.1f}" y="{top + height / 2 + 4}">{escape(label)}</text>'
            shapes.append(
                f'<g class="phoneme"><title>{escape(label)}</title>'
                f'<rect x="{x:.1f}" y="{top + 4}" width="{max(width - 1, 1):.1f}" height="{height - 8}" rx="3"/>'
                f"{name if width >= _LETTER * len(label) else ''}</g>"
            )
    return "".join(shapes)
