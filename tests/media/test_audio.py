import io
import socket
import struct

import numpy as np
import psutil
import pytest
from helpers import ffmpeg, onset_seconds, tone, write_wav
from PIL import Image
from scipy.io import wavfile

from talkinghead import InputError
from talkinghead.core.files.paths import check_output
from talkinghead.media import audio
from talkinghead.media.audio import open_audio
from talkinghead.media.clips import VideoFile
from talkinghead.media.container import probe
from talkinghead.media.footage import read_frames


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


def wav_bytes(samples, rate=16_000, stated=None):
    wavfile.write(file := io.BytesIO(), rate, np.int16(samples * 32767))
    data = bytearray(file.getvalue())
    if stated is not None:
        data[4:8] = data[40:44] = struct.pack("<I", stated)
    return bytes(data)


@pytest.mark.parametrize("stated", [None, 0, 0x7FFF_FFFF, 0xFFFF_FFFF])
def test_wavs_joined_end_to_end_are_heard_whole_and_without_their_headers(tmp_path, monkeypatch, stated):
    monkeypatch.setattr("talkinghead.media.structure._BLOCK_BYTES", 1000)
    cuts = np.sort([475, *np.random.default_rng(0).integers(0, 16_000, 5)])  # the first header lies across two blocks
    (tmp_path / "a.wav").write_bytes(b"".join(wav_bytes(part, stated=stated) for part in np.split(tone(1), cuts)))
    assert heard(tmp_path / "a.wav") == pytest.approx(tone(1), abs=1e-4)
    assert open_audio(tmp_path / "a.wav").notices == ()


def test_joined_wavs_may_differ_in_rate_and_channels(tmp_path):
    stereo = np.column_stack([tone(1, 44_100, 880)] * 2)
    (tmp_path / "a.wav").write_bytes(wav_bytes(tone(1)) + wav_bytes(stereo, 44_100))
    assert [pitch(half) for half in heard(tmp_path / "a.wav").reshape(2, 16_000)] == [440, 880]


def test_a_wav_whose_header_covers_only_its_first_piece_is_heard_whole(tmp_path):
    (tmp_path / "a.wav").write_bytes(wav_bytes(tone(1)[:4000]) + wav_bytes(tone(1)[4000:])[44:])
    assert heard(tmp_path / "a.wav") == pytest.approx(tone(1), abs=1e-4)


@pytest.mark.parametrize("tag", [b"ID3\3\0\0\0\0\0\x40" + bytes(64), b"TAG" + b"a" * 125, b"LIST\4\0\0\0INFO"])
def test_a_tag_after_a_wav_is_no_sound(tmp_path, tag):
    (tmp_path / "a.wav").write_bytes(wav_bytes(tone(0.1)) + tag)
    assert len(heard(tmp_path / "a.wav")) == 1600


def test_too_many_joined_wavs_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("talkinghead.media.structure.MAX_WAV_PARTS", 3)
    (tmp_path / "a.wav").write_bytes(wav_bytes(tone(0.1)) * 4)
    with pytest.raises(InputError, match="limit of 3 WAVs"):
        open_audio(tmp_path / "a.wav")


@pytest.mark.parametrize(
    "settings",
    [
        *("a.wav", "-rf64 always a.wav", "a.aiff", "a.flac", "a.mp3", "-q:a 4 a.mp3", "-write_xing 0 a.mp3", "a.aac"),
        *("-page_duration 200000 a.ogg", "-page_duration 200000 a.opus", "a.webm", "-live 1 a.webm"),
        "-movflags faststart a.m4a",
    ],
)
def test_a_cut_off_file_is_used_with_a_notice_and_a_whole_one_without(tmp_path, settings):
    *options, name = settings.split()
    ffmpeg("-f", "lavfi", "-i", "anoisesrc=d=2:seed=1:r=16000", *options, path := tmp_path / name)
    assert open_audio(path).notices == ()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 5 + 1])
    recording = open_audio(path)
    assert 0.4 < recording.seconds < 1.5
    assert len(recording.notices) == 1 and "damaged" in recording.notices[0]


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4"])
@pytest.mark.parametrize(("marks", "hertz"), [((0, "default"), 880), (("default", 0), 440), ((0, 0), 440)])
def test_of_several_sound_tracks_the_default_one_is_heard(tmp_path, name, marks, hertz):
    tracks = ("-f", "lavfi", "-i", "sine=440:d=0.5", "-f", "lavfi", "-i", "sine=880:d=0.5", "-map", 0, "-map", 1)
    ffmpeg(*tracks, "-ac:1", 2, "-disposition:0", marks[0], "-disposition:1", marks[1], tmp_path / name)
    assert pitch(heard(tmp_path / name)) == pytest.approx(hertz, abs=3)


def test_the_padding_of_an_m4a_is_no_sound(tmp_path):
    ffmpeg("-i", write_wav(tmp_path / "a.wav", tone(0.4)), tmp_path / "a.m4a")
    assert open_audio(tmp_path / "a.m4a").samples == 6400


def test_a_playlist_is_not_followed_to_a_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n", "utf-8")
        with pytest.raises(InputError, match="playlist"):
            open_audio(tmp_path / "a.m3u8")
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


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


def test_an_abandoned_recording_leaves_no_file_open(tmp_path):
    def is_open():
        return any(file.path == str(tmp_path / "a.wav") for file in psutil.Process().open_files())

    chunks = open_audio(write_wav(tmp_path / "a.wav", tone(20))).chunks()
    next(chunks)
    assert is_open()
    del chunks
    assert not is_open()


def test_samples_may_be_changed_once_they_are_opened():
    recording = open_audio((16_000, samples := tone(0.1)))
    samples[:] = 0
    assert np.array_equal(next(recording.chunks()), tone(0.1))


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
    assert not probe(tmp_path / name).video


@pytest.mark.parametrize("name", ["-i.mp4", "concat:a|b.mp4", "%03d.mp4", "a\nStream #0:1: Audio: b.mp4"])
def test_a_videos_awkward_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:d=0.2", "a.mp4")
    path = (tmp_path / "a.mp4").rename(name)
    assert (probe(path).audio, len(list(read_frames(path, 25)))) == (False, 5)


@pytest.mark.parametrize("name", ["a\0b.wav", "\ud800.wav"], ids=["null", "surrogate"])
def test_a_name_that_no_file_can_have_is_refused(name):
    for check in (open_audio, check_output):
        with pytest.raises(InputError, match="no file can have this name"):
            check(name)
