"""The studio's parts that need no browser."""

import os
import shlex
import time
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from unittest import mock
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import decode_frames, ffmpeg
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from talkinghead import Motion
from talkinghead.apps.cli import page, speak
from talkinghead.apps.studio import faces, picker, plot, uploads, views
from talkinghead.apps.studio.messages import Mistake, for_page
from talkinghead.apps.studio.order import DRIVE, TYPE, UNTOUCHED, Order, read_order, untouched
from talkinghead.apps.studio.uploads import Upload
from talkinghead.apps.studio.videos import command_line, export, make_video
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.core.take.parts import PARTS

SAID = {"way": TYPE, "text": "Hello."}
TYPED = UNTOUCHED | SAID
TEXTS = st.text(st.sampled_from("-= \n'\"$`\\;*é#a"), min_size=1)


@pytest.fixture(scope="module", autouse=True)
def folder(tmp_path_factory):
    with mock.patch.dict(os.environ, GRADIO_TEMP_DIR=str(tmp_path_factory.mktemp("studio"))):
        yield


@pytest.fixture(scope="module")
def choice(model, portrait):
    return faces.open_portrait(model, Upload.copy_of(portrait))


@given(name=TEXTS, text=TEXTS)
def test_any_name_and_text_survive_the_command_line(choice, name, text):
    order = Order(replace(choice, upload=Upload(choice.upload.path, name)), None, None, {"text": text})
    args = speak.parser().parse(shlex.split(command_line(order, ".mp4", weights.packaged()))[1:])
    assert (args.image, args.text, args.checkpoints) == (name, text, None)


def test_a_posts_controls_and_turns_reach_the_command_line(choice, portrait):
    post = {"preset": "reel", "position": "left", "speed": 1.2, "logo": Upload.copy_of(portrait).payload}
    order = read_order(choice, TYPED | post | {"text": "[1] Hi.\n[2] Bye.", "voice": "john", "transcript": "Unused."})
    args = speak.parser().parse(shlex.split(command_line(order, ".mp4", weights.packaged()))[1:])
    assert (args.preset, args.position, args.speed, args.logo) == ("reel", "left", "1.2", "face.png")
    assert (args.speaker, args.voice, args.captions, args.text[:3]) == (["1=john", "2=ljspeech"], None, None, "[1]")


def test_the_command_line_names_weights_that_are_not_the_packaged_ones(choice):
    assert "--checkpoints '/my weights'" in command_line(Order(choice, None, None, {}), ".mp4", Path("/my weights"))


@pytest.mark.parametrize(
    ("values", "place"),
    [
        ({"voice": "de_DE-karlsson-low"}, "speech"),
        ({"retake": "soon"}, "retake"),
        ({"voice": "voice.onnx"}, "speech"),
        ({"text": " "}, "speech"),
        ({"background": "wall.png"}, "background"),
        ({"size": "5"}, "size"),
    ],
)
def test_a_bad_value_is_refused_at_its_place(choice, values, place):
    with pytest.raises(Mistake) as refusal:
        read_order(choice, TYPED | values)
    assert refusal.value.place == place


def test_a_text_is_spoken_by_an_avatar_with_what_it_remembers(model, portrait, tmp_path):
    model.prepare(portrait, size=64, background="transparent").save(tmp_path / "host.avatar")
    choice = faces.open_portrait(model, Upload.copy_of(tmp_path / "host.avatar"))
    video = make_video(model, read_order(choice, untouched(choice) | SAID), Progress())
    frames = decode_frames(video.path, alpha=True)
    assert (frames.shape[1:], frames[0, 0, 0, 3]) == ((64, 64, 4), 0)
    assert video.command == "talk --image host.avatar --text Hello. --voice ljspeech --output host_text.webm"
    assert "Hello." in export(model, video, ".srt").read_text("utf-8")
    assert 'class="wave"' in views.details(video)


def test_a_silent_driving_video_moves_a_heic_portrait_and_offers_no_captions(model, portrait, tmp_path):
    Image.open(portrait).save(tmp_path / "face.heic")
    ffmpeg("-loop", 1, "-i", portrait, "-t", 0.4, "-pix_fmt", "yuv420p", tmp_path / "me.mp4")
    choice = faces.open_portrait(model, Upload.copy_of(tmp_path / "face.heic"))
    drive = {"path": str(Upload.copy_of(tmp_path / "me.mp4").path)}
    order = read_order(choice, UNTOUCHED | {"way": DRIVE, "drive": drive, "drive_parts": PARTS[1:3]})
    video = make_video(model, order, Progress())
    assert len(decode_frames(video.path)) == 10
    assert "--drive me.mp4 --drive-parts head,eyes" in video.command
    assert ".glb" in views.details(video)
    assert ".srt" not in views.details(video)


def test_a_picture_with_no_face_asks_for_points_and_refuses_ones_that_form_none(model, tmp_path):
    Image.new("RGB", (100, 100)).save(tmp_path / "blank.png")
    choice = faces.open_portrait(model, Upload.copy_of(tmp_path / "blank.png"))
    assert "No human face found" in picker.picker(choice)
    for point in [(0.3, 0.4), (0.7, 0.4), (0.4, 0.7), (0.6, 0.7), (0.5, 0.1)]:
        choice = faces.mark(model, choice, *point)
    with pytest.raises(Mistake, match="the chin is not below the mouth"):
        read_order(choice, TYPED)


def test_the_plot_is_bounded_and_a_takes_labels_stay_text():
    long = Motion(25, {"jawOpen": np.zeros(25 * 3600)}, [(0, 1, "<script>")])
    html = plot.plot(long, None)
    assert "<script>" in [text.text for text in ElementTree.fromstring(f"<div>{html}</div>").iter("text")]
    assert len(html) < 1_000_000
    assert "first 5 minutes" in html


@pytest.mark.parametrize("fps", [24, 25, Fraction(30000, 1001), 30, 60])
def test_the_plot_has_a_point_for_each_frame_at_any_length(fps):
    for frames in range(1, 120):
        html = plot.plot(Motion(fps, {"jawOpen": np.zeros(frames)}), None)
        lines = ElementTree.fromstring(html).iter("polyline")
        assert {len(line.get("points").split()) for line in lines} == {frames}


@given(
    st.fixed_dictionaries(
        {},
        optional={
            "emotion": st.sampled_from(["sad", "happy:0.35"]),
            "lips": st.floats(0, 2),
            "head": st.floats(0, 3),
            "blink": st.floats(0, 3),
            "seed": st.integers(0, 2**63 - 1),
            "aspect": st.just("2:3"),
            "fit": st.just("pad"),
            "size": st.sampled_from([100, "200x300"]),
            "background": st.sampled_from(["transparent", "#0000ff", "#0000ff80", np.zeros((2, 2, 4), np.uint8)]),
            "fps": st.sampled_from([30, "30000/1001"]),
            "watermark": st.just("AI"),
        },
    )
)
def test_all_that_an_avatar_remembers_holds_until_its_control_is_put_back(choice, remembered):
    defaults = Options.parse(**remembered).remembered()
    choice = replace(choice, defaults=tuple(defaults.items()))
    assert set(read_order(choice, untouched(choice) | SAID).words) == {"text", "voice"}
    reset, usual = read_order(choice, UNTOUCHED | SAID).options.over(defaults), Options()
    for name in defaults:
        assert getattr(reset, name) == pytest.approx(getattr(usual, name), abs=1e-5)


def test_the_voice_that_an_avatar_remembers_is_the_one_chosen(choice):
    assert untouched(replace(choice, defaults=(("voice", "en_US-john-medium"),)))["voice"] == "john"


def test_a_files_name_is_not_taken_for_advice():
    upload = Upload(uploads.folder() / "a" / "x.png", "Me. Use --fit pad now.png")
    message = f"{upload.path}: cut off. Use --fit pad, or another shape."
    assert for_page(message, [upload]) == f"{upload.name}: cut off. Set Fit to Pad the sides, or another shape."


def test_files_are_deleted_after_a_day(portrait):
    old, new = Upload.copy_of(portrait).path, Upload.copy_of(portrait).path
    os.utime(old.parent, (0, time.time() - 25 * 3600))
    uploads.sweep()
    assert (old.parent.exists(), new.exists()) == (False, True)


def test_app_py_serves_this_computer_only_at_the_port_that_gradio_would_take(monkeypatch):
    asked = {}
    monkeypatch.setattr(page, "serve", lambda model, **settings: asked.update(settings))
    monkeypatch.setattr(os, "environ", os.environ | {"GRADIO_SERVER_PORT": "7999"})
    page.run(["--device", "cpu", "--threads", "1"])
    assert asked["port"] == 7999
    assert "host" not in asked
