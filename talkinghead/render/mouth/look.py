"""What the network that composes the lower face sees and gives.

It sees the portrait with its lips moved, and where the rows of teeth are. All that it gives is smooth: light, colour,
and how far each place is from an edge. So it can work small, and pores and edges are as sharp as the output is large.
"""

import numpy as np

from talkinghead.face import landmarks as lm
from talkinghead.render.masks import grey
from talkinghead.render.mouth.edges import lip_colour
from talkinghead.render.plane import FacePlane, Grid

# Lengths are in eye spans.
COLUMNS, ROWS, STEP = 56, 48, 0.022
ABOVE_NOSE = 0.145  # of the canvas, above the base of the nose
LIGHTS, CLUES, STYLES, OUTPUTS = 5, 13, 3, 14
SKIN, HIGHLIGHTS, BLACK, LIPS, WHITES = range(LIGHTS)

# The channels of a look. Colours have three each.
FLOW = 0  # a further step, x and y, to where the skin comes from
SWELL = 2  # how far the lip reaches into the opening that the mesh has
GAIN = 3  # of the skin's light
RIM, WET = 6, 7  # at a lip's edge: the logarithm of its shade, and how much of it is FLESH
FLESH, THROAT, TEETH = 8, 11, 14  # the tongue and the lips' insides, what lies behind them, and the teeth's light
NEAR = 17  # the log odds that a place is flesh, and not throat
LOWER, SHADOW = 18, 19  # a factor for the lower teeth, and the logarithm of the lips' shadow on both rows
# How far each of those carries from a lip's edge.
SWELL_REACH, RIM_REACH, WET_REACH, SHADOW_REACH = 0.04, 0.007, 0.045, 0.015
CORNER = 0.03  # from a corner of the mouth, within which the lips are not yet cut apart
HAZE = 0.6  # of a picture's black, which lies over all its colours
OVERBITE, OVERBITE_SHADE = 0.01, 0.4  # the upper row's shadow on the lower


def canvas(points: np.ndarray) -> Grid:
    """From the nostrils to the chin, around (478, 2) points at rest in the face plane. It belongs to the skull."""
    middle, nose = points[[lm.MOUTH_LEFT, lm.MOUTH_RIGHT], 0].mean(), points[lm.NOSE_BASE, 1]
    return Grid(float(middle) - STEP * (COLUMNS - 1) / 2, float(nose) - ABOVE_NOSE, STEP, COLUMNS, ROWS)


def light_of(plane: FacePlane, image: np.ndarray) -> np.ndarray:
    """(LIGHTS, 3) colours. Dark skin is not a dark room: teeth are lit like the whites of the eyes."""
    grid = Grid.over(-0.55, -0.15, 0.55, 1.1, 0.008)
    crop = plane.crop(image, grid).clip(0, 1)
    face = _ranked(crop[:75, 6:-6])
    lids = ((lm.RIGHT_UPPER_LID, lm.RIGHT_LOWER_LID), (lm.LEFT_UPPER_LID, lm.LEFT_LOWER_LID))
    upper, lower = plane.points[np.array(lids)[..., 1:-1]].swapaxes(0, 1).reshape(2, -1, 2)
    eyes = _ranked(grid.sample(crop, upper + np.linspace(0.4, 0.8, 5)[:, None, None] * (lower - upper)))
    count = len(face)
    parts = face[count // 3 : -count // 3], face[-count // 30 :], face[: count // 200], eyes[-14:-3]
    return np.insert([part.mean(0) for part in parts], LIPS, lip_colour(plane, crop, grid), 0).astype(np.float32)


def _ranked(picture: np.ndarray) -> np.ndarray:
    return picture.reshape(-1, 3)[np.argsort(grey(picture).ravel())]
