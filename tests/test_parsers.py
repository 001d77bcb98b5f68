"""Properties of the parsers and round trips. fuzz/targets.py states what must hold of whatever a parser accepts."""

import json
import re
from fractions import Fraction
from unittest import mock

import numpy as np
import pytest
from fuzz import targets
from hypothesis import given, settings
from hypothesis import strategies as st

from talkinghead import Avatar, InputError, Motion
from talkinghead.core.colour import parse_colour
from talkinghead.core.directing.cuefile import parse_cues, read_cues
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.files import text
from talkinghead.core.options import FLAGS, Options
from talkinghead.core.take import takefile
from talkinghead.core.take.curves import SHAPES
from talkinghead.core.take.framerate import parse_fps
from talkinghead.face import store
from talkinghead.face.markfile import POINTS, read_marks
from talkinghead.formats import timecode

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning:talkinghead", r"ignore:::PIL\.")

ODD = ("", "0", "-1", "1e999", "3e38", "-3e38", "1e-320", "9" * 400, "NaN", "null", "true", "[]", "{}", '"\\ud800\\n"')
BYTE = st.integers(0, 255)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16"])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers")


@pytest.mark.parametrize("name", targets.TARGETS)
def test_the_seeds_of_the_fuzzer_are_valid(name):
    for seed in targets.SEEDS[name]:
        targets.TARGETS[name](seed)


@pytest.mark.parametrize("name", sorted(targets.TARGETS.keys() - {"avatar", "picture"}))  # their own tests do this
@settings(max_examples=40)
@given(st.data())
def test_odd_values_anywhere_are_read_or_refused_in_one_line(name, data):
    parts = re.split(rb'("[^"\n]*"|[\d.]+)', data.draw(st.sampled_from(targets.SEEDS[name])))
    for _ in range(data.draw(st.integers(1, 2))):
        parts[min(data.draw(st.integers(0, len(parts) - 1)) | 1, len(parts) - 1)] = data.draw(
            st.sampled_from(ODD)
        ).encode()
    targets.check(name, b"".join(parts))


@given(st.text("a é字😀\r\n", max_size=12), ENCODINGS, st.integers(1, 5))
def test_text_reads_the_same_wherever_it_is_cut_into_blocks(body, encoding, size):
    data = body.encode(encoding)
    blocks = [data[start : start + size] for start in range(0, len(data), size)]
    assert "".join(text.as_text(blocks, "file")) == re.sub("\r\n?", "\n", body)


def test_a_take_with_enormous_turns_is_described_without_overflow():
    assert targets.check("take", b'{"fps": 25, "curves": {"headYaw": [-9, 3e38, 9, 3e38, 0]}}')


@pytest.mark.parametrize(
    "name", ["size", "aspect", "fit", "background", "seed", "lips", "x" * 3000], ids=lambda name: name[:9]
)
def test_a_refusal_repeats_only_the_start_of_a_long_option(name):
    assert not targets.check("options", f"{name}={'x' * 3000}".encode())


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.integers(1, 600),
    st.sampled_from([None, 1]),
    st.booleans(),
    ENCODINGS,
    st.integers(400, 9000),
)
def test_a_take_that_is_read_in_pieces_loads_exactly(folder, seed, frames, indent, sort, encoding, piece):
    curves = dict(zip(("jawOpen", "a]", "[b"), np.random.default_rng(seed).normal(size=(3, frames)), strict=True))
    take = {"notes": str([1] * 400), "fps": 25, "curves": {name: list(values) for name, values in curves.items()}}
    (folder / "a.json").write_text(
        json.dumps(take | {"phonemes": [[0, 1, "M"]]}, indent=indent, sort_keys=sort), encoding
    )
    with mock.patch.object(text, "_PIECE_BYTES", piece), mock.patch.object(takefile, "_SHORT_BYTES", 0):
        loaded = Motion.load(folder / "a.json")
    assert loaded.phonemes == [(0, 1, "M")]
    assert np.array_equal(loaded.matrix(list(curves)), Motion(25, curves).matrix(list(curves)))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("null", "'b' must be a flat list"), ("1e300", "'b' is NaN or infinite at frame 300")]
    + [(fault, "not valid JSON.* 300 values of curve 'b'") for fault in ("NaN", "", "9" * 30)],
)
def test_a_fault_in_a_long_curve_is_named(folder, monkeypatch, fault, cause):
    monkeypatch.setattr(takefile, "_SHORT_BYTES", 0)
    values = "0.5,\n" * 300
    (folder / "a.json").write_text(f'{{"fps": 25, "curves": {{"a": [\n{values}0, 0], "b": [\n{values}{fault}, 0]}}}}')
    with pytest.raises(InputError, match=cause):
        Motion.load(folder / "a.json")


@settings(max_examples=60)
@given(st.data())
def test_a_long_take_with_odd_values_is_read_or_refused_in_one_line(data):
    parts = re.split(rb'("[^"\n]*"|[\d.]+)', targets.SEEDS["take"][0])
    parts[data.draw(st.integers(0, len(parts) - 1))] = data.draw(st.sampled_from([*ODD, '"\\udc00"'])).encode()
    with mock.patch.object(takefile, "_SHORT_BYTES", 0):
        targets.check("take", b"".join(parts))


SIDES = st.integers(64, 4096)
DEFAULTS = st.fixed_dictionaries(
    {},
    optional={
        "size": SIDES | st.tuples(SIDES, SIDES),
        "fps": st.fractions(1, 120, max_denominator=1001),
        "seed": st.integers(0, 2**63 - 1),
        "lips": st.floats(0, 2),
        "emotion": st.builds("{}:{}".format, st.sampled_from(list(EMOTIONS)), st.floats(0, 1)),
        "background": st.tuples(BYTE, BYTE, BYTE, BYTE),
        "watermark": st.text("aé&'", min_size=1, max_size=9),
    },
)


@given(DEFAULTS, st.none() | st.fractions(Fraction(1, 4), 4))
def test_options_read_their_own_values_back(values, aspect):
    once = Options.parse(**values, aspect=None if "size" in values or not aspect else aspect.limit_denominator(9999))
    twice = Options.parse(**once.remembered())
    assert [getattr(twice, name) for name in FLAGS] == [getattr(once, name) for name in FLAGS]


@settings(max_examples=20)
@given(DEFAULTS, st.integers(0, 99), st.booleans())
def test_a_saved_avatar_opens_exactly(folder, defaults, seed, marked):
    rng = np.random.default_rng(seed)
    pixels, points = rng.integers(0, 256, (30, 20, 4), np.uint8), rng.uniform(0, 20, (478, 3)).astype(np.float32)
    extras = (pixels[..., 3], points[:9, :2]) if marked else (None, None)
    saved = Avatar(pixels[..., :3], points, (), *extras, Options.parse(**defaults).remembered())
    saved.save(folder / "a.avatar")
    np.testing.assert_equal(vars(store.read_avatar(folder / "a.avatar")), vars(saved))


TIMING = {"at": st.integers(0, 9999).map(lambda n: n / 100), "strength": st.integers(0, 100).map(lambda n: n / 100)}
TIMING |= {"until": st.none() | st.integers(100, 86_400)}
CUES = (
    st.builds(EmotionCue, st.sampled_from(list(EMOTIONS)), **TIMING)
    | st.builds(GestureCue, st.sampled_from(list(GESTURES)), **TIMING)
    | st.builds(KeyCue, st.dictionaries(st.sampled_from(SHAPES), TIMING["strength"], min_size=1, max_size=3), **TIMING)
)


@given(st.lists(CUES, min_size=1, max_size=4), ENCODINGS)
def test_printed_cues_read_back(folder, cues, encoding):
    (folder / "a.yaml").write_text("\n".join(map(str, cues)), encoding)
    assert read_cues(folder / "a.yaml") == parse_cues("\r\n".join(map(str, cues))) == cues


@given(
    st.floats(-1, 1), st.floats(20, 90), st.sampled_from([str, str.upper, str.title]), st.sampled_from("_ -"), ENCODINGS
)
def test_marks_read_back_however_their_names_are_spelt(folder, turn, size, case, joint, encoding):
    places = 256 + 256j + size * np.exp(1j * turn) * np.array([-0.5, 0.5, -0.4 + 1j, 0.4 + 1j, 1.7j])
    marks = {
        case(name.replace("_", joint)): [place.real, place.imag] for name, place in zip(POINTS, places, strict=True)
    }
    (folder / "a.json").write_text(json.dumps(marks, indent=1), encoding, newline="\r\n")
    assert read_marks(folder / "a.json", (512, 512))[0].five.tolist() == list(marks.values())


@given(
    st.lists(st.tuples(st.sampled_from([*EMOTIONS, *GESTURES]), st.integers(0, 100), st.integers(1, 60)), max_size=5)
)
def test_tags_keep_their_values_and_their_places(tags):
    script = parse_script("".join(f"[{name}:{share / 100} {seconds}s] word " for name, share, seconds in tags) + "end")
    assert [(tag.name, round(100 * tag.strength), tag.seconds) for tag in script.tags] == tags
    assert [tag.place for tag in script.tags] == list(range(len(tags)))


@given(
    st.tuples(BYTE, BYTE, BYTE),
    st.sampled_from(["#%02x%02x%02x", "%02X%02X%02X", "0x%02x%02x%02xff", "RGB(%d, %d, %d)"]),
)
def test_a_colour_reads_back_in_each_spelling(colour, spelling):
    assert parse_colour(spelling % colour) == parse_colour(colour) == (*colour, 255)


@given(
    st.builds(
        "{}({},{},{})".format,
        st.sampled_from(["hsl", "hsv", "rgb"]),
        *[st.sampled_from(["1", "900%", "9" * 400, "9" * 400 + "%"])] * 3,
    )
)
def test_a_colour_out_of_range_is_no_colour(spelling):
    assert all(0 <= channel <= 255 for channel in parse_colour(spelling) or ())


@given(st.fractions(1, 120, max_denominator=10**6))
def test_a_rate_stays_near_what_was_given_and_reads_back(rate):
    read = parse_fps(rate)
    assert abs(read - rate) < 0.005 and max(read.numerator, read.denominator) <= 1_001_000
    assert parse_fps(str(read)) == parse_fps(float(read)) == read


@given(st.integers(0, 60 * timecode.DAY - 1), st.sampled_from([1, 2]))
def test_timecodes_read_back_at_any_time_of_day(first, step):
    frames = first + step * np.arange(70)
    times, rate = timecode.parse([timecode.spell(frame % (60 * timecode.DAY)) for frame in frames], range(70), [])
    assert rate == 60 / step
    assert times * 60 == pytest.approx(frames, abs=1e-3)
