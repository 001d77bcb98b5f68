"""Finds spectacles, which must not bend with the brows and cheeks behind them."""

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import blurred, grey
from talkinghead.render.mouth.edges import cheapest_path
from talkinghead.render.plane import FacePlane, Grid

STEP = 0.007  # eye spans
FRAMED = 1.7  # the least contrast of a frame's lines. One bare face in a hundred passes, for its deep wrinkles.
RIM = 0.035  # the thickest that a frame is taken to be, beyond the line that was traced


def _line(grid: Grid, picture: np.ndarray, places: np.ndarray) -> tuple[float, np.ndarray]:
    """The clearest unbroken line along a band: how far it stands out from the band's texture, and its points."""
    band = grid.sample(picture, places)
    edges = blurred(np.abs(band[4:] - 2 * band[2:-2] + band[:-4]), 0.8)
    edges /= np.quantile(edges, 0.6) + 0.03
    path = cheapest_path(-np.minimum(edges, 5), 0.3), np.arange(band.shape[1])
    return float(np.quantile(edges[path], 0.2)), places[2:-2][path]


def find_frame(plane: FacePlane, image: np.ndarray) -> tuple[float, float] | None:
    """The y of the top and of the bottom of the glasses, if a bridge and two lower rims can be traced."""
    grid = Grid.over(-0.9, -0.45, 0.9, 0.5, STEP)
    picture = blurred(np.log(grey(plane.crop(image, grid)).clip(0) + 0.15), 0.7)

    def rims(first_deg: float, last_deg: float, nearest: float) -> list[tuple[float, np.ndarray]]:
        angles = np.radians(np.arange(first_deg, last_deg, 2.5))
        arcs = np.arange(nearest, 0.4, STEP)[:, None, None] * np.column_stack([1.1 * np.cos(angles), np.sin(angles)])
        eyes = ([lm.RIGHT_EYE_OUTER, lm.RIGHT_EYE_INNER], [lm.LEFT_EYE_INNER, lm.LEFT_EYE_OUTER])
        return [_line(grid, picture, plane.points[corners].mean(0) + arcs) for corners in eyes]

    x, y = plane.points[lm.NOSE_BRIDGE]
    bridge = _line(grid, picture, Grid.over(x - 0.08, y - 0.15, x + 0.08, y + 0.15, STEP).points())
    lower = rims(5, 166, 0.14)
    if np.prod([contrast for contrast, _ in (bridge, *lower)]) < FRAMED**3:
        return None
    top = np.mean([points[:, 1].min() for _, points in rims(220, 321, 0.11)])
    return float(top - RIM), float(np.mean([points[:, 1].max() for _, points in lower]) + RIM)


def freedom(plane: FacePlane, image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """How freely the skin may move at each place: 0 at the frame of any glasses, and 1 away from it."""
    frame = find_frame(plane, image)
    if frame is None:
        return np.ones(places.shape[:-1], np.float32)
    (top, bottom), y = frame, places[..., 1]
    free = np.maximum(smoothstep(y, top, top - 0.12), smoothstep(y, bottom, bottom + 0.22))
    for lid in (lm.RIGHT_LOWER_LID, lm.LEFT_LOWER_LID):  # an eye still narrows behind its lens
        offset = (places - plane.points[[lid[0], lid[-1]]].mean(0)) / (0.19, min(-top - RIM, bottom - RIM, 0.16))
        free = np.maximum(free, smoothstep(np.linalg.norm(offset, axis=-1), 1, 0.4))
    return free.astype(np.float32)
