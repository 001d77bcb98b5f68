"""Two synthetic hosts in one picture."""

import json

import numpy as np
import pytest
from helpers import LINE, ROOT, decode_frames, decode_sound, ffmpeg
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span
from talkinghead.face.tracker import track
from talkinghead.pipeline import run_job
from talkinghead.render.video.group import GroupShot

HOSTS = np.array(Image.open(ROOT / "examples" / "hosts.jpg").resize((426, 240), Image.Resampling.LANCZOS))
HALVES = np.s_[:, :, :220], np.s_[:, :, 206:]


@pytest.fixture(scope="module")
def tracks():
    """The left host talks in the first second and the right in the third. Each microphone hears the other faintly."""
    said = np.pad(decode_sound(LINE)[2000:18_000], (0, 32_000))
    left, right = said, np.roll(said, 32_000)
    return {1: (16_000, left + 0.05 * right), 2: (16_000, right + 0.05 * left)}


def converse(model, output, speaker, *exports, text=None, **files):
    return run_job(model, Job(Files(speaker=speaker, **files), Options.parse(text=text), output, exports), Progress())


def assert_takes_turns(video):
    frames = decode_frames(video)
    for half, speaks, listens in zip(HALVES, (np.s_[:25], np.s_[50:]), (np.s_[50:], np.s_[:25]), strict=True):
        points = np.array(list(track(np.ascontiguousarray(frames[half]))))
        gaps = (points[:, lm.LOWER_LIP_EDGE, 1] - points[:, lm.UPPER_LIP_EDGE, 1]) / eye_span(points)
        assert gaps[speaks].max() > 0.08 and gaps[listens].max() < 0.03


def test_each_mouth_moves_only_with_its_own_track(model, tracks, tmp_path):
    result = converse(model, tmp_path / "a.mp4", tracks, tmp_path / "a.json", image=HOSTS)
    assert_takes_turns(result.output)
    loud = np.abs(decode_sound(result.output)[:48_000]).reshape(3, -1).max(1)
    assert min(loud[0], loud[2]) > 0.2
    left, right = (Motion.load(path).curves for path in result.exports)
    assert left["jawOpen"][:25].max() > 0.1 and right["jawOpen"][:25].max() < 0.01


def test_both_are_dubbed_in_a_video(model, tracks, tmp_path):
    Image.fromarray(HOSTS).save(tmp_path / "a.png")
    ffmpeg("-loop", 1, "-i", tmp_path / "a.png", "-t", 0.4, "-pix_fmt", "yuv420p", clip := tmp_path / "a.mp4")
    assert_takes_turns(converse(model, tmp_path / "b.mp4", tracks, video=clip).output)


def test_lines_take_turns_and_the_listener_looks_at_the_speaker(model, tmp_path):
    text = "[1] Welcome back to the show.\n[2] Thank you, I am glad to be here."
    exports = tmp_path / "a.json", tmp_path / "a.words.json"
    converse(model, None, {1: "ljspeech", 2: "ljspeech"}, *exports, text=text)
    words = json.loads(exports[1].read_text(encoding="utf-8"))["words"]
    assert [word["speaker"] for word in words] == [1] * 5 + [2] * 8
    assert words[4]["end"] < words[5]["start"] < words[4]["end"] + 1
    left, right = (Motion.load(tmp_path / f"a.{face}.json").curves for face in (1, 2))
    first, second = np.s_[: int(25 * words[4]["end"])], np.s_[int(25 * words[5]["start"]) + 10 :]
    assert left["jawOpen"][second].max() < 0.01 < left["jawOpen"][first].max()
    # The subject's left is the picture's right.
    assert left["eyeLookOutLeft"][second].mean() > 0.1 and right["eyeLookOutRight"][first].mean() > 0.1


def test_hosts_who_touch_do_not_tear_apart(model):
    avatars = [model.prepare(HOSTS, face=face) for face in (1, 2)]
    takes = [Motion(25, {"headX": [0, 0.3 * side], "headYaw": [0, 10 * side]}) for side in (-1, 1)]
    rest, apart = GroupShot(avatars, Options.parse()).frames(model._load.renderer(), takes, False)
    shoulders = np.s_[225:, 190:240]
    assert np.abs(rest.astype(int) - HOSTS).mean() < 1.5
    assert (apart[shoulders][..., 2].astype(int) - apart[shoulders][..., 0]).max() < 30  # the wall is blue
    assert all(np.abs(rest[None][half].astype(int) - apart[None][half]).mean() > 5 for half in HALVES)


def test_bad_speakers_get_a_line_and_leave_no_output(model, tracks, tmp_path):
    for speaker, text, line in (
        ({1: tracks[1], 3: tracks[2]}, None, "there is no face 3; found 2"),
        ({1: "ljspeech"}, "Hello.", "does not say who speaks"),
        ({1: "ljspeech"}, "[1] Hello.\n[2] Hi.", "face 2, who has no voice"),
    ):
        with pytest.raises(InputError, match=line):
            converse(model, tmp_path / "a.mp4", speaker, text=text, image=HOSTS)
    assert not list(tmp_path.iterdir())
