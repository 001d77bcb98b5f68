"""WebM, ProRes, GIF and PNG frames, read back by Pillow and by plain ffmpeg."""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np
import psutil
import pytest
from helpers import decode_frames, decode_sound, describe, ffmpeg, onset_seconds, tone
from PIL import Image, ImageSequence

from talkinghead import InputError
from talkinghead.media.audio import open_audio
from talkinghead.media.encoding import Frames
from talkinghead.media.footage import read_frames
from talkinghead.media.output import choose_output

COLOURS = [(220, 30, 30, 255), (30, 200, 60, 128), (224, 172, 140, 255), (90, 56, 37, 40), (0, 0, 0, 0), (255,) * 4]
RGBA = np.tile(np.uint8(COLOURS)[:, None, None], (1, 32, 32, 1))
RGB = RGBA[..., :3]


def write(target, frames=RGB, fps=25, size=(32, 32), **settings):
    output = choose_output(target)
    output.format.write(output.path, Frames(frames, size, Fraction(fps), **settings), 1)
    return output.path


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize(
    ("name", "frames", "words"),
    [
        ("a.webm", RGBA, ["vp9", "(tv, bt709", "alpha_mode"]),
        ("a.webm", RGB, ["vp9", "(tv, bt709"]),
        ("a.MOV", RGBA, ["prores (4444)", "yuva444p", "(tv, bt709"]),
        ("a.mov", RGB, ["prores (4444)", "yuv444p", "(tv, bt709"]),
    ],
)
def test_colour_and_alpha_come_back_as_they_went_in(tmp_path, name, frames, words):
    alpha = frames is RGBA
    path = write(tmp_path / name, frames, alpha=alpha)
    assert np.abs(decode_frames(path, alpha).astype(int) - frames).max() <= 4
    assert all(word.lower() in describe(path).lower() for word in [*words, "AI-generated"])


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "opus"), ("a.mov", "pcm_s24le")])
@pytest.mark.parametrize(("rate", "channels"), [(16_000, 1), (44_100, 4), (96_000, 7)])
def test_the_sound_starts_with_its_frame(tmp_path, name, codec, rate, channels):
    samples = np.concatenate([np.zeros(rate // 5, np.float32), tone(0.3, rate)])
    path = write(tmp_path / name, sound=open_audio((rate, np.tile(samples, (channels, 1)))))
    assert f"Audio: {codec}" in describe(path)
    assert onset_seconds(decode_sound(path)) == pytest.approx(0.2, abs=0.003)
    assert len(decode_sound(path)) / 16_000 == pytest.approx(0.24, abs=0.01)
    assert len(decode_frames(path)) == len(RGB)


@pytest.mark.parametrize("fps", [24, 25, "30000/1001", 50])
def test_a_gif_loops_keeps_its_colours_and_lasts_as_long_as_the_take(tmp_path, fps):
    frames = np.concatenate([RGB] * 5)
    with Image.open(write(tmp_path / "a.gif", frames, fps)) as gif:
        assert gif.info["loop"] == 0
        shown = [(np.array(frame.convert("RGB")), frame.info["duration"]) for frame in ImageSequence.Iterator(gif)]
    pictures, delays = zip(*shown, strict=True)
    assert np.abs(np.array(pictures, int) - frames).max() <= 2
    assert sum(delays) == pytest.approx(1000 * len(frames) / Fraction(fps), abs=10)
    assert min(delays) >= 20
    assert b"AI-generated" in (tmp_path / "a.gif").read_bytes()
    assert os.listdir(tmp_path) == ["a.gif"]


def test_a_gifs_frames_do_not_pile_up_in_memory(tmp_path):
    megabytes = []

    def frames():
        for index in range(300):
            if index in (50, 299):
                megabytes.append(psutil.Process().memory_info().rss / 1e6)
            yield np.full((256, 256, 3), index % 256, np.uint8)

    write(tmp_path / "a.gif", frames(), size=(256, 256))
    assert megabytes[1] - megabytes[0] < 25  # the frames between come to 49


@pytest.mark.parametrize("suffix", ["mp4", "gif"])
def test_an_awkward_folder_is_only_a_folder(tmp_path, suffix):
    (folder := tmp_path / "it's a:b=[c], %d 台").mkdir()
    assert len(decode_frames(write(folder / f"a.{suffix}"))) == len(RGB)


def test_png_frames_are_exact_and_in_order(tmp_path):
    frames = sorted(write(f"{tmp_path}/out/", RGBA, alpha=True).iterdir())
    assert frames[0].name == "frame_000001.png"
    assert np.array_equal([np.array(Image.open(frame)) for frame in frames], RGBA)
    assert Image.open(frames[0]).info.keys() >= {"srgb", "Comment"}


def test_new_frames_replace_all_older_ones_and_nothing_else(tmp_path):
    write(f"{tmp_path}/")
    (tmp_path / "notes.txt").write_text("mine")
    write(tmp_path, RGB[-2:])
    assert sorted(os.listdir(tmp_path)) == ["frame_000001.png", "frame_000002.png", "notes.txt"]
    assert np.array_equal(Image.open(tmp_path / "frame_000001.png"), RGB[-2])


def test_frames_never_replace_an_input_or_somebody_elses_picture(tmp_path):
    write(f"{tmp_path}/")
    with pytest.raises(InputError, match="overwrite an input"):
        choose_output(f"{tmp_path}/", [tmp_path / "frame_000002.png"])
    Image.new("RGB", (8, 8)).save(tmp_path / "frame_000099.png")
    with pytest.raises(InputError, match=r"frame_000099\.png: talkinghead did not write"):
        choose_output(f"{tmp_path}/")


@pytest.mark.parametrize("name", ["a.webm", "a.mov", "a.gif", "out/"])
@pytest.mark.parametrize("older", [False, True])
def test_an_interruption_leaves_things_as_they_were(tmp_path, name, older):
    def frames():
        yield from RGB[::-1]
        raise KeyboardInterrupt

    if older:
        write(f"{tmp_path}/{name}")
    before = tree(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write(f"{tmp_path}/{name}", frames())
    assert tree(tmp_path) == before


@pytest.mark.parametrize("moves", [2, 8])
def test_an_interruption_while_frames_change_places_is_undone(tmp_path, monkeypatch, moves):
    before, replace, count = tree(write(f"{tmp_path}/")), Path.replace, iter(range(99))

    def failing(source, target):
        if next(count) == moves:
            raise KeyboardInterrupt
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(KeyboardInterrupt):
        write(f"{tmp_path}/", RGB[::-1])
    assert tree(tmp_path) == before


def test_footage_is_read_upright_at_the_rate_asked(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=red:s=32x16:d=1:r=10", tmp_path / "flat.mp4")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "flat.mp4", "-c", "copy", tmp_path / "-a: b.mp4")
    frames = np.array(list(read_frames(tmp_path / "-a: b.mp4", 25)), int)
    assert frames.shape == (25, 32, 16, 3)
    assert np.abs(frames - (255, 0, 0)).max() < 5
    (tmp_path / "bad.mp4").write_text("no video")
    with pytest.raises(InputError, match="not a video"):
        list(read_frames(tmp_path / "bad.mp4", 25))
