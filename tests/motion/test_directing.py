from functools import cache

import numpy as np
import pytest
from helpers import LINE
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue, sided
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.core.models import weights
from talkinghead.core.options import Options
from talkinghead.core.take.curves import CURVES, POSE, SHAPES
from talkinghead.face.rig import Rig
from talkinghead.motion import lip_state as lips
from talkinghead.motion.direct.acting import apply_emotions, seconds_of
from talkinghead.motion.direct.apply import apply_cues
from talkinghead.motion.direct.describe import FACES, MOODS, describe, timeline_text
from talkinghead.motion.direct.idle import idle
from talkinghead.motion.direct.loop import looped
from talkinghead.motion.direct.styling import scale_head, styled
from talkinghead.motion.reflexes import FULL_LOOK_DEG, relaxation
from talkinghead.motion.sampler import Sampler
from talkinghead.render.plane import FacePlane, Grid, transform
from talkinghead.render.skin.creases import Creases

STILL = Motion(25, {"jawOpen": np.zeros(200)})
WORDS = FACES | {f"look_{way}": f"looks {way}" for way in ("left", "right", "up", "down", "away")}
WORDS |= {"nod": "nods", "shake": "shakes the head", "wink": "winks", "laugh": "laughs", "sigh": "sighs"}
WORDS |= {"eye_roll": "rolls the eyes", "tilt": "tilts the head left", "lean_in": "leans in"}


@pytest.fixture(scope="module")
def take(model):
    return model.animate(None, LINE)


@pytest.fixture(scope="module")
def direct():
    sampler = cache(lambda: Sampler(weights.packaged()))
    return lambda motion, *cues, seed=0: apply_cues(motion, cues, sampler=sampler, seed=seed, notices=[])


def gaze_deg(motion):
    out, inward, yaw = motion.matrix(("eyeLookOutLeft", "eyeLookInLeft", "headYaw")).T
    return yaw + FULL_LOOK_DEG[0] * (out - inward)


def assert_untouched_away_from(before, after, spans):
    times = np.arange(before.frames) / float(before.fps)
    far = np.all([(times < start - 1) | (times > end + 1) for start, end in spans], 0)
    assert np.array_equal(before.matrix(CURVES)[far], after.matrix(CURVES)[far])


def assert_lips_still_meet(before, after):
    shut = (lips.gap(before) < lips.MEETING) & lips.talking(before)
    assert shut.any()
    assert (lips.gap(after)[shut] < lips.MEETING + 0.002).all()


@pytest.mark.parametrize("name", EMOTIONS)
def test_an_emotion_shows_throughout_and_keeps_the_lip_sync(take, name):
    moved, talking = apply_emotions(take, [EmotionCue(name)]), lips.talking(take)
    assert moved.curves["relax"].min() > 0.5
    assert np.corrcoef(lips.gap(take)[talking], lips.gap(moved)[talking])[0, 1] > 0.97
    assert_lips_still_meet(take, moved)
    if name in MOODS:
        assert any(event.words == MOODS[name] and event.end - event.start > 7 for event in describe(moved))


def test_strength_scales_an_emotion_and_zero_changes_nothing(take):
    assert apply_emotions(STILL, [EmotionCue("angry", strength=0.4)]).curves["browDownLeft"] == pytest.approx(0.4)
    assert np.array_equal(apply_emotions(take, [EmotionCue("sad", strength=0)]).matrix(CURVES), take.matrix(CURVES))


def test_a_later_emotion_replaces_an_earlier_one_for_its_span(direct):
    sad = EmotionCue("sad", at=3, until=5)
    for moved in (direct(STILL, sad, EmotionCue("happy")), direct(apply_emotions(STILL, [EmotionCue("happy")]), sad)):
        smile, frown = moved.matrix(("mouthSmileLeft", "mouthFrownLeft"))[[25, 100, 175]].T
        assert smile == pytest.approx([0.7, 0, 0.7], abs=0.01)
        assert frown == pytest.approx([0, 1, 0], abs=0.01)
        assert np.abs(np.diff(moved.matrix(SHAPES), axis=0)).max() < 0.2


@pytest.mark.parametrize("name", GESTURES)
@pytest.mark.parametrize("until", [None, 3.05, 6])
def test_a_gesture_is_local_and_keeps_the_lips_meeting(take, direct, name, until):
    cue = GestureCue(name, at=3, until=until)
    moved = direct(take, cue)
    assert np.abs(moved.matrix(CURVES) - take.matrix(CURVES)).max() > 0.1
    assert_untouched_away_from(take, moved, [(3, until or 3 + seconds_of(cue))])
    assert_lips_still_meet(take, moved)


@pytest.mark.weights
def test_eyes_hold_the_camera_unless_the_cue_is_a_look(direct):
    for cue in (GestureCue("shake", at=2), KeyCue({"headYaw": 10}, at=2)):
        moved = direct(STILL, cue)
        assert np.abs(moved.curves["headYaw"]).max() > 5
        assert np.abs(gaze_deg(moved)).max() < 1.5
    assert gaze_deg(direct(STILL, GestureCue("look left", at=2)))[70] > 20
    assert gaze_deg(direct(STILL, KeyCue({"headYaw": 10, "eyeLookOutLeft": 0.5}, at=2)))[50] == pytest.approx(26)


def test_a_gesture_that_the_end_cuts_short_gets_a_notice():
    notices = []
    apply_cues(STILL, [GestureCue("sigh", at=7.9)], sampler=None, seed=0, notices=notices)
    assert len(notices) == 1 and "sigh at 7.9 s" in notices[0]


@settings(max_examples=15)
@given(
    fps=st.sampled_from([1, 12, 25, "30000/1001", 60]),
    names=st.lists(st.sampled_from(POSE) | st.sampled_from(CURVES), min_size=1, max_size=3, unique=True),
    keys=st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1)), min_size=1, max_size=4),
)
def test_a_take_passes_through_its_keys_and_is_unchanged_further_away(take, direct, fps, names, keys):
    take = take.resample(fps)
    scale = np.array([15 if name in POSE[:3] else 1 for name in names])
    rows = {round(place * (take.frames - 1)): value * scale for place, value in keys}
    cues = [KeyCue(dict(zip(names, row, strict=True)), at=float(frame / take.fps)) for frame, row in rows.items()]
    moved = direct(take, *cues)
    assert moved.matrix(names)[list(rows)] == pytest.approx(np.array(list(rows.values())), abs=1e-4)
    assert_untouched_away_from(take, moved, [(cue.at, cue.at) for cue in cues])


def test_the_generator_fills_in_between_keys_without_a_jump(take, direct):
    cues = [KeyCue({"headYaw": yaw}, at=at) for at, yaw in ((0, 6), (3, -8), (4.2, 8), (take.seconds, -5))]
    first, again, other = (direct(take, *cues, seed=seed).curves["headYaw"] for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert np.abs(first - other).max() > 0.2
    for order in (1, 2):  # no faster and no more abrupt than the take is anyway
        assert np.abs(np.diff(first, order)).max() < 1.3 * np.abs(np.diff(take.curves["headYaw"], order)).max()


def test_a_key_holds_until_and_may_go_part_of_the_way(direct):
    curve = direct(STILL, KeyCue({"cheekPuff": 0.8}, at=2, until=4, strength=0.5)).curves["cheekPuff"]
    assert curve[50:101] == pytest.approx(0.4)


def test_keys_that_disagree_on_one_frame_are_refused(direct):
    with pytest.raises(InputError, match="same frame"):
        direct(STILL, KeyCue({"jawOpen": 0}, at=2), KeyCue({"jawOpen": 1}, at=2.01))


def test_an_idle_face_lives_with_its_lips_shut():
    motion = idle(60, fps=30)
    assert motion.frames == 1800
    assert not lips.gap(motion).any()
    assert 10 <= (np.diff((motion.curves["eyeBlinkLeft"] > 0.9).astype(int)) == 1).sum() <= 26
    assert np.ptp(motion.curves["breath"]) > 0.5
    assert 0.5 < motion.curves["headPitch"].std() < 2
    assert gaze_deg(motion).std() > 1
    assert np.array_equal(motion.matrix(CURVES), idle(60, fps=30).matrix(CURVES))
    assert not np.array_equal(motion.matrix(POSE), idle(60, fps=30, seed=1).matrix(POSE))
    assert idle(0.001).frames == 1


def as_rendered(motion):
    return np.column_stack([motion.matrix(CURVES[:-1]), relaxation(motion)])


@settings(max_examples=25, phases=[Phase.generate])
@given(
    start=st.integers(0, 100),
    frames=st.integers(1, 100),
    emotion=st.sampled_from([None, *EMOTIONS]),
    stored=st.sampled_from([None, "surprised"]),
)
def test_any_part_of_a_take_loops_through_the_avatars_one_frame_with_its_lip_sync(take, start, frames, emotion, stored):
    moved, defaults = styled(take, Options.parse(emotion=emotion)), Options.parse(emotion=stored)
    spoken = [(max(at - start / 25, 0), to - start / 25, name) for at, to, name in take.phonemes if to > start / 25]
    part = Motion(25, {name: curve[start : start + frames] for name, curve in moved.curves.items()}, spoken)
    loop, shared = looped(part, defaults), as_rendered(looped(idle(2, fps=30, seed=start), defaults))[0]
    assert loop.frames == frames and (as_rendered(loop)[[0, -1]] == shared).all()
    talking = lips.talking(part)[4:-4]  # an emotion's stretch, which fades, parts the lips by up to 0.006
    assert lips.gap(loop)[4:-4][talking] == pytest.approx(lips.gap(part)[4:-4][talking], abs=0.007)
    if not stored:
        assert (lips.gap(loop)[lips.gap(part) < lips.MEETING] < lips.MEETING + 0.002).all()
    if frames >= 50:
        assert np.abs(np.diff(loop.matrix(POSE)[[-2, -1, 0, 1]], axis=0)).max() < 0.15
        looping, own = (np.abs(np.diff(one.matrix(POSE), 2, axis=0)).max() for one in (loop, part))
        assert looping < own + 0.5


@pytest.mark.weights
def test_a_loop_keeps_its_middle_and_its_eye_contact_and_rests_in_the_avatars_emotion(direct):
    moved = direct(STILL, KeyCue({"headYaw": 10}, at=0, until=7.9), EmotionCue("angry"))
    loop = looped(moved)
    assert np.array_equal(loop.matrix(CURVES)[25:-25], moved.matrix(CURVES)[25:-25])
    assert np.abs(gaze_deg(loop)).max() < 1.5 and np.abs(np.diff(loop.matrix(SHAPES), axis=0)).max() < 0.07
    happy = Options.parse(emotion="happy")
    assert looped(styled(idle(3), happy), happy).curves["mouthSmileLeft"] == pytest.approx(0.7)


def test_all_loops_of_an_avatar_begin_and_end_on_the_same_pixels(model, avatar, speech):
    driver = Motion(25, {"headYaw": np.full(12, 9), "jawOpen": np.full(12, 0.4), "eyeBlinkLeft": np.ones(12)})
    takes = [
        model.animate(avatar, idle=0.6, loop=True),
        model.animate(avatar, speech, seed=3, emotion="sad", cues=[{"at": 0.5, "do": "look_left"}], fps=12, loop=True),
        model.animate(avatar, drive=driver, loop=True),
    ]
    clips = [list(model.frames(avatar, take, size=96)) for take in takes]
    for frames in clips:
        assert np.array_equal(frames[0], clips[0][0]) and np.array_equal(frames[-1], clips[0][0])
        assert not np.array_equal(frames[len(frames) // 2], frames[0])


@pytest.mark.parametrize("name", WORDS)
@pytest.mark.parametrize("fps", [25, 60])
def test_describe_names_a_gesture_at_its_time(direct, name, fps):
    silence, event = describe(direct(scale_head(idle(8, fps=fps), 0.3), GestureCue(name, at=3)))
    assert (silence.words, event.words) == ("is silent", WORDS[name])
    assert 2.8 <= event.start < event.end <= 3.2 + GESTURES[name].seconds


def test_describe_finds_only_speech_in_plain_talking(take):
    for motion in (take, Motion(take.fps, take.curves)):
        events = [event for event in describe(motion) if event.words not in ("raises the brows", "nods")]
        assert {event.words for event in events} <= {"speaks", "pauses"}
        assert sum(event.end - event.start for event in events if event.words == "speaks") > 6
    assert timeline_text(describe(Motion(25, {"jawOpen": [0]}))).endswith("0.00    0.04  is silent")


def test_a_frown_furrows_the_skin_between_the_brows_and_a_slight_one_does_not(avatar):
    neutral = Rig.load(weights.packaged() / "rig").neutral
    plane = FacePlane(avatar.points, neutral)
    creases, sources = Creases(plane, avatar.image, neutral), Grid(0, 0, 1, *avatar.image.shape[1::-1]).points()

    def darkening(strength):
        pixels = avatar.image.copy()
        creases.shade(pixels, transform(sources, plane.from_pixels), strength * np.isin(SHAPES, sided("browDown")))
        return avatar.image.mean(2) - pixels.mean(2)

    assert not darkening(0.25).any()
    change = darkening(1)
    x, y = plane.from_pixels @ [*np.unravel_index(change.argmax(), change.shape)[::-1], 1]
    assert change.max() > 15 and abs(x) < 0.2 and -0.4 < y < 0
