import json
import subprocess
import sys
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from posing import MARKS, RIG, cartoon, drawer

from talkinghead import InputError
from talkinghead.face import landmarks as lm
from talkinghead.face.avatar import yaw_deg
from talkinghead.face.geometry import FLIP, rotation_of
from talkinghead.face.markfile import POINTS, read_marks
from talkinghead.face.moulding import five_of
from talkinghead.pipeline.inputs import Portrait

FIVE = np.array(list(MARKS.values()), float)
LEFT_EYE = lm.RIGHT_UPPER_LID + lm.RIGHT_LOWER_LID  # as seen in the picture


def sixty_eight(yaw=0.0, span=90, x=128):
    return (RIG.neutral @ rotation_of(np.array([0, yaw, 0])).T * FLIP * span + (x, 105, 0))[lm.SIXTY_EIGHT]


def named(five):
    return dict(zip(POINTS, np.asarray(five).tolist(), strict=True))


def marked(source, picture=None, face=None):
    return Portrait.read(cartoon() if picture is None else picture).avatar(RIG, face, source)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    typed = {"Left Eye": {"x": 95, "y": 105}, "rightEye": [161, 105, 3]} | {k.upper(): MARKS[k] for k in POINTS[2:]}
    (tmp_path / "m.json").write_text(json.dumps(typed, indent=1), encoding, newline="\r\n")
    assert np.array_equal(read_marks(tmp_path / "m.json")[0].five, FIVE)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (named(FIVE[[1, 0, 3, 2, 4]]), "left_eye and right_eye are swapped"),
        (named(FIVE[[0, 1, 3, 2, 4]]), "mouth_left and mouth_right are swapped"),
        (named(FIVE * (1, -1) + (0, 256)), "counted down"),
        (named(FIVE / 256), "between 0 and 1"),
        (named(FIVE * 2), "outside the picture of 256x256"),
        (MARKS | {"chin": [128, float("nan")]}, "chin is NaN"),
        (MARKS | {"chin": [128, 150]}, "chin is not below"),
        (MARKS | {"chin": ["128", "230"]}, "two numbers"),
        (MARKS | {"right_eye": [95, 105]}, "same point"),
        (MARKS | {"left_mouth": [1, 2]}, "Did you mean 'mouth_left'"),
        (MARKS | {"Chin": [1, 2]}, "twice"),
        (MARKS | {"version": 2}, "Upgrade"),
        (MARKS | {"left_eye_outline": [[150, 90], [180, 90], [160, 120]]}, "does not go around left_eye"),
        ({"left_eye": [1, 2]}, "no right_eye"),
        (sixty_eight()[:67], "67 entries, not 68"),
        ([], "no points"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(source, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read_marks(source, (256, 256))
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"{,}", "line 1"), (b"\x89PNG\0", "not UTF-8"), (b" " * 1_000_001, "limit")], ids=range(3)
)
def test_a_file_that_holds_no_points_is_refused(tmp_path, data, cause):
    (tmp_path / "m.json").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_marks(tmp_path / "m.json")


@given(st.recursive(st.none() | st.floats() | st.integers() | st.text(max_size=2), st.lists), st.sampled_from(POINTS))
def test_any_value_is_read_or_refused(value, key):
    try:
        assert np.isfinite(read_marks(MARKS | {key: value}, (256, 256))[0].five).all()
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.weights
def test_reading_loads_no_slow_library():
    code = "import sys, talkinghead.face.markfile; sys.exit(bool({'cv2', 'torch'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("tilt_deg", [0, 25, 180])
def test_the_mesh_lies_on_five_points_and_finds_the_outlines(tilt_deg):
    turn = cv2.getRotationMatrix2D((128, 128), tilt_deg, 1)
    five = cv2.transform(FIVE[None], turn)[0]
    avatar = marked(named(five), cv2.warpAffine(cartoon(), turn, (256, 256), borderValue=(255, 255, 255)))
    assert np.abs(five_of(avatar.points) - five).max() < 2
    assert np.abs(np.linalg.norm(avatar.points[LEFT_EYE, :2] - five[0], axis=1) - 21).max() < 3.5
    assert cv2.contourArea(avatar.head_outline.astype(np.float32)) == pytest.approx(np.pi * 90 * 102, rel=0.15)
    assert avatar.points[lm.NOSE_TIP, 2] < avatar.points[lm.OVAL, 2].min()


def test_given_outlines_are_used():
    head = [[30, 20], [226, 20], [226, 235], [30, 235]]
    avatar = marked(MARKS | {"left_eye_outline": [[85, 105], [95, 100], [105, 105], [95, 110]], "head_outline": head})
    assert np.ptp(avatar.points[LEFT_EYE, :2], axis=0) == pytest.approx((20, 10), abs=0.1)
    assert avatar.head_outline.tolist() == head


def test_68_points_give_the_mesh_their_turn():
    points = sixty_eight(yaw=25)
    avatar = marked([points.tolist()])
    assert np.abs(avatar.points[lm.SIXTY_EIGHT, :2] - points[:, :2]).max() < 0.01
    assert yaw_deg(avatar.points) == pytest.approx(25, abs=3)


def test_a_marked_photo_gets_the_mesh_that_detection_gives(avatar):
    points = marked(named(five_of(avatar.points).round()), avatar.image).points
    assert np.linalg.norm((points - avatar.points)[lm.LIPS + lm.EYES, :2], axis=1).mean() < 1


@pytest.mark.weights
@settings(max_examples=4)
@given(st.integers(0, 999))
def test_careless_marks_still_give_a_face_that_moves(seed):
    random = np.random.default_rng(seed)
    picture = cartoon(random.choice(["round", "dots"]), random.choice(["line", "grin"]))
    pose = drawer(marked(named(FIVE + random.uniform(-9, 9, (5, 2))), picture))
    assert (pose(jawOpen=0.5, eyeBlink=0.6) != pose()).any(-1).sum() > 300


@pytest.fixture(autouse=True)
def forget_the_stand_in():
    yield
    sys.modules.pop("talkinghead.face.aligner", None)


def stand_in(monkeypatch, faces):
    def aligner(kind, device="cuda", compile=True):
        assert (kind, device) == (1, "cpu")
        if isinstance(faces, Exception):
            raise faces
        return SimpleNamespace(get_landmarks_from_image=lambda image: faces)

    package = SimpleNamespace(FaceAlignment=aligner, LandmarksType=SimpleNamespace(TWO_D=1))
    monkeypatch.setitem(sys.modules, "face_alignment", package)


def test_face_alignment_gives_the_largest_face_or_the_one_asked_for(monkeypatch):
    stand_in(monkeypatch, [sixty_eight(x=170)[:, :2], sixty_eight(span=40, x=50)[:, :2]])
    largest, first = marked("face-alignment"), marked("face-alignment", face=1)
    assert [round(avatar.points[lm.CHIN, 0]) for avatar in (largest, first)] == [170, 50]
    assert "number 2" in largest.notices[0]
    with pytest.raises(InputError, match="no face 3"):
        marked("face-alignment", face=3)


@pytest.mark.parametrize(("faces", "cause"), [(None, "found no face"), (OSError("offline"), "its weights")])
def test_face_alignment_failing_is_explained(monkeypatch, faces, cause):
    stand_in(monkeypatch, faces)
    with pytest.raises(InputError, match=cause):
        marked("face-alignment")


def test_without_face_alignment_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "face_alignment", None)
    with pytest.raises(InputError, match=r"\.\[face-alignment\]"):
        marked("face-alignment")
