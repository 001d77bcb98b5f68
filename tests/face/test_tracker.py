"""The figures here are what MediaPipe 0.10.21's own runtime gives for the example face."""

import cv2
import numpy as np
import pytest
from helpers import FACE
from PIL import Image

from talkinghead import InputError
from talkinghead.face import networks, tracker
from talkinghead.face.finding import find_faces

pytestmark = pytest.mark.weights

PICTURE = np.array(Image.open(FACE).convert("RGB"))
# Of the skin, the lips, each eye and each iris, since each has its own output.
POINTS = {
    4: (319.87, 330.98, -62.42), 152: (325.89, 458.39, 23.57), 234: (203.19, 294.16, 114.78),
    61: (272.39, 379.04, 15.13), 13: (321.9, 384.44, -12.86), 14: (321.92, 384.66, -11.88),
    159: (258.36, 257.34, -3.58), 386: (380.01, 254.95, -6.28), 334: (394.06, 215.9, -20.12),
    468: (261.7, 264.6, 2.2), 473: (375.37, 261.56, -0.38),
}  # fmt: skip
SILHOUETTE = [[0, 0.59, 0.64, 0], [0.08, 1, 1, 0.12], [0.2, 1, 1, 0.22], [0.63, 1, 1, 0.35]]


def test_the_mesh_is_the_one_that_our_weights_were_trained_on(capfd):
    (points,) = find_faces(PICTURE)
    assert points[list(POINTS)] == pytest.approx(np.array(list(POINTS.values())), abs=0.2)
    assert capfd.readouterr() == ("", "")


def test_the_silhouette_is_mediapipes():
    (mask,) = tracker.silhouettes([PICTURE])
    assert cv2.resize(mask, (4, 4), interpolation=cv2.INTER_AREA) == pytest.approx(np.array(SILHOUETTE), abs=0.015)


def test_a_face_is_followed_as_it_rolls_and_is_found_again_after_it_was_lost():
    turns = [cv2.getRotationMatrix2D((320, 320), angle, 1) for angle in range(0, 100, 10)]
    frames = [cv2.warpAffine(PICTURE, turn, (640, 640)) for turn in turns] + [0 * PICTURE, PICTURE]
    *rolled, lost, again = (points[list(POINTS), :2] for points in tracker.track(frames))
    upright = np.array(list(POINTS.values()))[:, :2]
    for points, turn in zip([*rolled, again], [*turns, turns[0]], strict=True):
        assert np.linalg.norm(points - cv2.transform(upright[None], turn)[0], axis=1).mean() < 3
    assert np.isnan(lost).all()


def test_a_checkout_that_was_never_installed_says_so(monkeypatch, tmp_path):
    monkeypatch.setattr(networks, "MODELS", tmp_path)
    with pytest.raises(InputError, match=r"missing or damaged.*pip install"):
        tracker.hands(PICTURE)
