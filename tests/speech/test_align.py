import numpy as np
import pytest

from talkinghead import InputError
from talkinghead.core.directing.tags import parse_script
from talkinghead.speech import align as aligning
from talkinghead.speech.align import align

SOUNDS = {"buy": "B AY", "two": "T UW", "dollars": "D AA L ER Z", "free": "F R IY", "soap": "S OW P", "um": "AH M"}
SOUNDS |= {"hola": "OW L AA", "amigos": "AA M IY G OW S", "mush": "M AH SH"}


def heard(*timed):
    """Each phoneme of each (start, word) lasts 0.1 s."""
    return [
        (start + n / 10, start + (n + 1) / 10, name)
        for start, word in timed
        for n, name in enumerate(SOUNDS[word].split())
    ]


def test_words_and_tags_take_the_times_of_the_recording():
    phonemes, notices = heard((1, "buy"), (1.2, "soap"), (2, "um"), (9, "two"), (9.2, "dollars"), (10, "free")), []
    words, cues = align(parse_script("\U0001f9fc Buy soap — $2, [nod] free! [pause]"), phonemes, 11, notices=notices)
    assert [word.text for word in words] == ["\U0001f9fc Buy", "soap —", "$2,", "free!"]
    times = [(word.start, word.end) for word in words]
    assert np.allclose(times, [(1, 1.2), (1.2, 1.5), (9, 9.7), (10, 10.3)], atol=0.02)
    assert [(cue.name, cue.at) for cue in cues] == [("nod", words[3].start)]
    assert len(notices) == 1 and "[pause]" in notices[0]


def test_a_long_recording_keeps_its_place(monkeypatch):
    monkeypatch.setattr(aligning, "REACH", 20)
    names = np.random.default_rng(0).choice(["buy", "two", "dollars", "free", "soap"], 200)
    words, _ = align(parse_script(" ".join(names)), heard(*enumerate(names)), 200, language="en", notices=[])
    assert np.allclose([word.start for word in words], range(200), atol=0.02)


def test_another_language_is_aligned_too():
    words, _ = align(parse_script("Hola, amigos."), heard((1, "hola"), (2, "amigos")), 3, language="es", notices=[])
    assert np.allclose([word.start for word in words], [1, 2], atol=0.02)
    with pytest.raises(InputError, match="not known"):
        align(parse_script("Hola"), heard((1, "hola")), 3, language="qq", notices=[])


def test_the_wrong_text_is_told_and_silence_is_refused():
    notices = []
    words, _ = align(parse_script("Eleven green kettles"), heard((0, "mush"), (1, "soap")), 1.3, notices=notices)
    assert "fits the recording poorly" in notices[0]
    assert all(0 <= word.start <= word.end <= 1.3 for word in words)
    with pytest.raises(InputError, match="no speech"):
        align(parse_script("Hello"), [], 1, notices=[])
