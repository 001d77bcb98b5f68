"""Training and evaluation, on a tiny data set that the product makes itself."""

import json
import shutil
from contextlib import suppress
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from helpers import FACE, LINE, decode_sound, ffmpeg
from PIL import Image
from torch.overrides import TorchFunctionMode

import talkinghead
from talkinghead import InputError
from talkinghead.core.models import weights
from talkinghead.face import landmarks as lm
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.render.plane import FacePlane
from talkinghead.speech.alphabet import PHONEMES
from talkinghead.training import closeup, run
from talkinghead.training.evaluate import evaluate
from talkinghead.training.phonemes import phoneme_labels
from talkinghead.training.run import train
from talkinghead.training.scores import best_lag, correlation, exact_lag
from talkinghead.training.student import Course
from talkinghead.training.workspace import Workspace

TEXT = "Hello! A moment ago, I was only a photograph. Now, with a bit of sound, I can speak my mind."
pytestmark = pytest.mark.weights  # the trainers' libraries alone take seconds to import


class LikeMPS(TorchFunctionMode):
    """Refuses to put a float64 tensor on a device."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if function is torch.Tensor.to or "device" in (kwargs or {}):
            assert result.dtype != torch.float64
        return result


@pytest.fixture(scope="module")
def data(tmp_path_factory, model, avatar):
    root = tmp_path_factory.mktemp("data")
    for folder in ("grid/s1", "hdtf/h1", "speech/librispeech", "speech/librispeech_transcribed", "stills/any"):
        (root / folder).mkdir(parents=True)
    for seed, (clip, seconds) in enumerate({"grid/s1/a.mp4": 1, "hdtf/h1/a.mp4": 3}.items()):
        sound = (16_000, decode_sound(LINE)[: seconds * 16_000])
        take = model.animate(avatar, sound, seed=seed)
        blink = {f"eyeBlink{side}": 1.0 * (np.arange(take.frames) // 2 == 6) for side in ("Left", "Right")}
        model.render(avatar, talkinghead.Motion(take.fps, {**take.curves, **blink}), root / clip, sound)
    ffmpeg("-i", LINE, "-t", 4, root / "speech/librispeech/line.opus")
    ffmpeg("-i", LINE, root / "speech/librispeech_transcribed/line.opus")
    (root / "speech/librispeech_transcribed/line.txt").write_text(TEXT, "utf-8")
    for number, width in enumerate((300, 320, 345)):
        Image.open(FACE).resize((width, 320)).save(root / f"stills/any/{number}.jpg")
    return root


def test_train_makes_weights_that_run_and_sends_the_device_no_float64(data, tmp_path, avatar, speech, monkeypatch):
    monkeypatch.setattr("talkinghead.training.articulator.COURSE", Course(10_000, lengths=(30,)))
    out = tmp_path / "run"
    with LikeMPS():
        train(data, out, encoder=None, device="cpu", effort=0.003)
    report = json.loads((out / "training.json").read_bytes())
    assert report["stages"]["lips"]["phoneme_frame_accuracy"] > 0.35  # it has heard part of this very line
    kept = [name for name in weights.FILES if (out / name).read_bytes() == (weights.packaged() / name).read_bytes()]
    assert {name for name in kept if name.endswith("safetensors")} == {"rig/rig.safetensors"}
    assert talkinghead.talk(avatar, speech, tmp_path / "out.mp4", checkpoints=out, size=64).frames == 31


@pytest.fixture
def stages(tmp_path, monkeypatch):
    """Runs `train` on a data set of stand-in files, and gives the stages that ran. `stop` names one that fails."""
    for name in (*run.NEEDED, "grid/*/*.align"):
        (path := tmp_path / "data" / name.replace("*", "a")).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"one")
    monkeypatch.setattr(run, "SpeechEncoder", Mock())
    monkeypatch.setattr(run, "train_lids", Mock(return_value=None))
    monkeypatch.setattr(run, "train_segmenter", Mock(return_value=None))
    monkeypatch.setattr(run, "find_weights", lambda _: FACE)

    def train_on(effort=1, stop=None):
        ran = []

        def stage(name, work, *_):
            if name == stop:
                raise KeyboardInterrupt
            ran.append(name)
            (work.out / "mouth_look/config.json").write_bytes(b"effort %d" % effort)

        for name in ("lips", "motion", "mouth"):
            monkeypatch.setattr(run, f"train_{name}", partial(stage, name))
        with suppress(KeyboardInterrupt):
            train(tmp_path / "data", tmp_path / "out", encoder=None, device="cpu", effort=effort)
        return ran

    return train_on


@pytest.mark.parametrize(
    "change",
    [
        lambda data: (data / "hdtf/a/new.mov").write_bytes(b"one"),
        lambda data: (data / "hdtf/a/a.mp4").write_bytes(b"two"),
        lambda data: (data / "grid/a/a.align").unlink(),
        lambda data: (data / "hdtf/a").rename(data / "hdtf/b"),
    ],
)
def test_a_used_folder_is_trained_anew_when_the_data_has_changed_and_only_then(stages, tmp_path, change):
    assert len(stages()) == 3
    (tmp_path / "data/grid/.DS_Store").touch()
    (tmp_path / "data/grid/a/a.mp4").touch()
    assert not stages()
    change(tmp_path / "data")
    assert len(stages()) == 3


def test_a_stopped_run_carries_on_and_leaves_the_earlier_weights_until_it_ends(stages, tmp_path):
    stages()
    assert stages(effort=2, stop="motion") == ["lips"]
    assert (tmp_path / "out/mouth_look/config.json").read_bytes() == b"effort 1"
    assert stages(effort=2) == ["motion", "mouth"]
    assert (tmp_path / "out/mouth_look/config.json").read_bytes() == b"effort 2"


def test_the_cache_follows_a_files_content(tmp_path):
    def cached(make):
        work = Workspace(tmp_path, tmp_path / "out", tmp_path / "cache")
        return work.cached("kind", tmp_path / "clip", lambda _: {"n": np.array(make)}, tmp_path / "text")["n"]

    (tmp_path / "clip").write_bytes(b"one")
    assert cached(1) == cached(2) == 1
    (tmp_path / "clip").write_bytes(b"two")
    assert cached(3) == 3
    (tmp_path / "text").write_bytes(b"one")
    assert cached(4) == 4 and len(list(tmp_path.rglob("*.npz"))) == 1


def test_fine_tuning_learns_a_speakers_own_way_and_says_what_it_gained(tmp_path, model, avatar, capsys, monkeypatch):
    """This speaker spreads the lips exactly where others round them, and only tilts their head."""
    monkeypatch.setattr("talkinghead.training.motion.TUNING_STEPS", 2)
    (tmp_path / "me").mkdir()
    motion = model.animate(avatar, LINE)
    curves = motion.curves
    rounded, spread = curves["mouthPucker"], curves["mouthSmileLeft"] + curves["mouthStretchLeft"]
    curves |= {f"mouth{way}{side}": 0.5 * rounded for way in ("Smile", "Stretch") for side in ("Left", "Right")}
    curves["mouthPucker"] = spread
    curves |= dict.fromkeys(("headYaw", "headPitch"), 0 * spread) | {"headRoll": 7 * np.sin(np.arange(len(spread)) / 6)}
    model.render(avatar, motion, tmp_path / "me/one.mp4", LINE, size=256)
    with pytest.raises(InputError, match="under 10 s"):
        train(tmp_path / "me", tmp_path / "run", encoder=None, device="cpu", effort=0.15)
    shutil.copy(tmp_path / "me/one.mp4", tmp_path / "me/two.mp4")
    (tmp_path / "me/broken.mp4").write_bytes(b"not a video")
    with LikeMPS():
        train(tmp_path / "me", tmp_path / "run", encoder=None, device="cpu", effort=0.15)
    report = json.loads((tmp_path / "run/training.json").read_bytes())["stages"]["fine-tuning"]
    assert report["mouth_width_r"] > report["mouth_width_r_before"] + 0.3
    assert "Skipped broken.mp4" in capsys.readouterr().err
    tuned = talkinghead.load(checkpoints=tmp_path / "run").animate(avatar, LINE, seed=3).curves
    assert tuned["headRoll"].std() > 2 > tuned["headYaw"].std()


def test_the_drift_of_teeth_is_their_slip_and_not_the_heads_motion(model):
    rig, face = Rig.load(weights.packaged() / "rig"), model.prepare(FACE)
    ah = {"jawOpen": [0.3], "mouthUpperUpLeft": [0.4], "mouthUpperUpRight": [0.4]}
    frame = next(model.frames(face, talkinghead.Motion(25, ah), size=1600))
    points = next(track([frame]))
    plane, moved = FacePlane(points, rig.neutral), np.roll(frame, (3, 2), (0, 1))
    assert closeup.teeth_drift(plane, frame, moved) < 0.3
    below = round(points[lm.NOSE_BASE, 1])
    moved[below:] = np.roll(moved, (2, -2), (0, 1))[below:]
    slip = np.hypot(2, 2) / (closeup.STEP * plane.span)
    assert closeup.teeth_drift(plane, frame, moved) == pytest.approx(slip, abs=0.4)
    assert closeup.mouth_detail(plane, frame) > 1


def test_train_names_what_the_data_lacks(tmp_path):
    with pytest.raises(InputError, match="nothing matches grid"):
        train(tmp_path, tmp_path / "out", encoder=None, device="cpu")
    assert not (tmp_path / "out").exists()


def test_a_stopped_run_ends_with_the_weights_of_an_unbroken_one(tmp_path, monkeypatch):
    monkeypatch.setattr("talkinghead.training.workspace.SAVE_SECONDS", 0)

    def fit(folder, stop_after):
        torch.manual_seed(0)
        network, calls = torch.nn.Linear(4, 1), []

        def loss_of(rng):
            calls.append(1)
            if len(calls) > stop_after:
                raise KeyboardInterrupt
            return (network(torch.randn(8, 4)) - rng.random()).square().mean()

        Workspace(tmp_path, tmp_path / folder, tmp_path).optimise("line", network, loss_of, 20, 0.1)
        return network.weight.detach(), len(calls)

    with pytest.raises(KeyboardInterrupt):
        fit("broken", 7)
    resumed, steps = fit("broken", 99)
    assert steps == 13 and torch.equal(resumed, fit("whole", 99)[0])


def test_alignment_finds_the_words_where_the_phoneme_head_does(data, tmp_path, model):
    path = data / "speech/librispeech/line.opus"  # which has no text
    labels = phoneme_labels(Workspace(data, tmp_path, tmp_path), [path])[path]
    heard = model.animate(None, path).phonemes
    same = [labels[round(50 * (start + end))] == PHONEMES.index(name) for start, end, name in heard]
    assert np.mean(same) > 0.65


@pytest.mark.parametrize("lag", [-2.5, -0.3, 0, 1.25])
def test_a_clips_offset_is_found_to_a_fraction_of_a_frame(lag):
    def curve(frames):
        return np.sin(0.7 * frames) + np.sin(0.43 * frames + 1) + np.sin(0.19 * frames)

    assert exact_lag(curve(np.arange(300) - lag), curve(np.arange(300)), 4) == pytest.approx(lag, abs=0.05)


def test_evaluate_scores_a_match_high_and_a_mismatch_low(data, tmp_path, model, capsys):
    shutil.copy(data / "hdtf/h1/a.mp4", tmp_path)
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    figures = evaluate(tmp_path, model)
    assert figures["videos"] == 1 and figures["lip_gap_r"] > 0.9 and figures["lag_frames"] == 0
    assert figures["teeth_drift_pixels_light_skin"] < 1.5 and figures["mouth_detail_light_skin"] > 1
    assert np.isnan(figures["mouth_detail_dark_skin"])
    assert len({figures[f"{whose}head_voice_r"] for whose in ("", "real_", "shuffled_")}) == 3
    assert "Skipped broken.mp4" in capsys.readouterr().err

    ffmpeg("-i", data / "hdtf/h1/a.mp4", "-ss", 3.5, "-i", LINE, "-map", "0:v", "-map", "1:a", tmp_path / "a.mp4")
    assert evaluate(tmp_path, model, images=[FACE])["lip_gap_r"] < 0.6


def test_evaluate_refuses_a_folder_without_videos(tmp_path, model):
    with pytest.raises(InputError, match="no video"):
        evaluate(tmp_path, model)


def test_a_late_curve_has_a_positive_lag_and_a_flat_one_scores_nothing():
    curve = np.random.default_rng(0).normal(size=100)
    assert best_lag(np.roll(curve, 3), curve, 4) == 3
    assert correlation(np.ones(100), curve) == correlation(np.full(100, np.nan), curve) == 0
