import numpy as np
import pytest
from helpers import FACE
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.face import landmarks as lm
from talkinghead.face import tracker
from talkinghead.face.avatar import Avatar
from talkinghead.face.finding import find_faces
from talkinghead.face.markfile import POINTS
from talkinghead.face.moulding import five_of

FIRST, SECOND = np.s_[70:190, 80:176], np.s_[70:190, 380:476]  # the middle of each face

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def photo():
    canvas = Image.new("RGB", (556, 256), (120, 140, 150))
    for left in (0, 300):
        canvas.paste(Image.open(FACE).resize((256, 256)), (left, 0))
    return np.array(canvas)


def reopened(model, avatar, folder):
    avatar.save(folder / "a.avatar")
    return model.prepare(folder / "a.avatar")


def assert_only_the_second(saved, photo):
    assert [points[lm.NOSE_TIP, 0] > 300 for points in find_faces(saved.image)] == [True]
    assert np.abs(np.diff(saved.image[FIRST].astype(int), axis=0)).max() < 8  # a smooth fill, without eyes or lips
    assert np.array_equal(saved.image[SECOND], photo[SECOND])


def test_an_avatar_from_a_group_photo_holds_nobody_else(model, photo, tmp_path):
    assert_only_the_second(reopened(model, model.prepare(photo, face=2), tmp_path), photo)
    with pytest.raises(InputError, match="For face 2, give the photo"):
        model.prepare(tmp_path / "a.avatar", face=2)


def test_people_beside_a_marked_face_are_left_out(model, avatar, photo, tmp_path):
    marks = dict(zip(POINTS, (five_of(avatar.points) + (300, 0)).tolist(), strict=True))
    assert_only_the_second(reopened(model, model.prepare(photo, landmarks=marks), tmp_path), photo)


def test_a_face_that_no_mesh_fits_is_left_out(model, photo, tmp_path, monkeypatch):
    fit = tracker.FaceFinder.fit
    with monkeypatch.context() as patch:
        patch.setattr(tracker.FaceFinder, "fit", lambda *given: fit(*given) if given[2][0] > 300 else None)
        found = model.prepare(photo)
    assert_only_the_second(reopened(model, found, tmp_path), photo)


def test_a_video_of_a_group_photo_shows_everyone(model, photo):
    frame = next(model.frames(model.prepare(photo, face=2), Motion(25, {"jawOpen": [0.4]})))
    assert np.abs(frame[FIRST].astype(int) - photo[FIRST]).mean() < 2


def test_a_stored_avatar_of_a_group_stays_whole_until_its_face_is_chosen_anew(model, photo, tmp_path):
    stored = reopened(model, Avatar(photo, find_faces(photo)[0]), tmp_path)
    assert np.array_equal(reopened(model, stored, tmp_path).image, photo)
    assert_only_the_second(reopened(model, model.prepare(stored, face=2), tmp_path), photo)


def test_a_speck_that_looks_like_a_face_is_not_painted_out(model, portrait, monkeypatch):
    boxes, speck = tracker.FaceFinder.boxes, (0.74, np.array([20.0, 20.0]), 8.0)
    monkeypatch.setattr(tracker.FaceFinder, "boxes", lambda *given: [*boxes(*given), speck])
    assert not model.prepare(portrait).others
