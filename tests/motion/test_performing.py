"""Head, brows and eyes: how they follow the voice, and what an edit or a retake leaves alone."""

import json
import shutil

import numpy as np
import pytest
import torch
from helpers import LINE, decode_sound, tone
from hypothesis import given
from hypothesis import strategies as st
from safetensors.torch import save_file

import talkinghead
from talkinghead.core.models import weights
from talkinghead.core.models.stored import CONFIG, WEIGHTS
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.core.take.parts import part_of
from talkinghead.motion import earlier
from talkinghead.motion.channels import CHANNELS, FRESH, STRIDE, TAIL
from talkinghead.motion.direct.idle import listener
from talkinghead.motion.intonation import intonation, pitch, vigour
from talkinghead.motion.lip_state import gap
from talkinghead.motion.passages import performed
from talkinghead.motion.pauses import at_clause_ends, wandering
from talkinghead.motion.sampler import REDRAWN, Sampler
from talkinghead.speech.listen import levels
from talkinghead.trainable.autoencoder import MotionAutoencoder
from talkinghead.trainable.denoiser import Transformer
from talkinghead.training.scores import follows_voice

SOUND = decode_sound(LINE)
LONG = np.resize(SOUND, 90 * 16_000)
TURNS = POSE[:3]
ACTED = [name for name in CURVES if part_of(name) != "lips" and name != "breath"]


@pytest.fixture(scope="module")
def long_take(model, avatar):
    return model.animate(avatar, (16_000, LONG))


def test_a_long_take_stays_alive_and_in_range(long_take):
    for part in np.array_split(long_take.matrix(TURNS), 3):
        assert 2 < part.std(0).mean() < 5.5 and np.abs(part).max() < 22 and np.abs(part.mean(0)).max() < 3
    blinks = np.flatnonzero(long_take.curves["eyeBlinkLeft"] == 1)
    assert 20 <= len(blinks) / 1.5 <= 36 and np.diff(blinks).std() > 10
    assert all(part.max() > 0.2 for part in np.array_split(long_take.curves["browOuterUpLeft"], 5))
    assert not long_take.matrix(ACTED)[0].any()


def test_nothing_twitches_where_windows_join(long_take):
    joins = np.arange((TAIL + FRESH - REDRAWN) * STRIDE - 4, long_take.frames - 4, (FRESH - REDRAWN) * STRIDE)
    jerk = np.abs(np.diff(long_take.matrix(TURNS), 2, axis=0)).mean(1)
    assert jerk[joins[:, None] + np.arange(-3, 1)].mean() < 1.35 * jerk.mean()


def test_the_heads_speed_follows_its_own_voice_and_no_other(long_take):
    turns, loudness = long_take.matrix(TURNS), np.sqrt(levels(LONG))
    assert follows_voice(turns, loudness) > 0.12
    assert abs(np.mean([follows_voice(turns, np.roll(loudness, shift)) for shift in (37, 71, 113)])) < 0.06


def test_a_turned_portrait_tends_back_toward_the_camera(model):
    sampler, heard = Sampler(weights.packaged()), np.tile([1, 0.5, 1, 0], (500, 1))
    traits = sampler.denoiser.traits.mean + np.outer([20, -20], np.eye(7)[1])
    right, left = (sampler.actor(0, traits=one).perform(heard, (0,))[:, CHANNELS.index("headYaw")] for one in traits)
    assert (left - right).mean() > 1


def test_editing_a_sentence_leaves_the_motion_of_the_others(model):
    texts = [f"Big news today. Take {offer} off. Come and see us soon." for offer in ("20%", "a good 25%")]
    spoken = [model.speak(text) for text in texts]
    takes = [model.animate(None, one).matrix(ACTED) for one in spoken]
    first, second, third = ([round(25 * one.sentences[n][0]) for one in spoken] for n in range(3))
    assert third[0] != third[1]
    assert takes[0][: second[0] - 8] == pytest.approx(takes[1][: second[0] - 8], abs=1e-3)
    assert takes[0][third[0] + 8 :] == pytest.approx(takes[1][third[1] + 8 :], abs=0.02)
    assert np.abs(takes[0] - takes[1][: len(takes[0])])[second[0] : third[0]].max() > 1 < np.ptp(takes[0][first[0] :])


def test_a_retake_draws_those_seconds_anew_and_no_others(model):
    first, second, third = (model.animate(None, LINE, retake=spans) for spans in (None, "2-4", "2-4,2-4"))
    for old, new in ((first, second), (second, third)):
        changed = np.abs(new.matrix(ACTED) - old.matrix(ACTED)).max(1)
        assert not changed[:50].any() and not changed[100:].any() and changed.max() > 2
        assert gap(new) == pytest.approx(gap(old), abs=1e-3)
        assert np.abs(np.diff(new.matrix(TURNS), axis=0)).max() < 3.5


class Numbering:
    """Stands in for the networks: each passage holds one pose, which its key decides."""

    def perform(self, heard, key):
        return np.full((len(heard), len(CHANNELS)), np.random.default_rng(key).uniform(1, 2), np.float32)


@given(st.lists(st.integers(1, 60), min_size=1, max_size=4), st.floats(0, 8), st.floats(0.01, 8))
def test_passages_and_retakes_of_any_length_fill_the_take_and_keep_to_their_seconds(lengths, start, seconds):
    passages = [(np.ones((length, 4), np.float32), 7) for length in lengths]
    old, new = (performed(Numbering(), passages, 0, spans, 0.05) for spans in ((), [(start, start + seconds)]))
    changed = np.flatnonzero((old != new).any(1)) / 25
    assert len(old) == sum(lengths) and not old[0].any() and old[1:, 0].all()
    assert ((start <= changed) & (changed < start + seconds)).all()


@given(st.floats(70, 580))
def test_the_pitch_of_a_tone_is_heard_and_noise_has_none(hertz):
    noise = np.random.default_rng(0).normal(0, 0.1, 6400)
    semitones = pitch(np.concatenate([tone(0.4, hertz=hertz), noise, np.zeros(6400)]))
    assert semitones[2:9] == pytest.approx(12 * np.log2(hertz), abs=0.2) and not semitones[12:].any()


def test_a_voice_that_ranges_further_moves_more_and_a_silence_least():
    def of(voice, semitones):
        speaks = np.full(200, voice)
        return vigour(intonation(speaks, speaks, 90 + semitones * np.sin(np.arange(200) / 4))).mean()

    assert of(1.0, 6) > 1.6 * of(1.0, 1.5) > 1.6 * 1.5 * of(0.0, 0)


def test_a_blink_near_a_clauses_end_moves_there_and_the_gaze_strays_in_a_hesitation():
    voice = np.repeat([0.0, 1, 0, 1, 0, 1, 0], [20, 40, 6, 34, 20, 30, 30])
    assert at_clause_ends(np.array([15, 56, 80, 107]), voice).tolist() == [15, 62, 80, 102]
    assert np.flatnonzero(wandering(voice) > 2).tolist() == list(range(100, 120))


def test_a_laugh_smiles_unless_an_emotion_says_otherwise(model):
    vowel = max(
        (
            round(8000 * (start + end))
            for start, end, name in model.animate(None, LINE).phonemes
            if name in ("AA", "AY")
        ),
        key=lambda at: SOUND[at - 800 : at + 800].std(),
    )
    syllables = [
        np.interp(vowel + rate * np.arange(-900, 900), range(len(SOUND)), SOUND) for rate in 1.3 - np.arange(6) / 25
    ]
    laugh = np.concatenate([np.pad(one * np.hanning(len(one)), 700) for one in syllables])
    sound = 16_000, np.concatenate([SOUND[:48_000], np.zeros(8000), laugh, np.zeros(24_000)]).astype(np.float32)
    cheeks, smile = model.animate(None, sound).matrix(("cheekSquintLeft", "mouthSmileLeft")).T
    assert cheeks[:60].max() < 0.25 < 0.5 < min(cheeks[100:115].min(), smile[100:115].min()) and smile[-1] == 0
    assert model.animate(None, sound, emotion="sad").curves["mouthSmileLeft"][100:115].mean() < 0.25


@pytest.mark.parametrize("side", [-1, 1])
def test_a_listener_turns_to_the_speaker_with_shut_lips_and_blinks_and_nods(side):
    voice = np.concatenate([np.tile(np.repeat([1.0, 0], [65, 10]), 8), np.zeros(300)])
    motion = listener(voice, side)
    yaw = side * motion.curves["headYaw"]
    assert motion.frames == len(voice) and yaw[:600].mean() > 3 > 2 * abs(yaw[650:].mean())
    assert not gap(motion).any() and (motion.curves["eyeBlinkLeft"] > 0.9).sum() > 8
    assert np.diff(motion.curves["headPitch"][:600]).max() > 0.3 > np.diff(motion.curves["headPitch"][700:]).max()


@pytest.mark.weights
@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_denoiser_passes_on_its_speakers_style(tmp_path, version):
    """Its speaker tilts their head widely, and hardly turns it."""
    folder = shutil.copytree(weights.packaged(), tmp_path / "weights")
    torch.manual_seed(0)
    coder = MotionAutoencoder(8, earlier.CHANNEL_GROUPS, earlier.LATENT_GROUPS)
    coder.channels.spread[-6:] = torch.tensor([0.5, 0.5, 20, 0.01, 0.01, 0.01])
    denoiser = Transformer(12, 1, 2, 25, 39, 8)
    denoiser.passes.bias.data.fill_(0.8)
    for name, network, config in (
        ("autoencoder", coder, {"width": 8}),
        ("denoiser", denoiser, {"width": 12, "depth": 1, "heads": 2}),
    ):
        save_file(network.state_dict(), folder / name / WEIGHTS)
        (folder / name / CONFIG).write_text(json.dumps(config | {"_format_version": version}), "utf-8")
    curves = talkinghead.load(checkpoints=folder).animate(None, LINE).curves
    assert curves["headRoll"].std() > 3 and curves["headYaw"].std() < 1 and curves["eyeBlinkLeft"].max() == 1
