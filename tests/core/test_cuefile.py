import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.directing.cuefile import MAX_CUES, parse_cues, parse_emotion, read_cues
from talkinghead.core.directing.cues import EmotionCue, GestureCue, KeyCue, check_times

EXAMPLE = Path(__file__).parents[2] / "examples" / "cues.yaml"
ENTRIES = [
    {"at": 0, "until": 2.5, "emotion": "happy", "strength": 0.7},
    {"at": 1.2, "do": "nod"},
    {"at": 3.0, "pose": {"headYaw": 8, "browInnerUp": 0.6}},
    {"at": 4, "do": "wink"},
]
CUES = [
    EmotionCue("happy", until=2.5, strength=0.7),
    GestureCue("nod", at=1.2),
    KeyCue({"headYaw": 8, "browInnerUp": 0.6}, at=3),
    GestureCue("wink", at=4),
]


def test_yaml_json_and_python_give_the_same_cues():
    assert read_cues(EXAMPLE) == read_cues(ENTRIES) == read_cues({"cues": ENTRIES}) == read_cues(CUES) == CUES
    assert parse_cues(json.dumps({"cues": ENTRIES}, indent="\t")) == CUES
    assert parse_cues(json.dumps(ENTRIES, separators=(",", ":"))) == CUES
    assert read_cues([{"at": np.float32(4), "do": "wink"}]) == CUES[-1:]


def test_a_file_from_notepad_reads_the_same(tmp_path):
    (tmp_path / "cues.yaml").write_bytes(EXAMPLE.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert read_cues(tmp_path / "cues.yaml") == CUES


@pytest.mark.parametrize(
    "text",
    [
        "- {at: 1:30.5, do: look_left}",
        "- {at: 0:01:30.5, do: Look Left}",
        "- {at: 90,5, do: look-left}",
        "- {at: 90.5s, do: LOOKLEFT}",
        "- {at: 90500 ms, do: look_left, until: null}",
        "- {at: 9.05e1, do: look_left, strength: 100%}",
        "- {at: 090.5, do: \u201clook left\u201d}",
        "- {at:90.5,do:look_left}",
        '```json\n[\n// aside\n{"at": 90.5, "do": "look left."}]\n```',
        "Cues:\n\t- At:\t90,5\n\t  Do:\u00a0look_left\n",
        "---\n- {<<: &a {do: look_left}, at: 90.5}\n---\n",
    ],
)
def test_the_ways_that_people_type_a_cue_mean_the_same(text):
    assert parse_cues(text) == [GestureCue("look_left", at=90.5)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cues:\n- {at: 1, do: nod}\n- at: 2\n  do: nodd", "line 4: unknown gesture 'nodd'. Did you mean 'nod'"),
        ("- {at: 1, emotion: hapy}", "line 1: unknown emotion 'hapy'. Did you mean 'happy'"),
        ("- at: 1\n  pose:\n    headYaw: 1\n    browInerUp: 1", "line 4: unknown curve .* 'browInnerUp'"),
        ("- {at: 1, do: nod, strenght: 1}", "Did you mean 'strength'"),
        ("- {at: 1, do: happy}", "is an emotion"),
        ("- {at: 1, do: no}", "unknown gesture 'no'"),
        ("- {at: yes, do: nod}", "must be a time"),
        ("- {at: .nan, do: nod}", "must be a time"),
        ('[{"at": 1, "pose": {"headYaw": NaN}}]', "headYaw must be a number"),
        ("- {at: 1e999, do: nod}", "must be a number from 0"),
        ("- {at: -1, do: nod}", "must be a number from 0"),
        ("- {at: 1,500, do: nod}", "thousands or a decimal"),
        ("- {at: 2, until: 1, do: nod}", "later than"),
        ("- {at: 1, pose: {jawOpen: 40}}", "jawOpen must be a number from 0 to 1"),
        ("- {at: 1, pose: {eyeBlink: 1, eyeBlinkLeft: 0}}", "twice"),
        ("- at: 1\n  do: nod\n  at: 2", "line 3: 'at' is given twice"),
        ("- {at: 1, At: 2, do: nod}", "twice"),
        ("- {do: nod}", "no time"),
        ("- {at: 1}", "asks for nothing"),
        ("version: 2\nscenes: []", "version 2, newer"),
        ("", "no list of cues"),
        ("- {at: 1, do: nod}\n- {at: 2, do: nod\n- {at: 3, do: nod}", "line 2: not valid YAML"),
        ("- {at: 1, do: nod}\n---\n- {at: 2, do: nod}", "second document"),
        ("&a [*a]", "names nothing above"),
        ("- !!python/object/apply:os.getcwd []", "not a cue"),
        ("[" * 20 + "]" * 20, "nested more than"),
        pytest.param("[" * 100_000, "nest", id="deep"),
        pytest.param("- {at: 1, do: nod}\n" * (MAX_CUES + 1), "more than the limit", id="many"),
        pytest.param(
            "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "expands to more than",
            id="bomb",
        ),
    ],
)
def test_a_bad_cue_gets_one_line_that_names_the_fault(text, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse_cues(text)
    assert "\n" not in str(refusal.value)


def test_a_time_past_the_end_names_the_file_and_the_line():
    check_times(read_cues(EXAMPLE), 4)
    with pytest.raises(InputError, match=r"cues\.yaml: line 7: 4 s is past the end, at 3\.50 s"):
        check_times(read_cues(EXAMPLE), 3.5)


@given(st.lists(st.sampled_from([*"{}[],:-&*!|'\"#?\n\t 1.", "at", "do", "nod", "pose", "cues", "<<", ": ", "- "])))
def test_any_text_gives_cues_or_a_refusal(pieces):
    try:
        assert all(isinstance(cue, GestureCue) for cue in parse_cues("- {at: 1, do: nod}\n" + "".join(pieces)))
    except InputError as error:
        assert "\n" not in str(error)


def test_an_emotion_may_have_a_strength():
    assert parse_emotion(" Sad : 0,5") == EmotionCue("sad", strength=0.5)
    for bad in ("sad:2", "sad:nan", "sad:", "", "cross", 3):
        with pytest.raises(InputError):
            parse_emotion(bad)


def test_reading_cues_loads_no_slow_library():
    code = "import sys, talkinghead.core.directing.cuefile; print({'torch', 'cv2', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
