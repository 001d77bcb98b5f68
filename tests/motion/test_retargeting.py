"""From made-up meshes to curves, so that the truth is known exactly."""

from fractions import Fraction
from operator import attrgetter

import numpy as np
import pytest

from talkinghead import Motion
from talkinghead.core.models import weights
from talkinghead.core.take.curves import POSE, SHAPES
from talkinghead.face import landmarks as lm
from talkinghead.face.geometry import NECK, TURN_SEEN, Placement, from_attitude, lip_gap
from talkinghead.face.rig import Rig, sides
from talkinghead.motion.transfer.trace import KEPT, SKIN, Trace
from talkinghead.motion.transfer.video import PITCH_FOR_GAP, traced_motion

RIG = Rig.load(weights.packaged() / "rig")
HELD = np.pad(np.ones(8), (20, 12))


def filmed(curves, *, rate=25, face=RIG.neutral, posture=(0, 0, 0), seen=None, person=0):
    take = Motion(
        rate, {side: curve for name, curve in curves.items() for side in ([name] if name in POSE else sides(name))}
    )
    heads, pose = face + np.tensordot(take.matrix(SHAPES), RIG.shapes, 1), take.matrix(POSE)
    # With the tracker's errors in the turn that it reports.
    read = pose[:, :3] * TURN_SEEN - np.outer(lip_gap(heads), (PITCH_FOR_GAP, 0, 0))
    true, turns = (from_attitude(posture + angles) for angles in (pose[:, :3], read))
    place = Placement(turns, np.full(take.frames, 100.0), 100 * (pose[:, 3:] - true @ NECK) + 300)
    seen = np.ones(take.frames, bool) if seen is None else seen
    place = Placement(place.rotation[seen], place.scale[seen], place.shift[seen])
    offsets = (heads - RIG.neutral)[seen][:, KEPT].astype(np.float16)
    skin = np.random.default_rng(person).integers(70, 180, (len(SKIN), 3))
    colours = (skin + np.random.default_rng(9).normal(0, 2, (seen.sum(), *skin.shape))).astype(np.uint8)
    return Trace(np.arange(take.frames) / rate, seen, place, offsets, colours)


def traced(curves, **how):
    return traced_motion(filmed(curves, **how), RIG, Fraction(25))


def joined(*shots):
    def field(name):
        return np.concatenate([attrgetter(name)(shot) for shot in shots])

    place = Placement(*(field(f"placement.{name}") for name in ("rotation", "scale", "shift")))
    return Trace(np.arange(len(field("seen"))) / 25, field("seen"), place, field("offsets"), field("colours"))


def other_face(seed):
    """Wider or narrower, longer or shorter, and with mouth, brows and lids set differently."""
    rng = np.random.default_rng(seed)
    face = RIG.neutral * rng.uniform(0.9, 1.1, 3) + rng.uniform(-0.3, 0.2) * RIG.shape("mouthSmile")
    face[lm.LIPS, 1] += rng.uniform(-0.04, 0.04)
    return face + rng.uniform(-1, 1) * RIG.shape("browOuterUp") + rng.uniform(0, 0.3) * RIG.shape("eyeBlink")


@pytest.mark.parametrize(
    "name",
    ["jawOpen", "mouthPucker", "mouthSmile", "mouthSmileLeft", "mouthFrown", "mouthRight", "browInnerUp", "browDown",
     "browOuterUp", "eyeSquint"],
)  # fmt: skip
def test_a_shape_comes_back_under_its_own_name_on_any_face(name):
    for seed in range(3):
        values = dict(zip(SHAPES, traced({name: 0.5 * HELD}, face=other_face(seed)).matrix(SHAPES).T, strict=True))
        for side in sides(name):
            assert values.pop(side)[24] == pytest.approx(0.5, abs=0.2)
        assert {other for other, curve in values.items() if curve[24] > 0.15} == set()
        assert max(curve[:12].max() for curve in values.values()) == 0


def test_gaze_keeps_its_direction():
    curves = traced({"eyeLookOutLeft": 0.5 * HELD, "eyeLookInRight": 0.5 * HELD, "eyeLookUp": 0.3 * HELD}).curves
    looks = {name: round(float(curve[24]), 1) for name, curve in curves.items() if "Look" in name and curve[24]}
    assert looks == {"eyeLookOutLeft": 0.5, "eyeLookInRight": 0.5, "eyeLookUpLeft": 0.3, "eyeLookUpRight": 0.3}


def test_the_lip_gap_is_absolute_for_someone_who_never_shuts_their_mouth():
    jaw = 0.2 + 0.3 * HELD
    gaps = traced({"jawOpen": jaw}).matrix(SHAPES) @ lip_gap(RIG.shapes)
    assert gaps == pytest.approx(jaw * lip_gap(RIG.shape("jawOpen")), abs=0.006)


def test_a_smile_that_seldom_fades_is_not_taken_for_the_shape_of_the_face():
    assert traced({"mouthSmile": 0.8 * (1 - HELD)}).curves["mouthSmileLeft"][[5, 24]] == pytest.approx(
        [0.8, 0], abs=0.1
    )


def test_a_closure_and_a_blink_of_one_frame_survive_another_rate():
    moment = np.arange(60) == 27  # halfway between two frames at 25 fps
    motion = traced({"jawOpen": 0.3 * ~moment, "eyeBlink": 0.55 * moment}, rate=30)
    assert (motion.matrix(SHAPES) @ lip_gap(RIG.shapes)).min() < 0.001
    assert motion.curves["eyeBlinkLeft"].max() == 1


def test_the_pose_is_about_the_drivers_own_and_loses_its_jitter_without_lag():
    nod = 5 * np.sin(np.arange(100) * 2 * np.pi / 20)
    shaky = nod + np.random.default_rng(0).normal(0, 0.3, 100)
    pose = traced({"headPitch": shaky, "headX": 0.01 * nod}, posture=(10, -25, 15)).matrix(POSE)
    assert np.std(pose[:, 0] - nod) < 0.8 * np.std(shaky - nod)
    assert np.abs(pose[:, 1:3]).max() < 0.2
    assert np.abs(pose[5:-5, 3] - 0.01 * nod[5:-5]).max() < 0.015


def test_each_person_is_measured_from_their_own_rest_in_all_their_shots():
    still, turned = {"jawOpen": 0 * HELD}, {"headYaw": np.full(15, 8)}
    other = filmed(still, face=other_face(1), posture=(9, -14, 6), person=1)
    motion = traced_motion(joined(filmed(still), other, filmed(turned)), RIG, Fraction(25))
    assert motion.matrix(SHAPES).max() < 0.02 and np.abs(motion.matrix(POSE)[:76]).max() < 0.05
    assert motion.curves["headYaw"][84:] == pytest.approx(8, abs=0.1)


def test_neither_a_change_of_light_nor_a_passing_hand_is_another_person():
    trace, other = filmed({"jawOpen": np.zeros(100)}), filmed({"jawOpen": np.zeros(100)}, person=1)
    trace.colours[:] = trace.colours + np.linspace(0, 0.6, 100)[:, None, None] * (
        other.colours - trace.colours.astype(int)
    )
    trace.colours[20:25] = other.colours[20:25] // 2
    trace.colours[80:] = trace.colours[80:] * 1.3
    assert len(trace.people()) == 1


def test_a_long_gap_rests_and_blinks_without_a_jump():
    seen = ~np.pad(np.ones(100, bool), 30)
    motion = traced({"jawOpen": np.full(160, 0.3), "headYaw": np.linspace(-8, 8, 160)}, seen=seen)
    assert not motion.curves["jawOpen"][45:115].any() and motion.curves["eyeBlinkLeft"][45:125].max() > 0.9
    assert np.abs(np.diff(motion.matrix(("jawOpen", "headYaw")), axis=0) / (0.06, 1)).max() < 1
