import re
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import LINE, decode_sound, tone
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.clock import RATE, STEP
from talkinghead.speech import transcribe
from talkinghead.speech.transcribe import Transcriber
from talkinghead.speech.whisper import Reading, Whisper


@pytest.fixture(scope="module")
def transcriber():
    return Transcriber()


def test_words_have_their_times_across_a_long_silence(model, transcriber):
    line = decode_sound(LINE)
    cut = round(3.7 * RATE)
    phonemes = [(a + 600 * (a > 3.7), b + 600 * (a > 3.7), name) for a, b, name in model.animate(None, LINE).phonemes]
    chunks = [line[:cut], *[np.zeros(10 * RATE, np.float32)] * 60, line[cut:]]
    words = {word.text.strip(".,!").lower(): word for word in transcriber.transcribe(chunks, phonemes, [])}
    assert " ".join(words) == "hello a moment ago i was only photograph now with bit of sound can speak my mind"
    # Each of these follows a pause, so the waveform shows its start.
    for text, after, shift in (("hello", 0, 0), ("now", 3.7, 600)):
        onset = after + np.argmax(np.abs(line[round(after * RATE) :]) > 0.05) / RATE
        assert words[text].start == pytest.approx(onset + shift, abs=0.1)
    assert words["photograph"].end < 3.7


@pytest.mark.weights
def test_a_stated_language_is_the_one_that_whisper_is_asked_for(transcriber, monkeypatch):
    asked = []
    monkeypatch.setattr(Whisper, "read", lambda _, __, expected: asked.append(expected) or Reading([], *[0] * 4, True))
    transcriber.transcribe([np.zeros(RATE, np.float32)], [(0, 1, "AA")], [], "de_AT")
    assert np.flatnonzero(np.isfinite(asked[0])).tolist() == [2]  # Whisper's languages begin en, zh, de
    with pytest.raises(InputError, match="language qq"):
        transcriber.transcribe([], [], [], "qq")


@pytest.mark.weights
def test_speech_is_captioned_though_whisper_reports_none(transcriber, monkeypatch):
    read = Whisper.read
    monkeypatch.setattr(Whisper, "read", lambda *given: replace(read(*given), no_speech=0.9))
    words = transcriber.transcribe([decode_sound(LINE)], [(0.3, 8, "AA")], notices := [])
    assert len(words) == 20 and words[-1].text == "mind."
    assert not notices


def test_a_stretch_without_captions_is_named_and_the_rest_of_its_window_is_kept(monkeypatch):
    def read(sound, _):
        """Any noise makes it miss the speech beside it."""
        steps = len(sound) // STEP
        if np.abs(np.diff(sound)).max() > 0.3:
            return Reading([1], np.ones((1, steps)), np.zeros(2), 0.9, -0.8, False)
        return Reading([1] * 9, np.eye(9).repeat(steps, 1)[:, ::9], np.zeros(2), 0.0, -0.1, False)

    whisper = SimpleNamespace(read=read, tokenizer=SimpleNamespace(decode=lambda tokens: " word" * len(tokens)))
    monkeypatch.setattr(transcribe.whisper, "find_folder", lambda _: None)
    monkeypatch.setattr(transcribe.whisper, "Whisper", lambda *_: whisper)
    sound = tone(20, hertz=220).astype(np.float32)
    sound[8 * RATE : 12 * RATE] = np.random.default_rng(0).normal(0, sound.std(), 4 * RATE)
    words = Transcriber().transcribe([sound], [(0, 19.5, "AA")], notices := [])
    assert words[0].start < 1 and words[-1].end > 19
    assert not [word for word in words if 8 < word.start < 12]
    ((start, end),) = re.findall(r"from (\d+) to (\d+) s", *notices)
    assert 4 <= int(start) <= 8 and 12 <= int(end) <= 16


@pytest.mark.weights
@pytest.mark.parametrize("phonemes", [[], [(0.5, 2.5, "AA")]], ids=["no phonemes", "false phonemes"])
def test_nothing_is_heard_in_a_chord(transcriber, phonemes):
    notices = []
    assert transcriber.transcribe([(tone(3) + tone(3, hertz=554)) / 2], phonemes, notices) == []
    assert "no words" in notices[0]


@given(st.lists(st.tuples(st.integers(1, 200), st.integers(10, 1500)), max_size=8), st.integers(500, 70_000))
def test_windows_hold_all_speech_once_however_the_sound_is_cut(runs, size):
    edges = np.cumsum(runs).reshape(-1, 2)
    voiced = transcribe._voiced([(start / 50, end / 50, "AA") for start, end in edges])
    sound = np.arange(len(voiced) * STEP, dtype=np.float32)
    chunks = (sound[first : first + size] for first in range(0, len(sound), size))
    heard = []
    for steps, part in transcribe._with_sound(transcribe._windows(voiced), chunks):
        assert len(steps) <= transcribe.WINDOW
        assert np.array_equal(part, sound.reshape(-1, STEP)[steps])
        heard += steps[voiced[steps]].tolist()
    assert heard == [step for start, end in edges for step in range(start, end)]


def test_a_long_recording_is_not_held():
    chunks = (np.zeros(4 * RATE, np.float32) for _ in range(300))  # 77 MB
    tracemalloc.start()
    windows = transcribe._with_sound(
        transcribe._windows(transcribe._voiced([(0, 300, "AA"), (1100, 1200, "AA")])), chunks
    )
    heard = sum(len(steps) for steps, _ in windows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert heard >= 400 * 50
    assert peak < 10e6


def test_a_local_folder_is_told_what_it_lacks(tmp_path):
    (tmp_path / "model.safetensors").write_text("x")
    with pytest.raises(InputError, match=r"tokenizer\.json"):
        Transcriber(tmp_path)
