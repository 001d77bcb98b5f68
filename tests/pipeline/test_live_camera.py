"""A face that the product drew stands before the camera, so what it does is known."""

import runpy
import socket
import struct
import sys

import numpy as np
import pytest
from acting import BLINK, FRAMES, TAKE, WINK, acted
from helpers import LINE, ROOT, decode_sound

from talkinghead import InputError, Motion
from talkinghead.core.take.curves import CURVES
from talkinghead.motion.lip_state import gap

FRAME = 640  # samples
SEEN = slice(10, FRAMES)  # once the camera has taken over


@pytest.fixture(scope="module")
def pictures(model, avatar):
    return acted(model, avatar)


def performed(model, pictures, sound=None, parts=None, cue="[neutral]"):
    stream, frames = model.stream(None), []
    sound = np.zeros(FRAME * len(pictures), np.float32) if sound is None else sound
    stream.cue(cue)
    for number, picture in enumerate(pictures):
        if picture is not None:
            assert stream.see(picture, parts) == picture.any()
        frames += stream.feed(sound[FRAME * number :][:FRAME])
    frames += stream.close()
    return Motion(25, {name: np.array([frame[name] for frame in frames]) for name in CURVES})


def alike(ours, true):
    return np.corrcoef(ours[SEEN], true[SEEN])[0, 1]


def test_the_face_follows_the_camera_in_step_and_goes_its_own_way_once_nobody_is_there(model, pictures):
    take = performed(model, [*pictures, *[0 * pictures[0]] * 5, *[None] * 25])
    assert alike(gap(take), gap(TAKE)) > max(
        0.9, alike(gap(take)[1:], gap(TAKE)), alike(gap(take), np.roll(gap(TAKE), 1))
    )
    assert gap(take).max() == pytest.approx(gap(TAKE).max(), rel=0.35)
    for name in ("headYaw", "headRoll"):
        assert alike(take.curves[name], TAKE.curves[name]) > 0.9
        assert np.ptp(take.curves[name][SEEN]) == pytest.approx(np.ptp(TAKE.curves[name]), rel=0.35)
    left, right = take.curves["eyeBlinkLeft"], take.curves["eyeBlinkRight"]
    assert min(left[BLINK].max(), right[BLINK].max()) > 0.9 and left[WINK][-2] > 0.9 > 0.1 > right[WINK][-2]
    alone = performed(model, [None] * take.frames)
    assert take.matrix(CURVES)[-4:] == pytest.approx(alone.matrix(CURVES)[-4:], abs=0.05)


def test_the_lips_can_follow_the_microphone_and_cues_play_on_top(model, pictures):
    sound = decode_sound(LINE)[4000:]
    heard = performed(model, [None] * FRAMES, sound, cue="[happy]")
    take = performed(model, pictures, sound, "head,eyes,brows", "[happy]")
    assert gap(take) == pytest.approx(gap(heard), abs=0.01) and take.curves["mouthSmileLeft"][SEEN].mean() > 0.3
    assert alike(take.curves["headYaw"], TAKE.curves["headYaw"]) > 0.9


@pytest.mark.parametrize(
    "picture", ["face.png", np.zeros((8, 8), np.uint8), np.zeros((8, 8, 3)), np.zeros((0, 8, 3), "u1")]
)
def test_a_bad_picture_is_refused_and_the_next_is_seen(model, pictures, picture):
    stream = model.stream(None)
    with pytest.raises(InputError, match="Give uint8"):
        stream.see(picture)
    assert stream.see(pictures[0][:, ::-1]) and not stream.see(np.zeros((1, 1, 3), np.uint8))


def test_the_example_sends_the_cameras_face_to_unreal(model, avatar, tmp_path, monkeypatch):
    model.render(avatar, TAKE, tmp_path / "camera.mp4")
    with socket.socket(type=socket.SOCK_DGRAM) as unreal:
        unreal.bind(("127.0.0.1", 0))
        unreal.settimeout(5)
        flags = ["--live-link", f"127.0.0.1:{unreal.getsockname()[1]}", "--camera", str(tmp_path / "camera.mp4")]
        monkeypatch.setattr(sys, "argv", ["webcam.py", *flags])
        runpy.run_path(ROOT / "examples" / "webcam.py")
        yaws = [struct.unpack(">61f", unreal.recv(999)[-244:])[52] for _ in range(FRAMES - 8)]
    assert np.corrcoef(yaws, TAKE.curves["headYaw"][:-8])[0, 1] > 0.9
