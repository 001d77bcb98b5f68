"""Other people in the picture: two copies of the example portrait, shoulder over shoulder."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import FACE
from PIL import Image

from talkinghead import Avatar, Motion
from talkinghead.face import landmarks as lm
from talkinghead.face.tracker import silhouettes
from talkinghead.render.masks import distance_to
from talkinghead.render.matte.people import without_others

WALL, APART = (70, 130, 190), 165


@pytest.fixture(scope="module")
def pair(avatar):
    """The avatar of the one in front, on the left, and what shows of each."""
    cut_out = silhouettes([np.array(Image.open(FACE).convert("RGB").resize((256, 256)))])[0] > 0.5
    front, back = np.pad(cut_out, ((0, 0), (0, APART))), np.pad(cut_out, ((0, 0), (APART, 0)))
    image = np.full((*front.shape, 3), WALL, np.uint8)
    image[back], image[front] = avatar.image[cut_out] * (0.8, 1, 0.8), avatar.image[cut_out]
    assert (front & back).sum() > 1000
    return Avatar(image, avatar.points, others=(avatar.points[lm.OVAL, :2] + (APART, 0),)), front, back & ~front


def test_a_new_background_replaces_someone_who_touches_the_speaker(model, pair):
    avatar, speaker, other = pair
    frame = next(model.frames(avatar, Motion(25, {"breath": [0]}), background="transparent", alpha=True))
    alpha = frame[..., 3]
    assert (alpha[other[:, : alpha.shape[1]]] > 50).mean() < 0.04
    assert (alpha[(distance_to(~speaker) > 3)[:, : alpha.shape[1]]] > 200).mean() > 0.93


def test_the_others_give_way_to_the_wall_and_the_speaker_is_untouched(pair):
    avatar, speaker, other = pair
    alone = without_others(avatar)
    assert alone.others == ()
    assert (np.abs(alone.image[other].astype(int) - WALL).max(1) > 12).mean() < 0.04
    assert (alone.image == avatar.image).all(2)[speaker].mean() > 0.93
    assert np.array_equal(alone.image[:190, :185], avatar.image[:190, :185])


def test_in_a_cut_out_the_others_become_transparent(pair):
    avatar, speaker, other = pair
    alone = without_others(replace(avatar, alpha=255 * (speaker | other).astype(np.uint8)))
    assert (alone.alpha[other] > 0).mean() < 0.05 and (alone.alpha[speaker] == 255).mean() > 0.93


def test_a_face_printed_on_the_speakers_clothes_stays(avatar):
    outline = avatar.points[lm.OVAL, :2]
    printed = (outline - outline.mean(0)) * 0.2 + (128, 285)
    taller = replace(avatar, image=np.pad(avatar.image, ((0, 60), (0, 0), (0, 0)), "edge"), others=(printed,))
    assert np.array_equal(without_others(taller).image, taller.image)
