import inspect
from fractions import Fraction

import numpy as np
import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError, Model, talk
from talkinghead.core.job import Files, Job
from talkinghead.core.options import FLAGS, Options, spelt
from talkinghead.core.speakers import parse_speakers


@pytest.mark.parametrize(
    ("name", "typed", "meant"),
    [
        ("size", "512", 512),
        ("size", "1080x1920", (1080, 1920)),
        ("size", [640, 480], (640, 480)),
        ("fps", "30000/1001", Fraction(30000, 1001)),
        ("fps", 23.976, Fraction(24000, 1001)),
        ("fps", 24.0, 24),
        ("seed", np.int64(7), 7),
        ("seed", str(2**63 - 1), 2**63 - 1),
        ("head", "0", 0),
        ("aspect", " 9 : 16 ", Fraction(9, 16)),
        ("aspect", "1.91:1", Fraction(191, 100)),
        ("aspect", 16 / 9, Fraction(16, 9)),
        ("aspect", (4, 5), Fraction(4, 5)),
        ("fit", "PAD", "pad"),
        ("background", "Sky Blue", (135, 206, 235, 255)),
        ("background", "#0f0", (0, 255, 0, 255)),
        ("background", "00B140", (0, 177, 64, 255)),
        ("background", "#ff000080", (255, 0, 0, 128)),
        ("background", "rgb(1, 2, 3)", (1, 2, 3, 255)),
        ("background", "Transparent", (0, 0, 0, 0)),
        ("position", "Bottom Right", "bottom-right"),
        ("position", "centre", "center"),
        ("position", "0.25, 1", (0.25, 1)),
        ("language", "PT-br", "pt_BR"),
        ("loudness", "\N{MINUS SIGN}14 LUFS", -14),
        ("start", "1:05.5", 65.5),
        ("start", 0, 0),
        ("retake", "3-5, 1:00-61.5s", ((3, 5), (60, 61.5))),
        ("retake", (3, 5.5), ((3, 5.5),)),
    ],
)
def test_values_are_read_as_people_write_them(name, typed, meant):
    assert getattr(Options.parse(**{name: typed}), name) == meant


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("seed", [-1, 2**63, 1.5, True]),
        ("size", [0, 63, 4097, "512x", "64x64x64", "big"]),
        ("fps", [0, 121, "1/0", "nan", "1e999999999"]),
        ("face", [0, "left"]),
        ("lips", [-0.1, 2.1, "nan", []]),
        ("head", [3.1, "inf"]),
        ("blink", [3.1, "1,5"]),
        ("aspect", ["0:1", "1:0", "0:0", "5:1", "-1", "9:16:1", "tall"]),
        ("fit", ["stretch", ""]),
        ("position", ["top", "0.5", "2,0", "0,0,0"]),
        ("zoom", [0, 4]),
        ("loudness", [14, -90]),
        ("retake", ["5-3", "3", "-1-2", "3-nan", (), "1-2," * 200 + "1-2"]),
        ("preset", ["tiktok"]),
        ("background", ["gren", "#12345", "rgb(300,0,0)", "rgba(0,0,0,1)", (0.5, 0.5, 0.5), __file__]),
    ],
)
def test_values_out_of_range_are_refused(name, values):
    for value in values:
        with pytest.raises(InputError, match=f"^{name} must be"):
            Options.parse(**{name: value})


@given(st.sampled_from(list(FLAGS)), st.text() | st.text("0123456789./x-e:#"))
def test_any_text_is_read_or_refused_in_one_line(name, text):
    try:
        assert getattr(Options.parse(**{name: text}), name) is not None
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    ("defaults", "flags", "merged"),
    [
        ({"seed": 7, "lips": 2}, {"seed": None}, {"seed": 7, "lips": 2}),
        ({"seed": 7, "lips": 2}, {"seed": 0, "lips": 1}, {"seed": 0, "lips": 1}),
        ({"aspect": "1:1"}, {"size": "90x160"}, {"size": (90, 160)}),
        ({"size": "90x160"}, {"aspect": "1:1"}, {"size": 160, "aspect": 1}),
        ({"size": "90x160"}, {"size": 320}, {"size": 320, "aspect": Fraction(9, 16)}),
        ({"background": "red", "aspect": "1:1"}, {"background": "original", "aspect": "original", "face": 2}, {}),
        ({"voice": "john"}, {"language": "es"}, {"language": "es"}),
        ({"voice": "john"}, {"language": "en"}, {"voice": "en_US-john-medium", "language": "en"}),
        ({"language": "es"}, {"voice": "john"}, {"voice": "en_US-john-medium"}),
    ],
)
def test_what_is_given_overrides_the_defaults(defaults, flags, merged):
    assert Options.parse(**flags).over(defaults).remembered() == merged


@pytest.mark.parametrize(
    ("remembered", "flags", "settled"),
    [
        ({}, {"preset": "reel"}, ((1080, 1920), None, "words", -14)),
        ({}, {"preset": "reel", "size": 480, "captions": "off"}, (480, Fraction(9, 16), "off", -14)),
        ({"aspect": "1:1", "loudness": -20}, {"preset": "wide"}, ((1920, 1080), None, "words", -14)),
        ({"preset": "square", "captions": "lines"}, {"loudness": "original"}, ((1080, 1080), None, "lines", None)),
        ({"preset": "square"}, {"preset": "original"}, (None, None, "off", None)),
    ],
)
def test_a_flag_overrides_its_part_of_a_preset_and_a_preset_overrides_the_avatar(remembered, flags, settled):
    options = Options.parse(**flags).settled(remembered)
    assert (options.size, options.aspect, options.captions, options.loudness) == settled


@pytest.mark.parametrize(
    ("files", "options", "refusal"),
    [
        ({"image": "a", "video": "b"}, {"idle": 1}, "--image and --video each say"),
        ({"audio": "a", "speaker": {1: "b"}}, {}, "--audio and --speaker each say"),
        ({"speaker": {1: "b"}}, {"face": 2}, "--speaker and --face each say"),
        ({"audio": "a"}, {"text": "Hi", "speed": 1.2}, "--speed sets"),
        ({}, {"idle": 1, "captions": "words"}, "--idle has no words"),
        ({"video": "a", "background": np.zeros((2, 2, 3))}, {"idle": 1}, "--background is for a portrait"),
        ({"drive": "a"}, {"retake": "1-2"}, "--retake draws"),
        ({"video": "a"}, {"idle": 1, "head": 0}, "--head is for a portrait"),
    ],
)
def test_options_that_make_no_sense_together_are_refused(files, options, refusal):
    with pytest.raises(InputError, match=f"^{refusal}"):
        Job(Files(**files), Options.parse(**options))


def test_an_option_at_its_default_contradicts_nothing():
    options = Options.parse(idle=1, preset="reel", speed=1, head=1, camera="still", emotion="original")
    assert not Job(Files(video="a", background="original"), options).is_spoken


def test_speakers_are_read_from_flags_a_cell_or_a_dict_and_bad_ones_refused():
    for given_as in (["2=b|c=.wav", "1=a.wav"], "1 = a.wav | 2=b|c=.wav|", {2: "b|c=.wav", "1": "a.wav"}):
        assert list(parse_speakers(given_as).items()) == [(1, "a.wav"), (2, "b|c=.wav")]
    for bad in ("a.wav", "0=a.wav", "1=", "1=a|1=b", {}, {1: None}, dict.fromkeys(range(1, 10), "a")):
        with pytest.raises(InputError, match="speaker"):
            parse_speakers(bad)


def test_a_size_and_an_aspect_must_agree():
    assert Options.parse(size="1080x1920", aspect="9:16").size == (1080, 1920)
    with pytest.raises(InputError, match="not of the aspect"):
        Options.parse(size="1080x1920", aspect="16:9")


def test_every_option_is_a_keyword_that_may_be_left_out_and_is_in_the_manual():
    manual = (ROOT / "docs" / "usage.md").read_text(encoding="utf-8")
    for name, flag in FLAGS.items():
        assert f"| `--{spelt(name)}" in manual
        for call in (talk, Model.prepare) if flag.remembered else (talk,):
            assert inspect.signature(call).parameters[name].default is None
