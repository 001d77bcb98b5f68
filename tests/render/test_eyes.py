import cv2
import numpy as np
import pytest
from posing import LIDS, RIG, near, shapes_of
from scipy.ndimage import binary_fill_holes

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import FLIP
from talkinghead.render.eyes.eye import Eye
from talkinghead.render.plane import FacePlane, Grid, transform

SKIN, WHITE, IRIS, FRAME = (200, 150, 120), (235, 235, 245), (30, 90, 200), (10, 60, 10)
POINTS = (RIG.neutral * FLIP * (600, 900, 600) + (-60, 130, 0)).astype(np.float32)  # one wide-open eye in view
X, Y = POINTS[lm.LEFT_IRIS, :2].round().astype(int).tolist()
RADIUS = 32
POINTS[lm.LEFT_IRIS + 1 : lm.LEFT_IRIS + 5, :2] = (X, Y) + RADIUS * np.array([[1, 0], [0, -1], [-1, 0], [0, 1]])


def painted_eye(grain=0, skin=SKIN):
    picture = (skin + grain * np.random.default_rng(0).normal(size=(280, 320, 1))).astype(np.uint8)
    ball = np.full_like(picture, WHITE)
    cv2.circle(ball, (X, Y), RADIUS, IRIS, -1)
    cv2.circle(ball, (X, Y - 8), 4, (255, 255, 255), -1)
    lids = POINTS[lm.LEFT_UPPER_LID + lm.LEFT_LOWER_LID[::-1], :2].round().astype(np.int32)
    opening = cv2.fillPoly(np.zeros(picture.shape[:2], np.uint8), [lids], 1) > 0
    picture[opening] = ball[opening]
    return cv2.polylines(picture, [lids[:9] - (0, 4)], False, (30, 20, 20), 8)


def posed(picture, **values):
    plane, pixels = FacePlane(POINTS, RIG.neutral), picture.copy()
    places = transform(Grid(0, 0, 1, 320, 280).points(), plane.from_pixels)
    Eye(LIDS, plane, picture, RIG, "Left").draw(pixels, places, shapes_of(**values))
    return pixels


def centre(mask):
    return np.argwhere(mask).mean(0)[::-1]


def test_a_closed_lid_leaves_no_white_and_no_iris():
    red, _, blue = posed(painted_eye(), eyeBlink=1).astype(int).T
    assert (blue < 160).all() and (blue <= red).all()


def test_a_half_closed_lid_covers_the_iris_and_does_not_squash_it():
    before, after = near(painted_eye(), IRIS), near(posed(painted_eye(), eyeBlink=0.4), IRIS, 60)
    assert 0.15 < after.sum() / before.sum() < 0.8
    assert (after & ~before).sum() < 20


def test_the_lashes_of_a_closed_lid_point_down():
    dark = posed(painted_eye(), eyeBlink=1)[:, X - 40 : X + 60, 0] < 130
    edge = round(POINTS[lm.LEFT_LOWER_LID, 1].max())
    assert np.count_nonzero(np.diff(dark[edge + 4].astype(int)) > 0) > 4
    assert not dark[Y - 30 : Y].any()


def test_a_closed_lid_has_the_grain_of_the_skin():
    smooth, rough = (posed(painted_eye(grain), eyeBlink=1)[Y - 15 : Y + 10, X - 30 : X + 30, 0] for grain in (0, 8))
    assert np.diff(rough.astype(int)).std() > 2 + np.diff(smooth.astype(int)).std()


@pytest.mark.parametrize("skin", [(235, 195, 175), SKIN, (85, 55, 40), (140, 140, 140)])
def test_a_closed_lid_has_the_colour_of_the_skin_and_is_not_flat(skin):
    lid = posed(painted_eye(skin=skin), eyeBlink=1)[Y - 40 : Y, X - 50 : X + 50].reshape(-1, 3) - skin
    assert np.abs(lid.mean(0) - 1).max() < 28 and np.ptp(lid.mean(0)) < 10 and np.ptp(lid[:, 0]) > 8


def test_long_lashes_and_eye_shadow_come_down_with_the_lid():
    bare, made_up = painted_eye(), painted_eye()
    lid = POINTS[lm.LEFT_UPPER_LID, :2]
    cv2.polylines(made_up, [(lid[1:-1] - (0, 24)).astype(np.int32)], False, (150, 100, 150), 32)
    for x in range(X - 50, X + 70, 11):
        y = round(np.interp(x, *lid.T))
        cv2.line(made_up, (x, y - 4), (x + 4, y - 34), (30, 20, 20), 2)
    plain, painted = (posed(picture, eyeBlink=1).astype(int) for picture in (bare, made_up))
    below = round(POINTS[lm.LEFT_LOWER_LID, 1].max())
    hanging = [(one[below + 8 : below + 40, X - 40 : X + 60, 0] < 120).sum() for one in (plain, painted)]
    assert hanging[1] > 1.5 * hanging[0] + 50
    bluer = [np.diff(one[Y - 15 : Y + 5, X - 30 : X + 30, 1:]).mean() for one in (plain, painted)]
    assert bluer[1] > bluer[0] + 20


@pytest.mark.parametrize(("name", "direction"), [("eyeLookOut", 1), ("eyeLookIn", -1)])
def test_the_iris_stays_round_as_it_turns_and_the_catchlight_lags(name, direction):
    picture = posed(painted_eye(), **{name: 0.4})
    iris = binary_fill_holes(near(picture, IRIS))
    glint = near(picture, (255, 255, 255), 8) & iris
    shift = centre(iris)[0] - X
    disc = cv2.circle(np.zeros(iris.shape, np.uint8), (round(X + shift), Y), RADIUS, 1, -1) > 0
    assert direction * shift > 12
    assert (iris & disc).sum() > 0.9 * (iris | disc).sum()
    assert 0.3 < (centre(glint)[0] - X) / shift < 0.7


def test_a_blink_leaves_a_spectacle_frame_where_it_is():
    picture, top = painted_eye(), round(POINTS[lm.LEFT_UPPER_LID, 1].min())
    picture[top - 38 : top - 24] = FRAME
    frame = near(picture, FRAME, 5)
    for blink in (0.2, 0.5, 1):
        assert (near(posed(picture, eyeBlink=blink), FRAME, 15) == frame).mean() > 0.999
