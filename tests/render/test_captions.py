"""Captions, marks and the thumbnail, over plain frames."""

import random
from fractions import Fraction

import numpy as np
import pytest
from lettering import write_font
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.core.captions import COLOURS
from talkinghead.core.options import Options
from talkinghead.core.words import Word
from talkinghead.media.provenance import SOURCE_TYPE
from talkinghead.pipeline.finishing import check_lettering, finished
from talkinghead.render.overlay import bidi, fonts
from talkinghead.render.overlay.captions import Captions
from talkinghead.render.overlay.layout import Box, Layout
from talkinghead.render.overlay.marks import Marks
from talkinghead.render.overlay.thumbnail import best_frame
from talkinghead.render.overlay.typeset import shaped

GREY, FPS, RED = 120, 25, (230, 20, 20)
TALL, WIDE = (270, 480), (480, 270)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The machine's only folder of fonts."""
    monkeypatch.setattr(fonts, "font_folders", lambda: [tmp_path])
    return tmp_path


def layout_of(size=WIDE, faces=((200, 20, 280, 120),)):
    return Layout(size, np.array([faces], float))


def spoken(text, seconds=0.4, start=0.0, speaker=None):
    starts = start + seconds * np.arange(len(text.split()))
    return [Word(at, at + seconds, word, speaker) for at, word in zip(starts, text.split(), strict=True)]


def burned(words, style="words", layout=None, count=FPS):
    layout = layout or layout_of()
    frame = np.full((*layout.size[::-1], 3), GREY, np.uint8)
    frames = list(Captions(words, style, layout, Fraction(FPS), count / FPS).over([frame] * count))
    assert (frame == GREY).all()
    return frames


def box_of(mask):
    rows, columns = np.nonzero(mask)
    return Box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1) if len(rows) else None


def ink(frame):
    return box_of((frame != GREY).any(2))


def coloured(frame, colour=COLOURS[0]):
    return box_of((np.abs(frame.astype(int) - colour) < 12).all(2))


def test_each_word_is_lit_from_the_frame_nearest_its_start():
    frames = burned([Word(0.21, 0.4, "one"), Word(0.43, 0.6, "two"), Word(0.73, 0.9, "six")], count=50)
    lit = [coloured(frame) for frame in frames]
    assert [n for n in range(1, 50) if lit[n] != lit[n - 1]] == [5, 11, 18, 30]
    assert lit[5].right < lit[11].left < lit[11].right < lit[18].left
    assert ink(frames[4]) is None and ink(frames[30]) is None


def test_plain_lines_stay_as_they_are():
    frames = burned(spoken("one two six"), "lines")
    assert np.array_equal(frames[0], frames[24]) and ink(frames[0]) and not coloured(frames[0])


@pytest.mark.parametrize("seed", range(12))
def test_captions_keep_off_the_face_and_the_marks_and_inside_the_safe_area(seed):
    draw = random.Random(seed)
    size = width, height = draw.choice([TALL, WIDE, (300, 300)])
    side = draw.uniform(0.15, 0.4) * min(size)
    left, top = draw.uniform(0, width - side), draw.uniform(0, height - side)
    layout = layout_of(size, [face := Box(left, top, left + side, top + side)])
    Marks(Options.parse(logo=np.full((20, 50, 4), 255, np.uint8), watermark="AI"), layout)
    words = spoken(f"See example.com/{'w' * 60} for all the wonderful things that we have, today.", 0.08)
    boxes = list(filter(None, map(ink, burned(words, draw.choice(["words", "lines"]), layout))))
    side, top, bottom = (0.12, 0.14, 0.78) if size == TALL else (0.05, 0.05, 0.94)
    assert len(boxes) > 15
    for box in boxes:
        assert box.left >= side * width - 1 and box.right <= (1 - side) * width + 1
        assert box.top >= top * height - 1 and box.bottom <= bottom * height + 1
        assert not any(box.overlap(busy) for busy in (face, *layout.taken))


def test_captions_move_only_where_a_cut_puts_the_face_in_their_way():
    faces = np.repeat([[(100, 0, 380, 150)], [(100, 150, 380, 270)], [(np.nan,) * 4]], 25, 0)
    frames = burned(spoken("One. Two. Six.", 1), layout=Layout(WIDE, faces), count=75)
    assert ink(frames[10]).top > 150 > ink(frames[35]).bottom and ink(frames[60]).top > 150


def test_a_face_that_leaves_no_room_gets_a_notice():
    [notice] = Captions(spoken("Hi"), "words", layout_of(WIDE, [(0, 0, *WIDE)]), Fraction(FPS), 1).notices
    assert "--zoom" in notice


@pytest.mark.parametrize("text", [r"{\an8}", r"C:\new\N", "\"a\":'b'", "<b>%{pts}"])
def test_markup_is_drawn_letter_for_letter(text):
    glyphs, width = shaped(text, fonts.Fonts(text))
    assert [glyph.number for glyph in glyphs] == [glyphs[0].font.get_nominal_glyph(ord(letter)) for letter in text]
    shown = coloured(burned(spoken(text), count=1)[0])
    assert shown.top > 200 and shown.width == pytest.approx(width * 0.068 * 270, abs=7)


@pytest.mark.parametrize("text", ["שלום לכם", "مرحبا بكم", "Nova חדשה"])
def test_right_to_left_words_light_up_from_the_right(text):
    frames = burned(spoken(f"{text}. שלום"))
    assert coloured(frames[0]).left > coloured(frames[12]).right


def test_arabic_letters_join():
    glyphs, _ = shaped("ببب", fonts.Fonts("ببب"), from_right=True)
    assert [glyph.font.get_glyph_name(glyph.number) for glyph in glyphs] == ["uniFE90", "uniFE92", "uniFE91"]


@pytest.mark.parametrize(
    ("text", "from_right", "shown"),
    [
        ("AB cd 15 EF!", True, "!FE cd 15 BA"),
        ("ab CD 1.5% EF gh", False, "ab FE 1.5% DC gh"),
        ("AB c (d)", True, "c (d) BA"),
    ],
)
def test_mixed_directions_are_ordered_as_unicode_says(text, from_right, shown):
    hebrew = text.translate(str.maketrans("ABCDEF", "אבגדהו"))
    runs = bidi.reordered(list(zip(bidi.levels(hebrew, from_right), text, strict=True)))
    assert "".join(letter for _, letter in runs) == shown


@pytest.mark.parametrize("as_picture", [False, True])
def test_emoji_keep_their_colours(installed, as_picture):
    write_font(installed / "emoji.ttf", "Emoji", "😀", colour=RED, as_picture=as_picture)
    frame = burned(spoken("Yes 😀"), count=1)[0]
    emoji, word = coloured(frame, RED), coloured(frame)
    assert emoji.left > word.right and emoji.width > 10 and abs(emoji.bottom - word.bottom) <= 2


def test_ideographs_come_from_the_font_of_their_language(installed):
    write_font(installed / "a.ttf", "Sans SC", "直す", advance=900)
    write_font(installed / "b.ttf", "Sans JP", "直す", advance=800)
    (installed / "broken.otf").write_bytes(b"not a font")
    assert [shaped("直", fonts.Fonts(text))[1] for text in ("直", "直す")] == [0.9, 0.8]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("日本", "Noto Sans CJK"),
        ("ไทย", "Noto Sans Thai"),
        ("Hi 🥳", "Noto Color Emoji"),
        ("\U0010fffd", "Take it out"),
    ],
)
def test_a_missing_font_is_named(installed, text, named):
    write_font(installed / "boxes.ttf", "LastResort", text)
    with pytest.raises(InputError, match=named):
        check_lettering(text)


def test_speakers_have_their_own_colour_and_side_and_may_talk_at_once():
    words = spoken("Yes.", 1, speaker=1) + spoken("No.", 0.8, 0.2, speaker=3)
    frame = burned(words, layout=layout_of(WIDE, [(60, 20, 140, 120), (340, 20, 420, 120)]))[10]
    first, second = (coloured(frame, colour) for colour in COLOURS[:2])
    assert first.right < 140 and second.left > 340 and second.bottom < first.top


def test_a_logo_is_trimmed_keeps_its_shape_and_avoids_the_face():
    logo = np.zeros((300, 300, 4), np.uint8)
    logo[100:140, 100:180] = (*RED, 255)
    for face, on_the_right in (((200, 20, 280, 120), True), ((380, 0, 480, 120), False)):
        marks = Marks(Options.parse(logo=logo), layout_of(WIDE, [face]))
        shown = box_of(marks.put_on(np.zeros((270, 480, 4), np.uint8))[..., 3])
        assert (shown.width, shown.height, shown.top, shown.left > 240) == (50, 25, 14, on_the_right)
    with pytest.raises(InputError, match="wholly transparent"):
        Marks(Options.parse(logo=logo * 0), layout_of())


def test_the_thumbnail_has_open_eyes_and_a_pleasant_mouth():
    blink, jaw, smile = np.zeros((3, 40))
    blink[:10], jaw[10:20], smile[:20], smile[25:32] = 1, 0.6, 0.9, 0.4
    take = Motion(FPS, {"eyeBlinkLeft": blink, "jawOpen": jaw, "mouthSmileLeft": smile})
    assert 25 <= best_frame([take]) < 32
    other = Motion(FPS, {"eyeBlinkRight": 1.0 * (np.arange(40) < 34)})
    assert best_frame([take, other]) >= 36


@pytest.mark.parametrize("name", ["a.jpg", "a.PNG"])
def test_the_thumbnail_is_that_frame_labelled_and_without_its_caption(tmp_path, name):
    frames = (np.full((270, 480, 3), 10 * n, np.uint8) for n in range(12))
    take = Motion(FPS, {"eyeBlinkLeft": np.abs(np.arange(12) - 6) / 6})
    made = list(finished(frames, layout_of(), [take], captions="words", words=spoken("Hi"), thumbnail=tmp_path / name))
    assert coloured(made[6]) and (np.array(Image.open(tmp_path / name)) == 60).all()
    assert SOURCE_TYPE.encode() in (tmp_path / name).read_bytes()
