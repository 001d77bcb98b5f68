import os
import threading
from fractions import Fraction

import numpy as np
import psutil
import pytest
from helpers import decode_frames, decode_sound, describe, ffmpeg, onset_seconds, tone, write_wav

from talkinghead import InputError
from talkinghead.core.files.paths import check_output
from talkinghead.media.audio import open_audio
from talkinghead.media.encoding import Frames
from talkinghead.media.output import choose_output

GREY = np.full((32, 32, 3), 128, np.uint8)


def write(path, frames=(GREY,) * 25, fps=25, sound=None):
    choose_output(path).format.write(path, Frames(frames, (32, 32), Fraction(fps), False, sound), 1)
    return path


def flash_and_click(path, rate, channels=1, fps=25):
    """A second, with both at 0.4 s."""
    click = np.concatenate([np.zeros(rate * 2 // 5, np.float32), tone(0.05, rate, 1000)])
    frames = [GREY * (number == fps * 2 // 5) for number in range(fps)]
    return write(path, frames, fps, open_audio((rate, np.tile(click, (channels, 1)))))


def flashes_and_clicks(path, *options):
    """Their times, by the file's timestamps."""
    source = ("-copyts", *options, "-i", path)
    frames = np.frombuffer(
        ffmpeg(*source, "-vf", "fps=500:start_time=0,scale=1:1,format=gray", "-f", "rawvideo", "-"), "u1"
    )
    timed = "aresample=16000:first_pts=0:async=1:min_hard_comp=0.002"
    sound = np.frombuffer(ffmpeg(*source, "-af", timed, "-ac", 1, "-f", "f32le", "-"), "f4")
    lit, loud = np.flatnonzero(frames > 64) / 500, np.flatnonzero(np.abs(sound) > 0.1) / 16_000
    return [times[np.diff(times, prepend=-1) > 0.2].tolist() for times in (lit, loud)]


def test_the_file_is_what_browsers_play_and_says_that_it_is_generated(tmp_path):
    path = write(tmp_path / "a.mp4", sound=open_audio((16_000, tone(1))))
    report, data = describe(path), path.read_bytes()
    assert "#0:0[0x1](und): Video: h264" in report
    assert "yuv420p(tv, bt709" in report
    assert "Audio: aac (LC)" in report
    assert "AI-generated" in report
    assert data.index(b"moov") < data.index(b"mdat")


def test_colours_come_back_as_they_went_in(tmp_path):
    colours = np.array([(220, 30, 30), (30, 200, 60), (224, 172, 140), (90, 56, 37), (0, 0, 0), (255,) * 3], np.uint8)
    frames = np.tile(colours[:, None, None], (1, 32, 32, 1))
    assert np.abs(decode_frames(write(tmp_path / "a.mp4", frames)).astype(int) - frames).max() <= 3


@pytest.mark.parametrize(("fps", "shown"), [(24, "24 fps"), (60, "60 fps"), ("30000/1001", "29.97 fps")])
def test_every_frame_is_kept_at_the_rate_asked(tmp_path, fps, shown):
    path = write(tmp_path / "a.mp4", [GREY] * 7, fps)
    assert len(decode_frames(path)) == 7
    assert shown in describe(path)


@pytest.mark.parametrize(("rate", "channels"), [(8000, 1), (44_100, 2), (96_000, 6), (11_111, 3), (192_000, 9)])
def test_an_mp4_is_48_khz_stereo_and_in_sync_whether_or_not_edit_lists_are_honoured(tmp_path, rate, channels):
    path = flash_and_click(tmp_path / "a.mp4", rate, channels)
    assert "48000 Hz, stereo" in describe(path)
    assert b"elst" not in path.read_bytes()
    for ignored in (0, 1):
        assert flashes_and_clicks(path, "-ignore_editlist", ignored) == [pytest.approx([0.4], abs=0.002)] * 2


@pytest.mark.parametrize(("suffix", "slack"), [("mp4", 0.004), ("mov", 0.004), ("webm", 0.02)])
def test_idle_and_talking_clips_join_without_encoding_and_keep_their_sound(tmp_path, suffix, slack):
    write(tmp_path / f"0.{suffix}", [GREY * 0] * 25)
    for number, (rate, channels) in enumerate([(22_050, 1), (44_100, 2), (48_000, 6)], 1):
        flash_and_click(tmp_path / f"{number}.{suffix}", rate, channels)
    (tmp_path / "list").write_text("".join(f"file {number}.{suffix}\n" for number in (0, 1, 0, 2, 3)), "utf-8")
    ffmpeg("-f", "concat", "-i", tmp_path / "list", "-c", "copy", joined := tmp_path / f"all.{suffix}")
    flashes, clicks = flashes_and_clicks(joined)
    assert clicks == pytest.approx(flashes, abs=slack)
    assert flashes == pytest.approx([1.4, 3.4, 4.4], abs=slack * 3)


@pytest.mark.parametrize(
    ("pan", "levels"),
    [
        ("mono|FC=c0", (0.5, 0.5)),
        ("stereo|FL=c0", (0.5, 0)),
        ("5.1|FC=c0", (0.354, 0.354)),
        ("7.1|SR=c0", (0, 0.354)),
        ("5.1|FL=c0|FR=c0|FC=c0|BL=c0|BR=c0", (1, 1)),
    ],
)
def test_each_channel_keeps_its_side_in_stereo_and_none_clips(tmp_path, pan, levels):
    ffmpeg("-i", write_wav(tmp_path / "a.wav", tone(0.5, 48_000), 48_000), "-af", f"pan={pan}", tmp_path / "b.wav")
    path = write(tmp_path / "a.mov", sound=open_audio(tmp_path / "b.wav"))
    stereo = np.frombuffer(ffmpeg("-i", path, "-f", "f32le", "-"), "f4").reshape(-1, 2)
    assert np.abs(stereo).max(axis=0) == pytest.approx(levels, abs=0.002)
    assert (np.abs(stereo) > 0.999).mean() < 0.05


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a", "a.opus", "a.webm", "late.mkv"])
def test_the_soundtrack_starts_when_the_lips_hear_it(tmp_path, name):
    source = write_wav(tmp_path / "source.wav", np.concatenate([np.zeros(4000, np.float32), tone(0.3)]))
    picture = ["-f", "lavfi", "-i", "color=s=16x16:d=1", "-itsoffset", 0.3] if name == "late.mkv" else []
    ffmpeg(*picture, "-i", source, tmp_path / name)
    sound = open_audio(tmp_path / name)
    expected = onset_seconds(np.concatenate(list(sound.chunks())))
    assert onset_seconds(decode_sound(write(tmp_path / "a.mp4", sound=sound))) == pytest.approx(expected, abs=0.003)


def test_sound_beyond_the_last_frame_is_cut(tmp_path):
    path = write(tmp_path / "a.mp4", sound=open_audio((16_000, tone(3))))
    assert "Duration: 00:00:01.00" in describe(path)


def test_the_recordings_tags_are_not_published(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-metadata", "title=12 Private Road", tmp_path / "a.m4a")
    assert b"Private Road" not in write(tmp_path / "a.mp4", sound=open_audio(tmp_path / "a.m4a")).read_bytes()


def test_frames_are_encoded_by_a_thread_that_ends_with_an_interruption(tmp_path):
    def frames():
        yield from [GREY] * 5
        assert threading.active_count() > threads
        raise KeyboardInterrupt

    threads = threading.active_count()
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "a.mp4", frames())
    assert threading.active_count() == threads


@pytest.mark.skipif(not psutil.LINUX, reason="needs /dev/full")
@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.mov", "a.gif"])
def test_a_full_disk_is_named_and_leaves_the_older_file_and_nothing_else(tmp_path, monkeypatch, name):
    monkeypatch.setattr("talkinghead.media.container.url", lambda path: "file:/dev/full")
    (path := tmp_path / name).write_bytes(b"older")
    with pytest.raises(OSError, match=f"{name}: the disk is full"):
        write(path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"older"


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.mov", "a.gif"])
def test_the_same_clip_gives_the_same_bytes_and_starts_no_other_program(tmp_path, monkeypatch, name):
    monkeypatch.setattr("subprocess.Popen", None)  # so there is no pipe to break, which Windows reports in its own way
    frames = np.random.default_rng(0).integers(0, 256, (12, 32, 32, 3), np.uint8)
    assert len({write(tmp_path / name, frames, sound=open_audio((16_000, tone(1)))).read_bytes() for _ in "ab"}) == 1


def test_a_frame_of_the_wrong_size_is_not_sheared_into_the_video(tmp_path):
    with pytest.raises(ValueError, match="shape"):
        write(tmp_path / "a.mp4", [GREY, GREY[:16]])


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real.mp4", tmp_path / "link.mp4"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert real.stat().st_mode & 0o777 == 0o600
    assert len(decode_frames(real)) == 25


def test_outputs_that_cannot_work_are_refused(tmp_path):
    source = tmp_path / "in.mp4"
    source.touch()
    (tmp_path / "soft.mp4").symlink_to(source)
    os.link(source, tmp_path / "hard.mp4")
    os.mkfifo(tmp_path / "pipe.mp4")
    causes = {
        "soft.mp4": "overwrite an input",
        "hard.mp4": "overwrite an input",
        "pipe.mp4": "may not be replaced",
        "gone/a.mp4": "folder is missing",
        "in.mp4/a.mp4": "cannot be written",
        "a" * 300 + ".mp4": "cannot be written",
        "new/": "is a folder",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            check_output(f"{tmp_path}/{name}", [source])


def test_frames_of_a_video_without_colour_tags_go_back_without_them(tmp_path):
    frames, path = [np.full((32, 32, 3), (200, 40, 90), np.uint8)] * 2, tmp_path / "a.mp4"
    choose_output(path).format.write(path, Frames(frames, (32, 32), Fraction(25), untagged=True), 1)
    assert "bt709" not in describe(path)
    assert np.abs(decode_frames(path).astype(int) - frames).max() <= 2  # ffmpeg guesses BT.601
