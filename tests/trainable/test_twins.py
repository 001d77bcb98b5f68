"""Each stage computes from a network's files what PyTorch, which trains them, does."""

import cv2
import numpy as np
import pytest
import torch
from helpers import LINE, decode_sound
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from talkinghead.core.models import activations, convolution, weights
from talkinghead.core.models.attention import attend
from talkinghead.core.models.convolution import Convolution
from talkinghead.motion.autoencoder import LATENTS, MotionAutoencoder
from talkinghead.motion.channels import CHANNELS, GROUPS
from talkinghead.motion.denoiser import MotionDenoiser
from talkinghead.motion.intonation import INTONATION
from talkinghead.motion.listener import Listener
from talkinghead.render.eyes.network import COLUMNS, ROWS, LidPainter
from talkinghead.render.front.network import SIDE, Segmenter
from talkinghead.render.mouth.look import FLESH, NEAR
from talkinghead.render.mouth.network import Look
from talkinghead.render.mouth.shape import FROM_SHAPES, Shape
from talkinghead.speech.encoder import levelled
from talkinghead.trainable import autoencoder, denoiser, lids, look, segmenter, shape
from talkinghead.trainable.listener import GpuListener

SEEDS = pytest.mark.parametrize("seed", range(3))
ACTIVATIONS = {activations.PLAIN: torch.clone, activations.SILU: functional.silu, activations.GELU: functional.gelu}


def both(name, ours, theirs):
    return ours.read(weights.packaged() / name), theirs.read(weights.packaged() / name)


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float32)


def batch(picture):
    return tensor(picture).permute(2, 0, 1)[None]


def same(made, wanted, within=1e-3):
    assert np.isfinite(made).all()
    np.testing.assert_allclose(made, wanted, rtol=2 * within, atol=within)


def same_picture(made, wanted, within=1e-3):
    same(made, wanted[0].permute(1, 2, 0).squeeze(), within)


@settings(deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([(1, 1), (3, 1), (3, 2)]), st.sampled_from(list(ACTIVATIONS)))
def test_a_convolution_of_any_size(seed, kind, activation):
    rng, (side, stride) = np.random.default_rng(seed), kind
    rows, columns, inputs, outputs = rng.integers(1, (4, 70, 20, 40))
    x, bias = rng.normal(size=(stride * rows, stride * columns, inputs)), rng.normal(size=outputs)
    weight = rng.normal(0, 0.3, (outputs, inputs, side, side))
    wanted = ACTIVATIONS[activation](functional.conv2d(batch(x), tensor(weight), tensor(bias), stride, side // 2))
    same(Convolution(weight, bias, stride, activation)(x), wanted[0].permute(1, 2, 0), 1e-4)


@pytest.mark.parametrize("size", [0, 1e-3, -1, 1e6])
@pytest.mark.parametrize("inputs", [1, 7, 64])
def test_a_rough_layer_does_not_overflow_on_the_worst_input(size, inputs, monkeypatch):
    monkeypatch.setattr(convolution, "PAIRS", True)
    made = Convolution(np.ones((3, inputs, 3, 3)), np.zeros(3), rough=True)(np.full((3, 3, inputs), size))
    assert made[1, 1] == pytest.approx(9 * inputs * size, rel=2e-3)


@settings(deadline=None)
@given(st.integers(0, 2**32), st.sampled_from([0.1, 1, 6]))
def test_attention_of_any_size_and_sharpness(seed, spread):
    rng = np.random.default_rng(seed)
    rows, steps, heads, size = rng.integers(1, (3, 50, 4, 35))
    qkv, slopes = rng.normal(0, spread, (rows, steps, 3 * heads * size)), rng.random(heads, np.float32)
    nearness = -slopes[:, None, None] * np.abs(np.arange(steps)[:, None] - np.arange(steps))
    q, k, v = tensor(qkv).unflatten(-1, (3, heads, -1)).permute(2, 0, 3, 1, 4)
    same(
        attend(qkv, slopes),
        functional.scaled_dot_product_attention(q, k, v, tensor(nearness)).transpose(1, 2).flatten(2),
    )


@pytest.mark.weights
@pytest.mark.parametrize(("frames", "skipped"), [(1, 0), (50, 50), (100, 0)])
def test_the_listener(frames, skipped):
    sounds = levelled(decode_sound(LINE))[8000:][: 2 * 640 * frames].reshape(2, -1)
    ours, theirs = Listener(weights.packaged(), None), GpuListener(weights.packaged(), None, "cpu")
    for made, wanted in zip(ours(sounds, skipped), theirs(sounds, skipped), strict=True):
        same(made, wanted, 2e-3)


@SEEDS
def test_the_autoencoder(seed):
    ours, theirs = both("autoencoder", MotionAutoencoder, autoencoder.MotionAutoencoder)
    channels = np.random.default_rng(seed).normal(0, 0.3, (2, 2 + 10 * seed, len(CHANNELS)))
    same(latents := ours.encode(channels), theirs.encode(tensor(channels)))
    same(ours.decode(latents), theirs.decode(tensor(latents)))


@SEEDS
def test_the_denoiser(seed):
    (ours, theirs), rng = both("denoiser", MotionDenoiser, denoiser.MotionDenoiser), np.random.default_rng(seed)
    noisy, states = rng.normal(size=(2, 24, LATENTS)), rng.integers(2, size=(2, 24, len(GROUPS)))
    heard, timestep = rng.random((2, 48, INTONATION)), 999 - 400 * seed
    heard[1, 30:] = np.nan
    style, traits = (part.undo(rng.normal(0, 2, len(part.mean))) for part in (ours.styles, ours.traits))
    traits *= 1 if seed else np.nan
    made = ours.transformer(
        noisy, ours.local(states, heard), ours.transformer.setting(timestep, ours.overall(style, traits))
    )
    same(made, theirs(*map(tensor, (noisy, [timestep], states, heard, [style], [traits]))))


@SEEDS
def test_the_mouths_shape(seed):
    (ours, theirs), rng = both("mouth_shape", Shape, shape.Shape), np.random.default_rng(seed)
    shapes, face = rng.random(52, np.float32) / 2, rng.uniform(0.1, 0.6, 3)
    same(ours.for_face(face)(shapes), theirs(tensor(shapes @ FROM_SHAPES), tensor(face)), 1e-5)


@SEEDS
@pytest.mark.parametrize(("rough", "within"), [(False, 5e-4), (True, 1e-2)])
def test_the_mouths_look(seed, rough, within, monkeypatch):
    monkeypatch.setattr(convolution, "PAIRS", rough)
    (ours, theirs), rng = both("mouth_look", Look, look.Look), np.random.default_rng(seed)
    light, style = rng.uniform(0.05, 0.9, (5, 3)).astype(np.float32), tuple(rng.normal(0, 0.3, 3))
    light = light if seed else light[:, :1] * (1, 0.8, 0.61)  # as in sepia
    low, high = [0] * 3 + [-0.2] * 3 + [0] * 2 + [-0.05] * 2, [1] * 3 + [0.2] * 3 + [1] * 2 + [0.05] * 2
    given = cv2.resize(rng.uniform(low, high, (6, 7, 10)).astype(np.float32), (56, 48))
    wanted = theirs(*batch(given).split([3, 7], 1), tensor([style]), theirs.tones(tensor([light])))
    made = ours(given[..., :3].copy(), given[..., 3:].copy(), ours.tones(light, style))
    same_picture(made, wanted, within)
    same_picture(made[..., FLESH:NEAR], wanted[:, FLESH:NEAR], 0.5 / 255)


@SEEDS
def test_the_lids(seed):
    (ours, theirs), rng = both("lids", LidPainter, lids.LidPainter), np.random.default_rng(seed)
    picture, along = cv2.resize(rng.random((6, 8, 3), np.float32), (COLUMNS, ROWS)), np.linspace(-1.7, 1.7, COLUMNS)
    runs = np.float32([28 - (7 + seed) * (1 - along**2).clip(0), 28 + 4 * (1 - along**2).clip(0), along])
    (edge, *pictures, ink), wanted = ours(picture, runs), theirs(batch(picture), tensor([runs]))
    same(edge, wanted.edge[0])
    for made, other in zip([*pictures, ink], wanted[1:], strict=True):
        same_picture(made, other)


@SEEDS
def test_the_segmenter(seed):
    ours, theirs = both("segmenter", Segmenter, segmenter.Segmenter)
    picture = cv2.resize(np.random.default_rng(seed).random((12, 12, 3), np.float32), (SIDE, SIDE))
    (chance, bare), (logits, wanted) = ours(picture), theirs(batch(picture))
    same_picture(chance, logits.sigmoid())
    same_picture(bare, wanted)
