"""The shipped weights, from sound to curves."""

from difflib import SequenceMatcher

import numpy as np
import pytest
from helpers import LINE, decode_sound, tone

from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig, sides
from talkinghead.motion import reflexes
from talkinghead.motion.channels import LIPS
from talkinghead.motion.live.improvising import Lids

RIG = Rig.load(weights.packaged() / "rig")
SOUND = decode_sound(LINE)


def gap(motion):
    return motion.matrix(SHAPES) @ lip_gap(RIG.shapes)


def during(motion, names):
    return [np.s_[round(start * 25) - 1 : round(end * 25) + 1] for start, end, name in motion.phonemes if name in names]


@pytest.fixture(scope="module")
def line(model, avatar):
    return model.animate(avatar, LINE)


def test_the_phonemes_spell_the_line(line):
    said = (
        "HH AH L OW AH M OW M AH N T AH G OW AY W AA Z OW N L IY AH F OW T AH G R AE F "
        "N AW W IH DH AH B IH T AH V S AW N D AY K AE N S P IY K M AY M AY N D"
    )
    assert SequenceMatcher(None, said.split(), [name for _, _, name in line.phonemes]).ratio() > 0.78


def test_lips_close_on_p_b_and_m_and_open_on_ah(line):
    closures = [gap(line)[span].min() for span in during(line, {"P", "B", "M"})]
    vowels = [gap(line)[span].max() for span in during(line, {"AA", "AE", "AY"})]
    assert len(closures) >= 5 and np.mean(np.array(closures) < 0.025) >= 0.8
    assert np.median(vowels) > 0.11


def test_f_lays_the_lower_lip_on_teeth_that_show(line):
    bites = [span.start + line.curves["mouthRollLower"][span].argmax() for span in during(line, {"F"})]
    assert bites and (line.curves["mouthRollLower"][bites] > 0.2).all() and (gap(line)[bites] > 0.025).all()


def test_oo_is_narrower_than_ee(line):
    width = line.matrix(SHAPES) @ mouth_width(RIG.shapes)
    rounded, spread = ([width[span].mean() for span in during(line, names)] for names in ({"UW", "W"}, {"IY", "IH"}))
    assert np.mean(rounded) < np.mean(spread) - 0.02


def test_the_seed_changes_the_head_and_not_the_lips(model, avatar, line):
    other = model.animate(avatar, LINE, seed=1)
    assert np.allclose(gap(line), gap(other), atol=1e-3)
    assert np.abs(line.matrix(POSE[:3]) - other.matrix(POSE[:3])).mean() > 0.4


@pytest.mark.parametrize(
    "spoil",
    [
        lambda sound: sound * 0.003,
        lambda sound: np.clip(sound * 6, -1, 1),
        lambda sound: sound + np.random.default_rng(0).normal(0, sound.std() / 10**0.5, len(sound)),
    ],
    ids=["very quiet", "clipped", "noise at 10 dB"],
)
def test_a_poor_recording_gives_much_the_same_lips(model, avatar, line, spoil):
    assert np.corrcoef(gap(line), gap(model.animate(avatar, (16_000, spoil(SOUND)))))[0, 1] > 0.85


@pytest.mark.parametrize("sound", [tone(3), np.random.default_rng(0).normal(0, 0.1, 48_000)], ids=["tone", "noise"])
def test_sound_that_is_not_speech_moves_no_lips(model, avatar, sound):
    assert not any(model.animate(avatar, (16_000, sound)).matrix(sides(name)).any() for name in LIPS)


def test_the_last_line_is_as_well_in_time_as_the_first(model):
    period = np.resize(np.pad(SOUND, (0, 16_000)), 9 * 16_000)
    lips = gap(model.animate(None, (16_000, np.tile(period, 6)))).reshape(6, -1)
    assert np.corrcoef(lips)[0].min() > 0.93


@pytest.mark.parametrize("rate", [0, 1e-9, 0.4, 1, 1.7, 3])
def test_the_blink_scale_is_a_rate(rate):
    urge = np.sin(np.arange(3000) * 2 * np.pi / 100)
    assert abs((reflexes.blinks(reflexes.peaks(urge), 3000, rate) == 1).sum() - 30 * rate) <= 1 + rate


def streamed(rule, *curves, hop=4):
    return np.concatenate([rule(*(curve[at : at + hop] for curve in curves)) for at in range(0, len(curves[0]), hop)])


@pytest.mark.parametrize("rate", [0, 0.3, 1, 1.5, 3])
def test_a_stream_blinks_as_often_as_a_take_and_just_after_it(rate):
    urge = np.sin(np.arange(1500) * 2 * np.pi / 90)
    whole = reflexes.blinks(reflexes.peaks(urge), len(urge), rate)
    take, stream = (np.flatnonzero(lids == 1) for lids in (whole, streamed(Lids(rate), urge)))
    assert len(stream) == pytest.approx(len(take), abs=1 + rate)
    if rate == 1:
        assert stream - take == pytest.approx(np.full(len(take), 2), abs=2)


@pytest.mark.parametrize("hop", [1, 4, 7])
def test_a_stream_breathes_as_a_take_does_however_it_is_cut(hop):
    voice = np.repeat([0.0, 1, 0, 1, 0], [30, 60, 20, 40, 100])
    live = streamed(reflexes.Lungs(ahead=0), voice, hop=hop)
    assert live == pytest.approx(reflexes.Lungs(ahead=0)(voice), abs=1e-6)
    assert live[5:] == pytest.approx(reflexes.breath(voice)[:-5], abs=0.1) and np.ptp(live) > 0.6


@pytest.mark.parametrize(("pause", "returns"), [(36, False), (70, True)])
def test_the_smile_returns_in_the_same_pauses_with_or_without_look_ahead(pause, returns):
    gaps = np.repeat([0.1, 0, 0.1], [20, pause, 20])
    for relaxed in (reflexes.Smile(25)(gaps), streamed(reflexes.Smile(25, ahead=0), gaps)):
        assert relaxed.min() == pytest.approx(0 if returns else 0.7, abs=0.01) and relaxed[-1] > 0.69
        assert np.abs(np.diff(relaxed)).max() < 0.11


def test_eyes_turn_against_the_head():
    curves = reflexes.looks(np.zeros((1, 2)), np.array([[10.0, 5.0]]))  # to the picture's right, and down
    moving = {name for name, curve in curves.items() if curve[0] > 0}
    assert moving == {"eyeLookInLeft", "eyeLookOutRight", "eyeLookUpLeft", "eyeLookUpRight"}
