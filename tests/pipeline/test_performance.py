"""Directing, transfer and export together, through the public API and the command."""

import json

import numpy as np
import pytest
from helpers import decode_frames, decode_sound

import talkinghead
from talkinghead import InputError, Motion
from talkinghead.apps.cli.main import dispatch, exit_status
from talkinghead.core.take.curves import CURVES, POSE

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def plain(model, speech):
    return model.animate(None, speech)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = exit_status(dispatch, list(map(str, arguments)))
        return status, *capsys.readouterr()

    return command


def test_later_steps_win_over_earlier_ones(model, speech, plain):
    turned = Motion(25, {"headYaw": np.full(plain.frames, 6.0)})
    driven = model.animate(None, speech, drive=turned, drive_parts="head", head=0.5)
    assert np.allclose(driven.curves["headYaw"], 3) and np.array_equal(
        driven.curves["jawOpen"], plain.curves["jawOpen"]
    )
    keyed = model.animate(
        None, speech, drive=turned, head=0, emotion="sad", cues=[{"at": 0.6, "pose": {"headYaw": -8}}]
    )
    assert keyed.curves["headYaw"][15] == pytest.approx(-8, abs=1)
    assert not model.animate(None, speech, head=0, emotion="sad").matrix(POSE).any()


def test_lips_0_stills_the_speech_and_keeps_the_smile(model, speech):
    curves = model.animate(None, speech, lips=0, emotion="happy").curves
    assert np.ptp(curves["jawOpen"]) < 1e-6 and curves["mouthSmileLeft"].min() > 0.4


def test_a_stored_take_renders_the_same_frames_whatever_its_avatar_remembers(model, portrait, speech, run, tmp_path):
    model.prepare(portrait, head=2, emotion="angry:0.5", size=96).save("me.avatar")
    assert run("--image", "me.avatar", "--audio", speech, "--fps", 30, "-o", "first/", "--export", "take.json")[0] == 0
    assert run("--image", "me.avatar", "--drive", "take.json", "-o", "silent/")[0] == 0
    assert run("--image", "me.avatar", "--drive", "take.json", "--audio", speech, "-o", "heard/")[0] == 0
    first, *others = ([p.read_bytes() for p in sorted((tmp_path / n).iterdir())] for n in ("first", "silent", "heard"))
    assert len(first) == 37 and others == [first, first]


def test_without_a_portrait_only_the_exports_are_made(speech, run, tmp_path):
    names = ["a.json", "a.csv", "a.tsv", "a.rhubarb.json", "a.glb", "a.bvh", "a.wav", "a.srt"]
    status, out, _ = run("--audio", speech, "--json", *(word for name in names for word in ("--export", name)))
    result = json.loads(out)
    assert (status, result["output"], result["width"], result["exports"]) == (0, None, None, names)
    assert sorted(path.name for path in tmp_path.iterdir()) == sorted(names)
    assert "hello" in (tmp_path / "a.srt").read_text().lower()


def test_a_driving_video_keeps_its_sound_unless_audio_is_given(model, avatar, speech, plain, tmp_path):
    model.render(avatar, plain, tmp_path / "driver.mp4", speech)
    kept = talkinghead.talk(avatar, output=tmp_path / "kept.mp4", drive=tmp_path / "driver.mp4", size=64)
    heard = decode_sound(speech)
    assert np.corrcoef(decode_sound(kept.output)[: len(heard)], heard)[0, 1] > 0.95
    other = (16_000, heard[::-1].copy())
    swapped = talkinghead.talk(avatar, other, tmp_path / "other.mp4", drive=tmp_path / "driver.mp4", size=64)
    assert np.corrcoef(decode_sound(swapped.output)[: len(heard)], other[1])[0, 1] > 0.95


def test_an_idle_loop_ends_on_its_first_frame(model, avatar, portrait, run):
    status, out, _ = run("--image", portrait, "--idle", "1.2", "--loop", "--size", 96, "--json", "--export", "a.json")
    assert (status, json.loads(out)["output"], len(decode_frames("face_idle.mp4"))) == (0, "face_idle.mp4", 30)
    frames = list(model.frames(avatar, Motion.load("a.json"), size=96))
    assert np.array_equal(frames[-1], frames[0]) and not np.array_equal(frames[15], frames[0])


def test_an_avatar_remembers_its_voice_and_mannerisms_and_flags_override_them(model, portrait, speech, tmp_path):
    times = np.arange(150) / 25
    reference = Motion(25, {"headRoll": 9 * np.sin(5 * times), "browInnerUp": 0.3 + 0.3 * np.sin(3 * times)})
    model.prepare(portrait, voice="john", mannerisms=reference).save(tmp_path / "me.avatar")
    avatar = model.prepare(tmp_path / "me.avatar")
    assert model.animate(avatar, speech).curves["headRoll"].std() > 3
    assert model.animate(avatar, speech, mannerisms="original").curves["headRoll"].std() < 2
    own, john, other = (
        model.speak("Hello.", **keywords).audio[1]
        for keywords in ({"avatar": avatar}, {"voice": "john"}, {"avatar": avatar, "voice": "ljspeech"})
    )
    assert np.array_equal(own, john) and not np.array_equal(own, other)


def test_a_texts_tags_and_words_reach_the_take_and_the_captions(model, tmp_path):
    spoken = model.speak("Well now, [wink] that works.")
    motion = model.animate(None, spoken, blink=0)
    winked = np.flatnonzero(np.abs(motion.curves["eyeBlinkLeft"] - motion.curves["eyeBlinkRight"]) > 0.5)
    assert winked[0] / 25 == pytest.approx(spoken.words[2].start, abs=0.25)
    model.export(motion, tmp_path / "a.srt", audio=spoken)
    assert "Well now, that works." in (tmp_path / "a.srt").read_text()


def test_the_understood_cues_are_printed_and_describe_reads_them_back(run):
    status, _, said = run("--idle", 5, "--direction", "shake your head at 2s", "--export", "take.json")
    assert status == 0 and "{at: 2, do: shake" in said
    events = json.loads(run("describe", "take.json", "--json")[1])["events"]
    assert [event["start"] for event in events if "shakes" in event["words"]] == [pytest.approx(2, abs=0.5)]


@pytest.mark.parametrize("keywords", [{"idle": 1}, {"drive": Motion(30, {"jawOpen": [0, 0.5]})}])
def test_every_take_has_every_curve(model, keywords):
    assert model.animate(None, **keywords).curves.keys() == set(CURVES)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({}, "nothing to perform"),
        ({"idle": 2, "text": "Hello"}, "--text and --idle each"),
        ({"idle": 2, "drive_parts": "head"}, "Give --drive too"),
        ({"idle": 2, "emotion": "hapy"}, "'happy'"),
        ({"idle": float("nan")}, "idle must be a number"),
        ({"idle": 2, "cues": [{"at": 9, "do": "nod"}]}, "past the end"),
        ({"idle": 2, "export": "a.srt"}, "no speech"),
        ({"idle": 2, "export": "a.fbx"}, "Blender"),
        ({"idle": 2, "export": "a.json", "image": None}, "needs a portrait"),
    ],
)
def test_a_job_that_makes_no_sense_is_refused_and_writes_nothing(portrait, tmp_path, monkeypatch, keywords, cause):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        talkinghead.talk(**{"image": portrait, "output": "out.mp4"} | keywords)
    assert not list(tmp_path.iterdir())


def test_an_export_never_overwrites_the_take_that_drives_it(plain, tmp_path):
    plain.save(tmp_path / "take.json")
    with pytest.raises(InputError, match="overwrite an input"):
        talkinghead.talk(drive=tmp_path / "take.json", export=tmp_path / "take.json", head=2)
