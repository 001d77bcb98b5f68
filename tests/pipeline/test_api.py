import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest
from helpers import decode_frames, decode_sound, describe
from PIL import Image

import talkinghead
from talkinghead import InputError, Motion
from talkinghead.core.models import weights
from talkinghead.core.take.curves import CURVES, POSE

STILL = Motion(25, {"jawOpen": np.zeros(2)})

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def motion(model, avatar, speech):
    return model.animate(avatar, speech)


def test_the_public_names():
    assert talkinghead.__all__ == "Avatar InputError LiveLink Model Motion Result Stream load talk".split()  # noqa: SIM905
    assert [getattr(talkinghead, name).__name__ for name in talkinghead.__all__] == talkinghead.__all__


def test_talk_makes_a_video_of_the_portrait_with_the_sound(tmp_path, portrait, speech):
    result = talkinghead.talk(portrait, speech, tmp_path / "out.mp4", seed=3, device="cpu")
    assert result == talkinghead.Result(tmp_path / "out.mp4", [], 31, 25, 256, 256, 1.24, 3, [])
    frames = decode_frames(result.output).astype(int)
    assert frames.shape == (31, 256, 256, 3)
    assert np.abs(frames[:, :16, :16] - np.array(Image.open(portrait))[:16, :16]).mean() < 4
    assert np.abs(frames - frames[0]).max() > 40
    given = decode_sound(speech)
    assert np.corrcoef(decode_sound(result.output)[: len(given)], given)[0, 1] > 0.95


def test_a_path_an_image_and_an_array_give_one_avatar(model, avatar, portrait):
    for source in (Image.open(portrait), np.array(Image.open(portrait))):
        assert np.array_equal(model.prepare(source).points, avatar.points)


def test_a_path_and_its_samples_give_one_take(model, avatar, speech, motion):
    again = model.animate(avatar, (16_000, decode_sound(speech)))
    assert np.array_equal(again.matrix(CURVES), motion.matrix(CURVES))
    assert tuple(motion.curves) == CURVES
    assert motion.phonemes


def test_the_seed_and_the_scales_reach_the_take(model, avatar, speech, motion):
    assert not np.allclose(model.animate(avatar, speech, seed=1).matrix(POSE), motion.matrix(POSE))
    frozen = model.animate(avatar, speech, lips=0, head=0, blink=0)
    assert motion.curves["jawOpen"].max() > 0.05
    assert np.abs(frozen.matrix([*POSE, "jawOpen"])).max() < 1e-6


@pytest.mark.parametrize("fps", [24, 60, "30000/1001"])
def test_a_take_lasts_as_long_as_its_audio_at_any_rate(model, speech, fps):
    take = model.animate(None, speech, fps=fps)
    assert (take.fps, take.frames) == (Fraction(fps), math.ceil(1.21 * Fraction(fps)))


@pytest.mark.parametrize(("samples", "frames"), [(1, 1), (1600, 3)])
def test_the_shortest_recordings_work(model, avatar, speech, tmp_path, samples, frames):
    audio = (16_000, decode_sound(speech)[8000 : 8000 + samples])
    model.render(avatar, model.animate(avatar, audio), tmp_path / "a.mp4", audio)
    assert len(decode_frames(tmp_path / "a.mp4")) == frames


def test_silence_keeps_the_mouth_closed_and_still(model, avatar):
    mouth = model.animate(avatar, (16_000, np.zeros(32_000))).matrix(["jawOpen", "mouthPucker", "mouthLowerDownLeft"])
    assert mouth[:, 0].max() < 0.02
    assert np.ptp(mouth, axis=0).max() < 0.02


def test_a_saved_take_gives_the_same_frames(model, avatar, motion, tmp_path):
    motion.save(tmp_path / "take.json")
    loaded = Motion.load(tmp_path / "take.json")
    assert np.array_equal(list(model.frames(avatar, loaded, size=96)), list(model.frames(avatar, motion, size=96)))


def test_an_edit_shows_in_later_frames_only(model, avatar):
    take = Motion(25, STILL.curves)
    before = model.frames(avatar, take)
    take.curves["jawOpen"] += 0.5
    closed, opened = next(before), next(model.frames(avatar, take))
    assert np.array_equal(closed, next(model.frames(avatar, STILL)))
    assert np.abs(opened.astype(int) - closed).max() > 40


@pytest.mark.parametrize(("size", "shape"), [(None, (254, 250, 3)), ("90x160", (160, 90, 3)), (510, (510, 502, 3))])
def test_an_odd_portrait_gives_frames_of_the_size_asked(model, portrait, size, shape):
    avatar = model.prepare(np.array(Image.open(portrait))[:255, :251])
    assert next(model.frames(avatar, STILL, size=size)).shape == shape


def test_render_tells_of_unknown_curves_and_unequal_lengths(model, avatar, speech, tmp_path):
    result = model.render(avatar, Motion(25, {"tail": np.zeros(5)}), tmp_path / "a.mp4", audio=speech)
    assert "'tail' is unknown" in result.notices[0]
    assert "1.21 s" in result.notices[1]
    assert "Duration: 00:00:00.20" in describe(result.output)


def test_render_without_audio_is_silent(model, avatar, tmp_path):
    sound = decode_sound(model.render(avatar, STILL, tmp_path / "a.mp4").output)
    assert len(sound) and not sound.any()


@pytest.mark.parametrize("name", ["capture.csv", "capture.txt"])
def test_a_capture_takes_the_avatars_emotion_and_the_usual_rate_whatever_its_name(model, avatar, tmp_path, name):
    exported = model.export(Motion(60, {"jawOpen": np.linspace(0, 0.2, 60)}), tmp_path / "a.csv").exports[0]
    take = model.animate(model.prepare(avatar, emotion="happy"), drive=exported.rename(tmp_path / name))
    assert take.fps == 25 and take.curves["mouthSmileLeft"].max() > 0.3


def test_threads_that_share_a_new_model_get_what_each_would_alone(model, portrait, speech):
    def last_frame(shared, seed):
        avatar = shared.prepare(portrait)
        *_, frame = shared.frames(avatar, shared.animate(avatar, speech, seed=seed, fps=5), size=96)
        return frame

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(last_frame, [talkinghead.load(device="cpu")] * 3, range(3)))
    assert np.array_equal(together, [last_frame(model, seed) for seed in range(3)])


def test_mistakes_raise_input_error(model, avatar, portrait, speech, tmp_path):
    shutil.copy(speech, tmp_path / "in.mp4")
    mistakes = {
        "model.prepare": lambda: model.animate(portrait, speech),
        "Motion.load": lambda: model.frames(avatar, "take.json"),
        "lips must be": lambda: model.animate(avatar, speech, lips=5),
        "no face": lambda: model.prepare(np.zeros((64, 64, 3), np.uint8)),
        "overwrite an input": lambda: model.render(avatar, STILL, tmp_path / "in.mp4", audio=tmp_path / "in.mp4"),
        "Give an output path": lambda: talkinghead.talk(avatar.image, speech),
        "not available": lambda: talkinghead.load(device="cuda:99").animate(avatar, speech),
        "whisper-tiny": lambda: talkinghead.load(encoder=tmp_path).animate(avatar, speech),
    }
    for cause, mistake in mistakes.items():
        with pytest.raises(InputError, match=cause):
            mistake()


def test_the_checkpoints_given_are_the_ones_used(avatar, tmp_path):
    folder = shutil.copytree(weights.packaged(), tmp_path / "weights")
    (folder / "mouth_look" / "diffusion_pytorch_model.safetensors").write_bytes(b"damaged")
    with pytest.raises(InputError, match="mouth_look"):
        talkinghead.load(checkpoints=folder).frames(avatar, STILL)
