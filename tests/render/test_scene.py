"""Several faces on one picture."""

from dataclasses import replace

import numpy as np
import pytest
from posing import controls, opaque

from talkinghead.core.models import weights
from talkinghead.render.matte.split import split
from talkinghead.render.renderer import Renderer
from talkinghead.render.scene import Scene

AH = {"jawOpen": 0.35, "mouthLowerDown": 0.3}

pytestmark = pytest.mark.weights


def test_two_faces_on_one_picture_each_follow_their_own_controls(avatar):
    renderer = Renderer(weights.packaged())
    person, plate = split(avatar, renderer.rig.neutral, (0, 0, 256, 256), keep_background=True)
    face = renderer.face(avatar)

    def scene(count):
        heads = [renderer.head(avatar, person, np.array([256 * n, 0]), (256 * count, 256)) for n in range(count)]
        return Scene(opaque(np.hstack([plate] * count)), [replace(face, head=head) for head in heads])

    talks, listens, alone = controls(**AH), controls(headYaw=8, eyeBlink=1), scene(1)
    each = [alone.frame([values]).colours for values in (talks, listens)]
    assert np.array_equal(scene(2).frame([talks, listens]).colours, np.hstack(each))
    assert np.abs(each[0].astype(int) - each[1]).mean() > 3
