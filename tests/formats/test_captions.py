"""Where captions break, and the files that hold them."""

import json
import re
from itertools import pairwise

import numpy as np
import pytest
from helpers import ffmpeg
from hypothesis import given
from hypothesis import strategies as st

from talkinghead.core.captions import Room, captions_of
from talkinghead.core.words import Word
from talkinghead.formats import ass, srt, vtt, word_times

TALK = [Word(0, 0.5, "Tea", 1), Word(0.5, 1, "<now>?", 1), Word(1.25, 2, "R&D!", 2)]


def broken(words, width):
    return [text for caption in captions_of(words, 9, Room(width, lines=1, seconds=9)) for text in caption.texts]


@pytest.mark.parametrize(
    ("marked", "width"),
    [
        ("今日は|新しい|iPhoneの|ケースを|「20%オフ」で|ご紹介します。|ぜひ|どうぞ。🎉", 16),
        ("今天|我们|来|介绍|一款|产品、|价格|非常|优惠。", 8),
        ("วัน|นี้|เรา|มี|สินค้า|ใหม่|มา|แนะนำ|ให้|ทุก|คน", 7),
    ],
)
def test_text_without_spaces_breaks_between_its_words(marked, width):
    lines = broken([Word(0, 4, marked.replace("|", ""))], width)
    assert len(lines) > 3 and re.fullmatch(r"\|".join(r"\|?".join(line) for line in lines), marked)


def test_tokens_that_a_transcriber_split_are_joined_again_and_keep_their_times():
    tokens = [Word(n / 2, (n + 1) / 2, token) for n, token in enumerate(["今", "日は", "新", "しい", "ケ", "ースを"])]
    shown = captions_of(tokens, 3, Room(8, lines=1))
    assert [(caption.start, *caption.texts) for caption in shown] == [(0, "今日は"), (1, "新しい"), (2, "ケースを")]


def test_an_emoji_stays_with_the_sentence_before_it():
    assert broken([Word(n, n + 1, text) for n, text in enumerate(["Done!", "🎉", "Next"])], 42) == ["Done! 🎉", "Next"]


@given(st.lists(st.tuples(st.floats(0, 9), st.floats(0, 1), st.text("aあ字。่ก🎉 {\n"), st.sampled_from([1, 2]))))
def test_no_letter_is_lost_and_no_speaker_overlaps_themself(rows):
    words = sorted((Word(at, at + length, text, who) for at, length, text, who in rows), key=lambda word: word.start)
    shown = captions_of(words, 10, Room(10, squeeze=1.5))
    for speaker in (1, 2):
        own = [caption for caption in shown if caption.speaker == speaker]
        said = "".join(word.text for word in words if word.speaker == speaker)
        assert "".join("".join(text for caption in own for text in caption.texts).split()) == "".join(said.split())
        assert all(one.start <= one.end <= other.start for one, other in pairwise(own))


def test_webvtt_escapes_text_and_names_voices(tmp_path):
    vtt.write(path := tmp_path / "a.vtt", TALK, 2)
    assert "<v Speaker 2>R&amp;D!" in path.read_text("utf-8")
    read = ffmpeg("-i", path, "-f", "srt", "-").decode().split()
    assert " ".join(read) == "1 00:00:00,000 --> 00:00:01,000 Tea <now>? 2 00:00:01,250 --> 00:00:02,000 R&D!"


def test_subrip_names_each_new_speaker(tmp_path):
    srt.write(path := tmp_path / "a.srt", [*TALK, Word(2, 3, "Yes.", 2)], 3)
    assert [line[:11] for line in path.read_text("utf-8").split("\n")[2::4]] == ["[Speaker 1]", "[Speaker 2]", "Yes."]


def test_ass_times_each_word_and_names_its_speaker(tmp_path):
    ass.write(path := tmp_path / "a.ass", TALK, 2)
    assert re.findall("Dialogue: (.*?)\r?\n", ffmpeg("-i", path, "-f", "ass", "-").decode()) == [
        r"0,0:00:00.00,0:00:01.00,Speaker 1,Speaker 1,0,0,0,,{\k50}Tea {\k50}<now>?",
        r"0,0:00:01.25,0:00:02.00,Speaker 2,Speaker 2,0,0,0,,{\k75}R&D!",
    ]


def test_libass_shows_codes_as_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ink(text):
        ass.write(tmp_path / "a.ass", [Word(0, 0.5, text), Word(0.5, 1, "x")], 1)
        source = ["-f", "lavfi", "-i", "color=black:640x360", "-vf", "ass=a.ass", "-frames:v", 1]
        pixels = np.frombuffer(ffmpeg(*source, "-f", "rawvideo", "-pix_fmt", "gray", "-"), np.uint8)
        return np.nonzero(pixels.reshape(360, 640) > 99)

    (rows, columns), (_, alike) = ink(r"{\an8}a\Nb\h:'\\"), ink("{/an8}a/Nb/h:'//".replace("{", "(").replace("}", ")"))
    assert rows.min() > 310 and np.ptp(columns) >= np.ptp(alike) - 2


def test_word_times_keep_what_was_written(tmp_path):
    word_times.write(path := tmp_path / "a.words.json", [Word(0.1234, 0.5, '{\\an8}"é"'), TALK[2]])
    assert json.loads(path.read_text("utf-8"))["words"] == [
        {"word": '{\\an8}"é"', "start": 0.123, "end": 0.5},
        {"word": "R&D!", "start": 1.25, "end": 2, "speaker": 2},
    ]
