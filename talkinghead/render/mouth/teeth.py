"""Teeth and tongue as layers at the output's size. They keep their shape, as they are made once and only moved.

A row's colour is a factor of the light that the network gives it, premultiplied by its alpha.
"""

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, gaussian_filter1d

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, grey, with_alpha
from talkinghead.render.mouth.edges import COLUMNS, STEP, Lips, coverage, enamel, lip_colour, trace
from talkinghead.render.mouth.finish import Finish
from talkinghead.render.plane import FacePlane, Grid, Layer

# From the middle outward, in eye spans of 90 mm: a tooth's width seen from the front, how far its edge stands back
# from the row's, and how pointed it is.
UPPER_ROW = (
    (0.092, 0, 0.1),
    (0.064, 0.007, 0.2),
    (0.052, 0.002, 0.42),
    (0.038, 0.006, 0.45),
    (0.03, 0.008, 0.4),
    (0.028, 0.01, 0.3),
)
LOWER_ROW = (
    (0.054, 0, 0.08),
    (0.056, 0.001, 0.1),
    (0.056, -0.002, 0.3),
    (0.046, 0.002, 0.4),
    (0.036, 0.003, 0.35),
    (0.03, 0.003, 0.3),
)
ARCH_DEPTH = 3.0  # a tooth at x stands this times x squared further back
SHOWS_TEETH = 0.045  # the least lip gap through which a portrait's own teeth are worth keeping
TONGUE_HALF_WIDTH, TONGUE_HEIGHT = 0.2, 0.075  # eye spans; the height is above the lower teeth


def _peculiarities(plane: FacePlane, lower: bool) -> np.ndarray:
    """Six numbers of about unit size for each tooth of each side. They follow smoothly from the skull's shape, so that
    a face has the same teeth at any size and in every video."""
    skull = (plane.head - plane.neutral)[lm.SKULL, :2].ravel()
    return (
        np.random.default_rng(lower).normal(size=(6, 2, len(UPPER_ROW), len(skull)))
        @ skull
        / (np.linalg.norm(skull) + 1e-6)
    )


def modelled_row(plane: FacePlane, finish: Finish, edge: np.ndarray, gums: np.ndarray, lower: bool) -> Layer:
    """An ordinary row whose biting edge has its middle at `edge`. `gums` is their colour over that of the teeth."""
    step = min(0.002, 0.6 / plane.span)
    grid = Grid.over(edge[0] - 0.45, edge[1] - 0.25, edge[0] + 0.45, edge[1] + 0.25, step)
    widths, setbacks, points = np.array(LOWER_ROW if lower else UPPER_ROW).T
    own = _peculiarities(plane, lower)
    size, worn, stepped, curved, spaced, _ = np.tanh(own[5, 0])  # of the whole row
    widths, setbacks = widths * (1.04 + 0.05 * own[4, 0] + 0.07 * size), setbacks * (1 + 0.7 * stepped)
    bounds = np.append(0, widths.cumsum())
    # The arch curves away from the camera, so a turned head sees one side spread and the other crowded.
    along = np.linspace(-bounds[-1] - 0.02, bounds[-1] + 0.02, 201)
    arch = np.outer(along, plane.projection[0]) - np.outer(ARCH_DEPTH * along**2, plane.projection[2]) + edge
    seen = np.flatnonzero(np.gradient(arch[:, 0]) > 0)
    x, biting = (np.interp(grid.xs, arch[seen, 0], values[seen]) for values in (along, arch[:, 1]))
    tooth = np.clip(np.searchsorted(bounds, np.abs(x)) - 1, 0, len(widths) - 1)
    across = np.clip(2 * (np.abs(x) - bounds[tooth]) / widths[tooth] - 1, -1, 1)  # -1 toward the middle of the mouth
    from_gap = (1 - np.abs(across)) * widths[tooth] / 2

    # No two teeth are alike: each is a little longer, more tilted, darker or further back than the model's.
    length, tilt, tone, spot = own[:4, (x > 0) * 1, tooth]
    corner = np.exp(-from_gap / 0.003) * (0.005 + 0.002 * across) + points[tooth] * widths[tooth] * 0.3 * across**2
    corner *= 1 - 0.5 * worn
    toward_gum = (grid.ys[:, None] - (biting - (0.2 + 0.12 * curved) * x**2)) * (1 if lower else -1)
    height = toward_gum - setbacks[tooth] - corner - 0.0016 * (length + tilt * across)
    alpha = smoothstep(height, -0.0015, 0.0015) * smoothstep(np.abs(x), bounds[-1], bounds[-1] - 0.04)

    # The line between two teeth is a hair where they touch, and opens into shadow toward the edge.
    crevice = (
        np.exp(-from_gap / 0.0016) * (0.2 + 0.25 * np.exp(-height.clip(0) / 0.01)) * (1 + 0.3 * spaced + 0.2 * spot)
    )
    rounded = (1 - 0.05 * across**2 - 0.04 * across * (tooth > 0)) * (1 - crevice) * (1 + 0.025 * tone)
    ridges = 1 + 0.015 * np.sin(7 * across + 3 * spot) * np.exp(-height.clip(0) / 0.04)
    shade = rounded * ridges * (1 + 0.45 * finish.grain(grid))
    # Near its edge, enamel is thin enough to show the dark behind it.
    shade *= 1 - 0.06 * np.exp(-np.square((height - 0.007) / 0.006))
    lit_side = 0.12 * spot + np.sign(x) * np.clip(0.5 * finish.sidelight, -0.4, 0.4) - 0.15
    gloss = np.exp(-np.square((across - lit_side) / 0.22) - np.square((height - 0.03 - 0.004 * tilt) / 0.013))
    gloss *= (0.05 if lower else 0.13) * 0.7**tooth * (1 + 5 * finish.grain(grid))
    gum = smoothstep(toward_gum + 0.03 * across**2, 0.1, 0.108)[..., None] * (1 - gums)
    # Light that has passed through enamel is warm, so its shadows lean to the colour of the gums.
    colour = 1.08 * shade[..., None] ** (1 + 1.2 * (gums.max() - gums)) * (1 - gum) + gloss[..., None]
    # Some teeth are more ivory than others, in a picture that has colour.
    ivory = min(1.0, 4 * np.ptp(gums)) * 0.03 * np.tanh(_peculiarities(plane, False)[5, 1, 0])
    colour *= 1 - ivory * np.array([0, 0.2, 1])
    return grid.layer(blurred(with_alpha(colour, alpha), 0.8 * finish.blur / step))


def biting_edge(plane: FacePlane, image: np.ndarray, lips: Lips) -> np.ndarray | None:
    """(COLUMNS, 2) points along the edge of the portrait's own upper teeth, if it shows enough of them."""
    if lips.gap < SHOWS_TEETH:
        return None
    grid = Grid.around(plane.points[lm.LIPS], 0.08, STEP)
    crop = plane.crop(image, grid)
    teeth = enamel(crop, lip_colour(plane, crop, grid)) * coverage(grid.ys[:, None], *lips.heights(grid.xs), STEP)
    white = blurred(teeth * grey(crop) / max(grey(crop).max(), 0.01), 1.5, sigma_y=0.5)
    leaving = cv2.filter2D(white, -1, np.array([[-0.25]] * 4 + [[0], [0.6], [0.4], [0], [0]], np.float32))
    # In a closed bite only a thin line parts the rows, and the lower lip's edge would outbid it. A path that has
    # passed a dark line on its way down has gone too far.
    ridge = cv2.morphologyEx(white, cv2.MORPH_BLACKHAT, np.ones((7, 1), np.uint8))
    passed = np.roll(np.maximum.accumulate(ridge * (np.cumsum(white, 0) > 4), 0), 3, 0)
    cost = 1.5 * leaving + 3 * (passed - ridge)
    gaps = lips.lower[:, 1] - lips.upper[:, 1]
    guess = lips.upper + np.outer(np.minimum(0.8 * gaps, 0.115), (0, 1))
    edge = np.column_stack([guess[:, 0], np.minimum(trace(cost, grid, guess, 0.05, 0.1, 0.6), lips.lower[:, 1])])
    for _ in range(4):  # a row's edge is an arch; what hangs below it is the tip of a lower tooth
        arch = np.polynomial.Polynomial.fit(edge[5:-5, 0], edge[5:-5, 1], 2)
        edge[:, 1] = np.minimum(edge[:, 1], arch(edge[:, 0]) + 0.002)
    middle = np.s_[COLUMNS // 4 : -COLUMNS // 4]
    tall = np.median((edge - lips.upper)[middle, 1]) > 0.048  # the rest is carried on upward, in streaks
    return edge if tall and grid.sample(teeth, (edge[middle] - (0, 0.018))[None]).mean() > 0.6 else None


def own_row(plane: FacePlane, image: np.ndarray, lips: Lips, edge: np.ndarray, painted: Layer) -> Layer:
    """The portrait's upper teeth and gum. `painted` is the colour that the network gives teeth in that same mouth."""
    grid = Grid.around(plane.points[lm.LIPS], 0.08, min(0.004, 0.6 / plane.span))
    crop, points = plane.crop(image, grid), grid.points()
    upper, lower = lips.heights(grid.xs)
    biting = np.minimum(np.interp(grid.xs, *edge.T), lower - 0.008)
    y = grid.ys[:, None]
    known = (y > upper + 0.012) & (y < biting)
    colour = crop / np.maximum(painted.at(points, cv2.BORDER_REPLICATE), 0.02)
    colour = colour[tuple(distance_transform_edt(~known, return_distances=False, return_indices=True))]
    # A crown that the lip half hides goes on straight up from below the lip's shadow, which would else be a stain on
    # it. Above a whole crown the gum goes on.
    top = upper + np.interp(biting - upper, (0.024, 0.06, 0.09, 0.12), (0.012, 0.03, 0.03, 0.012))
    level = grey(crop) * known
    unshaded = grid.ys[(level >= 0.8 * level.max(0)).argmax(0)] + 0.004
    lower_down = (np.minimum(unshaded, biting - 0.012) - top).clip(0) * smoothstep(biting - upper, 0.09, 0.07)
    top += gaussian_filter1d(lower_down, 0.008 / grid.step)
    lit = grid.sample(colour.astype(np.float32), np.column_stack([grid.xs, top])[None])
    colour += smoothstep(y, top + 0.004, top - 0.004)[..., None] * (blurred(lit, 0.003 / grid.step) - colour)
    soft = max(0.004, 0.9 / plane.span)
    alpha = smoothstep(y, biting + soft, biting - soft) * smoothstep(biting - upper, 0.012, 0.035)
    alpha = alpha * smoothstep(grey(colour.astype(np.float32)), 0.15, 0.4)
    return grid.layer(with_alpha(colour, alpha))


def modelled_tongue(plane: FacePlane, finish: Finish, edge: np.ndarray) -> Layer:
    """A tongue at rest behind lower teeth whose biting edge has its middle at `edge`."""
    step = min(0.004, 0.8 / plane.span)
    grid = Grid.over(edge[0] - 0.35, edge[1] - 0.15, edge[0] + 0.35, edge[1] + 0.2, step)
    height = (edge[1] - grid.ys[:, None]) / TONGUE_HEIGHT
    # Its hump lies further back than its tip, which shows when the head is turned.
    across = (grid.xs - edge[0] + plane.projection[2, 0] * (0.08 + 0.12 * height.clip(0))) / TONGUE_HALF_WIDTH
    groove = np.exp(-np.square(across / 0.13))
    reach = np.hypot(np.abs(across) ** 1.3, ((height + 0.3).clip(0) + 0.07 * groove) / 1.3)
    soft, grain = max(0.1, 2.5 * finish.blur / TONGUE_HEIGHT), finish.grain(grid)
    shade = (0.35 + 0.8 * np.sqrt(np.clip(1.05 - reach**2, 0, 1))) * (1 - 0.15 * groove * smoothstep(height, 0, 0.5))
    gloss = 0.2 * np.exp(-np.square((np.abs(across) - 0.3) / 0.22) - np.square((height - 0.3) / 0.18))
    colour = shade * (1 + 1.2 * grain) + gloss * (1 + 8 * grain)
    return grid.layer(with_alpha(colour[..., None].repeat(3, 2), smoothstep(reach, 1 + soft, 1 - soft)))
