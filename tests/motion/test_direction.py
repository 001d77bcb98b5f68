import itertools
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue
from talkinghead.core.directing.emotions import EMOTIONS
from talkinghead.core.directing.gestures import GESTURES
from talkinghead.motion.direct.apply import apply_cues
from talkinghead.motion.direct.wording.director import SMILES, direction_cues

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


def cues(text, seconds=10):
    return direction_cues(text, seconds, [])


def acts(text, seconds=10):
    return [(cue.name, cue.at, cue.until) for cue in cues(text, seconds) if not isinstance(cue, KeyCue)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("smile warmly, nod at 2s, then look away", [("smile", 0, None), ("nod", 2, None), ("look_away", 3, None)]),
        ("after two and a half seconds, nod", [("nod", 2.5, None)]),
        ("frown from 1 to 3 s", [("frown", 1, 3)]),
        ("smile for 2 seconds at 0:04", [("smile", 4, 6)]),
        ("nod at the end", [("nod", 10 - GESTURES["nod"].seconds, None)]),
        ("wink halfway", [("wink", 5, None)]),
        ("sad throughout", [("sad", 0, 10)]),
        ("happy, then sad", [("happy", 0, None), ("sad", 5, None)]),
        ("nod at 2s, 4s and 6s", [("nod", 2, None), ("nod", 4, None), ("nod", 6, None)]),
        ("nod twice from 2 to 6s", [("nod", 2, None), ("nod", 4, None)]),
        ("nod while smiling at 3s", [("nod", 3, None), ("smile", 3, None)]),
        ("smile, stop smiling at 3s", [("smile", 0, 3)]),
        ("never stop smiling", [("smile", 0, 10)]),
        ("nod without smiling", [("nod", 0, None)]),
        ("shake your head no", [("shake", 0, None)]),
        ("wink and nod at 3s", [("wink", 3, None), ("nod", 3, None)]),
        ("be cheerful and upbeat", [("happy", 0, None)]),
        ("smile at 2s, not at 5s", [("smile", 2, None)]),
        ("close your eyes at 2s and open them at 4s", [("close_eyes", 2, 4)]),
    ],
)
def test_words_for_time_place_the_cues(text, expected):
    assert acts(text) == expected


def test_every_gesture_and_emotion_can_be_asked_for_by_name():
    for name in (*GESTURES, *EMOTIONS):
        assert [cue.name for cue in cues(name)] == [name]


def test_paraphrases_are_understood():
    found = cues("roar with laughter, then you are irate")
    assert [(type(cue), cue.name) for cue in found] == [(GestureCue, "laugh"), (EmotionCue, "angry")]


@pytest.mark.parametrize("way", ["left", "right", "up", "down"])
def test_the_words_choose_the_side(way):
    assert acts(f"shift your gaze {way}")[0][0] == f"look_{way}"


def test_screen_left_is_the_characters_right():
    assert acts("look screen left")[0][0] == "look_right"


def test_adverbs_set_the_strength():
    assert cues("slightly sad")[0].strength < cues("sad")[0].strength < cues("very sad")[0].strength


def test_no_negation_smiles():
    forms = [
        "don't {}", "DON\u2019T {}", "dont {}", "do not {}", "never {}", "never, ever {}", "try not to {}",
        "no {}", "don't nod or {}", "don't nod, wink or {}", "neither nod nor {}", "nod but don't {}",
        "hold back a {}", "anything but a {}", "a {} is not allowed", "{}? no", "lose the {}", "frown rather than {}",
        "too sad to {}", "{} less", "nod with no {}", "without a {}", "don't nod and {}",
    ]  # fmt: skip
    texts = [form.format(word) for form, word in itertools.product(forms, ("smile", "grin"))]
    for text in [*texts, "no smiling", "unsmiling", "stop smiling at 3s", "smileless", "don't look happy"]:
        assert not SMILES & {name for name, _, _ in acts(text)}, text
        assert any(isinstance(cue, KeyCue) and cue.pose.get("relax") for cue in cues(text)), text


def test_a_negation_takes_away_a_smile_that_the_take_has():
    smiling = Motion(25, {"mouthSmileLeft": np.full(100, 0.7), "mouthSmileRight": np.full(100, 0.7)})
    directed = apply_cues(smiling, cues("stop smiling at 2s", 4), sampler=None, seed=0, notices=[])
    assert directed.curves["mouthSmileLeft"][:20].min() > 0.65
    assert directed.curves["mouthSmileLeft"][50:].max() < 0.05


def test_a_hold_makes_way_for_a_gesture_that_needs_its_curves():
    before, wink, after = cues("don't blink, wink at 4s")
    assert before.at == 0 < before.until < wink.at
    assert wink.at + GESTURES["wink"].seconds < after.at < after.until == 10


def test_gestures_in_a_row_are_hurried_into_a_short_take():
    found = acts("nod, then wink, then look away", 2)
    assert [name for name, _, _ in found] == ["nod", "wink", "look_away"]
    assert found[-1][2] <= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("do a cartwheel", "matches no gesture or emotion. The nearest are"),
        ("nod, then order a pizza", "'order a pizza' matches no"),
        ("nod at 12s", "ends at 10.00 s"),
        ("smile at 9s for 3 seconds", "ends at 10.00 s"),
        ("frown from 3 to 1 s", "end later than it starts"),
        ("nod at -2s", "cannot read the number"),
        ("be happy at 2s but don't smile", "ruled out"),
        ("nod when I say hello", 'nod on "free"'),
        ("nod or wink", "Choose one"),
        ("  ", "nothing to do"),
        ("nod, " * 500, "longer than"),
    ],
)
def test_what_cannot_be_done_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        cues(text)


@pytest.mark.parametrize(
    "text",
    [
        'smile at "cierto"', "smile at 'happy'", "nod at thanks", "wink later", "talk, then smile", "smile 3s",
        "I could live with fewer smiles", "tired of smiling", "nice smile!", "is she smiling?", "don't hide your smile",
        "hold up the bottle", "turn down the volume", "shake the bottle", "move your head", "smile and speak slowly",
    ],
)  # fmt: skip
def test_a_direction_that_is_not_wholly_understood_is_refused(text):
    with pytest.raises(InputError, match="direction"):
        cues(text)


@given(
    st.sampled_from([*GESTURES, *EMOTIONS]),
    st.sampled_from(["{} the {}", "{} at {}", "{} on the {}", "{} in the {}", "{} after {}", "{}, {}", "{1} {0}"]),
    st.text("bcdkqxz", min_size=3, max_size=8),
)
def test_no_unknown_word_is_passed_over(name, form, word):
    with pytest.raises(InputError):
        cues(form.format(name.replace("_", " "), word))


def test_at_most_one_in_sixty_of_the_listed_directions_gives_a_wrong_action():
    judge = runpy.run_path(BENCHMARKS / "directions.py")["judge"]
    rows = (BENCHMARKS / "directions_development.tsv").read_text(encoding="utf-8").splitlines()[1:]
    verdicts = Counter(judge(*row.split("\t"))[0] for row in rows)
    assert verdicts["wrong"] <= len(rows) / 60
    assert verdicts["right"] >= 0.95 * len(rows)


PARTS = (
    "nod|smile|sad|look left|blink|don't|stop|then|and|or|,|.|while|after|but|at 2s|for 3s|twice|at the end|until 1s"
)
PARTS += "|throughout|every 2s|from 1 to 4s|slightly|halfway|1 second later|for 0.0001s|in the last 2s|up|like"


@given(st.lists(st.sampled_from(PARTS.split("|")), max_size=9), st.floats(0.04, 20))
def test_any_direction_is_refused_or_lies_within_the_take(parts, seconds):
    try:
        found = cues(" ".join(parts), seconds)
    except InputError as error:
        assert "direction" in str(error)
        return
    assert all(0 <= cue.at < seconds and (cue.until or 0) <= seconds for cue in found)
