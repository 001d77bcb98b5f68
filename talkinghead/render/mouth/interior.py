"""Applies a look pixel by pixel: its flow to the skin, and its light to sharp skin, teeth and tongue.

training/mouth/film.py does the same, so a change here belongs there too.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import float32

from talkinghead.core.compile import inline, kernel
from talkinghead.core.models.activations import exp, sigmoid
from talkinghead.render.kernels.grid import Box, cell_at, cell_of, ease, four, premultiplied, three, two, value
from talkinghead.render.mouth.look import (
    CORNER,
    FLESH,
    FLOW,
    GAIN,
    NEAR,
    OVERBITE,
    OVERBITE_SHADE,
    RIM,
    RIM_REACH,
    SHADOW_REACH,
    SWELL,
    SWELL_REACH,
    TEETH,
    THROAT,
    WET_REACH,
)
from talkinghead.render.plane import Layer
from talkinghead.render.skin.backward import below, beside_lips, heights_at, step_at

OFF_TONGUE = 0.8  # taken from the odds of flesh beside the tongue's layer, which gives the tongue an outline


class Interior(NamedTuple):
    """What a portrait's mouth is made of. The colours of its layers are factors of the network's."""

    upper_row: Layer
    lower_row: Layer
    tongue: Layer
    softness: float  # half the width of the picture's edges, in eye spans


class Moment(NamedTuple):
    """The mouth in one frame."""

    edges: Layer
    look: Layer
    jaw: tuple[float, float]
    teeth_shown: float
    tongue_drop: float
    tongue_odds: float  # added to the network's, where the tongue's layer is
    tongue_out: float  # how much of the lower teeth it hides


@kernel
def follow(flow: Layer, edges: Layer, look: Layer, places: np.ndarray, steps: np.ndarray) -> None:
    """Fills `steps` with the way from each of (rows, columns, 2) places to its skin: the look's, and then `flow`."""
    for row in range(places.shape[0]):
        for column in range(places.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            beside, side = beside_lips(edges, x), below(edges, x, y)
            if y < look.top:
                steps[row, column, 0], steps[row, column, 1] = step_at(flow, x, y, side)
                continue
            cell, (upper, lower) = cell_at(look, x, y), heights_at(edges, x)
            across, down, swell, _ = four(look, cell, FLOW)  # and SWELL
            to_x, to_y = x + across, y + down
            away = max(upper - y, y - lower, 0.0)
            away = math.sqrt(away**2 + beside**2) if beside > 0 else away
            if away < 5 * SWELL_REACH:
                to_y += (2 * side - 1) * swell * exp(-away / SWELL_REACH)
                # Beyond a lip's edge, the portrait has its other lip, or its teeth.
                upper, lower = heights_at(edges, to_x)
                kept = (1 - side) * min(to_y, upper) + side * max(to_y, lower)
                to_y += (kept - to_y) * min(max(-beside / CORNER, 0.0), 1.0)
            across, down = step_at(flow, to_x, to_y, side)
            steps[row, column, 0], steps[row, column, 1] = to_x - x + across, to_y - y + down


@kernel
def light(lines: np.ndarray, box: Box, places: np.ndarray, look: Layer) -> None:
    """Multiplies a box of RGB `lines` by the look's gain, which is read at `places` and enlarged to the box."""
    (top, bottom, left, right), (rows, columns, _) = box, places.shape
    gains, wide = np.empty((columns, 3), float32), np.empty((rows, 3 * (right - left)), float32)
    for row in range(rows):
        for column in range(columns):
            cell = cell_at(look, places[row, column, 0], places[row, column, 1])
            gains[column, 0], gains[column, 1], gains[column, 2] = three(look, cell, GAIN)
        for i in range(right - left):
            x, across = cell_of(float32((i + 0.5) * columns / (right - left) - 0.5), columns)
            for n in range(3):
                wide[row, 3 * i + n] = gains[x, n] + across * (gains[np.uint32(x + 1), n] - gains[x, n])
    for row in range(top, bottom):
        y, down = cell_of(float32((row - top + 0.5) * rows / (bottom - top) - 0.5), rows)
        upper, lower, line = wide[y], wide[y + 1], lines[row, 3 * left : 3 * right]
        for i in range(len(line)):
            line[i] = min(np.int32(line[i] * (upper[i] + down * (lower[i] - upper[i])) + float32(0.5)), 255)


@inline
def _teeth(
    mouth: Interior, now: Moment, x: float, y: float, dimmer: float, tip: float
) -> tuple[float, float, float, float]:
    """Premultiplied. The upper row belongs to the skull, and the tongue's `tip` hides that much of the lower."""
    red, green, blue, alpha = premultiplied(mouth.upper_row, x, y)
    lower = premultiplied(mouth.lower_row, x - now.jaw[0], y - now.jaw[1])
    seen = (1 - alpha) * (1 - tip)
    lit = seen * dimmer * (1 - OVERBITE_SHADE * premultiplied(mouth.upper_row, x, y - OVERBITE)[3])
    return red + lower[0] * lit, green + lower[1] * lit, blue + lower[2] * lit, alpha + lower[3] * seen


@kernel
def paint(pixels: np.ndarray, places: np.ndarray, mouth: Interior, now: Moment) -> None:
    """Paints into RGB `pixels`, which lie at `places` of the face plane."""
    soft, look = mouth.softness, now.look
    for row in range(pixels.shape[0]):
        for column in range(pixels.shape[1]):
            x, y = float(places[row, column, 0]), float(places[row, column, 1])
            (upper, lower), beside = heights_at(now.edges, x), beside_lips(now.edges, x)
            inward = min(y - upper, lower - y)
            if max(-inward, beside) > WET_REACH:
                continue
            cell = cell_at(look, x, y)
            swell = value(look, cell, SWELL)
            outside = math.sqrt(min(inward - swell, 0.0) ** 2 + max(beside, 0.0) ** 2)
            (rim, wet), flesh = two(look, cell, RIM), three(look, cell, FLESH)  # and WET
            rim = exp(rim * exp(-outside / (RIM_REACH + soft / 3)))
            wet *= max(1 - outside / WET_REACH, 0.0) ** 2
            opening = max(ease(y - upper - swell, -soft, soft) - ease(y - lower + swell, -soft, soft), 0.0)
            opening *= min(max(-beside / CORNER, 0.0), 1.0)
            tongue = teeth = (0.0, 0.0, 0.0, 0.0)
            throat = enamel = (0.0, 0.0, 0.0)
            near = shadow = under = 0.0
            if opening > 0:
                throat, enamel = three(look, cell, THROAT), three(look, cell, TEETH)
                near, dimmer, shadow = three(look, cell, NEAR)  # and LOWER and SHADOW
                tongue = premultiplied(mouth.tongue, x - now.jaw[0], y - now.tongue_drop)
                teeth = _teeth(mouth, now, x, y, dimmer, now.tongue_out * tongue[3])
                shadow = exp(shadow * exp(min(swell - inward, 0.0) / SHADOW_REACH))
                above = (
                    premultiplied(mouth.upper_row, x, y - 0.008)[3] + premultiplied(mouth.upper_row, x, y - 0.018)[3]
                )
                under = (0.9 - 0.2 * above) * shadow  # the light on the tongue
                near = sigmoid(near + now.tongue_odds * tongue[3] - OFF_TONGUE)
            for channel in range(3):
                colour = pixels[row, column, channel] / 255 * rim
                colour += wet * (flesh[channel] - colour)
                if opening > 0:
                    behind = near * flesh[channel] * (1 - tongue[3] + tongue[channel] * under)
                    behind += (1 - near) * throat[channel]
                    lit = teeth[channel] * enamel[channel] * shadow
                    colour += opening * (behind + now.teeth_shown * (lit - behind * teeth[3]) - colour)
                pixels[row, column, channel] = min(255 * colour + 0.5, 255.0)
