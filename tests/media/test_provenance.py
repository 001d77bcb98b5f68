import shutil
import subprocess
from fractions import Fraction

import numpy as np
import pytest
from helpers import decode_frames, decode_sound
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import talkinghead
from talkinghead import InputError
from talkinghead.core import lettering
from talkinghead.core.options import Options
from talkinghead.media.encoding import Frames
from talkinghead.media.output import choose_output
from talkinghead.media.watermark import Watermark
from talkinghead.pipeline.sources import open_speech

GENERATED = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
FRAMES = [np.full((64, 64, 3), 40 * step, np.uint8) for step in range(5)]


def write(name, sound=None):
    output = choose_output(name)
    output.format.write(output.path, Frames(FRAMES, (64, 64), Fraction(25), False, sound), 1)
    return output.path


def exiftool(*arguments):
    return subprocess.run(
        ["exiftool", "-s3", *map(str, arguments)], check=True, capture_output=True, encoding="utf-8"
    ).stdout


@pytest.mark.skipif(not shutil.which("exiftool"), reason="exiftool is not installed")
@pytest.mark.parametrize("name", ["a.mp4", "a.mov", "a.webm", "a.gif", "frames/"])
def test_exiftool_reads_the_label_and_every_frame_still_plays(tmp_path, speech, name):
    path = write(f"{tmp_path}/{name}", open_speech(speech))
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    tag = "-DigitalSourceType" if name == "a.webm" else "-XMP-iptcExt:DigitalSourceType"
    assert exiftool(tag, "-Warning", files[-1]).split() == [GENERATED]
    frames = np.concatenate([decode_frames(file) for file in files])
    assert np.abs(frames.astype(int) - FRAMES).max() <= 3
    if name == "a.gif":
        assert Image.open(path).n_frames == len(FRAMES)
    elif name != "frames/":
        assert len(decode_sound(path)) >= 3000


def test_a_labelled_mp4_still_starts_with_its_index(tmp_path):
    data = write(tmp_path / "a.mp4").read_bytes()
    assert data.index(b"moov") < data.index(b"mdat") < data.index(GENERATED.encode())


@pytest.mark.parametrize("size", [(64, 64), (64, 256), (256, 64), (512, 512), (1080, 1920)])
@pytest.mark.parametrize("ground", [(0, 0, 0), (255, 255, 255), (255, 255, 255, 0)])
def test_the_watermark_stands_out_on_any_ground_and_touches_only_its_corner(size, ground):
    frame = np.full((size[1], size[0], len(ground)), ground, np.uint8)
    mark = Watermark.of("AI-generated", size)
    marked = mark.put_on(frame.copy())
    seen = Image.alpha_composite(Image.new("RGBA", size, "white"), Image.fromarray(marked).convert("RGBA"))
    grey = np.asarray(seen.convert("L"))[mark.box]
    assert (grey > 200).mean() > 0.05 and np.median(grey) < 110
    marked[mark.box] = ground
    assert np.array_equal(marked, frame)


@given(st.text("Wi .,%{}'\\:é-Ж", min_size=1, max_size=80), st.integers(64, 400), st.integers(64, 400))
def test_a_watermark_lies_within_the_frame_or_is_refused(text, width, height):
    try:
        mark = Watermark.of(Options.parse(watermark=f"x{text}").watermark, (width, height))
    except InputError as error:
        assert "Shorten it" in str(error)
    else:
        assert np.zeros((height, width))[mark.box].shape == mark.stamp.size[::-1]


@pytest.mark.parametrize("text", ["AI生成", "एआई", "a\x00b", "\ud800", "\u200b", " ", "x" * 81, 7])
def test_text_that_cannot_be_drawn_is_refused(text):
    with pytest.raises(InputError, match="watermark"):
        Options.parse(watermark=text)


def test_right_to_left_text_is_refused_where_it_would_come_out_backwards(monkeypatch):
    monkeypatch.setattr(lettering, "_can_shape", lambda: False)
    assert Options.parse(watermark=" Создано\nИИ ").watermark == "Создано ИИ"
    with pytest.raises(InputError, match="FriBiDi"):
        Options.parse(watermark="שלום")


@pytest.mark.parametrize("shape", [{}, {"aspect": "9:16", "fit": "pad"}])
def test_an_avatar_remembers_its_watermark_and_each_frame_gets_it_once(model, avatar, tmp_path, shape):
    model.prepare(avatar, watermark="AI").save(tmp_path / "a.avatar")
    marked, still = model.prepare(tmp_path / "a.avatar"), talkinghead.Motion(25, {"jawOpen": np.zeros(3)})
    plain = list(model.frames(marked, still, watermark="original", **shape))
    assert np.array_equal(plain[0], next(model.frames(avatar, still, **shape)))
    mark = Watermark.of("AI", plain[0].shape[1::-1])
    for frame, bare in zip(model.frames(marked, still, **shape), plain, strict=True):
        assert not np.array_equal(frame, bare)
        assert np.array_equal(frame, mark.put_on(bare.copy()))


def test_the_watermark_reaches_the_video(model, avatar, tmp_path):
    still = talkinghead.Motion(25, {"jawOpen": np.zeros(3)})
    model.render(avatar, still, tmp_path / "a.mp4", watermark="AI-generated")
    mark, plain = Watermark.of("AI-generated", (256, 256)), next(model.frames(avatar, still))
    seen = decode_frames(tmp_path / "a.mp4")[-1][mark.box].astype(int)
    assert np.abs(seen - mark.put_on(plain.copy())[mark.box]).mean() < 8 < np.abs(seen - plain[mark.box]).mean() / 3
