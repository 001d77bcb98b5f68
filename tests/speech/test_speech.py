import numpy as np
import pytest
import torch
from helpers import LINE, decode_sound
from hypothesis import given
from hypothesis import strategies as st
from safetensors.numpy import save
from transformers import WhisperFeatureExtractor, WhisperModel

from talkinghead import InputError
from talkinghead.core.clock import FRAME, RATE
from talkinghead.core.models.hub import REVISIONS
from talkinghead.speech.alphabet import PHONEMES
from talkinghead.speech.encoder import REPOSITORY, SpeechEncoder, find_weights, levelled
from talkinghead.speech.listen import OVERLAP, WINDOW, speaking, windows
from talkinghead.speech.phonemes import intervals

LARGER = save({"model.encoder.conv1.weight": np.zeros((512, 80, 3), np.float16)})


@pytest.mark.weights
def test_the_encoder_gives_what_transformers_does():
    sound = np.resize(decode_sound(LINE), 30 * RATE)
    mel = WhisperFeatureExtractor()(sound, sampling_rate=RATE, return_tensors="pt").input_features
    encoder = WhisperModel.from_pretrained(REPOSITORY, revision=REVISIONS[REPOSITORY]).encoder
    with torch.no_grad():
        states = encoder(mel, output_hidden_states=True).hidden_states
    expected = torch.cat([torch.nn.functional.layer_norm(state[0], (384,)) for state in states[2:4]], -1)
    assert np.abs(SpeechEncoder()(sound[None])[0] - expected.numpy()).max() < 0.01


@pytest.mark.weights
def test_the_encoder_loads_from_a_folder(tmp_path):
    (tmp_path / "model.safetensors").symlink_to(find_weights(None))
    sound = decode_sound(LINE)[:RATE]
    assert np.array_equal(SpeechEncoder(tmp_path)(sound[None]), SpeechEncoder()(sound[None]))


@pytest.mark.parametrize("content", [None, b"", b"not weights at all", LARGER], ids=range(4))
def test_a_folder_without_whisper_is_refused(tmp_path, content):
    if content is not None:
        (tmp_path / "model.safetensors").write_bytes(content)
    with pytest.raises(InputError, match="--encoder"):
        SpeechEncoder(tmp_path)


@given(st.integers(1, 3 * WINDOW * FRAME), st.integers(5_000, 400_000))
def test_windows_cover_every_sample_once_however_the_sound_is_cut(length, chunk):
    sound = np.arange(1, length + 1, dtype=np.float32)
    found = list(windows(sound[start : start + chunk] for start in range(0, length, chunk)))
    kept = np.concatenate([window.sound.reshape(-1, FRAME)[window.keep].ravel() for window in found])
    assert np.array_equal(kept, np.pad(sound, (0, -length % FRAME)))
    assert all(len(window.sound) <= (WINDOW + 2 * OVERLAP) * FRAME for window in found)


def test_level_and_offset_do_not_reach_the_encoder():
    sound = decode_sound(LINE)
    assert np.allclose(levelled(0.02 * sound + 0.1), levelled(sound), atol=1e-3)


def test_lips_stay_free_through_a_comma_and_rest_in_a_long_pause():
    voice = np.concatenate([np.zeros(30), np.ones(20), np.zeros(12), np.ones(20), np.zeros(50), np.ones(20)])
    gate = speaking(voice, 19)
    assert gate[30:82].min() > 0.99
    assert not gate[:8].any() and not gate[93:110].any()
    assert gate[15:30].min() > 0.99  # people draw breath through the mouth before they speak


def test_a_click_is_not_speech():
    assert not speaking(np.eye(40)[20], 6).any()


def test_runs_of_steps_become_timed_phonemes():
    steps = np.array([PHONEMES.index(name) for name in ["SIL"] * 5 + ["M"] * 4 + ["AA"] * 6])
    assert intervals(steps, 0.28) == [(0.09, 0.17, "M"), (0.17, 0.28, "AA")]
