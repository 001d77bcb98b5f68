"""Streams in Python."""

import itertools
import math
from collections import deque
from fractions import Fraction

import numpy as np
import pytest
import soxr
from helpers import LINE, decode_sound
from hypothesis import given, settings
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.directing.cues import GestureCue
from talkinghead.core.take.curves import CURVES, POSE
from talkinghead.motion.lip_state import gap
from talkinghead.motion.live.ear import AHEAD

RATE = 16_000


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def take(frames, fps=25):
    return Motion(fps, {name: np.array([frame[name] for frame in frames]) for name in CURVES})


def performed(model, *steps, **options):
    """A step is sound to feed, or else a cue, or None to interrupt."""
    stream, frames = model.stream(None, **options), []
    for step in steps:
        if isinstance(step, np.ndarray | bytes):
            frames += stream.feed(step)
        else:
            stream.interrupt() if step is None else stream.cue(step)
    return take(frames + stream.close(), stream.fps)


@pytest.fixture(scope="module")
def line():
    return decode_sound(LINE)[: 3 * RATE]


@pytest.fixture(scope="module")
def spoken(model, line):
    return performed(model, line)


@pytest.fixture(scope="module")
def still(model):
    return performed(model, silence(3))


def test_live_lips_follow_the_offline_ones_without_lag(model, line, spoken):
    live, offline = gap(spoken), gap(model.animate(None, (RATE, line)))
    earlier, same, later = (np.corrcoef(np.roll(live, shift), offline)[0, 1] for shift in (-1, 0, 1))
    assert same > max(earlier, later, 0.85)
    assert live.max() == pytest.approx(offline.max(), rel=0.3)


@settings(max_examples=8)
@given(st.sampled_from([16_000, 44_100, 8_001]), st.lists(st.integers(0, 9000), min_size=1, max_size=12))
def test_the_size_of_chunks_changes_nothing(model, line, rate, sizes):
    sound = soxr.resample(line[4000:14_000], RATE, rate)
    whole = performed(model, "[nod]", sound, rate=rate, fps=30)
    chunked = performed(model, "[nod]", *np.split(sound, np.cumsum(sizes)), rate=rate, fps=30)
    assert whole.frames == math.ceil(Fraction(len(sound) * 30, rate))
    assert np.array_equal(whole.matrix(CURVES), chunked.matrix(CURVES))


@pytest.mark.parametrize(
    ("rate", "fps"), [(16_000, 25), (44_100, 60), (8_000, "30000/1001"), (11_027, 24), (48_000, 1)]
)
def test_each_frame_is_out_within_240_ms_of_its_sound(model, rate, fps):
    stream, fed, out = model.stream(None, rate, fps=fps), 0, 0
    for frame in range(math.ceil(1.1 * stream.fps)):
        allowed = math.floor((frame / stream.fps + Fraction(24, 100)) * rate)
        out += len(stream.feed(np.zeros(allowed - fed, np.int16)))
        fed = allowed
        assert frame < out <= fed * stream.fps / rate + 1


@pytest.mark.parametrize(
    ("rate", "convert"),
    [
        (48_000, lambda sound: (np.column_stack([0 * sound, sound]) * 30_000).astype(np.int16)),
        (22_050, lambda sound: (sound * 30_000).astype("<i2").tobytes()),
        (16_000, lambda sound: sound.astype(np.float64) / 30),
    ],
)
def test_the_format_and_level_of_the_sound_hardly_matter(model, line, spoken, rate, convert):
    other = performed(model, convert(soxr.resample(line[: 2 * RATE], RATE, rate)), rate=rate)
    assert np.corrcoef(gap(other)[:40], gap(spoken)[:40])[0, 1] > 0.97


def test_silence_idles_with_shut_lips(model):
    idle = performed(model, silence(11))
    assert not gap(idle).any()
    assert 2 <= (idle.curves["eyeBlinkLeft"] == 1).sum() <= 9
    assert np.ptp(idle.curves["breath"][100:]) > 0.5
    turns = idle.matrix(POSE[:3])
    assert 0.2 < turns.std(0).mean() < 3
    assert np.abs(np.diff(turns, axis=0)).max() < 0.6


def held(value, seen):
    """The numbers and entries that can be reached from a value, but for the model's own."""
    if id(value) in seen:
        return 0
    seen.add(id(value))
    if isinstance(value, np.ndarray) or hasattr(value, "numel"):
        return math.prod(value.shape) + held(getattr(value, "base", None), seen)
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple | deque | set):
        return len(value) + sum(held(item, seen) for item in value)
    streams = ("talkinghead.pipeline.live", "talkinghead.motion.live", "talkinghead.motion.reflexes")
    return held(vars(value), seen) if type(value).__module__.startswith(streams) else 0


def test_what_a_stream_holds_stops_growing(model, line):
    stream, sizes = model.stream(None), []
    for turn in range(5):
        stream.cue([{"do": "nod"}, {"emotion": ("happy", "sad")[turn % 2]}, {"pose": {"headYaw": 5}}])
        stream.feed(np.concatenate([line[:5120], silence(2.88)]))
        sizes.append(held(stream, set()))
    assert sizes[-1] == pytest.approx(sizes[-2], abs=10) and sizes[-1] > RATE


def test_the_seed_and_the_scales_reach_the_motion(model, line, spoken):
    sound, frames = line[: RATE + 4480], slice(25)
    other = performed(model, sound, seed=1, lips=0.5)
    assert gap(other)[frames] == pytest.approx(gap(spoken)[frames] / 2, abs=1e-5)
    assert np.abs(other.matrix(POSE)[frames] - spoken.matrix(POSE)[frames]).max() > 0.2
    frozen = performed(model, silence(5.5), head=0, blink=0, emotion="happy")
    assert not frozen.matrix((*POSE, "eyeBlinkLeft")).any()
    assert frozen.curves["mouthSmileLeft"].min() > 0.6


@pytest.mark.parametrize(
    "cue", ["[nod]", "nod", {"do": "nod"}, [GestureCue("nod")], {"cues": [{"at": 0, "do": "nod"}]}]
)
def test_a_cue_plays_from_the_end_of_the_sound_so_far(model, still, cue):
    added = performed(model, silence(0.6), cue, silence(1.4)).curves["headPitch"] - still.curves["headPitch"][:50]
    assert not added[:15].any() and not added[41:].any()
    assert added.argmax() == pytest.approx(15 + 7, abs=1) and added.max() > 4
    assert np.abs(np.diff(added, 2)).max() < 3  # one nod, and not pieces of several


def test_emotions_take_turns_smoothly(model):
    smile = performed(model, silence(0.5), "[happy] [pause 2s] [sad 0.4s]", silence(4)).curves["mouthSmileLeft"]
    assert smile[0] == 0 and smile[25:50].min() > 0.65 and smile[67] < 0.3 and smile[-1] > 0.65
    assert np.abs(np.diff(smile)).max() < 0.15


def test_a_pose_is_reached_held_and_left(model, still):
    yaw = performed(model, {"at": 1, "until": 1.6, "pose": {"headYaw": 12}}, silence(3)).curves["headYaw"]
    assert yaw[25:41] == pytest.approx(12)
    assert yaw[60:] == pytest.approx(still.curves["headYaw"][60:])


def test_an_interruption_shuts_the_lips_and_ends_all_cues_but_the_emotion(model, line, spoken):
    cut = max(range(20, 60, 4), key=lambda frame: gap(spoken)[frame : frame + 6].mean())
    cues = "[neutral] [raise_brows 10s] [pause 2.8s] [angry]"
    steps = cues, line[: (cut + AHEAD - 1) * 640], None, silence(3.2 - cut / 25)
    stopped = performed(model, *steps)
    assert gap(stopped)[cut + 2 : cut + 6].mean() < 0.6 * gap(spoken)[cut + 2 : cut + 6].mean()
    assert not gap(stopped)[cut + 8 :].any()
    brows = stopped.curves["browOuterUpLeft"]
    assert brows[cut] > 0.6 and brows[cut + 8 :].max() < 0.5
    assert stopped.curves["browDownLeft"].max() < 0.4 and stopped.curves["relax"][-1] == pytest.approx(1)


def test_frames_are_the_curves_drawn_as_the_options_ask(model, avatar, line):
    options = {"size": 128, "aspect": "2:1", "fit": "pad", "background": "transparent", "alpha": True}
    stream, curves = model.stream(avatar, **options), model.stream(avatar, curves=True, watermark="AI", **options)
    frames, values = (each.feed(line[4000:16_000]) + each.close() for each in (stream, curves))
    assert len(frames) == 19 and frames[0].shape == (64, 128, 4) and frames[0].dtype == np.uint8
    assert frames[0][0, 0, 3] == 0
    assert all(np.any(one != other) for one, other in itertools.pairwise(frames))
    again = model.stream(avatar, **options)  # hair trails behind the frames that were drawn before
    assert np.array_equal([again.draw(each) for each in values[:10]], frames[:10])
    assert np.any(curves.draw(values[9]) != frames[9])


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        (lambda stream: stream.feed(np.zeros((2, 500))), "shape"),
        (lambda stream: stream.feed(np.array([np.nan])), "NaN"),
        (lambda stream: stream.feed("line.wav"), "shape"),
        (lambda stream: stream.feed(b"\0"), "middle of a sample"),
        (lambda stream: stream.cue("[nodd]"), "nod"),
        (lambda stream: stream.cue("[nod] and smile"), "not both"),
        (lambda stream: stream.cue(None), "not a cue"),
        (lambda stream: stream.cue({"do": "nod", "until": 100}), "60 s"),
        (lambda stream: stream.cue("[nod]" * 9), "at once"),
        (lambda stream: stream.cue([{"at": 9, "emotion": "sad"}] * 1001), "waiting"),
        (lambda stream: stream.draw({}), "no face"),
    ],
)
def test_bad_input_is_refused_and_leaves_the_stream_as_it_was(model, still, act, cause):
    stream = model.stream(None)
    with pytest.raises(InputError, match=cause):
        act(stream)
    assert np.array_equal(take(stream.feed(silence(0.3))).matrix(CURVES), still.matrix(CURVES)[:4])


def test_a_closed_stream_takes_no_more(model):
    stream = model.stream(None)
    assert stream.close() == stream.close() == []
    with pytest.raises(InputError, match="closed"):
        stream.feed(silence(1))
