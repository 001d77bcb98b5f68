import pytest
import yaml

from talkinghead import InputError
from talkinghead.core.directing.anchors import check_direction, needs_words, placed, timed_direction
from talkinghead.core.directing.cuefile import parse_cues, read_cues
from talkinghead.core.directing.tags import parse_script, turns
from talkinghead.core.lexicon import read_lexicon
from talkinghead.core.words import Word
from talkinghead.motion.direct.wording.director import direction_cues

SAY = "[say Nuvéa=noo-VAY-ah]"
WORDS = [Word(n, n + 0.5, text) for n, text in enumerate(["It\u2019s", "FREE,", "freely", "free", "soap.", "今天免费"])]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (f"Try {SAY} now.", "Try Nuvéa now."),
        (f"{SAY} is good. Buy Nuvéa.", "Nuvéa is good. Buy Nuvéa."),
        (f"{SAY} [happy] Try Nuvéa.", "Try Nuvéa."),
        (f"Try Nuvéa {SAY}.", "Try Nuvéa."),
        (f"Hello.\n{SAY}\nBye.", "Hello. Bye."),
    ],
)
def test_a_say_tag_shows_its_word_once(text, shown):
    script = parse_script(text)
    assert (" ".join(script.words), script.sayings) == (shown, (("Nuvéa", "noo-VAY-ah"),))
    assert not script.paragraphs


def test_numbered_lines_take_turns_and_share_how_words_are_said():
    text = f"[1] Try {SAY}. [nod]\nIt is new.\n\n [2]: Nuvéa?\r\n[1] Yes."
    scripts = [(face, parse_script(part)) for face, part in turns(text)]
    assert [(face, len(script.words), len(script.sayings)) for face, script in scripts] == [
        *((1, 5, 1), (2, 1, 1), (1, 1, 0))
    ]
    assert parse_script(text).faces == (1, 2, 1) and turns("Hello [[1]]") == []


@pytest.mark.parametrize(
    ("text", "message"),
    [("Hi\n[1] Yes", "nobody says"), ("[1] Hi\n[2]", "no words"), ("[say a]", "needs"), ("[say a=b][say a=c]", "two")],
)
def test_bad_turns_and_sayings_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_script(text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Ours\nNuvéa = noo-VAY-ah\n\n#ad=advert", "utf-8"),
        ("Nuve\u0301a\tnoo-VAY-ah\r\n#ad\tadvert\r\n", "utf-16"),
        ('"Nuvéa","noo-VAY-ah",\n#ad,advert,\n,,\n', "utf-8-sig"),
        ('{"Nuvéa": "noo-VAY-ah", "#ad": "advert"}', "utf-8"),
    ],
)
def test_a_lexicon_is_read_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "words").write_bytes(text.encode(encoding))
    assert read_lexicon(tmp_path / "words") == {"Nuvéa": "noo-VAY-ah", "#ad": "advert"}


@pytest.mark.parametrize(("text", "message"), [("a=b\nc", "line 2"), ("a=b\na=c", "twice"), ('{"a": 1}', "be text")])
def test_a_bad_lexicon_is_refused(tmp_path, text, message):
    (tmp_path / "words").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=message):
        read_lexicon(tmp_path / "words")


def test_a_cue_sits_on_each_saying_of_its_word():
    text = '- {on: "free", do: nod}\n- {on: free soap, do: wink}\n- {on: 免费, emotion: sad}\n- {on: it\'s, do: sigh}'
    cues = parse_cues(text)
    assert cues == read_cues(yaml.safe_load(text)) == parse_cues("\n".join(map(str, cues)))
    assert needs_words(cues, None) and not needs_words(placed(cues, WORDS), "nod at 2s")
    assert [(cue.name, cue.at) for cue in placed(cues, WORDS)] == [
        *(("nod", 1), ("nod", 3), ("wink", 3), ("sad", 5.25), ("sigh", 0))
    ]


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        ('nod on "free"', [("nod", 1, None), ("nod", 3, None)]),
        ("wink on the second “free”, and nod on the word freely", [("nod", 2, None), ("wink", 3, None)]),
        ("smile from 'freely' to 'soap'", [("smile", 2, 4)]),
        ('sigh after "soap"', [("sigh", 4.4, None)]),
    ],
)
def test_a_direction_sits_on_a_word(direction, expected):
    check_direction(direction)
    assert needs_words([], direction)
    assert [(c.name, c.at, c.until) for c in direction_cues(timed_direction(direction, WORDS), 9, [])] == expected


def test_a_word_that_is_not_said_is_refused():
    with pytest.raises(InputError, match=r"line 1: 'soup' is not among the words\. Did you mean 'soap'"):
        placed(parse_cues("- {on: soup, do: nod}"), WORDS)
    with pytest.raises(InputError, match="no third"):
        timed_direction('nod on the third "free"', WORDS)
    with pytest.raises(InputError, match="no speech"):
        timed_direction('nod on "free"', None)
    with pytest.raises(InputError, match="Keep one"):
        parse_cues("- {on: soap, at: 1, do: nod}")
