"""The mouth's networks and layers, with the shipped weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from posing import LOOK, RIG, SHAPE, controls, drawer, layer_of, opaque, shapes_of
from scipy.interpolate import PchipInterpolator

from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span, lip_gap, mouth_width
from talkinghead.render.masks import grey
from talkinghead.render.mouth import shape
from talkinghead.render.mouth.edges import smooth_run
from talkinghead.render.mouth.finish import Finish
from talkinghead.render.mouth.opening import Mouth
from talkinghead.render.mouth.teeth import modelled_row
from talkinghead.render.plane import FacePlane

pytestmark = pytest.mark.weights
AH = {"jawOpen": 0.3, "mouthUpperUp": 0.3, "mouthLowerDown": 0.3}


def inside(avatar, frame, top=0.0, bottom=0.15):
    (x, y), span = avatar.points[lm.UPPER_LIP_EDGE, :2], eye_span(avatar.points)
    return frame[round(y + top * span) : round(y + bottom * span), round(x - 0.1 * span) : round(x + 0.1 * span)]


def mouth_of(avatar, other=None):
    return Mouth(SHAPE, LOOK, FacePlane(avatar.points, RIG.neutral), avatar.image, RIG, other)


@pytest.mark.parametrize("seed", range(3))
def test_the_learnt_shape_moves_the_face_but_leaves_the_gap_and_the_width_to_the_curves(seed):
    rng, face = np.random.default_rng(seed), shape.traits(RIG.neutral)
    shapes = shapes_of(**{name: 0.4 * rng.random() for name in shape.CURVES})
    weights = SHAPE.for_face(face)(shapes)
    added = np.tensordot(weights, SHAPE.modes, 1)
    assert np.abs(added).max() > 0.005
    assert abs(lip_gap(added)) < 0.002 and abs(mouth_width(added)) < 0.002


def test_a_sepia_portrait_gets_a_mouth_of_its_own_hue(avatar):
    toned = (grey(avatar.image)[..., None] * np.array([1, 0.85, 0.6])).astype(np.uint8)
    red, green, blue = inside(avatar, drawer(replace(avatar, image=toned))(**AH)).reshape(-1, 3).T.astype(float)
    assert red.min() < 0.3 * red.max()  # the mouth is open
    assert np.abs(green - 0.85 * red).max() < 8 and np.abs(blue - 0.6 * red).max() < 8


def test_a_hazy_portrait_gets_a_throat_no_blacker_than_its_blacks(avatar):
    hazy = (70 + 0.7 * avatar.image).astype(np.uint8)
    plain, lifted = (grey(inside(avatar, drawer(replace(avatar, image=x))(**AH))).min() for x in (avatar.image, hazy))
    assert plain < 40 and lifted > 65


def test_the_tongue_comes_to_the_teeth_on_th(avatar):
    draw = drawer(avatar)
    throat, tongue = (inside(avatar, draw(jawOpen=0.2, tongueOut=out), 0.04, 0.07).mean((0, 1)) for out in (0, 0.3))
    assert tongue[0] > throat[0] + 30 and tongue[0] > 1.3 * tongue[1]


def test_a_face_has_the_same_teeth_at_any_size_and_another_face_has_others(avatar):
    finish = Finish(FacePlane(avatar.points, RIG.neutral), avatar.image)

    def row(points):
        layer = modelled_row(FacePlane(points, RIG.neutral), finish, np.zeros(2), np.ones(3), lower=False)
        return layer.at(np.stack(np.meshgrid(np.linspace(-0.3, 0.3, 200), np.linspace(-0.04, 0.01, 30)), -1))[..., 3]

    other = avatar.points + np.random.default_rng(0).normal(0, 0.02 * eye_span(avatar.points), avatar.points.shape)
    own = row(avatar.points)
    assert 3 * np.abs(row(2 * avatar.points) - own).mean() < np.abs(row(other) - own).mean()


def test_teeth_can_come_from_another_picture_of_the_person(model, avatar):
    smile = drawer(avatar)(jawOpen=0.1, mouthSmile=0.4, mouthUpperUp=0.7, mouthLowerDown=0.4)
    donor = model.prepare(smile)
    (x, y), span = donor.points[lm.UPPER_LIP_EDGE, :2], eye_span(donor.points)
    cv2.circle(smile, (round(x), round(y + 0.05 * span)), round(0.014 * span), (90, 230, 120), -1)
    picture = opaque(avatar.image.copy())
    layer = replace(layer_of(avatar), mouth=mouth_of(avatar, mouth_of(replace(donor, image=smile))))
    layer.draw(picture, controls(jawOpen=0.2, mouthUpperUp=0.7))
    red, green, _ = inside(avatar, picture.colours, -0.08, 0.05).astype(int).T
    assert (green - red).max() > 40


@pytest.mark.parametrize("seed", range(20))
def test_a_run_through_mesh_points_is_scipys_monotone_cubic(seed):
    rng, xs = np.random.default_rng(seed), np.linspace(-0.2, 1.2, 200)
    points = np.column_stack([np.linspace(0, 1, 9) + rng.normal(0, 0.05, 9), rng.normal(size=9).round(seed % 3)])
    rising = np.maximum.accumulate(points[:, 0]) + 1e-4 * np.arange(9)
    assert np.allclose(smooth_run(points, xs), PchipInterpolator(rising, points[:, 1])(xs.clip(*rising[[0, -1]])))
