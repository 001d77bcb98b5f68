"""The head as a solid, and the person cut from the background."""

import numpy as np
import pytest
from helpers import FACE
from PIL import Image

from talkinghead import Motion, weights
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.motion.curves import POSE
from talkinghead.render.plane import grey
from talkinghead.training.scores import measured

RIG = Rig.load(weights.packaged() / "rig")
AH = {"jawOpen": 0.35} | {f"mouth{part}{side}": 0.3 for part in ("UpperUp", "LowerDown") for side in ("Left", "Right")}


@pytest.fixture(scope="module")
def face(model):
    return model.prepare(FACE)


def posed(model, avatar, **curves):
    return next(model.frames(avatar, Motion(25, {"breath": [0]} | {name: [value] for name, value in curves.items()})))


def tracked(frame):
    return next(track([frame]))


def figures(frame):
    return {name: values[0] for name, values in measured(tracked(frame)[None], RIG.neutral).items()}


@pytest.mark.parametrize("axis", range(3), ids=POSE[:3])
@pytest.mark.parametrize("degrees", [-8, 8])
def test_the_head_turns_as_the_take_says(model, face, axis, degrees):
    turned = figures(posed(model, face, **{POSE[axis]: degrees}))["angles"] - figures(face.image)["angles"]
    assert 0.4 < turned[axis] / degrees < 1.2  # with no new side of the head in view, the tracker reads a turn short
    assert np.abs(np.delete(turned, axis)).max() < 2


def test_the_background_stays_still_and_the_face_stays_sharp(model, face):
    frame = posed(model, face, headYaw=5, headRoll=2, headX=0.03, breath=1, **AH)
    assert np.array_equal(frame[:400, :60], face.image[:400, :60])

    def detail(image):
        points = tracked(image)
        (x, y), reach = points[lm.NOSE_BRIDGE, :2].astype(int), int(0.4 * eye_span(points))
        return np.abs(np.diff(grey(image)[y - reach : y + reach, x - reach : x + reach].astype(int), 2)).mean()

    assert detail(frame) > 0.85 * detail(face.image)


@pytest.mark.parametrize("box", [(205, 195, 445, 400), (255, 100, 640, 640), (0, 235, 640, 640)])
def test_a_face_cut_by_the_edge_renders(model, box):
    avatar = model.prepare(Image.open(FACE).crop(box))
    frame = posed(model, avatar, headYaw=-12, headPitch=12, eyeBlinkRight=1, **AH)
    assert frame.any(axis=2).mean() > 0.97
