"""A post, a dub and a conversation, through the front ends."""

import json
from pathlib import Path

import numpy as np
import pytest
import signing
from api_helpers import serving
from batching import batch, files_in, report, statuses, write_jobs
from helpers import ROOT, decode_frames, decode_sound, write_wav
from PIL import Image

import talkinghead
from talkinghead import InputError, Motion
from talkinghead.core.job import Files, Job
from talkinghead.core.options import Options
from talkinghead.core.progress import Progress
from talkinghead.pipeline import run_job

RED = Image.new("RGB", (16, 16), "red")


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def shows_red(pixels):
    return bool((np.abs(np.asarray(pixels)[..., :3].astype(int) - (255, 0, 0)).max(-1) < 60).any())


def test_an_avatar_remembers_its_post_and_its_speech_and_a_flag_sets_them_aside(model, avatar):
    remembered = {"preset": "reel", "position": (0.5, 0.6), "speed": 1.5, "language": "en", "lexicon": {"Bo": "bow"}}
    model.prepare(avatar, logo=RED, **remembered).save("host.avatar")
    host = model.prepare("host.avatar")
    assert {name: value for name, value in host.defaults.items() if name != "logo"} == remembered
    text = "Here is all of it."
    assert model.speak(text, avatar=host).seconds < model.speak(text, avatar=host, speed=1).seconds - 0.1
    take = model.animate(host, idle=0.1)
    frame = next(model.frames(host, take, size=256))
    assert frame.shape == (256, 144, 3) and shows_red(frame)
    assert not shows_red(next(model.frames(host, take, size=256, logo="original")))


def test_a_thumbnail_appears_with_its_video_or_not_at_all(model, avatar):
    class Stopping(Progress):
        def advance(self, stage, done, total):
            if stage == "Rendering" and done == total:
                raise KeyboardInterrupt

    job = Job(Files(image=avatar, logo=RED), Options.parse(idle=0.2, size=128), "a.mp4", ("a.json",), "a.jpg")
    with pytest.raises(KeyboardInterrupt):
        run_job(model, job, Stopping())
    assert not list(Path().iterdir())
    result = run_job(model, job, Progress())
    assert result.thumbnail == Path("a.jpg") and shows_red(Image.open("a.jpg"))


def test_a_video_given_as_the_image_is_dubbed_and_keeps_its_length_with_a_start(model, avatar, speech):
    model.render(avatar, model.animate(avatar, idle=1, fps=10), "clip.mp4")
    line = write_wav(Path("line.wav"), decode_sound(speech)[6000:12_000])
    result = talkinghead.talk("clip.mp4", line, start=0.5)
    assert (result.output, result.frames, result.fps) == (Path("clip_line.mp4"), 10, 10)
    sound = np.abs(decode_sound(result.output))
    assert sound[:7000].max() < 0.01 < sound[8000:14_000].max()
    with pytest.raises(InputError, match=r"^--emotion is for a portrait"):
        talkinghead.talk("clip.mp4", line, emotion="happy")


@pytest.mark.weights
def test_a_batch_keeps_each_speakers_take_and_the_thumbnail_in_its_ledger(speech, tmp_path):
    write_wav(tmp_path / "hush.wav", np.zeros(8000, np.float32))
    row = {"image": ROOT / "examples/hosts.jpg", "speaker": {"1": "hush.wav", "2": speech}, "size": 192, "fps": 5}
    jobs, out = write_jobs(tmp_path, row), tmp_path / "out"
    for status in ("done", "skipped"):
        assert batch(jobs, out, "--export", ".json", "--thumbnail", ".png") == 0
        assert statuses(out) == [status]
    [line] = report(out)["rows"]
    assert (line["exports"], line["thumbnail"]) == (["hosts_talk.1.json", "hosts_talk.2.json"], "hosts_talk.png")
    assert {*line["exports"], line["thumbnail"], line["output"]} < files_in(out)
    silent, speaking = (Motion.load(out / name).curves["jawOpen"].max() for name in line["exports"])
    assert silent < 0.05 < speaking


def test_the_api_takes_a_posts_files_and_serves_its_thumbnail(model, portrait, speech, tmp_path):
    RED.save("logo.png")
    files = {"image": portrait, "audio": speech, "music": speech, "logo": tmp_path / "logo.png"}
    with serving(model, tmp_path / "data") as api:
        fields = {"text": "Hello there", "preset": "square", "size": 192, "fps": 5}
        done = api.wait(api.create(**files, **fields, thumbnail="png", export="words.json"))
        for name, address in (done["exports"] | {"a.mp4": done["result_url"]}).items():
            Path(name).write_bytes(api.get(address).content)
    assert decode_frames(Path("a.mp4")).shape == (7, 192, 192, 3) and shows_red(Image.open("thumbnail"))
    assert "there" in json.dumps(json.loads(Path("words.json").read_bytes()))


def test_what_is_signed_is_valid_and_a_format_that_cannot_be_is_refused_first(model, avatar, tmp_path):
    signer, take = talkinghead.load(sign=signing.pair(tmp_path)), model.animate(avatar, idle=0.1)
    signer.render(avatar, take, "a.mp4", size=64, thumbnail="a.jpg")
    assert {signing.verdict(Path(name)) for name in ("a.mp4", "a.jpg")} == {("Valid", signing.GENERATED)}
    with pytest.raises(InputError, match="A WebM cannot hold the signature"):
        signer.render(avatar, take, "a.webm")


def test_a_retake_past_the_end_is_refused(model, speech):
    with pytest.raises(InputError, match=r"^retake: 3 s is past the end, at 1\.24 s"):
        model.animate(None, speech, retake="0-1,3-5")
