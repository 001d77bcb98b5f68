"""Held sounds, the tongue, and lips at rest."""

import numpy as np
import pytest
from helpers import LINE, decode_sound
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from talkinghead.core.clock import FPS, RATE
from talkinghead.core.models import weights
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import LiveLips, finished, lip_shapes, tongue
from talkinghead.motion.lip_state import gap, gap_of_shape
from talkinghead.speech.alphabet import PHONEMES

RIG = Rig.load(weights.packaged() / "rig")
GAPS, JAW = lip_gap(lip_shapes(RIG)), np.eye(len(LIPS))[LIPS.index("jawOpen")]


def sung_ah(hertz, seconds=3):
    """From a model of the throat, which is not how training makes its song."""
    times = np.arange(seconds * RATE) / RATE
    cycles = np.cumsum(hertz * (1 + 0.02 * np.sin(2 * np.pi * 5.5 * times))) / RATE
    sound = sum(np.sin(2 * np.pi * n * cycles) / n for n in range(1, int(7000 / hertz)))
    for formant, band in ((760, 90), (1200, 110), (2650, 150), (3500, 200), (4500, 300)):
        pole = np.exp((2j * formant - band) * np.pi / RATE)
        sound = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, sound)
    sound = 0.1 * sound / sound.std() + np.random.default_rng(0).normal(0, 5e-4, len(sound))
    return np.pad(sound * signal.windows.tukey(len(sound), 0.04), RATE // 2).astype(np.float32)


def said(name, frames):
    return np.full(2 * frames, PHONEMES.index(name))


def streamed(model, sound, names):
    stream = model.stream(None, RATE)
    return np.array([[frame[name] for name in names] for frame in [*stream.feed(sound), *stream.close()]])


@pytest.mark.parametrize("hertz", [120, 260])
def test_a_held_note_keeps_the_mouth_open(model, hertz):
    assert gap(model.animate(None, (RATE, sung_ah(hertz))))[FPS : 3 * FPS].min() > 0.06


def test_a_low_held_note_keeps_a_streams_mouth_open(model):
    gaps = streamed(model, sung_ah(120), gap_of_shape()) @ list(gap_of_shape().values())
    assert gaps[FPS : 3 * FPS].min() > 0.06


def test_the_tongue_shows_on_th_and_l_in_a_take_and_in_a_stream(model):
    sound = decode_sound(LINE)  # "Hello", and later "with"
    for curve in (model.animate(None, LINE).curves["tongueOut"], streamed(model, sound, ["tongueOut"])[:, 0]):
        assert curve[:FPS].max() == pytest.approx(0.15) and curve.max() == pytest.approx(0.3)
        assert (curve > 0).mean() < 0.2


def test_the_tongue_comes_and_goes_over_a_frame():
    heard = np.repeat([PHONEMES.index(name) for name in ("AA", "TH", "AA", "L", "AA")], [6, 3, 7, 2, 4])
    assert tongue(heard) == pytest.approx([0, 0, 0.12, 0.3, 0.3, 0.12, 0, 0.06, 0.15, 0.06, 0])


def test_lips_in_speech_are_the_networks_own():
    lips, voice = np.random.default_rng(0).uniform(0, 0.4, (40, len(LIPS))), np.ones(40)
    lips[:, LIPS.index("mouthRollLower")] = 0
    assert finished(lips, voice, said("AA", 40), RIG) == pytest.approx(lips)
    assert LiveLips(RIG)(lips, voice, said("AA", 40), slice(20, 30))[1:] == pytest.approx(lips[21:30])


@pytest.mark.parametrize(("name", "least"), [("UW", 0.016), ("W", 0.016), ("M", 0)])
def test_puckered_lips_leave_a_hole_on_oo_and_none_on_m(name, least):
    heard = np.tile(0.5 * np.eye(len(LIPS))[LIPS.index("mouthPucker")], (40, 1)), np.ones(40), said(name, 40)
    assert finished(*heard, RIG) @ GAPS == pytest.approx(least, abs=1e-3)
    assert LiveLips(RIG)(*heard, slice(20, 30))[1:] @ GAPS == pytest.approx(least, abs=1e-3)


@given(st.integers(1, 60))
def test_lips_stay_parted_through_a_pause_of_under_a_second_and_rest_in_a_longer_one(pause):
    voice = np.repeat([0.0, 1, 0, 1, 0], [20, 30, pause, 30, 20])
    gaps = finished(np.tile(0.1 * JAW, (len(voice), 1)), voice, said("AA", len(voice)), RIG) @ GAPS
    assert gaps[35] > 0.03 and not gaps[:10].any() and not gaps[-5:].any()
    assert gaps[50 : 50 + pause].min() == pytest.approx(gaps[35] if pause < 25 else 0, abs=1e-6)
