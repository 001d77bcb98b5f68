"""Pages have no flags, so their messages name none."""

import ast
import re

import pytest
from helpers import ROOT

from talkinghead.apps.server.wording import without_flags


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("A crop cuts it. Use --fit pad, or another shape.", "A crop cuts it. Set Fit, or another shape."),
        ("Only English. Write it in English, or use --cues.", "Only English. Write it in English."),
        ("Offline. Connect once, or name them, or use --cues.", "Offline. Connect once, or name them."),
        ("No speech. Give --audio or --text.", "No speech."),
        ("face.png: found 2. Choose another with --face.", "face.png: found 2."),
        ("direction: 'Go. Use --cues now' matches nothing.", "direction: 'Go. Use --cues now' matches nothing."),
    ],
)
def test_advice_is_reworded_or_left_out_and_the_visitors_words_stay(message, expected):
    assert without_flags(message, {"Use --fit pad": "Set Fit"}) == expected


def test_no_message_of_the_engine_keeps_a_flag():
    sources = [path for path in (ROOT / "talkinghead").rglob("*.py") if not {"apps", "training"} & set(path.parts)]
    texts = [text for path in sources if " --" in (text := path.read_text(encoding="utf-8"))]
    strings = [node.value for text in texts for node in ast.walk(ast.parse(text)) if isinstance(node, ast.Constant)]
    messages = [text for text in strings if isinstance(text, str) and re.search(r" --[a-z].*\.$", text)]
    assert len(messages) > 10
    assert [text for text in messages if re.search(" --[a-z]", without_flags(text, {}))] == []
