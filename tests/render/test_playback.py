from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from talkinghead.core.options import Options
from talkinghead.render.video.framing import Framing
from talkinghead.render.video.playback import Playback

FPS, SAME = Fraction(25), Fraction(1)


def test_it_turns_where_the_clip_moves_least():
    stir = np.ones(100)
    stir[8:13] = stir[83:88] = 0
    playback = Playback.turning(stir, FPS, SAME, whole=False)
    assert [playback[n] for n in (0, 85, 86, 160, 161, 235)] == [0, 85, 84, 10, 11, 85]
    assert Playback.turning(stir, FPS, SAME, whole=True)[99] == 99


@given(st.lists(st.floats(0, 9), min_size=1, max_size=40))
def test_it_never_jumps_or_leaves_the_clip(stir):
    playback = Playback.turning(np.array(stir), FPS, SAME, whole=False)
    numbers = np.array([playback[n] for n in range(150)])
    assert numbers.min() == 0 and numbers.max() < len(stir) and np.abs(np.diff(numbers)).max() <= 1


def test_an_odd_size_is_trimmed_and_a_large_one_is_kept():
    frame = np.random.default_rng(0).integers(0, 256, (101, 2561, 3), np.uint8)
    framing = Framing((2561, 101), Options.parse())
    assert np.array_equal(framing.framed(frame, framing.corner(np.array([2000, 90]))), frame[:100, :2560])


def test_another_shape_is_cropped_around_the_face_or_padded():
    frame, face = np.zeros((90, 160, 3), np.uint8), np.array([110, 40])
    frame[38:43, 108:113] = 255
    for fit, size, place in (("crop", (90, 90), (45, 40)), ("pad", (160, 160), (110, 75))):
        framing = Framing((160, 90), Options.parse(aspect="1:1", fit=fit))
        made = framing.framed(frame, corner := framing.corner(face))
        assert made.shape[1::-1] == size and tuple(framing.place(face, corner)) == place
        assert made[place[::-1]].min() == 255
