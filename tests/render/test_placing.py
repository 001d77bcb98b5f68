"""Zoom, position, the camera, and a video as the background."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from helpers import ffmpeg
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import Avatar, Motion
from talkinghead.core.options import Options
from talkinghead.render.shot.backdrop import Backdrop
from talkinghead.render.shot.camera import Camera
from talkinghead.render.shot.placing import placed
from talkinghead.render.shot.shot import Shot

CROWN = 20


def bust(width=640, height=640, x=320):
    """The points are the corners of a face that is placed as the example's is."""
    points = np.resize(np.float32([[x - 120, 155, 0], [x + 120, 455, 0]]), (478, 3))
    return Avatar(np.zeros((height, width, 3), np.uint8), points)


def face(avatar=None, **options):
    avatar = avatar or bust()
    return placed(avatar, Options.parse(**options)).shown(avatar.points[:2])


@pytest.mark.parametrize(
    "options", [{}, {"size": "1920x1080", "background": "blue"}, {"size": "640x900", "fit": "pad"}]
)
def test_zoom_scales_the_usual_framing(options):
    usual, half, more = (np.ptp(face(zoom=zoom, **options), axis=0) for zoom in (1, 0.5, 1.2))
    assert half == pytest.approx(usual / 2, rel=0.01) and more == pytest.approx(usual * 1.2, rel=0.01)


def test_positions():
    def middle(position):
        return face(size="1000x500", background="blue", zoom=0.5, position=position).mean(0) / (1000, 500)

    assert middle("0.3,0.4") == pytest.approx([0.3, 0.4], abs=0.005)
    assert [middle(name)[0] for name in ("left", "center", "right")] == pytest.approx([0.25, 0.5, 0.75], abs=0.005)
    left, right = middle("bottom-left"), middle("bottom-right")
    assert left[0] < 0.15 and right[0] > 0.85 and left[1] == right[1] > 0.7


@pytest.mark.parametrize("size", ["1080x1920", "1920x1080"])
@pytest.mark.parametrize("background", [None, "blue"])
def test_a_preset_shows_the_whole_head_and_leaves_room_for_captions(size, background):
    options = Options.parse(preset="reel", size=size, background=background)
    framing = placed(bust(), options)
    assert framing.shown(np.array([[320, CROWN]]))[0, 1] > 0.02 * framing.size[1]
    assert framing.crop[0] < 170 and framing.crop[2] > 470
    assert Shot(bust(), options).layout.band(120).height == pytest.approx(120)
    assert placed(bust(), options.giving(fit="crop")).inner == framing.size


def test_a_face_that_is_pushed_out_of_view_gets_a_notice():
    assert "--zoom" in placed(bust(), Options.parse(zoom=3)).notices[0]
    assert "--position" in placed(bust(), Options.parse(position="0,0.5")).notices[0]


@given(
    st.tuples(st.integers(64, 900), st.integers(64, 900)),
    st.floats(0.1, 3),
    st.sampled_from(["center", "left", "bottom-right"]) | st.tuples(st.floats(0, 1), st.floats(0, 1)),
    st.sampled_from([None, "blue"]),
)
def test_any_placing_lies_within_the_video_and_does_not_stretch(size, zoom, position, background):
    options = Options.parse(size=size, zoom=zoom, position=position, background=background)
    framing = placed(bust(900, 700, 300), options)
    inner, (start, end) = np.array(framing.inner), np.reshape(framing.crop, (2, 2))
    assert min(*framing.corner, *start) >= 0 and (end <= (900, 700)).all()
    assert (inner + framing.corner <= framing.size).all()
    assert ((inner - 1) / (end - start + 1.5)).max() <= ((inner + 1) / np.maximum(end - start - 1.5, 0.1)).min()


@pytest.mark.parametrize("move", ["handheld", "push"])
def test_a_camera_is_gentle_shows_no_edge_moves_the_person_more_and_can_loop(move):
    size, corners = (1080, 1920), np.array([(0, 0, 1), (1080, 0, 1), (0, 1920, 1), (1080, 1920, 1)])
    camera = Camera(move, size, np.array([340, 400, 740, 1000]), seed=3)
    places = np.array([camera.views(n / 25, 30) for n in range(750)]) @ corners.T  # frame, layer, axis, corner
    assert (np.abs(places - np.reshape(size, (2, 1)) / 2) >= np.reshape(size, (2, 1)) / 2 - 1e-6).all()
    assert np.abs(np.diff(places, axis=0)).max() < 1.5
    near, far = np.ptp(places, axis=0).mean((1, 2))
    assert near > 1.2 * far > 5
    looping = Camera(move, size, camera.faces, loop=True)
    assert np.allclose(looping.views(0, 7), looping.views(7, 7)) and not np.allclose(
        looping.views(0, 7), looping.views(3, 7)
    )


@pytest.fixture(scope="module")
def slides(tmp_path_factory):
    """Red for 0.2 s and then blue, at 10 frames a second."""
    path = tmp_path_factory.mktemp("slides") / "slides.mkv"
    colours = "color=red:64x32:10:0.2[a];color=blue:64x32:10:0.2[b];[a][b]concat"
    ffmpeg("-filter_complex", colours, "-c:v", "ffv1", path)
    return path


def test_a_video_behind_keeps_its_pace_and_loops_whoever_asks_first(slides):
    backdrop = Backdrop(slides, (16, 16), Fraction(25))
    shown = {n: "rgb"[backdrop.frame(n)[8, 8, :3].argmax()] for n in (1, 0, 3, 2, *range(4, 17))}
    assert "".join(shown[n] for n in range(17)) == "rrrrrbbbbbrrrrrbb"


def test_a_presenter_in_the_corner_of_a_video_looks_as_on_a_colour(model, avatar, slides):
    def frames(background):
        options = Options.parse(size="256x144", zoom=0.6, position="bottom-right", background=background)
        return list(Shot(avatar, options).frames(model._load.renderer(), Motion(5, {"jawOpen": np.zeros(2)}), False))

    (red, blue), (plain, _) = frames(slides), frames("red")
    assert np.abs(red.astype(int) - plain).max() < 8
    assert blue[:, :160, 2].min() > 245 and np.array_equal(blue[95:105, 208:218], red[95:105, 208:218])


def test_a_push_enlarges_the_person_more_than_what_is_behind_them(model, avatar):
    shot = Shot(avatar, Options.parse(camera="push"))
    first, *_, last = shot.frames(model._load.renderer(), Motion(1, {"jawOpen": np.zeros(8)}), False)

    def moved(x, y):
        scores = cv2.matchTemplate(
            last[y - 20 : y + 20, x - 20 : x + 20], first[y - 8 : y + 8, x - 8 : x + 8], cv2.TM_SQDIFF
        )
        return cv2.minMaxLoc(scores)[2][0] - 12

    assert np.abs(first.astype(int) - avatar.image).mean() < 2
    assert (moved(152, 105) - moved(104, 105)) / 48 == pytest.approx(0.0875, abs=0.025)  # the eyes
    assert (moved(232, 40) - moved(24, 40)) / 208 == pytest.approx(0.035, abs=0.012)  # the wall
