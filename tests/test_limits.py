"""Input past a limit is refused before it costs anything, and input within it works."""

import json
import re
import subprocess
import sys
import tracemalloc

import bombs
import numpy as np
import pytest
from helpers import ROOT, ffmpeg
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.core import lexicon, speakers, values
from talkinghead.core.directing import clauses as direction_clauses
from talkinghead.core.directing import cuefile, document, tags
from talkinghead.core.files import text
from talkinghead.core.take import takefile
from talkinghead.core.take.curves import CURVES
from talkinghead.face import markfile, marks, store
from talkinghead.formats import livelink
from talkinghead.media import audio, clips, image, reel
from talkinghead.pipeline import drive

CAPPED = """
import contextlib, io, json, resource, sys, warnings
resource.setrlimit(resource.RLIMIT_AS, (4_000_000_000,) * 2)
warnings.simplefilter("ignore")
from talkinghead.apps.cli.main import dispatch, exit_status
from talkinghead.media import audio

scan = audio._scan
audio._scan = lambda path, *rest: scan(path, *rest) if path.name == "line.wav" else sys.exit(f"{path} was decoded")
for arguments in json.load(sys.stdin):
    with contextlib.redirect_stderr(io.StringIO()) as said:
        print(json.dumps([exit_status(dispatch, arguments), said.getvalue()]))
assert "torch" not in sys.modules
"""


@pytest.mark.weights
@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_every_bomb_is_refused_under_a_memory_cap_before_any_network_loads(tmp_path):
    cases = bombs.write_all(tmp_path)
    lines = json.dumps([bombs.arguments(flag, value, tmp_path) for flag, value, _ in cases])
    run = subprocess.run([sys.executable, "-c", CAPPED], input=lines, capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    for (flag, _, words), line in zip(cases, run.stdout.splitlines(), strict=True):
        status, said = json.loads(line)
        assert status == 2 and re.search(words, said) and said.count("\n") == 1, (flag, words, said)
    assert not (tmp_path / "out.mp4").exists()


@pytest.mark.parametrize("lie", [None, "last", "every"])
def test_a_recording_is_measured_truly_on_both_sides_of_the_limit(tmp_path, monkeypatch, lie):
    (path := tmp_path / "a.opus").write_bytes(bombs.opus(90 / 3600, lie))
    monkeypatch.setattr(audio, "MAX_HOURS", 90 / 3600)
    assert audio.open_audio(path).seconds > 59  # a last page that lies cuts its own packets off
    monkeypatch.setattr(audio, "MAX_HOURS", 58 / 3600)
    monkeypatch.setattr(audio, "_scan", None)
    with pytest.raises(InputError, match="longer than the limit"):
        audio.open_audio(path)


def test_a_length_that_is_only_guessed_is_not_held_against_a_file(tmp_path, monkeypatch):
    sound = ("-f", "lavfi", "-i", "anoisesrc=d=6:seed=1,adelay=2000")
    ffmpeg(*sound, "-q:a", 0, "-write_xing", 0, tmp_path / "a.mp3")  # its silent start has the lowest bit rate
    monkeypatch.setattr(audio, "MAX_HOURS", 9 / 3600)
    assert audio.open_audio(tmp_path / "a.mp3").seconds == pytest.approx(8, abs=0.1)


def test_a_gap_within_the_limit_is_silence(tmp_path):
    assert audio.open_audio(bombs.with_gap(tmp_path / "a.webm", 20)).seconds == pytest.approx(21, abs=0.05)


def test_the_start_of_a_recording_of_any_length_can_be_heard(tmp_path):
    (tmp_path / "a.opus").write_bytes(bombs.opus(100))
    assert audio.open_audio(tmp_path / "a.opus", first_seconds=2).seconds == pytest.approx(2, abs=0.01)
    assert audio.open_audio(bombs.with_gap(tmp_path / "a.webm", 20_000), first_seconds=2).seconds <= 2


def test_a_picture_too_wide_for_opencv_cannot_be_marked(model):
    with pytest.raises(InputError, match="32,766 pixels a side"):
        model.prepare(np.zeros((2, 32_767, 3), np.uint8), landmarks=ROOT / "examples" / "drawing.json")


def peak_bytes(action):
    tracemalloc.start()
    try:
        action()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("read", [image.read_portrait, image.read_rgba])
def test_a_large_picture_is_not_copied_whole(tmp_path, read):
    Image.new("RGBA", (4000, 3000), (9, 9, 9, 9)).save(tmp_path / "a.png", compress_level=1)
    assert peak_bytes(lambda: read(tmp_path / "a.png")) < 1.3 * 4 * 4000 * 3000


def test_a_long_take_loads_in_little_more_memory_than_its_values(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_PIECE_BYTES", 20_000)
    values = ", ".join(["0.12345678"] * 3000)
    curves = ",\n".join(f'"{name}": [{values}]' for name in CURVES)
    (tmp_path / "a.json").write_text(f'{{"fps": 25, "curves": {{{curves}}}}}')
    assert peak_bytes(lambda: Motion.load(tmp_path / "a.json")) < 15 * 3000 * len(CURVES)


def test_the_longest_take_fits_the_limits_on_its_files():
    frames = (audio.MAX_HOURS * 3600 + 2) * 120
    takefile._check_size(120, len(CURVES), frames)
    assert frames * len(CURVES) * len("-0.000123456789, ") < takefile.MAX_MEGABYTES * 1e6
    assert frames / 2 * len("00:00:00:00.000,61" + ",-0.12345" * 61) < livelink.MAX_MEGABYTES * 1e6


def test_a_take_is_saved_only_if_it_would_load(tmp_path):
    Motion(1, {"jawOpen": np.zeros(4 * 3600 + 1)}).save(tmp_path / "a.json")
    assert Motion.load(tmp_path / "a.json").seconds == 4 * 3600 + 1
    with pytest.raises(InputError, match=r"b\.json: longer than the limit"):
        Motion(1, {"jawOpen": np.zeros(4 * 3600 + 9)}).save(tmp_path / "b.json")
    assert not (tmp_path / "b.json").exists()


def test_a_take_or_a_capture_that_is_too_long_is_refused_without_reading_on(tmp_path):
    (tmp_path / "a.json").write_text(bombs.take(25, 400_000)[:-2] + ", broken")
    rows = (f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}:00.000,broken\n" for second in range(15_000))
    (tmp_path / "a.csv").write_text("Timecode,JawOpen\n" + "".join(rows))
    for name in ("a.json", "a.csv"):
        with pytest.raises(InputError, match="limit of 4 hours"):
            drive.open_drive(tmp_path / name, [])


def test_the_manual_states_the_limits_that_hold():
    rows = re.findall(r"^\| (.+?) \| (.+) \|$", (ROOT / "docs" / "limits.md").read_text(encoding="utf-8"), re.MULTILINE)
    limits = {
        "Portrait, background or logo": (image.MAX_MEGAPIXELS, image.MAX_SIDE, marks.MAX_SIDE),
        "Recording or music": (audio.MAX_HOURS, audio.MAX_GAP_MINUTES),
        "Video to dub, or driving video": (reel.MAX_HOURS, drive.MAX_HOURS, clips.MAX_MEGAPIXELS),
        "Take": (takefile.MAX_HOURS, takefile.MAX_MEGABYTES, takefile.MAX_CURVES, takefile.MAX_CURVE_HOURS),
        "Live Link Face CSV": (livelink.MAX_HOURS, livelink.MAX_MEGABYTES, livelink.MAX_LINES),
        "Avatar": (store.MAX_MEGABYTES,),
        "Landmarks": (markfile.MAX_MEGABYTES, markfile.MAX_OUTLINE_POINTS),
        "Cue file": (cuefile.MAX_BYTES // 10**6, cuefile.MAX_CUES, document.MAX_DEPTH, document.MAX_VALUES),
        "`--text`": (tags.MAX_CHARACTERS, tags.MAX_WORD, tags.MAX_TAGS, tags.MAX_PAUSED_SECONDS),
        "`--direction`": (direction_clauses.MAX_CHARACTERS,),
        "Lexicon": (lexicon.MAX_BYTES // 10**6, lexicon.MAX_ENTRIES, lexicon.MAX_LENGTH),
        "`--speaker`": (speakers.MAX_SPEAKERS,),
        "`--retake`": (values.MAX_RETAKES,),
        "`--idle`": (values.MAX_IDLE_SECONDS,),
    }
    for name, numbers in limits.items():
        assert {f"{number:,}" for number in numbers} <= set(re.findall(r"\d(?:[\d,]*\d)?", dict(rows)[name])), name
