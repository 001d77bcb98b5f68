import json
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.take import takefile
from talkinghead.core.take.curves import CURVES, SHAPES

RATES = st.sampled_from([24, 25, 30, 50, 60, Fraction(30000, 1001)])
VALUES = st.lists(st.floats(width=32, allow_nan=False, allow_infinity=False), min_size=1, max_size=30)
TAKE = {"format": "talkinghead.motion", "version": 1, "fps": 25, "curves": {"jawOpen": [0, 0.5]}}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


def load(folder, content, encoding="utf-8"):
    path = folder / "take.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content), encoding=encoding)
    return Motion.load(path)


def test_the_shapes_are_in_live_link_order():
    assert len(set(SHAPES)) == 52
    assert len(set(CURVES)) == 60
    assert SHAPES[14:18] == ("jawForward", "jawRight", "jawLeft", "jawOpen")


@given(RATES, st.text(), VALUES)
@example(25, "jawOpen", np.array([0x15AE43FD], np.uint32).view(np.float32))  # rounds wrongly by way of float64
def test_a_saved_take_loads_exactly(tmp_path_factory, fps, name, values):
    path = tmp_path_factory.getbasetemp() / "round_trip.json"
    saved = Motion(fps, {name: np.array(values)}, [(0.12, 0.2, "M")])
    saved.save(path)
    loaded = Motion.load(path)
    assert (loaded.fps, loaded.phonemes, list(loaded.curves)) == (fps, [(0.12, 0.2, "M")], [name])
    assert loaded.curves[name].tobytes() == np.array(values, np.float32).tobytes()


def test_the_file_is_the_documented_json(tmp_path):
    Motion("30000/1001", {"jawOpen": np.array([0, 0.1])}, [(0, 0.04, "M")]).save(tmp_path / "a.json")
    expected = TAKE | {"fps": "30000/1001", "curves": {"jawOpen": [0, 0.1]}, "phonemes": [[0, 0.04, "M"]]}
    assert json.loads((tmp_path / "a.json").read_text()) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_hand_written_take_needs_only_rate_and_curves(tmp_path, encoding):
    motion = load(tmp_path, {"fps": 29.97, "curves": {"headYaw": [1, 2]}}, encoding)
    assert motion.fps == Fraction(30000, 1001)
    assert motion.matrix(["jawOpen", "headYaw"]).tolist() == [[0, 1], [0, 2]]


def test_a_note_may_hold_a_line_separator(tmp_path):
    assert load(tmp_path, json.dumps(TAKE | {"note": "a\u2028b"}, ensure_ascii=False)).frames == 2


def test_an_unknown_curve_is_kept_with_a_notice(tmp_path):
    motion = load(tmp_path, TAKE | {"curves": {"JawOpen": [1]}})
    assert motion.resample(50).curves["JawOpen"].tolist() == [1, 1]
    assert "Did you mean 'jawOpen'?" in motion.notices[0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TAKE | {"version": 2, "curves": "reshaped"}, "newer"),
        (TAKE | {"format": "other"}, "not a take"),
        (TAKE | {"fps": 0}, "fps must be"),
        (TAKE | {"fps": "25/0"}, "fps must be"),
        ({"curves": TAKE["curves"]}, '"fps" is missing'),
        (TAKE | {"curves": {}}, "no frames"),
        (TAKE | {"curves": {"a": [1, 2], "b": [1]}}, "'b' has 1 values"),
        (TAKE | {"curves": {"a": [0, math.nan]}}, "at frame 1"),
        (TAKE | {"curves": {"a": [1e300]}}, "infinite"),
        (TAKE | {"curves": {"a": [0, None]}}, "list of numbers"),
        (TAKE | {"curves": {"a": [True]}}, "list of numbers"),
        (TAKE | {"phonemes": [[0.2, 0.1, "M"]]}, "phoneme"),
        ('{"fps": 25, "curves": {"a": [0], "a": [1]}}', "given twice"),
        ('{"fps": 25,\n "curves": }', "line 2"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_a_bad_take_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"take\.json: .*{cause}"):
        load(tmp_path, content)


@given(st.sampled_from([*TAKE, "phonemes"]), JSON)
def test_any_value_is_read_or_refused_in_one_line(tmp_path_factory, key, value):
    try:
        assert load(tmp_path_factory.getbasetemp(), TAKE | {key: value}).frames > 0
    except InputError as error:
        assert "\n" not in str(error)


def test_the_size_limit_holds_both_ways(tmp_path, monkeypatch):
    motion = load(tmp_path, TAKE)
    monkeypatch.setattr(takefile, "MAX_MEGABYTES", 0)
    with pytest.raises(InputError, match="limit"):
        Motion.load(tmp_path / "take.json")
    with pytest.raises(InputError, match="limit"):
        motion.save(tmp_path / "other.json")
    assert not (tmp_path / "other.json").exists()


def test_a_bad_edit_does_not_replace_a_good_file(tmp_path):
    motion = load(tmp_path, TAKE)
    motion.curves["jawOpen"] += np.inf
    with pytest.raises(InputError, match="jawOpen"):
        motion.save(tmp_path / "take.json")
    assert json.loads((tmp_path / "take.json").read_text()) == TAKE


def test_curves_made_from_one_array_are_edited_apart():
    zeros = np.zeros(3, np.float32)
    motion = Motion(25, {"jawOpen": zeros, "headYaw": zeros})
    motion.curves["jawOpen"] += 1
    assert motion.matrix(["jawOpen", "headYaw"]).tolist() == [[1, 0]] * 3


@given(RATES, RATES, st.lists(st.floats(0, 1, width=32), min_size=1, max_size=30))
def test_resampling_keeps_length_and_range(before, after, values):
    motion = Motion(before, {"jawOpen": np.array(values)})
    resampled = motion.resample(after)
    assert 0 <= resampled.frames - motion.frames * after / motion.fps < 1
    assert min(values) - 1e-6 <= resampled.curves["jawOpen"].min()
    assert resampled.curves["jawOpen"].max() <= max(values) + 1e-6


def test_resampling_does_not_drift_over_an_hour():
    clock = Motion(25, {"seconds": np.arange(25 * 3600) / 25}).resample("30000/1001").curves["seconds"]
    assert clock[107_000] == pytest.approx(107_000 * 1001 / 30_000, abs=1e-3)
