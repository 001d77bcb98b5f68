import numpy as np
import pytest
from helpers import LINE, decode_sound
from safetensors.numpy import load, save
from scipy.ndimage import gaussian_filter1d

from talkinghead import InputError, Motion
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.motion.reflexes import BLINK
from talkinghead.motion.style import BLINKS, BROW, mannered
from talkinghead.pipeline.mannerisms import read_mannerisms


def speech(seconds, seed):
    """A jaw that moves in syllables, with pauses between phrases."""
    rng, frames = np.random.default_rng(seed), round(seconds * 25)
    speaks = gaussian_filter1d(rng.normal(size=frames), 12) > -0.05
    return (0.15 + 0.4 * gaussian_filter1d(rng.normal(size=frames), 1.2)).clip(0) * speaks


def performer(seconds=10):
    """Someone who lowers their head as they speak, sways, and blinks 24 times a minute."""
    jaw, rng = speech(seconds, 3), np.random.default_rng(0)
    lids = np.resize(np.pad(BLINK, (25, 31)), len(jaw))
    sway = gaussian_filter1d(rng.normal(size=len(jaw)), 6)
    curves = {"jawOpen": jaw, "headPitch": 25 * gaussian_filter1d(jaw, 4), "headYaw": 12 * sway, "browInnerUp": sway}
    return Motion(25, curves | {"eyeBlinkLeft": lids, "eyeBlinkRight": lids})


@pytest.fixture(scope="module")
def reference():
    return read_mannerisms(performer(), [])


def test_a_take_moves_as_far_and_blinks_as_often_as_its_reference(model, reference):
    sound = 16_000, np.resize(decode_sound(LINE), 30 * 16_000)
    made, real = model.animate(None, sound, mannerisms=performer()), performer()
    assert made.matrix(POSE[:2]).std(0) == pytest.approx(real.matrix(POSE[:2]).std(0), rel=0.4)
    assert np.abs(made.curves["headRoll"]).max() < 0.5
    assert len(read_mannerisms(made, []).blinks) == pytest.approx(12, abs=2)


@pytest.mark.parametrize("fps", [12, "30000/1001"])
def test_an_idle_face_has_its_mannerisms_too(model, fps):
    idle = model.animate(None, idle=2, fps=fps, mannerisms=performer())
    assert idle.frames == model.animate(None, idle=2, fps=fps).frames
    assert np.abs(idle.curves["headRoll"]).max() < 0.2 < np.ptp(idle.curves["headPitch"])


def test_the_style_holds_the_references_spread_and_its_blinks(reference):
    style = np.exp(mannered(reference))
    assert style[:2] == pytest.approx(performer().matrix(POSE[:2]).std(0), abs=0.06)
    assert style[BLINKS] == pytest.approx(24 + 4, rel=0.02)


def test_what_the_reference_never_moves_is_left_to_the_seed():
    notices = []
    style = mannered(read_mannerisms(Motion(25, {"headYaw": performer().curves["headYaw"]}), notices))
    assert np.isnan(style[[BROW, BLINKS]]).all() and np.isfinite(style[: len(POSE)]).all()
    assert "no brow movements or blinks" in notices[0]


@pytest.mark.parametrize(
    ("take", "cause"), [(performer(1), "too short"), (Motion(25, {"jawOpen": speech(4, 0)}), "never move")]
)
def test_a_useless_reference_is_refused(take, cause):
    with pytest.raises(InputError, match=cause):
        read_mannerisms(take, [])


def test_mannerisms_are_stored_exactly_and_damage_is_named(reference):
    data = reference.to_bytes()
    assert len(data) < 20_000 and Mannerisms.from_bytes(data).to_bytes() == data
    about = '{"format": "talkinghead.mannerisms", "version": %d}'
    with pytest.raises(InputError, match="newer"):
        Mannerisms.from_bytes(save(load(data), {"about": about % 3}))
    wrong = [{"curves": curves} for curves in (reference.curves * np.nan, reference.curves[:9], reference.curves[0])]
    for damaged in (b"", data[:50], data[:-9], *(save(load(data) | one, {"about": about % 2}) for one in wrong)):
        with pytest.raises(InputError, match="damaged"):
            Mannerisms.from_bytes(damaged)
