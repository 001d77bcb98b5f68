"""Videos that the product made are tracked back, as phones and editors would have saved them."""

import subprocess
import sys

import numpy as np
import pytest
from helpers import FACE, LINE, ROOT, ffmpeg
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig
from talkinghead.pipeline import drive
from talkinghead.pipeline.drive import Capture, open_drive, read_drive

RIG = Rig.load(weights.packaged() / "rig")
FRAMES = 40
CAPTURE = ROOT / "tests" / "samples" / "formats1" / "export.csv"
QUICK = ("-preset", "ultrafast", "-crf", 18)


def pulse(first, *values):
    return np.pad(np.array(values, float), (first, FRAMES - first - len(values)))


BLINK = pulse(3, 0.4, 1, 1, 0.4)
TAKE = Motion(
    25,
    {
        "jawOpen": pulse(2, 0.1, 0.25, 0.35, 0.3, 0.15, 0, 0, 0.15, 0.3, 0.2) + pulse(25, 0.1, 0.3, 0.35, 0.2, 0.1),
        "headYaw": 7 * np.sin(np.arange(FRAMES) * 2 * np.pi / FRAMES),
        "headRoll": 4 * np.cos(np.arange(FRAMES) * 2 * np.pi / FRAMES),
        "eyeBlinkLeft": BLINK + pulse(15, 0.5, 1, 1, 1, 1, 1, 0.5),
        "eyeBlinkRight": BLINK,
    },
)


def gap(motion):
    return motion.matrix(SHAPES) @ lip_gap(RIG.shapes)


def agreement(motion, late=0):
    """The worse of the lip gap's and the yaw's correlations with the take."""
    pairs = (gap(motion), gap(TAKE)), (motion.curves["headYaw"], TAKE.curves["headYaw"])
    return min(np.corrcoef(ours[late:][: FRAMES - 2], true[: FRAMES - 2])[0, 1] for ours, true in pairs)


@pytest.fixture(scope="module")
def driver(model, avatar, tmp_path_factory):
    path = tmp_path_factory.mktemp("drive") / "driver.mp4"
    model.render(avatar, TAKE, path.with_stem("rendered"))
    ffmpeg("-i", path.with_stem("rendered"), "-an", "-c", "copy", path)
    return path


@pytest.fixture(scope="module")
def tracked(driver):
    notices = []
    found = read_drive(driver, notices)
    assert (notices, found.sound, found.unseen, found.motion.frames) == ([], None, (), FRAMES)
    return found.motion


def changed(driver, tmp_path, *arguments):
    ffmpeg("-i", driver, *arguments, *QUICK, tmp_path / "changed.mp4")
    return tmp_path / "changed.mp4"


def test_lips_and_head_follow_the_driver_without_lag(tracked):
    assert agreement(tracked) > 0.95
    assert agreement(tracked) > agreement(tracked, late=1)
    assert np.abs(tracked.curves["headRoll"] - TAKE.curves["headRoll"]).max() < 1.5
    assert gap(tracked)[7:9].min() < 0.005


def test_a_blink_shuts_both_eyes_and_a_wink_one(tracked):
    left, right = tracked.matrix(("eyeBlinkLeft", "eyeBlinkRight")).T
    assert left[4:6].max() == right[4:6].max() == left[18] == 1
    assert not right[8:].any() and not left[24:].any()


def test_another_shape_of_face_gives_the_same_curves(model, tracked, tmp_path):
    model.render(model.prepare(Image.open(FACE).resize((240, 290))), TAKE, tmp_path / "long.mp4")
    other = read_drive(tmp_path / "long.mp4", []).motion
    assert np.abs(other.matrix(SHAPES) - tracked.matrix(SHAPES)).mean() < 0.015
    assert np.abs(gap(other) - gap(tracked)).mean() < 0.015
    assert np.abs(other.matrix(POSE) - tracked.matrix(POSE)).mean() < 0.4


def test_a_still_face_gives_zeros(portrait, tmp_path):
    ffmpeg("-loop", 1, "-i", portrait, "-frames:v", 10, *QUICK, tmp_path / "still.mp4")
    motion = read_drive(tmp_path / "still.mp4", []).motion
    assert motion.matrix(SHAPES).max() < 0.03
    assert np.abs(motion.matrix(POSE)).max() < 0.3


def test_a_phones_rotation_and_narrow_pixels_are_undone(driver, tmp_path):
    lying = changed(driver, tmp_path, "-vf", "transpose=1,scale=512:256,setsar=1/2")
    ffmpeg("-display_rotation", 90, "-i", lying, "-c", "copy", tmp_path / "phone.mov")
    clip = open_drive(tmp_path / "phone.mov", [])
    ((_, picture),), ((_, upright),) = (one.frames(256, 0, count=1) for one in (clip, open_drive(driver, [])))
    assert np.abs(picture.astype(int) - upright).mean() < 4


def test_a_variable_rate_is_read_by_its_times(driver, tmp_path):
    uneven = changed(driver, tmp_path, "-vf", "select='lt(n,13)+gt(n,23)+not(mod(n,4))'", "-fps_mode", "vfr")
    motion = read_drive(uneven, [], fps=50).motion
    assert motion.fps == 50 and motion.seconds == pytest.approx(TAKE.seconds, abs=0.05)
    assert agreement(motion.resample(25)) > 0.95
    assert (np.diff(motion.curves["headYaw"][30:46]) < -0.1).all()  # repeated frames would give stairs


def test_a_picture_that_starts_after_its_sound_stays_in_step(driver, tmp_path):
    ffmpeg("-itsoffset", 0.4, "-i", driver, "-i", LINE, "-t", 2, "-c:v", "copy", "-c:a", "flac", tmp_path / "late.mkv")
    found = read_drive(tmp_path / "late.mkv", [])
    assert found.sound == tmp_path / "late.mkv"
    assert agreement(found.motion, late=10) > 0.95


def test_a_transport_stream_keeps_its_pictures_late_start(driver, tmp_path):
    ffmpeg("-itsoffset", 0.4, "-i", driver, "-i", LINE, "-t", 1, "-c:v", "copy", "-c:a", "mp2", tmp_path / "late.ts")
    times = [time for time, _ in open_drive(tmp_path / "late.ts", []).frames(32, 0)]
    assert times[0] == pytest.approx(0.4, abs=0.05)


def test_a_small_face_is_followed_and_not_its_neighbour_when_it_hides(driver, portrait, tmp_path):
    ours = "[0]scale=200:200,drawbox=c=gray:t=fill:enable='between(n,15,20)',pad=1280:720:700:300[wide]"
    graph = f"{ours};[1]scale=170:170[other];[wide][other]overlay=880:310"
    notices = []
    found = read_drive(changed(driver, tmp_path, "-i", portrait, "-filter_complex", graph), notices)
    assert agreement(found.motion) > 0.9
    assert np.abs(np.diff(found.motion.curves["headYaw"])).max() < 2.5
    assert "found 2 faces" in notices[0] and "which were bridged" in notices[1]
    ((start, end),) = found.unseen
    assert start == pytest.approx(14 / 25) and 21 / 25 <= end <= 24 / 25


def test_after_a_cut_another_person_has_their_own_resting_pose(driver, tracked, tmp_path):
    other = "[1]scale=512:440,pad=512:512,hflip,rotate=0.2,hue=h=25:s=1.5,setsar=1,trim=end_frame=15[other]"
    graph = f"[0]scale=512:512,setsar=1[first];{other};[first][other]concat"
    motion = read_drive(changed(driver, tmp_path, "-loop", 1, "-i", FACE, "-filter_complex", graph), []).motion
    assert np.abs(motion.matrix(POSE)[FRAMES + 5 :]).max() < 1
    assert np.abs(motion.matrix(POSE)[: FRAMES - 3] - tracked.matrix(POSE)[:-3]).max() < 1


def test_a_video_without_a_face_is_refused(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=d=1:s=160x120", *QUICK, tmp_path / "bars.mp4")
    with pytest.raises(InputError, match="no face found"):
        read_drive(tmp_path / "bars.mp4", [])


def test_what_holds_no_motion_is_refused_with_its_cause(driver, tmp_path):
    (tmp_path / "notes.mp4").write_bytes(b"not a video")
    (tmp_path / "cut.mp4").write_bytes(driver.read_bytes()[:40])
    Image.open(FACE).convert("RGB").save(tmp_path / "face.jpg")
    causes = {
        FACE: "still picture",
        tmp_path / "face.jpg": "still picture",
        LINE: "no picture",
        tmp_path / "notes.mp4": "not a video",
        tmp_path / "cut.mp4": "not a video",
        tmp_path / "absent.mp4": "no such file",
        5: "Give a path",
    }
    for source, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_drive(source, [])


def test_a_video_past_the_limit_is_refused(driver, monkeypatch):
    monkeypatch.setattr(drive, "MAX_HOURS", 1 / 3600)
    with pytest.raises(InputError, match="longer than the limit"):
        read_drive(driver, [])


@pytest.mark.parametrize(("name", "encoding"), [("take.json", "utf-8"), ("take.mp4", "utf-16"), ("take", "utf-8-sig")])
def test_a_take_comes_back_bit_for_bit_under_any_name(tmp_path, name, encoding):
    TAKE.save(tmp_path / "saved.json")
    (tmp_path / name).write_text((tmp_path / "saved.json").read_text("utf-8"), encoding)
    found = read_drive(tmp_path / name, [], fps=30).motion
    assert found.fps == 25 and list(found.curves) == list(TAKE.curves)
    assert found.matrix(list(TAKE.curves)).tobytes() == TAKE.matrix(list(TAKE.curves)).tobytes()


@pytest.mark.weights
def test_a_capture_is_known_by_its_header_and_loads_nothing_slow(tmp_path):
    (tmp_path / "capture.txt").write_text(CAPTURE.read_text("ascii"), "utf-16")
    script = (
        "import sys; from talkinghead.formats import export; from talkinghead.pipeline import drive, mannerisms\n"
        "assert drive.read_drive(sys.argv[1], []).motion.curves['jawOpen'].max() > 0.4\n"
        "assert not {'torch', 'numba', 'librosa', 'scipy.signal'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "capture.txt"], check=True)


def test_a_capture_is_told_from_a_take_by_its_content(tmp_path):
    (tmp_path / "capture.txt").write_bytes(CAPTURE.read_bytes())
    Motion(50, TAKE.curves).save(tmp_path / "take.csv")
    assert isinstance(open_drive(tmp_path / "capture.txt", []), Capture)
    assert not isinstance(open_drive(tmp_path / "take.csv", []), Capture)
