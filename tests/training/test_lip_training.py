"""What the lips' networks are taught from, and how they are scored."""

import numpy as np
import pytest
import torch

from talkinghead.core.clock import FRAME, RATE, STEP
from talkinghead.core.models import weights
from talkinghead.face.geometry import lip_gap, mouth_width
from talkinghead.face.rig import Rig
from talkinghead.motion.channels import LIPS
from talkinghead.motion.finish_lips import lip_shapes
from talkinghead.speech.alphabet import PHONEMES, SILENCE
from talkinghead.training import augment
from talkinghead.training.diction import Lifelike, enunciated
from talkinghead.training.footage import talks
from talkinghead.training.lip_footage import synchronised
from talkinghead.training.lip_loss import LipLoss
from talkinghead.training.recordings import Recording, Tape
from talkinghead.training.tutor import Filmed, LinearTutor

RIG = Rig.load(weights.packaged() / "rig")
SHAPES = lip_shapes(RIG)
GAPS, WIDTHS = lip_gap(SHAPES), mouth_width(SHAPES)
JAW = np.eye(len(LIPS), dtype=np.float32)[LIPS.index("jawOpen")]
AH = PHONEMES.index("AA")


def wavy(frames):
    return 0.2 + 0.06 * (np.sin(0.7 * frames) + np.sin(0.43 * frames + 1) + np.sin(0.19 * frames))


def syllables(monkeypatch, sung, voiceless=0):
    """A batch, without noise, of a recording in which vowels of 0.2 s and pauses take turns."""
    for name, share in {"SUNG": sung, "VOICELESS": voiceless, "CLEAN": 1}.items():
        monkeypatch.setattr(augment, name, share)
    voiced = np.arange(20 * RATE) // (RATE // 5) % 2 == 0
    sound = 0.2 * voiced * (np.arange(len(voiced)) * 140 / RATE % 1 - 0.5)
    recording = Recording(sound, 0.3 * voiced[::FRAME, None] * JAW, np.where(voiced[::160], AH, SILENCE))
    torch.manual_seed(0)
    return augment.drawn(Tape([recording], "cpu"), torch.zeros(0), np.random.default_rng(0), 6, 75)


@pytest.mark.parametrize("sung", [0, 1])
def test_lips_and_phonemes_stay_in_time_with_a_sound_that_is_sped_up_or_sung(monkeypatch, sung):
    batch = syllables(monkeypatch, sung)
    level = batch.sound.unflatten(1, (-1, STEP)).std(2)
    loud = level > 0.15 * level.amax(1, keepdim=True)
    assert (loud == (batch.phonemes == AH)).float().mean() > 0.88
    assert (loud[:, ::2] == (batch.lips[..., 0] > 0.15)).float().mean() > 0.85


def test_song_holds_its_vowels_and_not_its_pauses(monkeypatch):
    spoken, sung = ((syllables(monkeypatch, share).phonemes == AH).float().mean() for share in (0, 1))
    assert spoken < 0.55 and sung > 0.7


def test_sound_without_a_voice_is_labelled_with_shut_lips(monkeypatch):
    batch = syllables(monkeypatch, 0, voiceless=1)
    assert not batch.lips.any() and (batch.phonemes == SILENCE).all()


def test_the_loss_is_least_for_lips_that_move_as_much_as_real_ones():
    """The sound explains only two thirds of this motion's variance, so its mean has 0.82 of the spread."""
    heard, unheard = torch.randn(2, 40, 100, 1, generator=torch.Generator().manual_seed(0)) * 0.06
    real, loss = (0.4 + heard + unheard / 2**0.5) * torch.from_numpy(JAW), LipLoss(RIG, "cpu")
    gains = np.arange(0.8, 1.5, 0.02)
    losses = [loss((0.4 + gain * heard) * torch.from_numpy(JAW), real, torch.zeros(40, 100)) for gain in gains]
    assert 0.89 < gains[np.argmin(losses)] * 0.82 < 1.02


def test_lips_that_are_not_known_teach_nothing():
    made, real = torch.rand(2, 20, len(LIPS), requires_grad=True), torch.rand(2, 20, len(LIPS))
    real[0], real[1, 5:9] = torch.nan, torch.nan
    LipLoss(RIG, "cpu")(made, real, torch.ones(2, 20)).backward()
    assert torch.equal(made.grad.abs().sum(2) > 0, real[..., 0].isfinite())


def test_mumbled_labels_get_the_spread_of_filmed_lips_and_keep_their_timing():
    filmed = wavy(np.arange(900))[:, None] * JAW
    mumbled = 0.1 * JAW + 0.4 * filmed[::-1]
    lips = Lifelike(mumbled, filmed, SHAPES)(mumbled)
    assert lips @ GAPS == pytest.approx(filmed[::-1] @ GAPS, abs=0.005)
    assert lips @ WIDTHS == pytest.approx(filmed[::-1] @ WIDTHS, abs=0.003)


def test_enunciation_closes_and_bites_and_leaves_the_width():
    said = np.repeat([PHONEMES.index(name) for name in ["AA", "M", "AA", "F", "AA"]], 8)
    lips = enunciated(np.tile(0.3 * JAW, (len(said) // 2, 1)), said, SHAPES)
    gap = lips @ GAPS
    assert gap[3:9].min() < 0.003 and 0.02 < gap[11:17].min() < 0.04 and gap[17:].min() > 0.09
    assert lips @ WIDTHS == pytest.approx(0.3 * JAW @ WIDTHS, abs=1e-4)


@pytest.mark.parametrize("late", [-4.5, 0, 2.25])
def test_a_picture_is_moved_to_match_its_sound(late):
    frames = np.arange(200)
    lips = synchronised(wavy(frames - late)[:, None] * JAW, wavy(frames), RIG)
    assert lips[6:-6, 0] == pytest.approx(wavy(frames)[6:-6], abs=0.008)


def test_the_linear_tutor_learns_around_frames_without_a_face():
    features = np.random.default_rng(0).normal(size=(600, 6)).astype(np.float32)
    features[:, 2] = wavy(np.arange(600))
    lips = features[:, 2:3] * JAW
    lips[100:120] = np.nan
    made = LinearTutor([Filmed(features[:400], lips[:400], 1)]).lips(features[400:])
    assert np.corrcoef(made[:, 0], lips[400:, 0])[0, 1] > 0.95


def test_a_photograph_with_sound_is_not_footage():
    still = np.tile(RIG.neutral + 0.2 * RIG.shape("jawOpen"), (50, 1, 1))
    still += np.random.default_rng(0).normal(0, 0.002, still.shape)
    assert not talks(still) and talks(RIG.neutral + wavy(np.arange(50))[:, None, None] * RIG.shape("jawOpen"))
