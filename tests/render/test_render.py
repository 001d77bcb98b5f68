"""The shipped weights, from curves to pixels. A tracker reads the frames back."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from helpers import FACE, LINE
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from talkinghead import Motion
from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import eye_span, lip_gap
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.render.head.glasses import find_frame
from talkinghead.render.masks import grey
from talkinghead.render.plane import FacePlane
from talkinghead.training.scores import correlation, measured

RIG = Rig.load(weights.packaged() / "rig")
AH = {"jawOpen": 0.35} | {f"mouth{part}{side}": 0.3 for part in ("UpperUp", "LowerDown") for side in ("Left", "Right")}


@pytest.fixture(scope="module")
def face(model):
    return model.prepare(FACE)


def posed(model, avatar, **curves):
    return next(model.frames(avatar, Motion(25, {"breath": [0]} | {name: [value] for name, value in curves.items()})))


def tracked(frame):
    return next(track([frame]))


def figures(frame):
    return {name: values[0] for name, values in measured(tracked(frame)[None], RIG.neutral).items()}


def mouth_column(frame):
    """The pixels down the middle of the open mouth."""
    (x, top), (_, bottom) = tracked(frame)[[lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE], :2].round().astype(int)
    return frame[top + 1 : bottom, x - 8 : x + 8].mean(1, dtype=np.float32)


def test_at_rest_the_frame_is_the_portrait(model, face):
    assert np.abs(posed(model, face).astype(int) - face.image).mean() < 0.6


@pytest.mark.parametrize("light", [1.0, 0.45], ids=["as it is", "darkened"])
def test_an_open_mouth_has_warm_teeth_and_a_dark_cavity(model, light):
    avatar = model.prepare((np.asarray(Image.open(FACE)) * light).astype(np.uint8))
    column = mouth_column(posed(model, avatar, **AH))
    levels, (x, y) = grey(column[None])[0], avatar.points[lm.NOSE_TIP, :2].astype(int)
    skin = grey(avatar.image)[y, x]
    tooth = column[levels[: len(levels) // 2].argmax()]
    assert levels[: len(levels) // 2].max() > 0.7 * skin and tooth[0] > tooth[1:].max() - 3
    assert (levels < 0.4 * skin).mean() > 0.25


def test_a_half_open_mouth_shows_lower_teeth_that_are_dimmer_than_the_upper(model, face):
    column = mouth_column(posed(model, face, **{name: 0.7 * value for name, value in AH.items()}))
    levels = grey(column[None])[0]
    throat = levels.argmin()
    teeth = np.flatnonzero((column[:, 1] > 0.7 * column[:, 0]) & (levels > 2.5 * levels[throat]))
    assert (teeth > throat).sum() >= 2
    tooth = max(teeth[teeth > throat], key=levels.__getitem__)
    assert levels[tooth] < levels[:throat].max()


def test_a_black_and_white_portrait_gets_no_colour(model):
    frame = posed(model, model.prepare(Image.open(FACE).convert("L")), **AH, eyeBlinkLeft=1)
    assert np.ptp(frame, axis=2).max() <= 2


def test_lips_close_on_a_toothy_portrait(model, face):
    smile = {f"mouth{part}{side}": 0.55 for part in ("Smile", "UpperUp", "LowerDown") for side in ("Left", "Right")}
    toothy = posed(model, face, **smile)
    assert figures(toothy)["gap"] > 0.08
    closed = posed(model, model.prepare(toothy))
    assert figures(closed)["gap"] < 0.025
    x, y = tracked(closed)[lm.UPPER_LIP_EDGE, :2].round().astype(int)
    red, green, _ = closed[y - 5 : y + 6, x - 25 : x + 25].astype(int).T
    assert (green < 0.85 * red).all()  # no speck of tooth is left on the lips


@pytest.mark.parametrize("side", ["Left", "Right"])
def test_a_wink_covers_that_eye_with_skin_and_leaves_the_other(model, face, side):
    frame, rest = grey(posed(model, face, **{f"eyeBlink{side}": 1})), grey(face.image)
    for name, iris in (("Left", lm.LEFT_IRIS), ("Right", lm.RIGHT_IRIS)):
        x, y = face.points[iris, :2].round().astype(int)
        change = frame[y - 6 : y - 1, x - 4 : x + 4].mean() - rest[y - 6 : y - 1, x - 4 : x + 4].mean()
        assert change > 25 if name == side else abs(change) < 3


def test_the_rendered_lips_follow_the_take(model, face):
    motion = model.animate(face, LINE)
    seen = measured(np.array(list(track(model.frames(face, motion, size=384)))), RIG.neutral)
    assert np.isfinite(seen["gap"]).all()
    assert correlation(seen["gap"], motion.matrix(SHAPES) @ lip_gap(RIG.shapes)) > 0.93


@settings(max_examples=6)
@given(st.integers(0, 2**32 - 1))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_values_at_all_give_a_frame(model, avatar, seed):
    rng = np.random.default_rng(seed)
    curves = {name: rng.uniform(-1, 2, 3) for name in SHAPES} | {name: rng.normal(0, 200, 3) for name in POSE}
    for frame in model.frames(avatar, Motion(25, curves), size=int(rng.choice([64, 256]))):
        assert frame.dtype == np.uint8 and abs(frame.mean() - avatar.image.mean()) < 25


def test_a_wide_mouth_has_a_red_tongue_under_a_darker_throat(model, face):
    column = mouth_column(posed(model, face, **AH | {"jawOpen": 0.5}))
    levels = grey(column[None])[0]
    throat = len(column) // 4 + levels[len(column) // 4 : len(column) // 2].argmin()
    red, green, _ = column[throat:].T
    tongue = (red > 1.6 * green) & (levels[throat:] > 1.7 * levels[throat])
    assert tongue.sum() > 0.12 * len(column)


def test_oo_is_a_small_dark_opening_where_ee_shows_a_row_of_teeth(model, face):
    parted = {f"mouth{part}{side}": 0.25 for part in ("UpperUp", "LowerDown") for side in ("Left", "Right")}
    oo = posed(model, face, **parted, jawOpen=0.1, mouthPucker=0.45)
    ee = posed(model, face, **parted, jawOpen=0.1, mouthSmileLeft=0.25, mouthSmileRight=0.25)
    assert figures(oo)["width"] < 0.85 * figures(ee)["width"]
    assert grey(mouth_column(oo)[None])[0, 1:-1].max() < 0.6 * grey(mouth_column(ee)[None]).max()


def test_relax_takes_a_portraits_own_smile_away(model, face):
    smiling = model.prepare(posed(model, face, mouthSmileLeft=0.7, mouthSmileRight=0.7))
    kept, gone = (figures(posed(model, smiling, relax=share))["width"] for share in (0, 1))
    assert gone < kept - 0.07


def test_a_wide_level_mouth_does_not_frown_on_oo(model, face):
    def arch(avatar):
        points = tracked(posed(model, avatar, jawOpen=0.1, mouthPucker=0.55))
        corners, middle = points[[lm.MOUTH_LEFT, lm.MOUTH_RIGHT], 1], points[[lm.UPPER_LIP_EDGE, lm.LOWER_LIP_EDGE], 1]
        return (corners.mean() - middle.mean()) / eye_span(points)

    (x, y), span = face.points[lm.UPPER_LIP_EDGE, :2], eye_span(face.points)
    rows, columns = np.indices(face.image.shape[:2], np.float32)
    nearness = np.exp(-np.square((columns - x) / (0.6 * span)) - np.square((rows - y) / (0.25 * span)))
    wide = cv2.remap(face.image, (columns - 0.35 * nearness * (columns - x)).astype(np.float32), rows, cv2.INTER_CUBIC)
    assert arch(model.prepare(wide)) < arch(face) + 0.015


def test_the_shadow_of_a_portraits_lip_does_not_stain_its_teeth_when_the_lip_rises(model, face):
    parted = posed(model, face, jawOpen=0.2, mouthUpperUpLeft=0.2, mouthUpperUpRight=0.2)
    (x, y), span = tracked(parted)[lm.UPPER_LIP_EDGE, :2], eye_span(face.points)
    rows, columns = np.indices(parted.shape[:2])
    shadow = np.exp(-np.square((columns - x) / (0.06 * span)) - np.square((rows - y) / (0.01 * span)))
    levels = []
    for portrait in (parted, (parted * (1 - 0.7 * shadow[..., None])).astype(np.uint8)):
        frame = posed(model, model.prepare(portrait), jawOpen=0.3, mouthUpperUpLeft=0.7, mouthUpperUpRight=0.7)
        levels.append(grey(frame)[round(y) - 2 : round(y) + 1, round(x) - 6 : round(x) + 7].mean())
    assert levels[1] > 0.85 * levels[0] > 100


def test_glasses_stay_rigid_while_the_brows_rise_and_a_bare_face_has_none(model, face):
    assert find_frame(FacePlane(face.points, RIG.neutral), face.image) is None
    picture, rims, span = face.image.copy(), np.zeros(face.image.shape[:2], np.uint8), eye_span(face.points)
    irises = face.points[[lm.RIGHT_IRIS, lm.LEFT_IRIS], :2].round().astype(int)
    for centre in irises:
        cv2.ellipse(rims, centre, (int(0.27 * span), int(0.22 * span)), 0, 0, 360, 1, 4)
    cv2.line(rims, irises[0] + (int(0.25 * span), -9), irises[1] - (int(0.25 * span), 9), 1, 4)
    picture[rims > 0] = (20, 20, 120)
    frame = posed(model, replace(face, image=picture), browInnerUp=1, browOuterUpLeft=1, mouthSmileRight=1)
    assert (np.abs(frame.astype(int) - picture).max(2)[rims > 0] < 40).mean() > 0.97
    assert np.abs(frame.astype(int) - picture)[: irises[0, 1] - int(0.3 * span)].max() > 20


def test_a_dropping_jaw_leaves_the_collar(model, face):
    below = int(face.points[lm.CHIN, 1] + 0.45 * eye_span(face.points))
    assert np.abs(posed(model, face, **AH).astype(int) - face.image)[below:].max() <= 12
