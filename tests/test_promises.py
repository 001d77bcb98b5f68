"""What users have stored must open, and what they call must stay. Never change a sample: add one beside it."""

import shutil
from fractions import Fraction

import numpy as np
import pytest
import surface
from helpers import ROOT

from talkinghead import Motion
from talkinghead.core.directing.cuefile import read_cues
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue
from talkinghead.core.models.stored import CONFIG, FORMAT_VERSION
from talkinghead.core.take.mannerisms import COLUMNS
from talkinghead.face import landmarks as lm
from talkinghead.face.markfile import read_marks
from talkinghead.motion.articulator import Articulator

SAMPLES = ROOT / "tests" / "samples" / "formats1"
OUTLINE = [[30, 20], [98, 20], [98, 85], [64, 100], [30, 85]]


@pytest.mark.parametrize(
    ("kind", "listed"), [("python", surface.python), ("flag", surface.flags), ("route", surface.routes)]
)
def test_no_public_name_argument_flag_or_route_is_gone(kind, listed):
    pinned = {line for line in (SAMPLES.parent / "surface.txt").read_text().splitlines() if line.startswith(kind)}
    assert pinned and sorted(pinned - set(listed())) == []


def test_a_stored_take_opens():
    take = Motion.load(SAMPLES / "take.json")
    curves = {"jawOpen": [0, 0.25, 0.1], "headYaw": [-8, 0, 1e-5], "breath": [1, 0.5, 0], "tail": [1, 2, 3]}
    np.testing.assert_equal(take.curves, {name: np.float32(values) for name, values in curves.items()})
    assert (take.fps, take.phonemes) == (Fraction(30000, 1001), [(0, 0.04, "M"), (0.04, 0.1, "AA")])


def test_stored_cues_open():
    assert read_cues(SAMPLES / "cues.yaml") == [
        EmotionCue("happy", until=2.5, strength=0.7),
        GestureCue("nod", at=1.2),
        KeyCue({"headYaw": 8, "browInnerUp": 0.6}, at=3),
    ]


def test_stored_landmarks_open():
    [marks] = read_marks(SAMPLES / "landmarks.json", (128, 128))
    assert marks.five.tolist() == [[50.75, 59.5], [77.25, 59.5], [55.25, 79], [72.75, 79], [64, 96]]
    assert marks.outlines["head_outline"].tolist() == OUTLINE


def test_a_stored_avatar_of_a_found_face_opens(model):
    avatar = model.prepare(SAMPLES / "plain.avatar")
    assert (avatar.alpha, avatar.head_outline, avatar.defaults, avatar.notices) == (None, None, {}, ())
    assert (avatar.image.shape, avatar.image[48, 48].tolist()) == ((96, 96, 3), [236, 194, 179])
    assert avatar.points[lm.CHIN] == pytest.approx([48.34, 68.05, 3.37], abs=0.01)


def test_a_stored_avatar_with_marks_and_mannerisms_opens_and_performs(model):
    avatar = model.prepare(SAMPLES / "marked.avatar")
    assert (avatar.head_outline.tolist(), avatar.notices) == (OUTLINE, ())
    defaults = dict(avatar.defaults)
    mannerisms = defaults.pop("mannerisms")
    assert defaults == {
        "aspect": Fraction(3, 4),
        "background": (0, 177, 64, 255),
        "watermark": "AI",
        "lips": 1.5,
        "emotion": "happy:0.5",
        "voice": "en_US-john-medium",
    }
    yaw = mannerisms.curves[:, COLUMNS.index("headYaw")]
    assert yaw == pytest.approx(4 * np.sin(np.arange(60) * 2 * np.pi / 60), abs=1e-4)
    assert mannerisms.blinks == [slice(20, 22)]
    frame = next(model.frames(avatar, model.animate(avatar, idle=1)))
    assert (frame.shape, frame[0, 0].tolist()) == ((128, 96, 3), [0, 177, 64])


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_network_of_each_version_computes_what_it_did(tmp_path, version):
    folder = shutil.copytree(SAMPLES / "articulator", tmp_path / "articulator")
    (folder / f"version{version}.json").rename(folder / CONFIG)
    lips = Articulator.read(folder)(np.sin(np.arange(8 * 768)).reshape(1, 8, 768), np.eye(40)[None, :8])
    assert lips[0].sum(-1).tolist() == pytest.approx([0.4199, 0.40516, 0.33401, 0.3513], abs=1e-4)
