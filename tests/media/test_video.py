import itertools
import os
from fractions import Fraction

import numpy as np
import psutil
import pytest
from helpers import decode_frames, decode_sound, describe, ffmpeg, ffmpeg_children, onset_seconds, tone, write_wav

from talkinghead import InputError
from talkinghead.core.files.paths import check_output
from talkinghead.media import video
from talkinghead.media.audio import open_audio
from talkinghead.media.video import write_video

GREY = np.full((32, 32, 3), 128, np.uint8)


def write(path, frames=(GREY,) * 25, fps=25, **settings):
    write_video(path, frames, size=(32, 32), fps=Fraction(fps), **settings)
    return path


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


@pytest.mark.parametrize(
    ("rate", "channels", "shown"),
    [
        (8000, 1, "8000 Hz, mono"),
        (44_100, 2, "44100 Hz, stereo"),
        (48_000, 6, "48000 Hz, 5.1"),
        (11_111, 3, "12000 Hz, 3.0"),
        (192_000, 9, "48000 Hz, mono"),
    ],
)
def test_the_sound_keeps_its_rate_and_channels_where_aac_allows(tmp_path, rate, channels, shown):
    sound = open_audio((rate, np.tile(tone(0.3, rate), (channels, 1))))
    assert shown in describe(write(tmp_path / "a.mp4", sound=sound))


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.m4a", "a.opus", "a.webm", "late.mkv"])
def test_the_soundtrack_starts_when_the_lips_hear_it(tmp_path, name):
    source = write_wav(tmp_path / "source.wav", np.concatenate([np.zeros(4000, np.float32), tone(0.3)]))
    picture = ["-f", "lavfi", "-i", "color=s=16x16:d=1", "-itsoffset", 0.3] if name == "late.mkv" else []
    ffmpeg(*picture, "-i", source, tmp_path / name)
    sound = open_audio(tmp_path / name)
    expected = onset_seconds(np.concatenate(list(sound.chunks())))
    assert onset_seconds(decode_sound(write(tmp_path / "a.mp4", sound=sound))) == pytest.approx(expected, abs=0.003)


def test_sound_beyond_the_last_frame_is_cut(tmp_path):
    path = write(tmp_path / "a.mp4", sound=open_audio((16_000, tone(3))), seconds=1)
    assert "Duration: 00:00:01.00" in describe(path)


def test_the_recordings_tags_are_not_published(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-metadata", "title=12 Private Road", tmp_path / "a.m4a")
    assert b"Private Road" not in write(tmp_path / "a.mp4", sound=open_audio(tmp_path / "a.m4a")).read_bytes()


def interrupt():
    raise KeyboardInterrupt


def kill_ffmpeg():
    (child,) = ffmpeg_children()
    child.kill()


def limit_file_size():
    (child,) = ffmpeg_children()
    child.rlimit(psutil.RLIMIT_FSIZE, (200, 200))


@pytest.mark.parametrize(
    ("mishap", "error"),
    [
        (interrupt, KeyboardInterrupt),
        (kill_ffmpeg, OSError),
        pytest.param(
            limit_file_size, OSError, marks=pytest.mark.skipif(not psutil.LINUX, reason="limits another process")
        ),
    ],
)
@pytest.mark.parametrize("frames_left", [0, 200])
def test_a_failure_leaves_the_older_file_and_nothing_else(tmp_path, mishap, error, frames_left):
    def frames():
        yield from [GREY] * 5
        mishap()
        yield from itertools.repeat(GREY, frames_left)

    path = tmp_path / "a.mp4"
    path.write_bytes(b"older")
    with pytest.raises(error):
        write(path, frames())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == b"older"
    assert not ffmpeg_children()


@pytest.mark.skipif(not psutil.LINUX, reason="needs /dev/full")
def test_a_full_disk_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(video.ffmpeg, "url", lambda path: "file:/dev/full")
    with pytest.raises(OSError, match="the disk is full"):
        write(tmp_path / "a.mp4")
    assert not list(tmp_path.iterdir())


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
