"""Runs the look's network for one portrait."""

import numpy as np

from talkinghead.core.compile import kernel
from talkinghead.core.models.activations import sigmoid
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.render.kernels.grid import cell_at, four, value
from talkinghead.render.masks import blurred
from talkinghead.render.mouth import look
from talkinghead.render.mouth.look import FLESH, FLOW, GAIN, TEETH, THROAT, WET
from talkinghead.render.mouth.network import Look
from talkinghead.render.plane import FacePlane, Grid, Layer
from talkinghead.render.skin.backward import beside_lips, heights_at

# Most of the footage is blurred, which greys a throat and dims teeth. This is nearer to the sharpest of it.
STYLE = (-0.5, 0.2, 0.35)
WETNESS = 0.5  # of what the network gives. The rest is that blur again, and melts a lip into the teeth behind it
# Blur dims teeth in a narrow opening too, and evens them out. The front ones are lifted, toward a ceiling above which
# their gloss would burn out. FRONT is their half width in eye spans.
SIDE_EXPOSURE, FRONT_EXPOSURE, FRONT, BRIGHTEST = 0.8, 1.6, 0.15, 0.85


class Lighting:
    def __init__(self, network: Look, plane: FacePlane, image: np.ndarray) -> None:
        self.light, self.grid = look.light_of(plane, image), look.canvas(plane.points)
        self.network, self.tones, self.points = network, network.tones(self.light, STYLE), self.grid.points()
        around = Grid.around(self.grid.corners(), 0.25, look.STEP / 2)
        on_face = smoothstep(blurred(around.mask(plane.points[lm.OVAL]).astype(np.float32), 4), 0.1, 0.7)
        self.picture = around.layer(np.dstack([blurred(plane.crop(image, around).clip(0, 1), 0.4), on_face]))
        front = np.exp(-np.square((self.grid.xs - self.grid.xs.mean()) / FRONT))
        self.exposure = SIDE_EXPOSURE + (FRONT_EXPOSURE - SIDE_EXPOSURE) * front
        usual = np.exp(self.tones.usual[3]) + self.tones.black
        self.brightest = min(1.15 * float(usual.max()), BRIGHTEST)
        blackest = np.quantile(image[::4, ::4], 0.002, (0, 1)) / 255
        self.least_throat = np.minimum(blackest, self.light[look.BLACK]).astype(np.float32)

    def __call__(self, edges: Layer, rows: tuple[Layer, Layer], jaw: tuple[float, float], flow: np.ndarray) -> Layer:
        """The look, from the lips, the alpha of each row of teeth, and the skin's backward flow on the canvas."""
        picture, guide = np.empty((*flow.shape[:2], 4), np.float32), np.empty((*flow.shape[:2], 7), np.float32)
        _lay_out(self.points, self.picture, edges, *rows, jaw, flow, picture, guide)
        values = self.network(picture, guide, self.tones)
        _expose(values, picture, self.exposure, self.brightest, self.least_throat)
        return self.grid.layer(values)


@kernel
def _lay_out(
    points: np.ndarray, portrait: Layer, edges: Layer, upper_row: Layer, lower_row: Layer, jaw: tuple[float, float],
    flow: np.ndarray, picture: np.ndarray, guide: np.ndarray,
) -> None:  # fmt: skip
    for row in range(points.shape[0]):
        for column in range(points.shape[1]):
            x, y, told = float(points[row, column, 0]), float(points[row, column, 1]), guide[row, column]
            upper, lower = heights_at(edges, x)
            told[0], told[1], told[2] = y - upper, lower - y, beside_lips(edges, x)
            told[3] = value(upper_row, cell_at(upper_row, x, y), 0)
            told[4] = value(lower_row, cell_at(lower_row, x - jaw[0], y - jaw[1]), 0)
            told[5], told[6] = flow[row, column, 0], flow[row, column, 1]
            seen = four(portrait, cell_at(portrait, x + told[5], y + told[6]), 0)
            for channel in range(4):
                picture[row, column, channel] = seen[channel]


@kernel
def _expose(values: np.ndarray, picture: np.ndarray, exposure: np.ndarray, brightest: float, least: np.ndarray) -> None:
    for row in range(values.shape[0]):
        for column in range(values.shape[1]):
            # A collar and the background keep their place and their light.
            made, on_face = values[row, column], picture[row, column, 3]
            made[FLOW], made[FLOW + 1] = on_face * made[FLOW], on_face * made[FLOW + 1]
            made[WET] *= WETNESS
            level = max(made[TEETH], made[TEETH + 1], made[TEETH + 2]) / brightest + 1e-3
            lift = (2 * sigmoid(2 * exposure[column] * level) - 1) / level
            for n in range(3):
                made[GAIN + n], made[TEETH + n] = 1 + (made[GAIN + n] - 1) * on_face, made[TEETH + n] * lift
                made[FLESH + n], made[THROAT + n] = max(made[FLESH + n], least[n]), max(made[THROAT + n], least[n])
