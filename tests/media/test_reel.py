from fractions import Fraction

import numpy as np
import pytest
from helpers import decode_frames, ffmpeg, tone

from talkinghead import InputError
from talkinghead.media import reel
from talkinghead.media.audio import open_audio
from talkinghead.media.reel import Reel
from talkinghead.media.splice import gated, spliced, together

COUNTER = ("-f", "lavfi", "-i", "color=s=32x32:d=2,format=gray,geq=lum=5*N")  # a frame's grey tells its number
SKIN = (200, 140, 110)


def opened(path):
    return Reel.open(path, path.name)


def numbers(clip, wanted):
    return [round(frame.mean() / 5) for frame in clip.frames(wanted)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.webm", "a.ts", "a.avi", "a.h264"])
def test_frames_come_in_any_order(tmp_path, monkeypatch, name):
    monkeypatch.setattr(reel, "HELD_PIXELS", 1)
    monkeypatch.setattr(reel, "SEEK_SECONDS", 0.2)
    ffmpeg(*COUNTER, "-g", 10, "-pix_fmt", "yuv420p", tmp_path / name)
    clip = opened(tmp_path / name)
    assert (clip.fps, clip.count) == (25, 50)
    wanted = [*range(50), *range(48, -1, -1), *np.random.default_rng(0).integers(0, 50, 12).tolist()]
    assert numbers(clip, wanted) == wanted


def test_joined_transport_streams_play_backward_too(tmp_path):
    (path := tmp_path / "a.ts").write_bytes(ffmpeg(*COUNTER, "-f", "mpegts", "-") * 2)
    assert numbers(opened(path), [80, 60, 30]) == pytest.approx([30, 10, 30], abs=1)


def test_a_variable_rate_keeps_each_picture_at_its_time(tmp_path):
    ffmpeg(*COUNTER, "-vf", "select='not(between(n,10,19))'", "-fps_mode", "vfr", path := tmp_path / "a.mkv")
    clip = opened(path)
    assert (clip.fps, clip.count) == (25, 50)
    assert numbers(clip, range(50)) == [*range(10), *[9] * 10, *range(20, 50)]


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_an_ntsc_rate_is_kept_exactly(tmp_path, name):
    ffmpeg("-f", "lavfi", "-i", "color=s=32x32:d=1:r=30000/1001", tmp_path / name)
    assert opened(tmp_path / name).fps == Fraction(30000, 1001)


def test_a_phone_s_rotation_is_applied(tmp_path):
    ffmpeg("-f", "lavfi", "-i", "testsrc=s=32x16:d=0.2", "-c:v", "png", tmp_path / "a.mov")
    ffmpeg("-display_rotation", 90, "-i", tmp_path / "a.mov", "-c", "copy", path := tmp_path / "b.mov")
    frame = next(opened(path).frames([0]))
    assert frame.shape == (32, 16, 3) and frame.tobytes() == decode_frames(path)[0].tobytes()


def swatch(path, colour, filters, *settings):
    source = "color=s=32x32:d=0.2:c=0x{:02x}{:02x}{:02x},format=gbrp".format(*colour)
    ffmpeg("-f", "lavfi", "-i", source, "-vf", filters, "-qp", 0, *settings, path)
    return next(opened(path).frames([0]))[16, 16].astype(int)


@pytest.mark.parametrize("matrix", ["bt709", "smpte170m"])
@pytest.mark.parametrize(("levels", "form"), [("tv", "yuv420p"), ("pc", "yuv420p"), ("tv", "yuv422p10le")])
def test_colours_are_read_by_their_tags(tmp_path, matrix, levels, form):
    filters = f"scale=out_color_matrix={matrix}:out_range={levels},format={form}"
    tags = "-colorspace", matrix, "-color_range", levels
    assert swatch(tmp_path / "a.mp4", SKIN, filters, *tags) == pytest.approx(SKIN, abs=2)


@pytest.mark.parametrize(("transfer", "grey"), [("smpte2084", 0.38), ("arib-std-b67", 0.38)])
def test_hdr_is_tone_mapped(tmp_path, transfer, grey):
    """By ITU-R BT.2408, a grey card is 38% in both, and paper is 58% in PQ and 75% in HLG."""
    filters = "scale=out_color_matrix=bt2020:out_range=tv,format=yuv420p10le,"
    filters += f"setparams=colorspace=bt2020nc:color_primaries=bt2020:color_trc={transfer}"
    paper = 0.58 if transfer == "smpte2084" else 0.75
    card, white = (swatch(tmp_path / "a.mp4", [round(255 * level)] * 3, filters) for level in (grey, paper))
    assert card == pytest.approx([100] * 3, abs=4)  # 26 nits of 203
    assert 230 < white.min() <= white.max() < 250 and np.ptp(white) <= 2


@pytest.mark.parametrize("settings", [["a.mp4"], ["-movflags", "+faststart", "a.mp4"], ["a.mkv"], ["a.avi"]])
def test_a_truncated_video_is_refused(tmp_path, settings):
    ffmpeg("-f", "lavfi", "-i", "testsrc2=s=96x96:d=2", *settings[:-1], path := tmp_path / settings[-1])
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match="cut off"):
        opened(path)


def sound(seconds, level):
    return open_audio((48_000, np.full(round(48_000 * seconds), level, np.float32)))


def heard(recording, *times):
    samples = np.concatenate(list(recording.blocks(48_000)))[:, 0]
    return samples[np.rint(48_000 * np.array(times)).astype(int)].tolist()


def test_a_splice_replaces_its_stretch_and_nothing_else():
    made = spliced(sound(3, 0.5), sound(1, -0.25), 1.5, 2.5, 3)
    assert made.seconds == 3
    assert heard(made, 0, 1.499, 1.52, 2.48, 2.501) == pytest.approx([0.5, 0.5, -0.25, -0.25, 0.5])


def test_tracks_start_together_and_never_clip():
    made = together([sound(1, 0.9), sound(2, 0.6)])
    assert made.seconds == 2 and heard(made, 0.5, 1.5) == pytest.approx([1, 0.4])


def test_a_gate_silences_and_pads():
    made = gated(open_audio((16_000, tone(2))), np.arange(80) // 25 == 1, 25, 3)
    loud = np.abs(np.concatenate(list(made.chunks()))).reshape(6, -1)[:, 1000:-1000].max(1)
    assert loud == pytest.approx([0, 0, 0.5, 0.5, 0, 0], abs=0.01)
