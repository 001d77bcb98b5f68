"""Training the mouth, on frames that the renderer makes."""

import numpy as np
import pytest
import torch
from posing import RIG, drawer

from talkinghead.face.tracker import track
from talkinghead.trainable.look import Look
from talkinghead.training.mouth.canvas import laid_out
from talkinghead.training.mouth.crops import clip_crops
from talkinghead.training.mouth.look import Lesson
from talkinghead.training.mouth.pairs import Pairs
from talkinghead.training.mouth.variety import Variety
from talkinghead.training.muon import Muon
from talkinghead.training.workspace import Workspace


@pytest.fixture(scope="module")
def crops(avatar):
    draw = drawer(avatar)
    frames = [draw(jawOpen=x, mouthUpperUp=x, mouthSmile=x / 2) for x in (0, 0, 0.1, 0.2, 0.3, 0.25, 0.15, 0.3, 0.2)]
    points = np.array(list(track(frames)))
    points[2] = np.nan
    return clip_crops(frames, points, RIG.neutral)


@pytest.mark.weights
def test_a_frame_without_a_face_is_left_out_and_a_closed_mouth_plays_the_portrait(crops):
    assert 2 not in crops["frame"] and crops["frame"][crops["portrait"]].min() < 2


@pytest.mark.weights
def test_the_portraits_skin_is_warped_onto_the_real_frames(crops):
    pair = Pairs([crops], RIG.neutral, "cpu").draw(np.random.default_rng(0), 6)
    warped, still = (laid_out(one, Variety(pair.light, 0)) for one in (pair, pair._replace(fields=0 * pair.fields)))
    errors = [((laid.warped - laid.real).abs() * (laid.off_lips > 0.02)).mean() for laid in (warped, still)]
    assert errors[0] < 0.6 * errors[1]


@pytest.mark.weights
def test_a_new_network_learns_the_mouth(crops, tmp_path):
    torch.manual_seed(0)
    pairs, lesson = Pairs([crops], RIG.neutral, "cpu"), Lesson(Look(), variety=0)
    tested = pairs.draw(np.random.default_rng(1), 4)
    before = lesson(tested).item()
    lesson.fit_recipes([tested])
    work = Workspace(tmp_path, tmp_path, tmp_path)
    work.optimise("mouth", lesson, lambda rng: lesson(pairs.draw(rng, 2)), 20, 3e-3, kind=Muon)
    assert lesson(tested).item() < 0.7 * before


def test_muon_steps_as_far_in_every_direction_and_resumes():
    torch.manual_seed(0)
    layer = torch.nn.Linear(16, 8)
    optimiser, start = Muon(layer.parameters(), 0.01, weight_decay=0), layer.weight.detach().clone()
    (layer(torch.randn(32, 16)).square() * torch.logspace(0, 1.5, 8)).sum().backward()
    uneven = torch.linalg.svdvals(layer.weight.grad)
    optimiser.step()
    even = torch.linalg.svdvals(layer.weight.detach() - start)
    assert uneven[0] > 10 * uneven[-1] and even[0] < 2 * even[-1]
    again = Muon(layer.parameters())
    again.load_state_dict(optimiser.state_dict())
    assert torch.equal(again.state[layer.weight]["momentum"], optimiser.state[layer.weight]["momentum"])
