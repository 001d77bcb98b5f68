"""Clips of the synthetic faces, which the product first makes speak, given other sound."""

import io
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import FACE, ROOT, decode_frames, decode_sound, describe, ffmpeg, tone, write_wav
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span
from talkinghead.face.tracker import track
from talkinghead.pipeline import run_job
from talkinghead.render.masks import remap
from talkinghead.render.video import matching

FRAMES, SIDE = 30, 256
OLD = np.sin(np.arange(FRAMES) * np.pi / 10) ** 2  # the clip's own speech
NEW = np.sin(np.arange(FRAMES) * np.pi / 6) ** 2
HOSTS = np.array(Image.open(ROOT / "examples" / "hosts.jpg").resize((454, SIDE), Image.Resampling.LANCZOS))


def film(path, frames, *settings):
    path.with_suffix(".rgb").write_bytes(np.array(frames).tobytes())
    raw = "-f", "rawvideo", "-pix_fmt", "rgb24", "-s", "{}x{}".format(*frames[0].shape[1::-1])
    ffmpeg(*raw, "-i", path.with_suffix(".rgb"), *settings, "-crf", 12, "-pix_fmt", "yuv420p", path)
    return path


def drops(frames, upper=lm.UPPER_LIP_EDGE, lower=lm.LOWER_LIP_EDGE):
    points = np.array(list(track(frames)))
    return (points[:, lower, 1] - points[:, upper, 1]) / eye_span(points)


def dub(model, video, output, audio, **options):
    return run_job(model, Job(Files(video=video, audio=audio), Options.parse(**options), output), Progress())


def silence(seconds):
    return 16_000, np.zeros(round(16_000 * seconds), np.float32)


@pytest.fixture(scope="module")
def said(model, avatar):
    take = Motion(25, {"jawOpen": 0.4 * OLD, "headYaw": np.linspace(-5, 5, FRAMES)})
    return np.array(list(model.frames(avatar, take)))


@pytest.fixture(scope="module")
def clip(tmp_path_factory, said):
    folder = tmp_path_factory.mktemp("clip")
    return film(folder / "clip.mp4", said, "-i", write_wav(folder / "old.wav", tone(FRAMES / 25)))


@pytest.fixture(scope="module")
def prepared(model, clip):
    return model.prepare(video=clip)


def opening(curve):
    return Motion(25, {"jawOpen": 0.35 * curve})


def test_the_mouth_follows_the_new_take_and_the_rest_is_untouched(model, prepared):
    old, new = list(prepared.reel.frames(range(FRAMES))), list(model.frames(prepared, opening(NEW)))
    assert np.corrcoef(drops(new), NEW)[0, 1] > 0.9
    eyes = int(prepared.points[lm.RIGHT_EYE_OUTER, 1]) + 8
    assert np.array_equal(np.array(new)[:, :eyes], np.array(old)[:, :eyes])


def test_in_silence_the_lips_shut_and_the_chin_loses_the_old_rhythm(model, clip, said, tmp_path):
    result = dub(model, clip, tmp_path / "a.mp4", silence(1))
    made = decode_frames(result.output)
    assert made.shape == (25, SIDE, SIDE, 3)
    assert drops(said).max() > 0.12 and drops(made).max() < 0.025
    assert drops(made, lm.NOSE_BASE, lm.CHIN).std() < 0.3 * drops(said, lm.NOSE_BASE, lm.CHIN).std()
    assert np.abs(made[:, :90].mean((0, 1, 2)) - decode_frames(clip)[:25, :90].mean((0, 1, 2))).max() < 0.5


def test_a_longer_take_plays_the_clip_forward_and_back(model, prepared):
    tops = np.array([frame[:90] for frame in prepared.reel.frames(range(FRAMES))])
    made = model.frames(prepared, opening(np.zeros(70)))
    shown = [int((tops != frame[:90]).sum((1, 2, 3)).argmin()) for frame in made]
    assert shown[:20] == list(range(20)) and set(np.abs(np.diff(shown))) == {1}
    assert np.count_nonzero(np.diff(np.diff(shown))) >= 2


def test_from_replaces_one_stretch_and_keeps_the_rest_with_its_sound(model, prepared, said, tmp_path):
    result = dub(model, prepared, tmp_path / "a.mp4", silence(0.48), start=0.36)
    made, loud = decode_frames(result.output), np.abs(decode_sound(result.output))
    assert result.frames == FRAMES and drops(made)[13:18].max() < 0.025
    x, y = prepared.points[lm.LOWER_LIP_EDGE, :2].astype(int)
    changes = np.abs(made.astype(int) - said)[:, y - 8 : y + 16, x - 20 : x + 20].mean((1, 2, 3))
    assert changes[np.r_[:9, 21:FRAMES]].max() < 5 and changes[13:18].min() > 12
    assert loud[6400:12_800].max() < 0.01 and min(loud[1600:5000].max(), loud[14_000:18_000].max()) > 0.45


def test_a_cut_to_someone_else_passes_through_and_is_told(model, said, tmp_path):
    frames = [*said[:15], *[HOSTS[:, -SIDE:]] * 15, *said[15:]]
    avatar = model.prepare(video=film(tmp_path / "a.mp4", frames))
    assert avatar.notices[-1].endswith("not in view from 0.60 to 1.20 s, so the picture there is not dubbed.")
    made = list(model.frames(avatar, opening(np.ones(45))))
    changed = [not np.array_equal(*pair) for pair in zip(made, avatar.reel.frames(range(45)), strict=True)]
    assert changed == [True] * 15 + [False] * 15 + [True] * 15


def test_the_chosen_face_is_followed_when_a_cut_swaps_their_places(model, tmp_path):
    frames = [HOSTS] * 6 + [np.hstack([HOSTS[:, 227:], HOSTS[:, :227]])] * 6
    avatar = model.prepare(video=film(tmp_path / "a.mp4", frames), face=2)
    made = np.array(list(model.frames(avatar, opening(np.ones(12)))))
    changed = (made != list(avatar.reel.frames(range(12)))).any(3).any(1)
    assert changed[:6, 227:].any(1).all() and not changed[:6, :227].any()
    assert changed[6:, :227].any(1).all() and not changed[6:, 227:].any()


def test_nothing_is_painted_over_what_passes_the_mouth(model, avatar, said, tmp_path):
    x, y = avatar.points[lm.LOWER_LIP_EDGE, :2].astype(int)
    frames, masks = said[np.arange(50) % FRAMES], np.zeros((50, SIDE, SIDE), np.uint8)
    for n in range(20, 34):
        centre = int(x), int(y + 9 * max(0, 24 - n, n - 29))
        cv2.line(cv2.circle(masks[n], centre, 22, 1, -1), centre, (int(x) + 30, SIDE), 1, 18)
    frames[masks > 0] = 30
    made = model.prepare(video=film(tmp_path / "a.mp4", frames))
    new = np.array(list(model.frames(made, opening(np.ones(50)))))
    assert any("covered from" in notice for notice in made.notices)
    inner = np.array([cv2.erode(mask, np.ones((5, 5))) for mask in masks]) > 0
    assert new[inner].max() < 60


def test_a_stored_avatar_gives_the_same_frames_without_its_clip(model, prepared, clip, tmp_path):
    replace(prepared, defaults={**prepared.defaults, "lips": 1.5}).save(path := tmp_path / "a.avatar")
    stored = model.prepare(path)
    path.unlink()
    assert stored.defaults["lips"] == 1.5 and stored.reel.path != clip
    take = opening(NEW[:4])
    assert np.array_equal(list(model.frames(stored, take)), list(model.frames(prepared, take)))
    copy = stored.reel.path
    del stored
    assert not copy.exists()


@pytest.mark.parametrize("member", ["video", "tracking.safetensors", "cutouts/0.jpg"])
def test_a_damaged_avatar_is_refused_in_one_line(model, prepared, tmp_path, member):
    prepared.save(path := tmp_path / "a.avatar")
    with zipfile.ZipFile(io.BytesIO(path.read_bytes())) as whole, zipfile.ZipFile(path, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, whole.read(name)[: 100 if name == member else None])
    with pytest.raises(InputError, match=r"a\.avatar: .*(damaged|cut off)"):
        model.prepare(path)


def test_a_stream_plays_the_loop(model, prepared):
    stream = model.stream(prepared)
    frames = [stream.draw({"jawOpen": 0.3}) for _ in range(3)]
    assert drops(frames).min() > 0.08 and not np.array_equal(frames[0][:90], frames[2][:90])


def test_rate_rotation_and_tags_are_kept(model, clip, tmp_path):
    tags = "scale=out_color_matrix=bt709,setparams=colorspace=bt709"
    ffmpeg("-i", clip, "-vf", f"crop=200:256,transpose=1,{tags}", "-r", "30000/1001", "-t", 0.3, tmp_path / "a.mp4")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "a.mp4", "-c", "copy", tmp_path / "b.mp4")
    told = describe(dub(model, tmp_path / "b.mp4", tmp_path / "c.mp4", silence(0.2)).output)
    assert "200x256" in told and "29.97 fps" in told and "bt709" in told


def test_bad_input_gets_a_line_and_leaves_no_output(model, clip, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=96x96:d=0.4", empty := tmp_path / "empty.mp4")
    (cut := tmp_path / "cut.mp4").write_bytes(clip.read_bytes()[:9000])
    for video, options, line in (
        (empty, {}, "no face found"),
        (clip, {"face": 2}, "there is no face 2; found 1"),
        (cut, {}, "cut off"),
        (clip, {"start": 5}, "ends at 1.20 s"),
        (FACE, {}, "single picture"),
    ):
        with pytest.raises(InputError, match=line):
            dub(model, video, tmp_path / "out.mp4", silence(0.2), **options)
    assert sorted(tmp_path.iterdir()) == [cut, empty]


@pytest.mark.parametrize("drop", [-0.04, 0.05])
def test_the_chin_is_found_in_the_pixels_where_the_mesh_falls_short(avatar, drop):
    span, chin = float(eye_span(avatar.points)), avatar.points[lm.CHIN, :2]
    frame = matching.softly(avatar.image, span)

    def known(places):
        return remap(frame, (places + (0, drop * span)).astype(np.float32))

    assert matching.chin_drop(frame, known, chin, span * np.eye(2), drop / 4) == pytest.approx(drop, abs=0.012)
