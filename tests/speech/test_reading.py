import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.directing.tags import parse_script
from talkinghead.core.voice_names import LANGUAGES, parse_language, parse_voice_name, voice_for
from talkinghead.speech import reading
from talkinghead.speech.language import check_language, language_in
from talkinghead.speech.phonemiser import Phonemiser


@pytest.fixture(scope="module")
def english():
    return Phonemiser.of_language("en")


def said(text, dialect="en-us", lexicon=None):
    script = parse_script(text)
    forms = reading.spoken_forms(script, dialect, lambda text: "a" * len(text), lexicon)
    assert len(forms) == len(script.words)
    return " ".join(" ".join(forms).split())


def sounds(text, phonemiser, lexicon=None):
    return " ".join("".join(breath.marks) for breath in reading.breaths(parse_script(text), phonemiser, lexicon))


@pytest.mark.parametrize(
    ("written", "words"),
    [
        ("$1.5M, or $3.5 billion", "1.5 million dollars, or 3.5 billion dollars"),
        ("€9,99 or 5€ or €1.299,00", "9 euros 99 or 5 euros or 1,299 euros"),
        ("$1, $0.50, $19.05, $1999", "1 dollar, 50 cents, 19 dollars and 5 cents, 1,999 dollars"),
        ("$5/mo or $3/lb", "5 dollars a month or 3 dollars per pound"),
        ("a $5 bill and a 30ml bottle", "a 5 dollar bill and a 30 milliliter bottle"),
        ("3-5 days, $5-10, Sat-Sun", "3 to 5 days, 5 to 10 dollars, Saturday to Sunday"),
        ("1/2 cup, 2 3/4 lbs, 1½, 1/2 off", "half a cup, 2 and three quarters pounds, 1 and a half, half off"),
        ("4.5/5 stars on 3/4", "4.5 out of 5 stars on March 4th"),
        ("8:00, 3:05 or 9 p.m. Then", "8 o'clock, three oh five or 9 P-M. Then"),
        ("12/31 or Jan. 5, 2021", "December 31st or January 5th, twenty twenty one"),
        ("the 90s, the 1960s, in 30s", "the nineties, the nineteen sixties, in 30 seconds"),
        ("in 1492, 1234 people", "in fourteen ninety two, 1234 people"),
        ("2x 1 kg at 25°C, 5M, 90 bpm", "2 times 1 kilogram at 25 degrees Celsius, 5 million, 90 beats per minute"),
        ("No. 1 w/ #BigSale", "number 1 with hashtag Big Sale"),
        ("World War II, Louis XIV", "World War 2, Louis the 14th"),
        ("See https://www.foo.com/a-b?x=1.", "See foo dot com slash a dash b."),
    ],
)
def test_written_forms_are_read_as_a_person_would(written, words):
    assert said(written) == words


@pytest.mark.parametrize(
    "text",
    ["Tell Mary I love it.", "No. It is 1 in 5.", "We sat in the Sun.", "5G, 4K and B2B", 'She said "take 5" twice'],
)
def test_what_only_looks_like_a_form_is_left_alone(text):
    assert said(text) == text


def test_the_voice_decides_the_order_of_a_date_and_of_a_price():
    assert said("3/4/2030").startswith("March 4th") and said("3/4/2030", "en-gb-x-rp").startswith("the 3rd of April")
    assert said("Nur €9,99", "de") == "Nur 9,99 €"


PIECES = "0,1,12,31,2024,999999,٣,\uff19,²,$,€,/,:,-,.,%,½,',\",#,@,+,x,m,K,s,am,kg,May,Mon,II,St,w/,a.com, ".split(",")  # noqa: SIM905


@given(st.lists(st.sampled_from([*PIECES, ","]), max_size=10))
def test_any_form_is_read_or_refused(pieces):
    try:
        said("Go " + "".join(pieces))
    except InputError as error:
        assert "cannot read" in str(error) or "in words" in str(error)


def test_a_respelling_and_ipa_give_the_same_sounds_and_keep_the_punctuation(english):
    name = "nu\u02d0v\u02c8e\u026a\u0251\u02d0"
    respelt = sounds("Try [say Nuvéa=noo-VAY-ah], now. It is NUVÉA's!", english)
    assert f" {name}, " in respelt and respelt.endswith(f"{name}z!")
    assert sounds("Try Nuvéa, now. It is Nuvéa's!", english, {"Nuvéa": "/nu:.'ve\u026a.\u0251:/"}) == respelt
    with pytest.raises(InputError, match="lacks the sound"):
        sounds("[say Nuvéa=/nu☃/]", english)


def test_a_lexicon_comes_before_the_rules_and_a_tag_before_the_lexicon():
    lexicon = {"US": "you ess", "3M": "three em", "New York": "the big apple", "new": "nu", "你好": "nee how", "x": "y"}
    assert said("US, us, 3M in new york, 你好 [say x=z] $2", lexicon=lexicon) == (
        "you ess, us, three em in the big apple, nee how z 2 dollars"
    )


def test_foreign_text_is_refused_and_a_little_of_it_is_told():
    def checked(*sentences, language="en", stated=False):
        script, sizes = parse_script(" ".join(sentences)), [len(sentence.split()) for sentence in sentences]
        places = [range(sum(sizes[:n]), sum(sizes[: n + 1])) for n in range(len(sizes))]
        return check_language(script, places, language, stated)

    spanish, plain = "Mañana abrimos la tienda a las nueve.", "We will be glad to see all of you there in the morning."
    with pytest.raises(InputError, match=r"looks like Spanish.*language to es"):
        checked(spanish)
    with pytest.raises(InputError, match="looks like English"):
        checked(plain, language="es")
    assert "Spanish" in checked(spanish, stated=True)[0] and "Mañana" in checked(plain, spanish)[0]
    assert checked(spanish, language="es") == checked("Hi, I'm María José García.", "Big sale on pans.") == []
    assert (language_in(parse_script(spanish)), language_in(parse_script(plain))) == ("es", "en")


def test_a_language_picks_its_voice():
    assert voice_for(None, parse_language("Spanish")) == voice_for(None, parse_language("es-MX")) == LANGUAGES["es"]
    assert voice_for(None, parse_language("en-gb")) == parse_voice_name("cori")
    assert all(parse_voice_name(name) == name and name.startswith(code) for code, name in LANGUAGES.items())
    with pytest.raises(InputError, match="does not speak"):
        voice_for(parse_voice_name("john"), "es")
    with pytest.raises(InputError, match="commercial"):
        voice_for(None, "ja")
