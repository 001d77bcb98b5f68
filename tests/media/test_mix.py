import re
import subprocess
from dataclasses import replace
from fractions import Fraction

import imageio_ffmpeg
import numpy as np
import pytest

from talkinghead import InputError
from talkinghead.formats import wav
from talkinghead.media import loudness, provenance
from talkinghead.media.audio import open_audio
from talkinghead.media.encoding import Frames
from talkinghead.media.mix import mixed
from talkinghead.media.video import write_mp4

RATE = 48_000


def tone(hertz, seconds, size=0.1, rate=RATE):
    return (size * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)).astype(np.float32)


def peaky(seconds):
    """Bursts that, like speech, have peaks far above their loudness."""
    noise = np.convolve(np.random.default_rng(0).laplace(size=seconds * RATE), np.hanning(12), "same")
    return open_audio((RATE, noise * np.abs(tone(2, seconds, 1)) ** 3 * 0.01))


def metered(path):
    """The loudness and the true peak, by FFmpeg's meter."""
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-i", path, "-vn", "-af", "ebur128=peak=true", "-f", "null", "-"]
    report = subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stderr.partition("Summary")[2]
    return [float(value) for value in re.findall(r"(?:I|Peak): +(\S+)", report)]


def in_a_video(path, sound):
    frames = (np.zeros((64, 64, 3), np.uint8) for _ in range(round(sound.seconds)))
    write_mp4(path, Frames(frames, (64, 64), Fraction(1), False, sound), 1)
    return path


def size_of(samples, hertz, at):
    part = samples[round(at * RATE) :][: RATE // 10, 0]
    return 2 * abs(np.mean(part * np.exp(2j * np.pi * hertz * np.arange(len(part)) / RATE)))


@pytest.mark.parametrize("rate", [16_000, 22_050, 48_000])
def test_the_standards_tone_has_the_standards_loudness(rate):
    sound = np.concatenate([tone(997, 10, 1, rate), np.zeros(3 * rate)])[:, None]
    assert loudness.lufs(loudness.powers([sound], rate)) == pytest.approx(-3.01, abs=0.1)


def test_a_video_has_the_loudness_asked_for_and_no_true_peak_over_the_limit(tmp_path):
    voice = peaky(3)
    own, peak = metered(in_a_video(tmp_path / "plain.mp4", voice))
    assert peak - own > 13  # so gain alone would not do
    sound = mixed(voice, 3, music=open_audio((RATE, tone(300, 1))), loudness=-14, notices=[])
    reached, peak = metered(in_a_video(tmp_path / "out.mp4", sound))
    assert reached == pytest.approx(-14, abs=0.5) and peak < -1


def test_the_limiter_sees_peaks_between_samples_however_the_sound_is_cut():
    sound = (np.sin(np.pi / 2 * np.arange(3 * RATE) + np.pi / 4) * np.hanning(3 * RATE))[:, None].astype(np.float32)
    whole, pieces = (np.concatenate(list(loudness.limited(np.array_split(sound, n), RATE, 0))) for n in (1, 77))
    assert np.array_equal(whole, pieces) and np.array_equal(whole[: RATE // 2], sound[: RATE // 2])
    assert np.abs(whole).max() * 2**0.5 == pytest.approx(10 ** (loudness.CEILING_DB / 20), rel=0.01)


def test_music_loops_ducks_and_fades_while_a_recording_keeps_its_level():
    voice = open_audio((RATE, np.concatenate([tone(1000, 2), np.zeros(3 * RATE), tone(1000, 1)])))
    music = open_audio((44_100, np.concatenate([np.zeros(44_100), tone(600, 1, 0.9, 44_100), np.zeros(44_100)])))
    assert mixed(voice, 6, music=None, loudness=None, notices=[]) is voice
    samples = np.concatenate(list(mixed(voice, 9, music=music, loudness=None, notices=[]).blocks(RATE)))
    assert len(samples) == 9 * RATE and size_of(samples, 1000, 1.2) == pytest.approx(0.1, rel=0.01)
    levels = [20 * np.log10(size_of(samples, 600, at) / 0.1) for at in (0.2, 1.2, 3.2, 5.2, 7.2, 8.9)]
    assert levels[:5] == pytest.approx([-17, -17, -7, -17, -7], abs=1) and levels[5] < -50


def test_silence_is_told_or_refused():
    silence, notices = open_audio((RATE, np.zeros(RATE))), []
    assert max(mixed(silence, 1, music=None, loudness=-14, notices=notices).peaks) == 0 and "silent" in notices[0]
    with pytest.raises(InputError, match="other music"):
        mixed(None, 1, music=silence, loudness=None, notices=[])


def test_synthesised_speech_is_labelled_and_as_loud_in_a_video_as_alone(tmp_path):
    recorded = peaky(2)
    made = replace(recorded, synthesised=True)
    sounds = {"recorded": recorded, "made": made, "mixed": mixed(made, 2, music=recorded, loudness=None, notices=[])}
    for name, sound in sounds.items():
        wav.write(tmp_path / f"{name}.wav", sound)
        assert (provenance.SOURCE_TYPE.encode() in (tmp_path / f"{name}.wav").read_bytes()) == (name != "recorded")
    alone = metered(tmp_path / "made.wav")[0]
    assert metered(in_a_video(tmp_path / "made.mp4", made))[0] == pytest.approx(alone, abs=0.3)
    assert metered(tmp_path / "mixed.wav")[0] == pytest.approx(-16, abs=0.3)
