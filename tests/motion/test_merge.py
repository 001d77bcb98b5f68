import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.take.curves import CURVES
from talkinghead.core.take.parts import PARTS, parse_parts, part_of
from talkinghead.motion.reflexes import looks
from talkinghead.motion.transfer.merge import merge


def take(seconds, seed, fps=25, label="AA"):
    times, rng = np.arange(round(seconds * fps)) / fps, np.random.default_rng(seed)
    curves = {name: 0.5 + 0.4 * np.sin(2 * times + rng.uniform(0, 7)) for name in CURVES}
    return Motion(fps, curves, [(0, seconds, label)])


@pytest.mark.parametrize("text", ["head,eyes", " Eyes, HEAD,", "head eye", "head and eyes", ["eyes", "head", "head"]])
def test_parts_are_read_as_people_type_them(text):
    assert parse_parts(text) == ("head", "eyes")


@pytest.mark.parametrize(
    ("text", "cause"), [("haed", "Did you mean 'head'"), (" ,", "no drive parts"), (3, "cannot be")]
)
def test_unknown_parts_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_parts(text)


@given(st.sets(st.sampled_from(PARTS), min_size=1))
def test_each_curve_comes_exactly_from_the_source_of_its_part(parts):
    generated, driven, notices = take(1, 0), take(1, 1, label="M"), []
    merged = merge(generated, driven, parts, notices)
    for name in CURVES:
        if "Look" not in name or ("head" in parts) == ("eyes" in parts):
            assert np.array_equal(merged.curves[name], (driven if part_of(name) in parts else generated).curves[name])
    assert merged.phonemes == (driven if "lips" in parts else generated).phonemes and not notices


def test_a_curve_that_the_driver_lacks_is_zero_and_an_unknown_one_is_kept():
    merged = merge(take(1, 0), Motion(25, {"tail": np.ones(25)}), None, [])
    assert not merged.matrix(CURVES).any() and merged.curves["tail"].all()


def test_generated_eyes_hold_the_camera_when_the_head_is_driven():
    def facing(yaw):
        head = np.column_stack([np.full(25, yaw), np.zeros(25)])
        return Motion(25, looks(np.full((25, 2), 2.0), head) | {"headYaw": head[:, 0]})

    merged = merge(facing(-4), Motion(25, {"headYaw": np.full(25, 9)}), "head", [])
    assert merged.matrix(CURVES) == pytest.approx(facing(9).matrix(CURVES), abs=1e-6)


def test_generated_motion_takes_over_without_a_jump_when_the_driver_ends_or_is_unseen():
    generated, driven, notices = take(8, 0), take(6, 1, fps=30, label="M"), []
    merged = merge(generated, driven, None, notices, unseen=[(1.0, 3.0)])
    for span, source in ((np.s_[:25], driven.resample(25)), (np.s_[36:64], generated), (np.s_[150:], generated)):
        assert np.array_equal(merged.matrix(CURVES)[span], source.matrix(CURVES)[span])
    assert np.abs(np.diff(merged.matrix(CURVES), axis=0)).max() < 0.3
    assert np.abs(np.diff(merged.curves["headYaw"])).max() < 0.15
    assert merged.phonemes == [(0, 6, "M"), (6, 8, "AA")] and "the rest is generated" in notices[0]


def test_a_longer_driver_is_cut_to_new_audio_but_outlasts_its_own():
    generated, driven, notices = take(2, 0), take(5, 1, label="M"), []
    cut = merge(generated, driven, "lips", notices)
    assert cut.frames == 50 and cut.phonemes == [(0, 2, "M")] and "ends with the audio" in notices[0]
    whole = merge(generated, driven, "lips", notices, own_sound=True)
    steps = np.abs(np.diff(whole.curves["headYaw"]))
    assert whole.frames == 125 and whole.phonemes == generated.phonemes
    assert steps.max() < 0.04 and steps[50:].mean() > 0.01
