import numpy as np
import pytest
from helpers import tone
from safetensors.numpy import load, save
from scipy.ndimage import gaussian_filter1d
from scipy.signal import find_peaks

from talkinghead import InputError, Motion
from talkinghead.core.take.curves import POSE
from talkinghead.core.take.mannerisms import Mannerisms
from talkinghead.motion.reflexes import BLINK
from talkinghead.motion.transfer.matching import choose, with_mannerisms
from talkinghead.motion.transfer.prosody import heard_prosody, seen_prosody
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


@pytest.fixture(scope="module")
def covered(reference):
    return with_mannerisms(Motion(25, {"jawOpen": speech(300, 1)}), reference, None, 0)


def test_five_minutes_move_as_much_and_blink_as_often_as_ten_seconds_did(covered):
    ours, real = (motion.matrix(POSE[:2]) for motion in (covered, performer()))
    assert ours.std(0) == pytest.approx(real.std(0), rel=0.25)
    assert np.abs(np.diff(ours, axis=0)).mean() == pytest.approx(np.abs(np.diff(real, axis=0)).mean(), rel=0.25)
    assert len(find_peaks(covered.curves["eyeBlinkLeft"], 0.99)[0]) == pytest.approx(120, rel=0.15)
    assert np.array_equal(covered.curves["jawOpen"], speech(300, 1).astype(np.float32))


def test_there_is_no_jump_and_no_loop(covered):
    yaw, real = covered.curves["headYaw"], performer().curves["headYaw"]
    assert np.abs(np.diff(yaw)).max() < 2 * np.abs(np.diff(real)).max()
    assert max(np.corrcoef(yaw[lag:], yaw[:-lag])[0, 1] for lag in range(75, 1500, 3)) < 0.3


def test_the_head_answers_the_new_speech_as_it_did_the_old(covered):
    assert np.corrcoef(covered.curves["headPitch"], gaussian_filter1d(speech(300, 1), 4))[0, 1] > 0.6


@pytest.mark.parametrize("fps", [12, "30000/1001", 60])
def test_the_seed_decides_at_any_rate_and_length(reference, fps):
    for frames in (1, 2, 201):
        take = Motion(fps, {"jawOpen": speech(10, 2)[:frames]}, [(0, 0.01, "M")])
        first, again, other = (with_mannerisms(take, reference, None, seed) for seed in (5, 5, 6))
        assert (first.frames, first.fps, first.phonemes) == (frames, take.fps, take.phonemes)
        assert np.array_equal(first.matrix(POSE), again.matrix(POSE))
    assert np.abs(first.matrix(POSE) - other.matrix(POSE)).max() > 1


def test_the_eyes_turn_against_the_borrowed_head(covered):
    across = covered.curves["eyeLookOutLeft"] - covered.curves["eyeLookInLeft"]
    assert np.corrcoef(across, covered.curves["headYaw"])[0, 1] < -0.99


def test_no_piece_crosses_a_cut_in_the_reference(reference):
    cut = Mannerisms(reference.curves, reference.prosody, np.array([60, 130]))
    for piece in choose(cut, seen_prosody(Motion(25, {"jawOpen": speech(60, 4)})), 0):
        assert len(set(np.searchsorted([59, 129], piece.places))) == 1


def test_what_the_reference_never_moves_stays_generated():
    notices, generated = [], performer(4)
    reference = read_mannerisms(Motion(25, {"headYaw": performer().curves["headYaw"]}), notices)
    result = with_mannerisms(generated, reference, None, 0)
    assert np.array_equal(result.curves["eyeBlinkLeft"], generated.curves["eyeBlinkLeft"])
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
        Mannerisms.from_bytes(save(load(data), {"about": about % 2}))
    wrong = [{"joins": np.array([900])}, {"curves": reference.curves * np.nan}, {"prosody": reference.prosody[1:]}]
    for damaged in (b"", data[:50], data[:-9], *(save(load(data) | one, {"about": about % 1}) for one in wrong)):
        with pytest.raises(InputError, match="damaged"):
            Mannerisms.from_bytes(damaged)


def test_loudness_onsets_and_pitch_are_heard_however_the_sound_is_cut():
    quiet = np.zeros(16_000, np.float32)
    sound = np.tile(np.concatenate([quiet, tone(1, hertz=150), quiet, 0.4 * tone(1, hertz=200)]), 3)
    prosody = heard_prosody([sound])
    assert np.array_equal(prosody, heard_prosody(np.array_split(sound, 37))) and len(prosody) == 300
    voice, loudness, onsets, pitch = prosody[200:].T
    assert voice[[12, 37, 62, 87]] == pytest.approx([0, 1, 0, 1], abs=0.01)
    assert loudness[37] > loudness[87] > loudness[12]
    assert abs(onsets[:45].argmax() - 25) <= 1
    assert 6 * (pitch[87] - pitch[37]) == pytest.approx(5, abs=0.5)  # semitones
