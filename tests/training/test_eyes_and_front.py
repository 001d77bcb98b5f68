import numpy as np
import pytest
import torch
from posing import RIG

from talkinghead.face.geometry import FLIP
from talkinghead.render.eyes.network import COLUMNS, ROWS
from talkinghead.render.front.network import SIDE
from talkinghead.training import eyes, front
from talkinghead.training.eyes_footage import blinks
from talkinghead.training.front_faces import ANCHORS
from talkinghead.training.workspace import Workspace


def test_a_blink_is_paired_with_the_open_eye_on_either_side_and_a_squint_is_not():
    shut = np.zeros(60)
    shut[18:23], shut[40:45] = (0.3, 0.7, 1, 0.6, 0.2), 0.2
    heads = RIG.neutral + shut[:, None, None] * (RIG.shape("eyeBlinkLeft") + RIG.shape("eyeBlinkRight"))
    (first, before, _), (second, after, _) = blinks(100 * heads * FLIP, RIG.neutral)
    assert first == second == 20 and before < 18 and after > 22


def test_the_lid_painter_learns_where_the_lids_meet(tmp_path, monkeypatch):
    along = np.linspace(-1.8, 1.8, COLUMNS, dtype=np.float32)
    bow, rows = (1 - along**2).clip(0), np.arange(ROWS)[:, None]
    lids, edge = np.array([27 - 7 * bow, 27 + 4 * bow, along]), 25 + 4 * bow
    pictures = np.full((1, 2, ROWS, COLUMNS, 3), (200, 150, 120), np.uint8)
    pictures[0, 0, (rows > lids[0]) & (rows < lids[1])], pictures[0, 1, np.abs(rows - edge) < bow] = 240, 30
    pairs = {"pictures": pictures, "lids": lids[None], "edge": edge[None]}
    pairs |= {"span": np.array([200]), "ratio": np.zeros(1), "speaker": np.zeros(1, int)}
    monkeypatch.setattr(eyes, "BATCH", 2)
    painter = eyes.fit_lids(Workspace(tmp_path, tmp_path, tmp_path, effort=30 / eyes.STEPS), pairs)
    both, runs = eyes.tensors(pairs, "cpu")
    guess = painter.train()(both[:, :3], runs[:, :3]).edge[0].detach().numpy()
    assert np.abs(guess - edge)[bow > 0].mean() < 1  # the lower lid is 2 away


@pytest.mark.parametrize("seed", range(2))
def test_drawn_occluders_change_the_picture_where_their_label_says(seed):
    torch.manual_seed(seed)
    anchors = torch.view_as_complex(torch.tensor(RIG.neutral[ANCHORS, :2] * FLIP[:2])).repeat(8, 1)
    seen, opacity, bare = front.occluded(torch.rand(8, 3, 1, 1).repeat(1, 1, SIDE, SIDE) / 2 + 0.3, anchors)
    change, far = (seen - bare).abs().amax(1, keepdim=True), torch.max_pool2d(opacity, 21, 1, 10) == 0
    assert seen.isfinite().all() and 0.005 < opacity.mean() < 0.4
    assert change[opacity > 0.9].mean() > 0.08 > 0.02 > change[far].mean()
