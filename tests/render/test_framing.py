from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import Avatar
from talkinghead.face import landmarks as lm
from talkinghead.render.shot.framing import frame


def dotted(width, height, x, y, reach=10):
    """A black picture with a white dot in the middle of its face."""
    image = np.zeros((height, width, 3), np.uint8)
    image[y, x] = 255
    points = np.tile(np.float32([x, y, 0]), (478, 1))
    points[1:3, :2] += [[-reach], [reach]]
    points[lm.LEFT_EYE_OUTER, 0] += reach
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
    avatar = dotted(*portrait, 100, 100)
    framing = frame(avatar, asked)
    assert (framing.size, avatar.cropped(*framing.crop).image.shape[1::-1], framing.notices) == (size, crop, ())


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
    framing = frame(dotted(*portrait, 100, 100), asked, aspect and Fraction(aspect), fit)
    assert (framing.size, framing.inner, framing.notices) == (size, inner, ())


def test_surprises_get_a_notice():
    assert "300x200" in frame(dotted(300, 200, 100, 100), 301).notices[0]
    assert "cuts off" in frame(dotted(300, 200, 100, 100, reach=60), (64, 640)).notices[0]


@given(st.integers(64, 300), st.integers(64, 300), st.floats(0, 0.99), st.floats(0, 0.99), st.data())
def test_any_crop_holds_the_face_and_does_not_stretch_it(width, height, across, down, data):
    sides = st.integers(64, 600)
    asked = data.draw(st.none() | sides | st.tuples(sides, sides))
    avatar = dotted(width, height, int(across * width), int(down * height))
    framing = frame(avatar, asked)
    framed, size = avatar.cropped(*framing.crop), framing.size
    x, y = framed.points[0, :2].astype(int)
    assert min(x, y) >= 0
    assert framed.image[y, x, 0] == 255
    assert size[0] % 2 == size[1] % 2 == 0
    crop = np.array(framed.image.shape[1::-1])
    assert ((crop - 1) / size).max() <= ((crop + 1) / size).min()
    wider, corner = framing.with_margin(avatar)
    assert (corner >= 0).all() and (corner + size <= wider.image.shape[1::-1]).all()
    assert np.abs(wider.points[0, :2] - corner - framed.scaled(size).points[0, :2]).max() <= 0.51
