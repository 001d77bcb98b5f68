from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import Avatar
from talkinghead.render.shot.framing import frame, room


def dotted(width, height, x, y, reach=10):
    """A black picture with a white dot in the middle of its face."""
    image = np.zeros((height, width, 3), np.uint8)
    image[y, x] = 255
    points = np.tile(np.float32([x, y, 0]), (478, 1))
    points[1:3, :2] += [[-reach], [reach]]
    return Avatar(image=image, points=points, notices=())


@pytest.mark.parametrize(
    ("portrait", "asked", "size", "crop"),
    [
        ((300, 200), None, (300, 200), (300, 200)),
        ((301, 201), None, (300, 200), (300, 200)),
        ((3840, 400), None, (1920, 200), (3840, 400)),
        ((300, 200), 600, (600, 400), (300, 200)),
        ((300, 200), (100, 200), (100, 200), (100, 200)),
        ((300, 200), (600, 200), (600, 200), (300, 100)),
    ],
)
def test_sizes(portrait, asked, size, crop):
    framed, given_size = frame(dotted(*portrait, 100, 100), asked)
    assert (given_size, framed.image.shape[1::-1], framed.notices) == (size, crop, ())


@pytest.mark.parametrize(
    ("portrait", "asked", "aspect", "fit", "size", "inner"),
    [
        ((512, 512), None, "9/16", "crop", (288, 512), (288, 512)),
        ((512, 512), 1920, "9/16", "crop", (1080, 1920), (1080, 1920)),
        ((540, 540), None, "9/16", "pad", (540, 960), (540, 540)),
        ((2000, 2000), None, "16/9", "pad", (1920, 1080), (1080, 1080)),
        ((300, 200), (200, 400), None, "pad", (200, 400), (200, 133)),
        ((301, 201), None, None, "pad", (300, 200), (300, 200)),
        ((600, 598), (600, 600), None, "pad", (600, 600), (600, 600)),
    ],
)
def test_shapes(portrait, asked, aspect, fit, size, inner):
    framed, given_size = frame(dotted(*portrait, 100, 100), asked, aspect and Fraction(aspect), fit)
    assert (given_size, room(framed, given_size), framed.notices) == (size, inner, ())


def test_surprises_get_a_notice():
    assert "300x200" in frame(dotted(300, 200, 100, 100), 301)[0].notices[0]
    assert "cuts off" in frame(dotted(300, 200, 100, 100, reach=60), (64, 640))[0].notices[0]


@given(st.integers(64, 300), st.integers(64, 300), st.floats(0, 0.99), st.floats(0, 0.99), st.data())
def test_any_crop_holds_the_face_and_does_not_stretch_it(width, height, across, down, data):
    sides = st.integers(64, 600)
    asked = data.draw(st.none() | sides | st.tuples(sides, sides))
    framed, size = frame(dotted(width, height, int(across * width), int(down * height)), asked)
    x, y = framed.points[0, :2].astype(int)
    assert min(x, y) >= 0
    assert framed.image[y, x, 0] == 255
    assert size[0] % 2 == size[1] % 2 == 0
    crop = np.array(framed.image.shape[1::-1])
    assert ((crop - 1) / size).max() <= ((crop + 1) / size).min()
