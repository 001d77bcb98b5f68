"""The head as a solid, and the person cut from the background."""

from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import FACE
from numba import njit
from PIL import Image
from posing import controls

from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.take.curves import POSE
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import Placement, angles_deg, attitude_deg, eye_span, from_attitude, rotation_of
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.render.head.glasses import find_frame
from talkinghead.render.head.weights import turned as turned_by
from talkinghead.render.masks import grey
from talkinghead.render.matte.fill import painted_out
from talkinghead.render.matte.matting import foreground, opacity
from talkinghead.render.matte.split import find_matte, is_cut_out
from talkinghead.render.plane import FacePlane, transform
from talkinghead.render.renderer import Renderer
from talkinghead.render.shot.shot import Shot

RIG = Rig.load(weights.packaged() / "rig")

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def build():
    renderer = Renderer(weights.packaged())

    def build(avatar, alpha=False, **options):
        scene, output = Shot(avatar, Options.parse(**options)).scene(renderer, alpha)
        return SimpleNamespace(scene=scene, output=output, head=scene.layers[0].head, plane=scene.layers[0].plane)

    return build


@pytest.fixture(scope="module")
def face(model):
    return model.prepare(FACE)


@pytest.fixture(scope="module")
def built(build, face):
    return build(face)


def posed(built, breath=0, **values):
    return built.output.frame(built.scene.frame([controls(breath, **values)]))


def tracked(frame):
    return next(track([frame]))


def angles(frame):
    return angles_deg(Placement.fit(tracked(frame), RIG.neutral).rotation)


def moves(built, places, breath=0, lag=None, **values):
    """In eye spans, the flow at those places of the face plane."""
    x, y = transform(np.array(places), built.plane.to_pixels).round().astype(int).T
    sources = built.head.warp(controls(breath, **values)._replace(lag=lag)).places()
    return (sources[y, x] - np.column_stack([x, y])) / built.plane.span


def figure(avatar):
    """The alpha of a head with pointed ears on a narrow body, drawn around the face."""
    (x, y), span = avatar.points[lm.NOSE_BRIDGE, :2], eye_span(avatar.points)
    half = [(0.5, -1), (1.3, -1.5), (1.2, 0.6), (0.5, 1.6), (1.0, 9)]
    outline = np.array(half + [(-across, down) for across, down in half[::-1]]) * span + (x, y)
    return cv2.fillPoly(
        np.zeros(avatar.image.shape[:2], np.uint8), [outline.astype(np.int32)], 255, cv2.LINE_AA
    ), outline


def laid(colours, alpha, under=255):
    share = alpha[..., None] / 255
    return (colours * share + np.array(under) * (1 - share)).round().astype(np.uint8)


def test_at_rest_all_but_the_face_is_exactly_the_portrait(built, face):
    changed = np.abs(posed(built).astype(int) - face.image).max(2) > 1
    cv2.fillPoly(changed.view(np.uint8), [face.points[lm.OVAL, :2].astype(np.int32)], 0)
    assert changed.mean() < 0.005


@pytest.mark.parametrize("axis", range(3), ids=POSE[:3])
@pytest.mark.parametrize("degrees", [-8, 8])
def test_the_head_turns_as_the_take_says(built, face, axis, degrees):
    turned = angles(posed(built, **{POSE[axis]: degrees})) - angles(face.image)
    assert 0.55 < turned[axis] / degrees < 1.2  # with no new side of the head in view, the tracker reads a turn short
    assert np.abs(np.delete(turned, axis)).max() < 1.5


@pytest.mark.parametrize("seed", range(8))
def test_no_turn_folds_the_picture(built, seed):
    turn = np.random.default_rng(seed).normal(size=3)
    sources = built.head.warp(
        controls(1)._replace(pose=np.r_[turn * (12, 90)[seed % 2] / np.linalg.norm(turn), 0, 0, 0])
    ).places()
    (xy, xx), (yy, yx) = np.gradient(sources[..., 0]), np.gradient(sources[..., 1])
    assert (xx * yy - xy * yx).min() > 0.2


def test_the_nose_turns_further_than_the_ears_and_the_chest_follows_a_little(built):
    nose, ear, chest = np.abs(moves(built, [(0, 0.4), (0.85, 0.2), (0, 2.3)], headYaw=8)[:, 0])
    assert nose > 2 * ear and 0.05 * nose < chest < 0.2 * nose


def test_a_breath_lifts_the_shoulders(built):
    assert (moves(built, [(-1, 2), (1, 2)], breath=1)[:, 1] > 0.01).all()


def test_the_shoulders_sway_and_lean_under_the_head(built):
    nose, left, right = -moves(built, [(0, 0.4), (-1, 2.2), (1, 2.2)], headX=0.1)
    assert 0.6 < left[0] / nose[0] < 0.9 and right[1] - left[1] > 0.005  # the leading shoulder dips
    left, right = -moves(built, [(-1, 2.2), (1, 2.2)], headZ=0.2)
    assert right[0] - left[0] > 0.02


def test_long_hair_trails_behind_the_head_and_the_face_does_not(built):
    face = [(0, 0.4), (-0.5, 0.8), (0.5, 0.8), (0, 1.2), (0, 1.7), (0, -1)]
    moved = -moves(built, [(-0.9, 1.1), (0.9, 1.1), *face], lag=np.array([0, 0, 0, -0.03, 0, 0]))
    assert (moved[:2, 0] < -0.012).all() and np.abs(moved[2:]).max() < 0.002


@pytest.fixture(scope="module")
def tight(build, face):
    (x, y), span = transform(np.zeros(2), FacePlane(face.points, RIG.neutral).to_pixels), eye_span(face.points)
    return build(face.cropped(*(np.array([x, y, x, y]) + span * np.array([-1.05, -0.9, 1.05, 1.3])).astype(int)))


@pytest.mark.parametrize("values", [{"headX": 0.3}, {"headX": -0.3}, {"headY": -0.3}])
def test_a_head_that_the_picture_cuts_through_travels_less_and_does_not_stretch(tight, values):
    moved = moves(tight, [(-0.6, 0), (0.6, 0), (0, -0.6), (0, 0.9)], **values)
    assert 0.08 < np.abs(moved).max() < 0.2 and np.ptp(moved, axis=0).max() < 0.015


def test_no_second_head_stays_behind_in_a_tight_crop(tight):
    plate = tight.scene.behind.colours
    assert (grey(plate) < 50).mean() < 0.05 < (grey(posed(tight)) < 50).mean()  # her hair is dark, and the wall is not


def test_glasses_are_noticed_and_stay_in_one_plane(build, built, face):
    image, (x, y), span = face.image.copy(), face.points[lm.NOSE_BRIDGE, :2].astype(int), built.plane.span
    cv2.line(image, (x - int(0.1 * span), y), (x + int(0.1 * span), y), (20, 20, 20), 5)
    for centre in face.points[[lm.RIGHT_IRIS, lm.LEFT_IRIS], :2].astype(int):
        cv2.circle(image, centre, int(0.25 * span), (20, 20, 20), 4)
    spectacled = build(replace(face, image=image))
    assert find_frame(built.plane, image) and not find_frame(built.plane, face.image)
    rim = [(across, 0) for across in np.linspace(-0.55, 0.55, 9)]
    bends = [np.ptp(moves(one, rim, headPitch=10)[:, 1]) for one in (spectacled, built)]
    assert bends[0] < 0.02 < bends[1]


def test_the_background_stays_still_and_the_face_stays_sharp(built, face):
    frame = posed(built, headYaw=5, headRoll=2, headX=0.03, breath=1)
    assert np.array_equal(frame[:400, :60], face.image[:400, :60])

    def detail(image):
        points = tracked(image)
        (x, y), reach = points[lm.NOSE_BRIDGE, :2].astype(int), int(0.4 * eye_span(points))
        return np.abs(np.diff(grey(image)[y - reach : y + reach, x - reach : x + reach].astype(int), 2)).mean()

    assert detail(frame) > 0.85 * detail(face.image)


@pytest.mark.parametrize("seed", range(6))
def test_sampling_only_the_spans_loses_nothing_of_the_person(built, seed):
    pose = np.random.default_rng(seed).normal(size=6) * (12, 12, 12, 0.3, 0.3, 0.3)
    warp = built.head.warp(controls(1)._replace(pose=pose))
    spans, (some, whole) = built.head.texture.spans(warp), np.zeros((2, *warp.shape), np.uint8)
    for alpha, each in ((some, spans), (whole, None)):
        built.head.texture.lay(np.zeros((*alpha.shape, 3), np.uint8), alpha, (0, 0), warp, each)
    assert (whole - some).max() <= 1
    assert np.diff(spans).sum() < (whole > 0).sum() + 0.15 * some.size


@pytest.mark.parametrize("seed", range(4))
def test_a_turn_is_added_to_the_attitude_of_the_portrait(seed):
    rest, turn = np.random.default_rng(seed).uniform(-30, 30, (2, 3))
    assert np.allclose(
        njit(lambda *given: turned_by(*given))(np.radians(rest), tuple(turn)),
        from_attitude(rest + attitude_deg(rotation_of(turn))),
    )


@pytest.mark.parametrize("box", [(205, 195, 445, 400), (255, 100, 640, 640), (0, 235, 640, 640)])
def test_a_face_cut_by_the_edge_renders(model, build, box):
    frame = posed(build(model.prepare(Image.open(FACE).crop(box))), headYaw=-12, headPitch=12)
    assert frame.any(axis=2).mean() > 0.97


def test_a_line_runs_on_behind_the_person():
    rows, columns = np.indices((160, 160))
    wall = np.where((rows > 40 + columns / 2)[..., None], (40, 60, 90), (220, 210, 190)).astype(np.uint8)
    hole = np.abs(columns - 80) < 20
    plate = painted_out(np.where(hole[..., None], 0, wall).astype(np.uint8), hole, 48)
    assert (np.abs(plate.astype(int) - wall).max(2)[hole] > 50).mean() < 0.04


@pytest.mark.parametrize("wall", [(250, 250, 250), (40, 110, 230)])
def test_hairs_outside_the_silhouette_are_kept_in_their_own_colour(wall):
    rough = cv2.circle(np.zeros((160, 160), np.uint8), (80, 90), 50, 255, -1, cv2.LINE_AA)
    truth = rough.copy()
    for x in range(55, 110, 10):
        cv2.line(truth, (x, 60), (x + 4, 31), 255, 1, cv2.LINE_AA)
    image = laid(np.array([70, 40, 20]), truth, wall)
    matte = opacity(image, cv2.blur(rough, (7, 7)) / np.float32(255), np.zeros(rough.shape, bool), 80, careful=True)
    assert matte[(truth > 200) & (rough == 0)].mean() > 0.7 and matte[truth == 0].mean() < 0.005
    assert np.abs(foreground(image, matte)[matte > 0.2] - (70, 40, 20)).mean() < 6


def test_a_new_background_replaces_all_but_the_person(build, avatar):
    frame = posed(build(avatar, background="#00ff00"), headYaw=4)
    x, y = avatar.points[lm.NOSE_TIP, :2].astype(int)
    assert (frame[:120, :20] == (0, 255, 0)).all() and (frame[:120, -20:] == (0, 255, 0)).all()
    assert (frame[y - 50 :, x, 0] > 0).all()


def test_a_cut_out_keeps_its_alpha_and_gets_no_fringe(build, avatar):
    alpha, _ = figure(avatar)
    cut_out = replace(avatar, image=laid(np.array([200, 90, 40]), alpha), alpha=alpha)
    built = build(cut_out, alpha=True)
    assert np.array_equal(posed(built)[:40, :, 3], alpha[:40])
    frame = posed(built, headRoll=6)
    edge = cv2.morphologyEx(frame[..., 3], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 100
    assert np.abs(frame[edge][:, :3].astype(int) - (200, 90, 40)).mean() < 4


def test_a_round_frame_is_no_cut_out_and_stays_where_it_is(build, avatar):
    alpha = cv2.circle(np.zeros((256, 256), np.uint8), (128, 128), 126, 255, -1, cv2.LINE_AA)
    framed = replace(avatar, image=laid(avatar.image, alpha), alpha=alpha)
    assert not is_cut_out(framed, eye_span(avatar.points))
    assert np.abs(posed(build(framed, alpha=True), headRoll=8, breath=1)[..., 3].astype(int) - alpha).max() <= 1


def test_a_drawing_is_cut_from_its_flat_background_with_its_ears(avatar):
    alpha, outline = figure(avatar)
    drawing = replace(avatar, image=laid(np.array([230, 150, 60]), alpha, (120, 200, 220)), head_outline=outline)
    assert np.abs(find_matte(drawing, RIG.neutral, careful=True) - alpha / 255).mean() < 0.005
