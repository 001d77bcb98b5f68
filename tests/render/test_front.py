"""What is in front of a face stays in front, and what belongs to the face is left alone."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import FACE
from posing import controls

from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.face import landmarks as lm
from talkinghead.render.front.cover import covered
from talkinghead.render.plane import FacePlane, transform
from talkinghead.render.renderer import Renderer
from talkinghead.render.shot.shot import Shot

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def renderer():
    return Renderer(weights.packaged())


@pytest.fixture(scope="module")
def face(model, renderer):
    """From above the brows to the throat."""
    whole = model.prepare(FACE)
    corners = transform(np.array([(-1.3, -1.1), (1.3, 1.6)]), FacePlane(whole.points, renderer.rig.neutral).to_pixels)
    return whole.cropped(*corners.ravel().astype(int) // 2 * 2)


@pytest.fixture(scope="module")
def plane(face, renderer):
    return FacePlane(face.points, renderer.rig.neutral)


def rods(face, plane, *each):
    """The mask of rods with round ends, each from one place of the face plane to another, with a width."""
    mask = np.zeros(face.image.shape[:2], np.uint8)
    for *ends, width in each:
        cv2.line(mask, *transform(np.array(ends), plane.to_pixels).astype(int), 1, round(width * plane.span))
    return mask > 0


def wearing(face, mask, colour):
    grain = np.random.default_rng(0).normal(0, 5, (*mask.shape, 1))
    return replace(face, image=np.where(mask[..., None], (colour + grain).clip(0, 255), face.image).astype(np.uint8))


def poser(avatar, renderer):
    scene, output = Shot(avatar, Options()).scene(renderer, False)
    return lambda **values: output.frame(scene.frame([controls(**values)])).astype(int)


def core(mask):
    return cv2.erode(mask.view(np.uint8), np.ones((5, 5), np.uint8)) > 0


def test_a_microphone_stays_where_it_is_while_the_head_talks_behind_it(face, plane, renderer):
    mask = rods(face, plane, ((0.15, 1.0), (0.15, 1.0), 0.45), ((0.15, 1.0), (0.6, 2), 0.2))
    avatar = wearing(face, mask, (40, 42, 48))
    pose = poser(avatar, renderer)
    frame = pose(jawOpen=0.7, headYaw=-5, headX=-0.05, breath=1)
    assert (np.abs(frame - avatar.image)[core(mask)] > 8).mean() < 0.02
    # No copy of it goes along with the jaw.
    beside = rods(face, plane, ((-0.12, 1.15), (-0.05, 1.25), 0.08)) & ~mask
    assert frame[beside][:, 0].mean() > 110
    assert np.abs(pose() - avatar.image)[mask].max() <= 2


def test_dark_glasses_turn_with_the_head_and_do_not_blink(face, plane, renderer):
    lenses = rods(face, plane, ((-0.45, 0), (-0.28, 0), 0.36), ((0.28, 0), (0.45, 0), 0.36))
    pose = poser(
        wearing(face, lenses | rods(face, plane, ((-0.75, -0.08), (0.75, -0.08), 0.03)), (22, 20, 26)), renderer
    )
    assert np.abs(pose(eyeBlink=1, eyeLookOut=0.5, browDown=1) - pose())[core(lenses)].max() < 6
    throat = pose(jawOpen=0.7)[rods(face, plane, ((0, 0.8), (0, 0.95), 0.1))]
    assert throat.sum(1).min() < 150  # as dark as on a face whose pupils show
    dark = [
        np.argwhere((frame.max(2) < 40) & rods(face, plane, ((-0.4, 0), (0.4, 0), 0.6)))
        for frame in (pose(), pose(headPitch=5))
    ]
    assert dark[1][:, 0].mean() - dark[0][:, 0].mean() > 0.04 * plane.span


def test_what_covers_the_mouth_is_told_by_its_place(face, plane, renderer):
    image = wearing(face, rods(face, plane, ((0.25, 0.9), (0.9, 2), 0.4)), (30, 60, 160)).image
    behind, beside = covered(renderer.segmenter, plane, image).at(np.array([[(0.25, 0.9), (-0.25, 0.75)]]))[0]
    assert behind > 0.9 and beside < 0.05


def test_lipstick_a_beard_and_clear_glasses_are_part_of_the_face(face, plane, renderer):
    lips = np.zeros(face.image.shape[:2], np.uint8)
    cv2.fillPoly(lips, [face.points[lm.UPPER_OUTER + lm.LOWER_OUTER[::-1], :2].astype(np.int32)], 1)
    painted = np.where(lips[..., None], face.image * (0.8, 0.2, 0.35), face.image).astype(np.uint8)
    jaw = rods(face, plane, ((-0.25, 0.9), (0, 1), 0.6), ((0.25, 0.9), (0, 1), 0.6)) & (lips == 0)
    hairs = cv2.blur(np.random.default_rng(0).uniform(0.3, 1, lips.shape), (1, 5)) * cv2.blur(1.0 * jaw, (15, 15))
    bearded = (face.image * (1 - hairs * (lips == 0))[..., None]).astype(np.uint8)
    spectacled = face.image.copy()
    for centre in face.points[[lm.RIGHT_IRIS, lm.LEFT_IRIS], :2].astype(int):
        cv2.circle(spectacled, centre, int(0.26 * plane.span), (20, 20, 20), 4)
    for image in (face.image, painted, bearded, spectacled):
        assert renderer.uncovered(replace(face, image=image))[1] == []
