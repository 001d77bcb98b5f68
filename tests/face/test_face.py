import hashlib

import cv2
import numpy as np
import pytest
from helpers import FACE
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from talkinghead import InputError
from talkinghead.core.models import weights
from talkinghead.core.take.curves import SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face import tracker
from talkinghead.face.geometry import Placement, angles_deg, eye_opening, eye_span, lip_gap, mouth_width, rotation_of
from talkinghead.face.rig import Rig, solve

RIG = Rig.load(weights.packaged() / "rig")
ANGLES = st.lists(st.floats(-40, 40), min_size=3, max_size=3).map(np.array)


def scene(size, *faces):
    """The example face at each (left, top, side)."""
    canvas = Image.new("RGB", size, (120, 140, 150))
    for left, top, side in faces:
        canvas.paste(Image.open(FACE).resize((side, side)), (left, top))
    return canvas


def test_a_small_face_in_a_big_picture_is_found(model, avatar):
    found = model.prepare(scene((4000, 3000), (2900, 500, 256)))
    assert np.abs(found.points[:, :2] - (2900, 500) - avatar.points[:, :2]).mean() < 1.5


def test_of_several_faces_the_largest_is_taken_with_a_notice(model):
    picture = scene((1100, 400), (0, 50, 250), (300, 0, 400), (800, 50, 300))
    largest = model.prepare(picture)
    assert 300 < largest.points[lm.NOSE_TIP, 0] < 700
    assert "3 faces" in largest.notices[0] and "number 2" in largest.notices[0]
    third = model.prepare(picture, face=3)
    assert third.points[lm.NOSE_TIP, 0] > 800 and not third.notices
    with pytest.raises(InputError, match="from 1 to 3"):
        model.prepare(picture, face=4)


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (2, 3000), (300, 200)])
def test_a_picture_without_a_face_is_refused(model, size):
    with pytest.raises(InputError, match="no face found"):
        model.prepare(scene(size))


def test_a_tilted_face_is_found(model, avatar):
    turn = cv2.getRotationMatrix2D((128, 128), 30, 1)
    found = model.prepare(cv2.warpAffine(avatar.image, turn, (256, 256), borderMode=cv2.BORDER_REPLICATE))
    assert np.abs(found.points[:, :2] - cv2.transform(avatar.points[None, :, :2], turn)[0]).mean() < 1.5


def test_a_profile_is_refused(model, portrait, monkeypatch):
    profile = Placement(rotation_of(np.array([0, 47, 0])), np.array(60.0), np.array([128, -100, 0]))
    monkeypatch.setattr(tracker.FaceFinder, "fit", lambda *_: profile.to_picture(RIG.neutral))
    with pytest.raises(InputError, match="in profile"):
        model.prepare(portrait)


@given(ANGLES, st.floats(10, 900))
def test_a_placement_is_recovered_from_its_points(angles, scale):
    placed = Placement(rotation_of(angles), np.array(scale), np.array([300, -200, 0])).to_picture(RIG.neutral)
    found = Placement.fit(placed, RIG.neutral)
    assert np.allclose(angles_deg(found.rotation), angles, atol=0.01)
    assert np.allclose(found.to_head(placed), RIG.neutral, atol=1e-3)


def test_the_rig_of_take_version_1_is_frozen():
    digest = hashlib.sha256(RIG.neutral.tobytes() + RIG.shapes.tobytes()).hexdigest()
    assert digest[:16] == "390a23464393dc03"


def test_the_shapes_do_what_their_names_say():
    assert lip_gap(RIG.neutral) == pytest.approx(0, abs=1e-4) and eye_span(RIG.neutral) == pytest.approx(1)
    assert lip_gap(RIG.shape("jawOpen")) > 0.3
    assert lip_gap(RIG.shape("jawOpen") + RIG.shape("mouthClose")) == pytest.approx(0, abs=0.01)
    assert mouth_width(RIG.shape("mouthPucker")) < -0.1 < 0.1 < mouth_width(RIG.shape("mouthSmile"))
    assert eye_opening(RIG.neutral + RIG.shape("eyeBlink")) == pytest.approx(0, abs=0.005)
    for name, shape in zip(SHAPES, RIG.shapes, strict=True):
        if name.endswith("Left"):  # the subject's left is the picture's right
            size = np.linalg.norm(shape, axis=1)
            assert (size @ shape[:, 0] if name in ("jawLeft", "mouthLeft") else size @ RIG.neutral[:, 0]) > 0, name


@given(st.lists(st.tuples(st.integers(0, 51), st.floats(0, 0.8)), max_size=4, unique_by=lambda pair: pair[0]))
def test_solved_curves_rebuild_the_lips(active):
    curves = np.zeros(52, np.float32)
    for index, value in active:
        curves[index] = value
    wanted = np.tensordot(curves, RIG.shapes, 1)
    found = solve(RIG.shapes, wanted[None])[0]
    assert found.min() >= 0 and found.max() <= 1 + 1e-6
    assert np.abs(np.tensordot(found, RIG.shapes, 1) - wanted)[lm.LIPS, :2].mean() < 0.005
