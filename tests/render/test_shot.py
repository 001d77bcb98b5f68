"""Backgrounds, padding and transparency, from the Python API."""

import numpy as np
import pytest
from helpers import decode_frames, describe
from PIL import Image

from talkinghead import Avatar, Motion
from talkinghead.face import landmarks as lm
from talkinghead.render.renderer import Renderer
from talkinghead.render.shot import framing
from talkinghead.render.shot.background import covering
from talkinghead.render.shot.padding import Padding

STILL = Motion(25, {"jawOpen": np.zeros(2)})
WHITE, BLUE = [255, 255, 255], [0, 0, 255]


@pytest.fixture(scope="module")
def cut_out(model, portrait):
    """The portrait with its top left corner transparent."""
    pixels = np.array(Image.open(portrait).convert("RGBA"))
    pixels[:24, :24, 3] = 0
    return model.prepare(pixels)


def first(model, avatar, **settings):
    return next(model.frames(avatar, STILL, **settings))


def nose(avatar):
    return tuple(avatar.points[lm.NOSE_TIP, 1::-1].astype(int))


def test_a_colour_replaces_the_background_and_not_the_face(model, avatar):
    frame = first(model, avatar, background="blue")
    assert frame[2, 2].tolist() == BLUE
    assert np.abs(frame[nose(avatar)].astype(int) - avatar.image[nose(avatar)]).max() < 10


def test_a_picture_covers_the_video_without_being_stretched(model, avatar, tmp_path):
    wall = np.zeros((100, 400, 3), np.uint8)
    wall[:, 165:235] = BLUE
    Image.fromarray(wall).save(tmp_path / "wall.png")
    frame = first(model, avatar, size="96x192", fit="pad", background=tmp_path / "wall.png")
    assert (frame[:90] == BLUE).all()


def test_transparency_is_alpha_if_asked_for_and_else_white(model, avatar):
    frame = first(model, avatar, background="transparent", alpha=True)
    assert (frame[2, 2, 3], frame[nose(avatar)][3]) == (0, 255)
    assert first(model, avatar, background="transparent")[2, 2].tolist() == WHITE
    assert first(model, avatar, alpha=True)[..., 3].min() == 255


def test_a_portraits_own_alpha_is_kept_where_it_can_be(model, cut_out, tmp_path):
    result = model.render(cut_out, STILL, tmp_path / "a.mov")
    frame = decode_frames(result.output, alpha=True)[0]
    assert (frame[4, 4, 3], frame[nose(cut_out)][3]) == (0, 255)
    result = model.render(cut_out, STILL, tmp_path / "a.mp4")
    assert decode_frames(result.output)[0, 4, 4].min() > 245
    assert not result.notices


def test_an_opaque_video_carries_no_alpha(model, avatar, tmp_path):
    assert "alpha_mode" not in describe(model.render(avatar, STILL, tmp_path / "a.webm", size=96).output).lower()


def test_what_an_output_cannot_hold_gets_a_notice(model, avatar, speech, tmp_path):
    take = Motion(60, {"jawOpen": np.zeros(6)})
    result = model.render(avatar, take, tmp_path / "a.gif", speech, size=96, background="transparent")
    assert all(words in " ".join(result.notices) for words in ("on white", "no sound", "at most 50"))
    assert (result.frames, result.fps, result.seconds) == (5, 50, 0.1)
    assert decode_frames(result.output)[0, 0, 0].min() > 250


@pytest.mark.parametrize(
    ("size", "move", "edge"),
    [("112x256", {"headX": [0.2]}, np.s_[60:, :8]), ("112x256", {"headX": [-0.2]}, np.s_[60:, -8:]),
     ("256x128", {"headY": [-0.2]}, np.s_[:8, 80:180]), ("256x128", {"headY": [0.2]}, np.s_[-8:, 80:180])],
    ids=["left", "right", "top", "bottom"],
)  # fmt: skip
def test_what_moves_into_a_crop_is_the_portrait_and_no_mirror_image(model, avatar, size, move, edge):
    cropped, whole = (next(model.frames(avatar, Motion(25, move), size=each)) for each in (size, None))
    left, top, right, bottom = framing.frame(avatar, cropped.shape[1::-1]).crop
    assert np.abs(cropped.astype(int) - whole[top:bottom, left:right])[edge].mean() < 5


def test_padding_keeps_the_whole_portrait_and_is_not_rendered(model, avatar, monkeypatch):
    alone, sizes, head = first(model, avatar, size=96), [], Renderer.head
    first(model, avatar, size=64)  # so that the renderer keeps nothing of that size
    monkeypatch.setattr(Renderer, "head", lambda *given: sizes.append(given[-1]) or head(*given))
    frame = first(model, avatar, size="96x192", fit="pad")
    assert np.array_equal(frame[48:144], alone)
    assert sizes == [(96, 96)]


def test_a_cut_out_person_stands_on_the_lower_edge(model, avatar):
    frame = first(model, avatar, size="96x192", fit="pad", background="transparent", alpha=True)
    assert not frame[:96, :, 3].any()
    assert frame[-1, 48, 3] == 255


def padded(image, portrait, background=None):
    place = framing.Framing((200, 100), (100, 100), (0, 0, 100, 100), (), (50, 0))
    canvas = background and covering(background, place.size)
    padding = Padding(Avatar(image, np.zeros((lm.COUNT, 3))), place, canvas, bars=True)
    return padding.setter(portrait)(portrait)


def test_bars_carry_on_a_plain_backdrop_and_blur_any_other():
    plain = np.full((100, 100, 3), BLUE, np.uint8)
    plain[30:70, 30:70] = 200
    assert (padded(plain, plain)[:, :50] == BLUE).all()
    busy = np.random.default_rng(0).integers(0, 256, (100, 100, 3), np.uint8)
    bar = padded(busy, busy)[:, :50].astype(int)
    assert np.abs(np.diff(bar, axis=0)).max() <= 2
    assert 60 < bar.mean() < busy.mean() - 10


def test_shoulders_that_the_portrait_cuts_off_fade_out_in_their_own_colour():
    person = np.zeros((100, 100, 4), np.uint8)
    person[60:, :98] = (200, 100, 50, 255)
    row = padded(person[..., :3], person, (0, 0, 0, 0))[80].astype(int)
    assert 0 < np.diff(row[:100, 3]).max() < 50
    assert (np.abs(row[row[:, 3] > 0, :3] - (200, 100, 50)) <= 1).all()
    assert row[147:149, 3].tolist() == [255, 0]
