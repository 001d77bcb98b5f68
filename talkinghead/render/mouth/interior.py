"""Lays cavity, tongue and teeth between the lips, pixel by pixel, and lights the lips' edges."""

import math
from typing import NamedTuple

import numpy as np

from talkinghead.render.kernels.compile import inline, kernel
from talkinghead.render.kernels.grid import cell_at, ease, premultiplied, value
from talkinghead.render.plane import Layer
from talkinghead.render.skin.backward import beside_lips, heights_at

Colour = tuple[float, float, float]


class Interior(NamedTuple):
    """What a portrait's mouth is made of. Colours run from 0 to 1."""

    upper_row: Layer
    lower_row: Layer
    tongue: Layer
    enamel: Colour
    flesh: Colour
    wet_lip: Colour
    seam_shade: Colour
    seam: bool  # whether the lips need the shadow of a seam. Those that the portrait has closed bring their own
    softness: float
    monochrome: float


class Moment(NamedTuple):
    """The mouth in one frame."""

    edges: Layer
    light: Layer  # the shade of the teeth, then the colour of the cavity
    jaw: tuple[float, float]
    tongue_drop: float
    tongue_seen: float
    let_in: float  # the share of the light that gets past the lips


@inline
def _teeth(mouth: Interior, now: Moment, x: float, y: float) -> tuple[float, float, float, float]:
    # Upper teeth belong to the skull, so they follow the head and not the lip.
    red, green, blue, alpha = premultiplied(mouth.upper_row, x, y)
    lower = premultiplied(mouth.lower_row, x - now.jaw[0], y - now.jaw[1])
    shown = (1 - alpha) * (1 - 0.5 * premultiplied(mouth.upper_row, x, y - 0.01)[3])
    return red + lower[0] * shown, green + lower[1] * shown, blue + lower[2] * shown, alpha + lower[3] * (1 - alpha)


@inline
def _inside(mouth: Interior, now: Moment, x: float, y: float, upper: float, lower: float, colour: np.ndarray) -> None:
    # Lips shade what is behind them, the more as they stand out, and little light gets through a slit.
    lit = now.let_in * ease(lower - upper, 0.0, 0.016)
    lit *= (1 - 0.6 * math.exp(min(upper - y, 0.0) / 0.009)) * (1 - 0.7 * math.exp(min(y - lower, 0.0) / 0.011))
    lit *= 1 - 0.8 * ease(beside_lips(now.edges, x), -0.12, -0.015)  # the arch of teeth curves away behind the corners
    cell = cell_at(now.light, x, y)
    tongue = premultiplied(mouth.tongue, x - now.jaw[0], y - now.jaw[1] - now.tongue_drop)
    teeth = _teeth(mouth, now, x, y)
    # What light is left in a shadow has bounced off lips.
    light = max(value(now.light, cell, 0) * lit, 1e-3)
    bounced = min(light, 1.0) ** 0.11
    tint = (1.0, bounced * bounced, bounced * bounced * bounced)
    for channel in range(3):
        cavity = value(now.light, cell, channel + 1)
        flesh = max(tongue[channel] * mouth.flesh[channel] * now.tongue_seen * lit, cavity * tongue[3])
        behind = (cavity * (1 - tongue[3]) + flesh) * (1 - teeth[3] * lit)
        colour[channel] = behind + teeth[channel] * mouth.enamel[channel] * light * tint[channel]


@inline
def _seam_depth(mouth: Interior, now: Moment, x: float, y: float, upper: float, lower: float) -> float:
    """Lips that the portrait had apart gain the shadow of a seam."""
    middle = (upper + lower) / 2
    off_lips = max(min(upper, middle) - y, 1.5 * (y - max(lower, middle)), 0.0) / (mouth.softness + 0.003)
    if not mouth.seam or off_lips > 6:
        return 0.0
    depth = ease(beside_lips(now.edges, x), 0.01, -0.02) * math.exp(-off_lips)
    return depth * (1 - 0.5 * ease(lower - upper, 0.02, 0.08))


@inline
def _lower_rim(mouth: Interior, y: float, upper: float, lower: float) -> tuple[float, float]:
    """How wet and how shaded the lower lip is. As it leaves the upper it loses their seam, and turns from the light."""
    if not lower - 0.01 < y < lower + 0.07:
        return 0.0, 0.0
    near = math.exp(min(lower - y, 0.0) / 0.012)
    wet = 0.0 if mouth.seam else 0.4 * ease(lower - upper, 0.012, 0.06)
    return wet * near, 0.65 * ease(lower - upper, 0.003, 0.025) * near


@kernel
def paint(pixels: np.ndarray, places: np.ndarray, mouth: Interior, now: Moment) -> None:
    """Paints into RGB `pixels`, which lie at `places` of the face plane."""
    inside, half = np.zeros(3), mouth.softness / 2
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            upper, lower = heights_at(now.edges, x)
            opening = max(min(y + half, lower) - max(y - half, upper), 0.0) / mouth.softness
            depth = _seam_depth(mouth, now, x, y, upper, lower)
            wet, shade = _lower_rim(mouth, y, upper, lower)
            if opening + depth + wet + shade == 0:
                continue
            if opening > 0:
                _inside(mouth, now, x, y, upper, lower, inside)
            grey = (inside[0] + inside[1] + inside[2]) / 3
            for channel in range(3):
                lip = pixels[row, column, channel] / 255 * (1 - depth * mouth.seam_shade[channel])
                lip = (lip + wet * max(mouth.wet_lip[channel] - lip, 0.0)) * (1 - shade)
                colour = min(inside[channel] + mouth.monochrome * (grey - inside[channel]), 1.0)
                pixels[row, column, channel] = max(255 * (lip + opening * (colour - lip)) + 0.5, 0.0)
