import json
import shutil
import unicodedata
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.voice_names import DEFAULT_VOICE
from talkinghead.media.loudness import lufs, powers
from talkinghead.speech import reading, voices
from talkinghead.speech.voice import Voice


@pytest.fixture(scope="module")
def voice():
    return Voice()


@pytest.fixture(scope="module")
def plain(voice):
    return voice.speak(parse_script("Yes, I can see it."))


def says_everything(text):
    return "a" * len(text)


def loudness(spoken, start, end):
    rate, samples = spoken.audio
    return samples[round(start * rate) : round(end * rate)].std()


@pytest.mark.weights
def test_the_seed_decides_the_sound(voice, plain):
    again, other = (voice.speak(parse_script("Yes, I can see it."), seed) for seed in (0, 1))
    assert np.array_equal(again.audio[1], plain.audio[1])
    assert not np.array_equal(other.audio[1], plain.audio[1])


@pytest.mark.weights
def test_tags_start_with_their_words_and_leave_the_sound_alone(voice, plain):
    tagged = voice.speak(parse_script("[Sad:0.5] Yes [blink], I [look left 0.5s]can see it."))
    assert np.array_equal(tagged.audio[1], plain.audio[1])
    assert tagged.words == plain.words
    yes, _, can, *_ = plain.words
    assert [(cue.name, cue.at, cue.strength) for cue in tagged.cues] == [
        ("sad", 0, 0.5),
        ("blink", yes.end, 1),
        ("look_left", can.start, 1),
    ]
    assert tagged.cues[2].until == pytest.approx(can.start + 0.5)


@pytest.mark.weights
def test_a_pause_is_silence_of_its_length_and_a_last_gesture_has_time(voice, plain):
    paused = voice.speak(parse_script("Yes, [nod] [pause 1s] I can see it. [sigh]"))
    shifts = [after.start - before.start for before, after in zip(plain.words, paused.words, strict=True)]
    assert shifts == pytest.approx([0, 1, 1, 1, 1], abs=0.002)
    middle = (paused.words[0].end + paused.words[1].start) / 2
    assert loudness(paused, middle - 0.49, middle + 0.49) == 0
    assert paused.cues[0].at == paused.words[0].end
    assert paused.seconds >= paused.cues[1].at + 2.4


@pytest.mark.weights
def test_words_keep_their_written_form_and_their_true_times(voice):
    spoken = voice.speak(parse_script("Dr. Li had 777 — in the [[old]] box. Go!"))
    assert [word.text for word in spoken.words] == ["Dr.", "Li", "had", "777 —", "in", "the", "[old]", "box.", "Go!"]
    lengths = [word.end - word.start for word in spoken.words]
    assert lengths[3] > 3 * lengths[2] > 0  # as many letters, but nine syllables
    assert all(before.end <= after.start for before, after in pairwise(spoken.words))
    assert min(loudness(spoken, word.start, word.end) for word in spoken.words) > 0.02
    assert loudness(spoken, spoken.words[-2].end + 0.1, spoken.words[-1].start) < 0.01


@pytest.mark.weights
def test_an_edit_leaves_the_other_sentences_as_they_were_and_all_are_at_one_loudness(voice):
    before, after = (voice.speak(parse_script(f"Hello. Save {share}. Bye.")) for share in ("20%", "25%"))

    def samples(spoken, index):
        start, end, _ = spoken.sentences[index]
        return spoken.audio[1][round(start * voice.rate) : round(end * voice.rate)]

    assert [np.array_equal(samples(before, n), samples(after, n)) for n in range(3)] == [True, False, True]
    shift = 25 * (after.sentences[2][0] - before.sentences[2][0])
    assert shift == pytest.approx(round(shift)) and shift > 0
    assert lufs(powers([after.audio[1][:, None]], voice.rate)) == pytest.approx(-16, abs=0.5)


@pytest.mark.weights
@pytest.mark.parametrize("speed", [0.7, 1.5])
def test_the_speed_sets_the_pace(voice, plain, speed):
    paced = voice.speak(parse_script("Yes, I can see it."), speed=speed)
    usual, length = (spoken.words[-1].end - spoken.words[0].start for spoken in (plain, paced))
    assert usual / length == pytest.approx(speed, rel=0.08)


@pytest.mark.weights
def test_a_voice_reads_by_the_rules_of_its_own_language(tmp_path, voice):
    model, settings = voices.voice_files(DEFAULT_VOICE)
    shutil.copy(model, tmp_path / "es.onnx")
    spanish = json.loads(settings.read_bytes()) | {"espeak": {"voice": "es"}}
    (tmp_path / "es.onnx.json").write_text(json.dumps(spanish), encoding="utf-8")
    script = parse_script("Hola, buenos días: son €9,99.")
    spoken = Voice(tmp_path / "es.onnx").speak(script)
    assert tuple(word.text for word in spoken.words) == script.words and not spoken.notices
    with pytest.raises(InputError, match="Spanish"):
        voice.speak(script)


@pytest.mark.weights
def test_a_product_sounds_as_its_words_do(voice):
    signed, spelt = (voice.speak(parse_script(text)) for text in ("2*3", "2 times 3"))
    assert np.array_equal(signed.audio[1], spelt.audio[1])
    assert [word.text for word in signed.words] == ["2*3"]


@pytest.mark.weights
def test_no_mathematical_sign_between_numbers_is_left_out(voice):
    signs = [sign for sign in map(chr, range(0x2300)) if unicodedata.category(sign) == "Sm"]
    phonemes = voice._synthesiser.phonemes
    plain = sum(map(reading.is_sound, phonemes("2 3")))
    for sign in [*signs, *"*^·\u2715\u2795"]:
        try:
            forms = reading.spoken_forms(parse_script(f"2{sign}3"), "en", phonemes)
        except InputError as error:
            assert "Write it in words" in str(error) and not sign.isascii()
        else:
            assert sum(map(reading.is_sound, phonemes(*forms))) > plain, sign


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("(2+3)*4 * 5*x", "(2+3) times 4 times 5 times x"),
        ("**2*3** is *so* _very_ `good`", "2 times 3 is so very good"),
        ("2^8, 2**8, x² or 2⁻¹", "2 to the power of 8, 2 to the power of 8, x squared or 2 to the power of \u22121"),
        ("1 < 2, a>b and <5%", "1 less than 2, a greater than b and less than 5%"),
        ("5 - 3, or 3-5=x", "5 \u2212 3, or 3 \u2212 5=x"),
        ("3\u20135 days or 5~7, call 555-1234", "3 to 5 days or 5 to 7, call 5 5 5, 1 2 3 4"),
        ("~1_000 at \u20135", "about 1000 at minus 5"),
        ("a 5* hotel, free* \U0001f600", "a 5 star hotel, free"),
        ("# Buy 5\n* 3 eggs\n- 2 figs\n> soon", ", Buy 5 , 3 eggs , 2 figs , soon"),
    ],
)
def test_signs_are_said_and_markup_is_not(text, said):
    script = parse_script(text)
    forms = reading.spoken_forms(script, "en", says_everything)
    assert len(forms) == len(script.words)
    assert " ".join(forms).split() == said.split()


@given(st.text("12ax*_`~^<>=|-.( \n", max_size=20), st.sampled_from(["en", "de"]))
def test_every_word_keeps_its_own_form(text, language):
    script = parse_script(f"1{text}")
    assert len(reading.spoken_forms(script, language, says_everything)) == len(script.words)


def test_sounds_that_run_together_go_to_their_own_words():
    assert reading.owners("inthe ten ten, x", ["in", "thee", "", "ten ten", "x"]).tolist() == [
        *(0, 0, 1, 1, 1, -1),
        *(3, 3, 3, -1, 3, 3, 3, -1, -1, 4),
    ]


@given(st.lists(st.tuples(st.sampled_from(["a", "b,", "C.", "e.g.", ""]), st.integers(1, 120)), min_size=1), st.data())
def test_every_word_is_in_one_breath_of_bounded_length(words, data):
    forms, sizes = zip(*words, strict=True)
    breaths = list(reading.sentences(forms, sizes, data.draw(st.sets(st.integers(1, 20)))))
    assert [place for breath in breaths for place in breath] == list(range(len(forms)))
    assert all(0 < sum(sizes[place] for place in breath) <= reading.MAX_SOUNDS + 120 for breath in breaths)


@given(st.lists(st.tuples(st.sampled_from(["Hi", "so,", "3.5", "end."]), st.sampled_from(["", "[nod]", " [sad:1] "]))))
def test_tags_never_change_the_words(parts):
    script = parse_script("Well " + " ".join(word + tag for word, tag in parts))
    assert script.words == ("Well", *(word for word, _ in parts))
    assert [tag.place for tag in script.tags] == [n + 2 for n, (_, tag) in enumerate(parts) if tag]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no words"),
        ("[nod] ... \U0001f600", "no words"),
        ("Hi [smiel]", "Did you mean 'smile'"),
        ("Hi [nod", r"write \[\["),
        ("Hi [1]", "not a tag"),
        ("Hi [sad:2]", "from 0 to 1"),
        ("Hi [sad 0.5]", "two things"),
        ("Hi [pause 0s]", "length"),
        ("Hi" + "[pause 60s]" * 11, "add up"),
        ("word " * 5000, "limit"),
        ("a" * 101, "longer than"),
    ],
)
def test_a_bad_text_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_script(text)


@pytest.mark.weights
def test_a_script_that_the_voice_cannot_read_is_refused(voice):
    with pytest.raises(InputError, match="cannot read"):
        voice.speak(parse_script("Hello 你好"))


def test_a_name_is_never_a_path(tmp_path):
    assert voices.parse_voice_name(" Cori ") == voices.parse_voice_name("EN-gb-cori-HIGH") == "en_GB-cori-high"
    (tmp_path / "mine.onnx").write_text("x")
    for name in (str(tmp_path / "mine.onnx"), "en_US-../../x-low", "", 3):
        with pytest.raises(InputError, match="unknown voice"):
            Voice(name)


@pytest.mark.weights
def test_a_local_voice_speaks_and_a_damaged_one_is_refused(tmp_path, plain):
    model, settings = voices.voice_files(DEFAULT_VOICE)
    mine = tmp_path / "mine.onnx"
    mine.write_bytes(model.read_bytes()[:1000])
    with pytest.raises(InputError, match="beside"):
        voices.parse_voice(str(mine))
    Path(f"{mine}.json").write_bytes(settings.read_bytes())
    with pytest.raises(InputError, match="damaged"):
        Voice(voices.parse_voice(str(mine)))
    assert Voice(voices.parse_voice(str(model))).speak(parse_script("Yes, I can see it.")).words == plain.words


def test_without_piper_the_message_names_the_extra(monkeypatch):
    monkeypatch.setattr(voices, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"\.\[text\]"):
        voices.check_installed()
