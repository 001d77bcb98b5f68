"""What lies behind the lips: a cavity, two rows of teeth and a tongue. They are modelled, not taken from a picture."""

import numpy as np

from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import smoothstep
from talkinghead.formats.mesh.face import MOUTH, Face, depth_at
from talkinghead.formats.mesh.part import Part, Texture, sheet

JAW = np.char.startswith(SHAPES, "jaw")[:, None, None]
LIP_LINING, THROAT, TONGUE, GUM, ENAMEL = (84, 30, 32), (16, 5, 7), (150, 70, 72), (150, 74, 76), (226, 216, 198)
TOOTH_COLUMNS = 5
# In eye spans.
UPPER_WIDTHS, LOWER_WIDTHS = (0.085, 0.062, 0.048, 0.034, 0.024), (0.052, 0.052, 0.05, 0.042, 0.034)
UPPER_EDGE, LOWER_EDGE = -0.036, -0.026  # the biting edges, from the line of closed lips
UPPER_SETBACK, LOWER_SETBACK = 0.075, 0.1
ROW_HEIGHT, CROWN_HEIGHT, NOTCH = 0.16, 0.1, 0.006
UNDER_SKIN = 0.06
ARCH_DEPTH = 3.2  # a tooth at x stands this times x squared further back
USUAL_WIDTH, USUAL_CHIN = 0.5, 0.48  # between the inner corners of the lips, and from the lips to the chin
TONGUE_OUT = (0, 0.04, 0.36)


class Mouth:
    def __init__(self, face: Face, light: float) -> None:
        """`light` dims the colours to those of the portrait."""
        self.face, self.light, self.lips = face, light, face.rest[lm.UPPER_INNER]
        self.middle = np.array([self.lips[[0, -1], 0].mean(), *face.rest[lm.UPPER_LIP_EDGE, 1:]])
        self.size = float(np.clip(np.ptp(self.lips[:, 0]) / USUAL_WIDTH, 0.4, 1.1))
        # A drawing may have hardly any chin to hold a jaw.
        self.room = float(np.clip((self.middle[1] - face.rest[lm.CHIN, 1]) / USUAL_CHIN, 0.2, 1))

    def parts(self) -> list[Part]:
        return [self._cavity(), self._teeth(lower=False), self._teeth(lower=True), self._tongue()]

    def _with_jaw(self, points: np.ndarray) -> np.ndarray:
        """The moves of points on the jaw. It turns, so that what lies nearer the chin swings further back."""
        lip, chin = (self.face.moves[:, None, point] * JAW for point in (lm.LOWER_LIP_EDGE, lm.CHIN))
        down = (self.middle[1] - points.reshape(-1, 3)[:, 1:2]) / (self.room * USUAL_CHIN)
        return lip + (chin - lip) * down.clip(0, 1)

    def _behind_skin(self, points: np.ndarray, least: float) -> np.ndarray:
        flat = points[..., :2]
        depth = np.minimum(points[..., 2], depth_at(self.face.rest, flat) - least)
        return np.concatenate([flat, depth[..., None]], -1)

    def _teeth(self, lower: bool) -> Part:
        bounds = np.append(0, np.cumsum(LOWER_WIDTHS if lower else UPPER_WIDTHS))
        half = np.interp(np.arange(0, len(bounds) - 0.99, 1 / TOOTH_COLUMNS), np.arange(len(bounds)), bounds)
        along = np.concatenate([-half[:0:-1], half])
        x = self.middle[0] + self.size * along
        # A row follows the lips where those curve more than it does, as on a smile or a narrow face.
        lips_y, lips_z = (np.interp(x, np.maximum.accumulate(self.lips[:, 0]), values) for values in self.lips.T[1:])
        edge = (self.middle[1] + lips_y) / 2 + (LOWER_EDGE if lower else UPPER_EDGE)
        z = np.minimum(self.middle[2] - ARCH_DEPTH * along**2, lips_z) - (LOWER_SETBACK if lower else UPPER_SETBACK)
        heights = np.outer([0, CROWN_HEIGHT, ROW_HEIGHT], np.ones(len(x)))
        heights[0, ::TOOTH_COLUMNS] = NOTCH
        y = edge + heights * (-self.room if lower else 1)
        rows = self._behind_skin(np.stack(np.broadcast_arrays(x, y, z), -1), UNDER_SKIN)
        image = _row_picture(bounds, self.light * (0.85 if lower else 1))
        places = np.stack(np.broadcast_arrays(np.abs(along) / bounds[-1], heights / ROW_HEIGHT), -1)
        paint = Texture(image, places.reshape(-1, 2) * (np.array(image.shape[1::-1]) - 1))
        name, triangles = ("LowerTeeth", sheet(rows)[:, ::-1]) if lower else ("UpperTeeth", sheet(rows))
        return Part(name, rows.reshape(-1, 3), triangles, lower * self._with_jaw(rows), paint)

    def _cavity(self) -> Part:
        """A bag that is sewn to the lips' edges, so that nothing shows through the mouth from any side."""
        edge, edge_moves = self.face.rest[MOUTH], self.face.moves[:, MOUTH]
        turn = np.linspace(np.pi, -np.pi, len(MOUTH), endpoint=False)
        around = np.column_stack([np.cos(turn), np.sin(turn) * np.where(turn < 0, self.room, 1), 0 * turn])
        gums = self._behind_skin(edge + around * (0.02, 0.14, 0) - (0, 0, 0.07), UNDER_SKIN)
        throat = self.middle + around * (np.ptp(edge[:, 0]) / 2, 0.18, 0) - (0, 0, 0.45)
        on_jaw = smoothstep(np.sin(turn)[:, None], 0.4, -0.4)
        rings = [
            (edge, edge_moves),
            (edge + around * (0.005, 0.012, 0) - (0, 0, 0.03), edge_moves),
            (gums, on_jaw * self._with_jaw(gums) + 0.5 * edge_moves * ~JAW),
            (throat, on_jaw * self._with_jaw(throat)),
            (self.middle + 0 * around + (0, 0.1, -0.75), 0 * edge_moves),
        ]
        rows, moves = np.stack([ring for ring, _ in rings]), np.concatenate([move for _, move in rings], 1)
        triangles = sheet(rows, closed=True)[:, ::-1]
        return Part("Cavity", rows.reshape(-1, 3), triangles, moves, _fading(rows, LIP_LINING, 0.5, self.light))

    def _tongue(self) -> Part:
        along, turn = np.meshgrid(np.linspace(0, 0.8 * np.pi, 8), np.linspace(np.pi, -np.pi, 13), indexing="ij")
        girth = np.sin(along) ** 0.7
        across, up = 0.15 * self.size * girth * np.cos(turn), self.room * (0.05 * girth * np.sin(turn) - 0.085)
        rows = self.middle + np.dstack([across, up, 0.22 * np.cos(along) - 0.39])
        moves = 0.85 * self._with_jaw(rows)
        moves[SHAPES.index("tongueOut")] = TONGUE_OUT
        return Part("Tongue", rows.reshape(-1, 3), sheet(rows), moves, _fading(rows, TONGUE, 1, self.light))


def _row_picture(bounds: np.ndarray, light: float) -> np.ndarray:
    """Half a row, from its middle at the left and its biting edge at the top."""
    x, y = np.meshgrid(np.linspace(0, bounds[-1], 128), np.linspace(0, ROW_HEIGHT, 64))
    from_gap = np.abs(x[..., None] - bounds).min(-1)
    shade = (1 - 0.4 * np.exp(-from_gap / 0.003)) * (1 - 0.75 * smoothstep(x, 0.07, bounds[-1]))
    gum = smoothstep(y + 0.025 * np.exp(-from_gap / 0.01), CROWN_HEIGHT - 0.005, CROWN_HEIGHT + 0.005)[..., None]
    return ((ENAMEL + gum * np.subtract(GUM, ENAMEL)) * light * shade[..., None]).astype(np.uint8)


def _fading(rows: np.ndarray, near: tuple[int, ...], over: float, light: float) -> Texture:
    """From a colour on the first row to the throat's darkness: most viewers cast no shadows into a mouth."""
    image = np.repeat(light * np.linspace(near, THROAT, 32)[:, None], 4, 1).astype(np.uint8)
    along = np.repeat((np.linspace(0, 1, len(rows)) / over).clip(0, 1) * 31, rows.shape[1])
    return Texture(image, np.column_stack([np.ones_like(along), along]))
