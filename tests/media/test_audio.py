import numpy as np
import pytest
from helpers import ffmpeg, ffmpeg_children, onset_seconds, tone, write_wav
from PIL import Image

from talkinghead import InputError
from talkinghead.core.files.paths import check_output
from talkinghead.media import audio
from talkinghead.media.audio import open_audio
from talkinghead.media.clips import VideoFile
from talkinghead.media.footage import read_frames
from talkinghead.pipeline.drive import open_drive


def heard(source):
    return np.concatenate(list(open_audio(source).chunks()))


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * 16_000 / len(samples)


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("a.wav", "-ar 8000 -c:a pcm_mulaw"),
        ("a.wav", "-ar 192000 -c:a pcm_s24le -ac 2"),
        ("a.wav", "-ar 11111 -c:a pcm_u8"),
        ("a.flac", "-ac 6"),
        ("a.mp3", "-ar 44100 -ac 2"),
        ("a.m4a", "-ar 48000"),
        ("a.opus", ""),
        ("a.webm", "-live 1"),  # with no duration, as a browser records it
    ],
)
def test_formats_are_told_by_content(tmp_path, name, settings):
    ffmpeg("-i", write_wav(tmp_path / "tone.wav", tone(1)), *settings.split(), tmp_path / name)
    recording = open_audio((tmp_path / name).rename(tmp_path / "misnamed.ogg"))
    samples = np.concatenate(list(recording.chunks()))
    assert recording.seconds == pytest.approx(1, abs=0.03)
    assert recording.notices == ()
    assert (samples.dtype, samples.shape) == (np.float32, (round(recording.seconds * 16_000),))
    assert pitch(samples) == pytest.approx(440, abs=2)


def test_a_long_recording_comes_in_small_exact_pieces():
    samples = tone(20)
    chunks = list(open_audio((16_000, samples)).chunks())
    assert max(map(len, chunks)) < 5 * 16_000
    assert np.array_equal(np.concatenate(chunks), samples)


def test_a_videos_late_soundtrack_keeps_its_place(tmp_path):
    sound = write_wav(tmp_path / "a.wav", tone(0.5))
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", "-itsoffset", 0.5, "-i", sound, "-c:a", "flac", tmp_path / "a.mkv")
    assert onset_seconds(heard(tmp_path / "a.mkv")) == pytest.approx(0.5, abs=0.005)


def test_joined_mp3s_of_different_rates_keep_their_length(tmp_path):
    parts = [ffmpeg("-f", "lavfi", "-i", f"sine=d=1:r={rate}", "-f", "mp3", "-") for rate in (44_100, 48_000)]
    (tmp_path / "a.mp3").write_bytes(b"".join(parts))
    assert len(heard(tmp_path / "a.mp3")) / 16_000 == pytest.approx(2, abs=0.15)


def test_samples_of_each_type_and_layout_sound_the_same():
    samples = tone(0.2)
    stereo = np.stack([samples, samples])
    for given in (samples.astype(float), (samples * 2**15).astype(np.int16), stereo, stereo.T):
        assert heard((16_000, given)) == pytest.approx(samples, abs=1e-4)


def test_channels_of_opposite_sign_do_not_cancel():
    assert np.abs(heard((16_000, np.stack([tone(0.2), -tone(0.2)])))).max() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("gain", "peak"), [(0.002, 0.25), (1, 0.5), (30_000, 1)])
def test_only_extreme_levels_are_corrected(gain, peak):
    assert np.abs(heard((16_000, tone(0.2) * gain))).max() == pytest.approx(peak, rel=0.01)


def test_dithered_silence_stays_silent_and_gets_a_notice():
    source = (16_000, np.random.default_rng(0).integers(-1, 2, 8000).astype(np.int16))
    assert np.abs(heard(source)).max() < 1e-4
    assert "silent" in open_audio(source).notices[0]


def test_a_single_sample_is_heard():
    assert len(heard((48_000, np.array([0.5])))) == 1


def test_a_cut_off_file_is_used_with_a_notice(tmp_path):
    data = ffmpeg("-f", "lavfi", "-i", "sine=d=2", "-f", "webm", "-")
    (tmp_path / "a.webm").write_bytes(data[: len(data) // 2])
    recording = open_audio(tmp_path / "a.webm")
    assert 0.5 < recording.seconds < 1.5
    assert "damaged" in recording.notices[0]


@pytest.mark.parametrize("name", ["-a b.wav", 'it\'s "x".wav', "pipe:0", "台詞 %d.wav"])
def test_awkward_names_are_only_names(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / name, tone(0.1))
    assert len(heard(name)) == 1600


def test_other_files_are_named_for_what_they_are(tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "a.png")
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=1", tmp_path / "mute.mp4")
    write_wav(tmp_path / "header.wav", tone(0))
    write_wav(tmp_path / "a.wav", tone(0.1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile a.wav\n")
    (tmp_path / "text.mp3").write_text("<html>Not found</html>")
    causes = {"a.png": "swapped", "mute.mp4": "video has no sound", "header.wav": "no sound could be decoded"}
    for name, cause in (causes | {"list.wav": "playlist", "text.mp3": "not a recording"}).items():
        with pytest.raises(InputError, match=cause):
            open_audio(tmp_path / name)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (np.zeros(100), "rate, samples"),
        ((np.zeros(100), 16_000), "rate, samples"),
        ((16, np.zeros(100)), "rate must be"),
        ((16_000, np.zeros(0)), "shape"),
        ((16_000, np.zeros(100, np.int64)), "int64"),
        ((16_000, np.full(100, np.nan)), "NaN"),
    ],
)
def test_unusable_samples_are_refused(source, cause):
    with pytest.raises(InputError, match=cause):
        open_audio(source)


@pytest.mark.parametrize("settings", [[], ["-live", 1]], ids=["stated", "unstated"])
def test_the_length_limit_holds_whatever_the_header_says(tmp_path, monkeypatch, settings):
    monkeypatch.setattr(audio, "MAX_HOURS", 1 / 3600)
    ffmpeg("-f", "lavfi", "-i", "sine=d=2", *settings, tmp_path / "a.webm")
    with pytest.raises(InputError, match="longer than the limit"):
        open_audio(tmp_path / "a.webm")


def test_a_file_that_shrinks_is_not_padded_with_silence(tmp_path):
    recording = open_audio(write_wav(tmp_path / "a.wav", tone(1)))
    write_wav(tmp_path / "a.wav", tone(0.2))
    with pytest.raises(OSError, match="changed"):
        list(recording.chunks())


def test_nothing_outlives_an_abandoned_recording():
    recording = open_audio((16_000, tone(20)))
    path, chunks = recording.path, recording.chunks()
    next(chunks)
    assert ffmpeg_children()
    del recording, chunks
    assert not ffmpeg_children()
    assert not path.exists()


@pytest.mark.parametrize(("name", "codec"), [("a.ts", "aac"), ("a.mpg", "mp2"), ("a.mp4", "aac")])
@pytest.mark.parametrize(("picture_wait", "sound_wait"), [(0, 0.8), (0.8, 0)])
def test_sound_and_picture_keep_their_places_whichever_starts_late(tmp_path, name, codec, picture_wait, sound_wait):
    flash = ("-f", "lavfi", "-i", "color=s=32x32:d=2,drawbox=c=white:t=fill:enable='gte(t,0.4)'")
    sound = ("-i", write_wav(tmp_path / "a.wav", np.concatenate([np.zeros(6400, np.float32), tone(1)])))
    inputs = ("-itsoffset", picture_wait, *flash, "-itsoffset", sound_wait, *sound)
    ffmpeg(*inputs, "-fps_mode", "passthrough", "-ar", 48_000, "-c:a", codec, path := tmp_path / name)
    for_driving = next(time for time, frame in VideoFile(path, True, None).frames(32, 0) if frame.mean() > 128)
    for_training = np.argmax([frame.mean() > 128 for frame in read_frames(path, 25)]) / 25
    onset = onset_seconds(heard(path))
    assert [onset - for_driving, onset - for_training] == pytest.approx([sound_wait - picture_wait] * 2, abs=0.03)


@pytest.mark.parametrize(("layout", "channel"), [("5.1(side)", "FC"), ("2.1", "LFE"), ("7.1", "SR"), ("22.2", "TFC")])
def test_speech_in_one_channel_of_any_layout_is_heard(tmp_path, layout, channel):
    ffmpeg("-i", write_wav(tmp_path / "a.wav", tone(0.5)), "-af", f"pan={layout}|{channel}=c0", tmp_path / "a.caf")
    samples = heard(tmp_path / "a.caf")
    assert pitch(samples) == pytest.approx(440, abs=2) and np.abs(samples).max() > 0.24


def test_a_stream_may_change_its_channels(tmp_path):
    parts = [ffmpeg("-f", "lavfi", "-i", "sine=d=1:r=48000", "-ac", count, "-f", "ac3", "-") for count in (2, 6)]
    (tmp_path / "a.ac3").write_bytes(b"".join(parts))
    samples = heard(tmp_path / "a.ac3")
    assert len(samples) / 16_000 == pytest.approx(2, abs=0.1) and pitch(samples[-12_000:]) == pytest.approx(440, abs=2)


def test_a_click_does_not_hide_that_channels_cancel():
    stereo = np.stack([tone(1), -tone(1)])
    stereo[:, 100] = 0.9
    assert heard((16_000, stereo)).std() == pytest.approx(tone(1).std(), rel=0.01)


@pytest.mark.parametrize("name", ["a.mp3", "a.m4a", "a.flac"])
def test_cover_art_does_not_make_a_video(tmp_path, name):
    Image.new("RGB", (16, 16)).save(tmp_path / "a.png")
    inputs = ("-i", write_wav(tmp_path / "a.wav", tone(0.5)), "-i", tmp_path / "a.png", "-map", 0, "-map", 1)
    ffmpeg(*inputs, "-c:v", "copy", "-disposition:v", "attached_pic", tmp_path / name)
    assert onset_seconds(heard(tmp_path / name)) < 0.005
    with pytest.raises(InputError, match="no picture"):
        open_drive(tmp_path / name, [])


@pytest.mark.parametrize("name", ["-i.mp4", "concat:a|b.mp4", "%03d.mp4", "a\nStream #0:1: Audio: b.mp4"])
def test_a_videos_awkward_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=0.2", "a.mp4")
    clip = open_drive((tmp_path / "a.mp4").rename(name), [])
    assert (clip.has_sound, len(list(clip.frames(16, 0)))) == (False, 5)


@pytest.mark.parametrize("name", ["a\0b.wav", "\ud800.wav"], ids=["null", "surrogate"])
def test_a_name_that_no_file_can_have_is_refused(name):
    for check in (open_audio, check_output):
        with pytest.raises(InputError, match="no file can have this name"):
            check(name)
