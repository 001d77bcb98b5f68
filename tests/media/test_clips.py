import numpy as np
import pytest
from helpers import ffmpeg

from talkinghead import InputError
from talkinghead.media.audio import open_audio
from talkinghead.media.clips import VideoFile
from talkinghead.media.container import probe

COUNTER = ("-f", "lavfi", "-i", "color=s=32x32:d=2,format=gray,geq=lum=5*N")  # a frame's grey tells its time
SOUND = ("-f", "lavfi", "-i", "sine=d=2")


@pytest.mark.parametrize("turn", [0, 90, 180, 270])
@pytest.mark.parametrize("mirror", [[], ["-display_hflip"]], ids=["plain", "mirrored"])
def test_frames_are_turned_and_mirrored_as_ffmpeg_shows_them(tmp_path, turn, mirror):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=32x16:d=0.04", "-c:v", "png", tmp_path / "a.mov")
    ffmpeg("-display_rotation", turn, *mirror, "-i", tmp_path / "a.mov", "-c", "copy", path := tmp_path / "b.mov")
    ((_, pixels),) = VideoFile(path, False, None).frames(32, 0)
    assert pixels.shape[0] == (32 if turn % 180 else 16)
    assert pixels.tobytes() == ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "rgb24", "-")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.avi", "a.h264"])
def test_reading_may_start_in_the_middle(tmp_path, name):
    ffmpeg(*COUNTER, "-g", 10, "-pix_fmt", "yuv420p", tmp_path / name)
    ((time, pixels),) = VideoFile(tmp_path / name, False, None).frames(32, 0, start=1.1, count=1)
    assert 0 <= time < 0.5 and pixels.mean() == pytest.approx(125 * (1.1 + time), abs=3)
    assert not list(VideoFile(tmp_path / name, False, None).frames(32, 0, start=9))


def test_joined_transport_streams_play_one_after_the_other(tmp_path):
    (path := tmp_path / "a.ts").write_bytes(ffmpeg(*COUNTER, *SOUND, "-f", "mpegts", "-") * 2)
    times = [time for time, _ in VideoFile(path, True, None).frames(32, 0)]
    assert len(times) >= 99 and times[-1] == pytest.approx(4, abs=0.1)
    assert open_audio(path).seconds == pytest.approx(4, abs=0.1)


@pytest.mark.parametrize("name", ["a.mp4", "a.webm", "a.ts", "a.wav", "a.mp3", "a.ogg", "a.flac"])
def test_a_damaged_file_is_read_or_refused_in_one_line(tmp_path, name):
    picture = COUNTER if name in ("a.mp4", "a.webm", "a.ts") else ()
    ffmpeg(*picture, *SOUND, "-t", 0.3, path := tmp_path / name)
    whole, rng = np.fromfile(path, np.uint8), np.random.default_rng(0)
    for _ in range(10):
        data = whole[: rng.integers(1, 3 * len(whole))].copy()
        data[rng.integers(0, min(len(data), rng.choice([60, 700, 10**6])), 3)] = rng.integers(0, 256, 3)
        data.tofile(path)
        try:
            recording = open_audio(path)
            assert sum(map(len, recording.chunks())) == max(1, round(recording.duration * 16_000))
            if probe(path).video and not (clip := VideoFile(path, True, None)).runs_past(9):
                assert list(clip.frames(32, 0))
        except InputError as error:
            assert "\n" not in str(error)
