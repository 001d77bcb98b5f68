"""The tutors' encoder, with a small random network in place of the published one."""

import numpy as np
import pytest
import torch
from transformers import SeamlessM4TFeatureExtractor, Wav2Vec2BertConfig, Wav2Vec2BertModel

from talkinghead.core.clock import STEP
from talkinghead.core.models import hub
from talkinghead.trainable.encoder import SpeechEncoder
from talkinghead.training.tutor_encoder import TutorEncoder

WIDTH = 32
pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    torch.manual_seed(0)
    config = Wav2Vec2BertConfig(hidden_size=WIDTH, num_attention_heads=2, intermediate_size=WIDTH)
    Wav2Vec2BertModel(config).save_pretrained(folder)
    SeamlessM4TFeatureExtractor().save_pretrained(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(hub, "fetch", lambda _, names, *__: [folder / name for name in names])
        return TutorEncoder("cpu")


@pytest.mark.parametrize("extra", [0, 1, STEP // 2, STEP - 1])
def test_it_gives_as_many_steps_as_the_products_encoder(encoder, extra):
    sound = np.random.default_rng(extra).normal(0, 0.1, 25 * STEP + extra).astype(np.float32)
    with torch.inference_mode():
        assert encoder.batch([sound]).shape == (*SpeechEncoder().batch([sound]).shape[:2], WIDTH)


def test_a_click_falls_on_its_own_step(encoder):
    sound = np.random.default_rng(0).normal(0, 0.01, 50 * STEP).astype(np.float32)
    sound[30 * STEP] = 1
    heard = []
    with torch.inference_mode(), encoder.model.register_forward_pre_hook(lambda _, inputs: heard.extend(inputs)):
        encoder.batch([sound])
    loudness = heard[0].float().reshape(100, -1).mean(1)  # two windows to a step
    assert set(loudness.topk(2).indices.tolist()) == {60, 61}
