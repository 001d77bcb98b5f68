import tracemalloc

import numpy as np
import pytest
from helpers import LINE, decode_sound, tone
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.clock import RATE, STEP
from talkinghead.speech import transcribe
from talkinghead.speech.transcribe import Transcriber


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
