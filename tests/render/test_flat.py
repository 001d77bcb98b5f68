import cv2
import numpy as np
import pytest
from helpers import ROOT
from posing import HAIR, INK, MARKS, RIG, SKIN, cartoon, drawer, near

from talkinghead.face.marks import marked
from talkinghead.media.image import read_image
from talkinghead.render.drawn.style import Style, style_of

pytestmark = pytest.mark.weights

MOUTH, EYES = np.s_[150:212, 88:168], np.s_[78:132, 70:186]
WIDE = {"jawOpen": 0.45, "mouthLowerDown": 0.3}


def drawn_face(picture, marks=MARKS):
    return drawer(marked(picture, marks, RIG, None, "face"))


def extent(mask):
    return np.array([mask.any(0).sum(), mask.any(1).sum()])


def test_a_drawing_is_flat_and_a_photo_is_not(avatar):
    drawing = marked(read_image(ROOT / "examples/drawing.png"), ROOT / "examples/drawing.json", RIG, None, "drawing")
    assert [style_of(drawing.scaled((side, side))) for side in (160, 1080)] == [Style.FLAT] * 2
    assert style_of(avatar) is Style.PHOTO


def test_a_drawing_at_rest_is_the_drawing():
    picture = cartoon()
    difference = np.abs(drawn_face(picture)().astype(int) - picture)
    assert difference[MOUTH].mean() < 2
    assert not difference[EYES].any()


def test_an_open_mouth_has_the_drawings_line_and_flat_fills():
    mouth = drawn_face(cartoon())(**WIDE)[MOUTH]
    drawn = mouth[~near(mouth, SKIN)]
    colours, counts = np.unique(drawn // 8, axis=0, return_counts=True)
    assert np.sort(counts)[-5:].sum() > 0.45 * len(drawn) > 250
    assert near(8 * colours[counts > 20], INK, 30).any()
    assert near(mouth, (255, 255, 255), 20).sum() > 40


def test_closed_round_spread_and_wide_lips_can_be_told_apart():
    pose = drawn_face(cartoon())
    closed, rounded, spread, wide = (
        ~near(pose(**values)[MOUTH], SKIN)
        for values in (
            {},
            {"jawOpen": 0.1, "mouthPucker": 0.4, "mouthFunnel": 0.4},
            {"mouthStretch": 0.4, "mouthLowerDown": 0.3, "mouthUpperUp": 0.2},
            WIDE,
        )
    )
    assert extent(rounded)[0] < 0.6 * extent(closed)[0] < 0.6 * extent(spread)[0]
    assert closed[:, 40].sum() + 2 < spread[:, 40].sum() < wide[:, 40].sum() - 8


def test_a_drawn_grin_closes_to_a_line_on_clean_skin():
    mouth = drawn_face(cartoon(mouth="grin"))()[MOUTH]
    assert 1 < (~near(mouth, SKIN, 12))[:, 40].sum() < 8
    assert near(mouth, SKIN, 6).mean() > 0.9


@pytest.mark.parametrize("eyes", ["round", "dots"])
def test_a_shut_eye_is_a_line_on_flat_skin(eyes):
    shut = drawn_face(cartoon(eyes))(eyeBlink=1)[EYES]
    for column in (25, 91):
        assert 1 < (~near(shut, SKIN, 12))[:, column].sum() < 8
    assert near(shut, INK).sum() > 20
    assert not near(shut, (255, 255, 255)).any()


def test_one_eye_can_wink():
    picture = cartoon()
    changed = (drawn_face(picture)(eyeBlinkLeft=1) != picture)[:140].any(-1)
    assert changed[:, 128:].sum() > 800
    assert not changed[:, :128].any()


def test_hair_over_an_eye_stays_through_a_blink():
    picture = cartoon(fringe=True)
    hair, shut = near(picture, HAIR, 10)[EYES], drawn_face(picture)(eyeBlink=1)[EYES]
    assert near(shut, HAIR)[hair].mean() > 0.9
    assert not near(shut, (255, 255, 255)).any()


def test_line_art_gets_no_colour():
    frame = drawn_face(cartoon(skin=(255, 255, 255), ink=(0, 0, 0)))(**WIDE)
    assert np.ptp(frame, axis=-1).max() < 4
    assert near(frame[MOUTH], (0, 0, 0)).sum() > 300


def test_an_animal_opens_its_mouth_without_teeth_and_blinks():
    fur = cv2.GaussianBlur(np.random.default_rng(0).normal(1, 0.35, (256, 256)), (0, 0), 0.8)
    picture = (fur[..., None] * (170, 125, 80)).clip(0, 255).astype(np.uint8)
    for x in (95, 161):
        cv2.circle(picture, (x, 105), 15, (15, 10, 5), -1)
        cv2.circle(picture, (x, 105), 11, (70, 190, 60), -1)
    cv2.line(picture, (100, 170), (156, 170), (40, 20, 10), 2)
    pose = drawn_face(picture)
    frame = pose(eyeBlink=1, **WIDE)
    assert style_of(marked(picture, MARKS, RIG, None, "face")) is Style.ANIMAL
    assert (frame[MOUTH][..., 1] < 50).sum() > (picture[MOUTH][..., 1] < 50).sum() + 100
    assert frame[MOUTH][..., 2].max() < 130
    assert not near(frame, (70, 190, 60)).any()
