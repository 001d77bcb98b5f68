"""The seams of a scene: several faces on one picture, and a source that changes from frame to frame."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from posing import controls, layer_of, opaque

from talkinghead.core.models import weights
from talkinghead.face import landmarks as lm
from talkinghead.render.matte.split import split
from talkinghead.render.renderer import Renderer
from talkinghead.render.scene import Scene, Still

AH = {"jawOpen": 0.35, "mouthLowerDown": 0.3}

pytestmark = pytest.mark.weights


def test_two_faces_on_one_picture_each_follow_their_own_controls(avatar):
    renderer = Renderer(weights.packaged(), "cpu")
    person, plate = split(avatar, renderer.rig.neutral, (0, 0, 256, 256), keep_background=True)
    face = renderer.face(avatar)

    def scene(count):
        heads = [renderer.head(avatar, person, np.array([256 * n, 0]), (256 * count, 256)) for n in range(count)]
        points = [avatar.points + (256 * n, 0, 0) for n in range(count)]
        return Scene(Still(opaque(np.hstack([plate] * count), *points)), [replace(face, head=head) for head in heads])

    talks, listens, alone = controls(**AH), controls(headYaw=8, eyeBlink=1), scene(1)
    each = [alone.frame(0, [values]).colours for values in (talks, listens)]
    assert np.array_equal(scene(2).frame(0, [talks, listens]).colours, np.hstack(each))
    assert np.abs(each[0].astype(int) - each[1]).mean() > 3


class Drifting:
    """Footage in which the portrait slides, tilts and comes closer."""

    def __init__(self, avatar):
        self.avatar = avatar

    def moved(self, image, n):
        return cv2.warpAffine(image, self.affine(n), (256, 256), flags=cv2.INTER_CUBIC)

    def affine(self, n):
        return cv2.getRotationMatrix2D((60, 60), 4 * n, 1 + 0.05 * n)

    def frame(self, n):
        places = cv2.transform(self.avatar.points[None, :, :2], self.affine(n))[0]
        depths = self.avatar.points[:, 2] * (1 + 0.05 * n)
        return opaque(self.moved(self.avatar.image, n), np.column_stack([places, depths]))


def test_a_mouth_alone_follows_the_face_of_a_source_that_changes(avatar):
    source, face = Drifting(avatar), layer_of(avatar)
    scene = Scene(source, [replace(face, eyes=(), creases=None)])
    first = scene.frame(0, [controls(**AH)]).colours
    for n in (1, 3):
        given, drawn = source.frame(n), scene.frame(n, [controls(headYaw=10, **AH)]).colours.astype(int)
        x, y = given.faces[0][lm.LOWER_LIP_EDGE, :2].round().astype(int)
        mouth = np.s_[y - 6 : y + 14, x - 16 : x + 16]
        assert np.abs(drawn - given.colours)[mouth].mean() > 20
        assert np.abs(drawn - source.moved(first, n))[mouth].mean() < 4
        assert np.abs(drawn - given.colours)[: round(given.faces[0][lm.NOSE_BRIDGE, 1])].mean() < 0.3
