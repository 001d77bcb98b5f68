"""The painter's light inside one portrait's mouth.

It changes slowly with the mouth's shape. So the painter sees a range of shapes once, in one batch, and each frame
blends the nearest. That costs a frame next to nothing, and cannot flicker.
"""

from collections.abc import Callable

import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face.rig import sides
from talkinghead.render.kernels.grid import Blend
from talkinghead.render.mouth.edges import Lips
from talkinghead.render.mouth.painter import canvas
from talkinghead.render.plane import Layer
from talkinghead.render.skin.flow import Expression, Skin

OPENINGS = (0.12, 0.3, 0.55, 0.85, 1.3, 2.0, 3.0)  # multiples of OPEN
OPEN = {"jawOpen": 0.26, "mouthUpperUp": 0.35, "mouthLowerDown": 0.35}
WIDTHS: tuple[dict[str, float], ...] = ({"mouthPucker": 0.45}, {}, {"mouthSmile": 0.45, "mouthStretch": 0.2})
RELAXED = 0.7


def _shapes(opening: float, width: dict[str, float]) -> np.ndarray:
    # Beyond ordinary speech, it is the jaw that opens further.
    values = {name: full * (opening if name == "jawOpen" else min(opening, 1.1)) for name, full in OPEN.items()} | width
    shapes = np.zeros(len(SHAPES), np.float32)
    for name, amount in values.items():
        shapes[[SHAPES.index(side) for side in sides(name)]] = amount
    return shapes


def _width(lips: Lips) -> float:
    return float(lips.upper[-1, 0] - lips.upper[0, 0])


def _shares(x: float, xs: np.ndarray) -> np.ndarray:
    """The weight of each of the rising `xs` in a linear interpolation at x."""
    steps = np.arange(len(xs))
    return np.maximum(1 - np.abs(steps - np.interp(x, xs, steps)), 0)


class Lighting:
    def __init__(self, skin: Skin, paint: Callable[[list[Expression]], np.ndarray]) -> None:
        """`paint` gives (expressions, rows, columns, channels), each on the canvas of its lips."""
        poses = [skin.express(_shapes(opening, width), RELAXED) for width in WIDTHS for opening in OPENINGS]
        self.lights = Blend(canvas(skin.lips), paint(poses), 0)
        gaps, widths = np.array([(pose.lips.gap, _width(pose.lips)) for pose in poses]).T.reshape(2, len(WIDTHS), -1)
        self.gaps, self.widths = np.sort(gaps), np.sort(np.median(widths, 1))

    def of(self, lips: Lips) -> Layer:
        weights = _shares(_width(lips), self.widths)[:, None] * [_shares(lips.gap, gaps) for gaps in self.gaps]
        return canvas(lips).layer(self.lights.of(weights.ravel()).values)
