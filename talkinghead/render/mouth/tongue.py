"""The tongue: a layer that lies behind the lower teeth and moves with the jaw."""

import numpy as np

from talkinghead.face.geometry import smoothstep
from talkinghead.render.masks import with_alpha
from talkinghead.render.mouth.finish import Finish
from talkinghead.render.plane import FacePlane, Grid, Layer

HALF_WIDTH, HEIGHT = 0.2, 0.085  # eye spans; the height is above the lower teeth
FLESH = np.array([1, 0.46, 0.47], np.float32)


def flesh_colour(light: np.ndarray) -> np.ndarray:
    """The colour of a lit tongue. It is the same on every skin, so it follows the face's highlights, not its tone."""
    typical, highlights = light[:3] + 0.01, light[3:] + 0.01
    cast = (highlights / highlights[0] / (1, 0.82, 0.74)) ** 0.5  # what is left once skin's own redness is taken out
    return (FLESH * cast * (0.45 * highlights[0] + 0.3 * typical[0])).astype(np.float32)


def modelled_tongue(plane: FacePlane, finish: Finish, edge: np.ndarray) -> Layer:
    """A tongue at rest behind lower teeth whose biting edge has its middle at `edge`."""
    step = min(0.004, 0.8 / plane.span)
    grid = Grid.over(edge[0] - 0.35, edge[1] - 0.15, edge[0] + 0.35, edge[1] + 0.2, step)
    height = (edge[1] - grid.ys[:, None]) / HEIGHT
    # Its hump lies further back than its tip, which shows when the head is turned.
    across = (grid.xs - edge[0] + plane.projection[2, 0] * (0.08 + 0.12 * height.clip(0))) / HALF_WIDTH
    groove = np.exp(-np.square(across / 0.13))
    reach = np.hypot(np.abs(across) ** 1.3, ((height + 0.3).clip(0) + 0.09 * groove) / 1.3)
    soft = max(0.06, 2 * finish.blur / HEIGHT)
    alpha = smoothstep(reach, 1 + soft, 1 - soft)
    rounded = np.sqrt(np.clip(1.05 - reach**2, 0, 1))
    shade = rounded * (1 - 0.6 * smoothstep(height, 0.1, 1)) * (1 - 0.2 * groove * smoothstep(height, 0, 0.5))
    gloss = 0.16 * np.exp(-np.square((np.abs(across) - 0.3) / 0.22) - np.square((height - 0.3) / 0.18))
    grain = finish.grain(grid)
    shade = shade * (1 + 1.2 * grain) * np.exp(0.7 * finish.sidelight * (grid.xs - edge[0]))
    colour = shade[..., None] ** np.array([1, 1.2, 1.2]) + (gloss * (1 + 6 * grain))[..., None] * (0.6, 1.3, 1.3)
    return grid.layer(with_alpha(colour, alpha))
