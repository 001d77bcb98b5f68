"""The shipped weights, from curves to pixels. A tracker reads the frames back."""

import numpy as np
import pytest
from helpers import FACE, LINE
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from talkinghead import Motion, weights
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import lip_gap
from talkinghead.face.rig import Rig
from talkinghead.face.tracker import track
from talkinghead.motion.curves import POSE, SHAPES
from talkinghead.render.plane import grey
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


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1))
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_any_values_at_all_give_a_frame(model, avatar, seed):
    rng = np.random.default_rng(seed)
    curves = {name: rng.uniform(-1, 2, 3) for name in SHAPES} | {name: rng.normal(0, 200, 3) for name in POSE}
    for frame in model.frames(avatar, Motion(25, curves), size=int(rng.choice([64, 256]))):
        assert frame.dtype == np.uint8 and abs(frame.mean() - avatar.image.mean()) < 25
