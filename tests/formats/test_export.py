import json
import re
import wave
from itertools import pairwise

import numpy as np
import pytest
from helpers import describe, ffmpeg, tone, write_wav
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.models import weights
from talkinghead.core.words import Word
from talkinghead.face.rig import Rig
from talkinghead.formats import bvh, rhubarb
from talkinghead.formats.export import SUFFIXES, check_export, export
from talkinghead.media.audio import open_audio
from talkinghead.speech.alphabet import PHONEMES

RIG = Rig.load(weights.packaged() / "rig")
SECOND = Motion(25, {"jawOpen": np.zeros(25)})


def mouth_cues(folder, motion):
    rows = export(folder / "take.tsv", motion, rig=RIG).read_text("utf-8").splitlines()
    return [(float(time), shape) for time, shape in (row.split("\t") for row in rows)]


def spoken(text, seconds=0.3):
    return [Word(n * seconds, (n + 1) * seconds, word) for n, word in enumerate(text.split(" "))]


def captions(folder, words):
    """Start, end and text of each, as ffmpeg reads them."""
    path = export(folder / "take.srt", Motion(1, {"jawOpen": np.zeros(3600)}), rig=RIG, words=words)
    rows = re.findall(
        r"Dialogue: 0,0:(\d+):([\d.]+),0:(\d+):([\d.]+),.*?0,,(.*?)\r?\n", ffmpeg("-i", path, "-f", "ass", "-").decode()
    )
    return [(60 * int(a) + float(b), 60 * int(c) + float(d), text) for a, b, c, d, text in rows]


def test_a_name_tells_the_format_and_its_needs(tmp_path):
    assert check_export(tmp_path / "A.Rhubarb.JSON").suffix == ".rhubarb.json"
    assert check_export(tmp_path / "rhubarb.json").suffix == ".json"
    needs = {suffix: check_export(tmp_path / f"a{suffix}") for suffix in SUFFIXES}
    assert [suffix for suffix in needs if needs[suffix].needs_sound] == [".wav"]
    assert [suffix for suffix in needs if needs[suffix].needs_words] == [".words.json", ".srt", ".vtt", ".ass"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("a.txt", r"one of \.ass, \.bvh"),
        ("a.fbx", "Blender"),
        ("no/a.csv", "folder"),
        ("a.wav", "no speech"),
        ("a.srt", "no words"),
    ],
)
def test_an_impossible_export_is_refused(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        export(tmp_path / name, SECOND, rig=RIG)
    assert not list(tmp_path.iterdir())


def test_a_failed_export_leaves_the_older_file(tmp_path, monkeypatch):
    def fill_disk(path, motion):
        path.write_text("HIERARCHY", "utf-8")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(bvh, "write", fill_disk)
    (tmp_path / "take.bvh").write_text("older", "utf-8")
    with pytest.raises(OSError, match=r"take\.bvh: .*No space"):
        export(tmp_path / "take.bvh", SECOND, rig=RIG)
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["older"]


def test_our_own_take_is_exported(tmp_path):
    assert Motion.load(export(tmp_path / "take.json", SECOND, rig=RIG)).frames == 25


def test_a_bvh_holds_each_turn_in_the_channel_that_names_it(tmp_path):
    motion = Motion("30000/1001", {"headPitch": [0, 1], "headYaw": [0, 2], "headRoll": [0, 3], "headY": [0, 0.5]})
    skeleton, frames = export(tmp_path / "take.bvh", motion, rig=RIG).read_text("utf-8").split("MOTION\n")
    count, step, _, last = frames.splitlines()
    channels = zip(re.findall(r"[XYZ](?:position|rotation)", skeleton), map(float, last.split()), strict=True)
    moved = [("Yposition", 4.5), ("Zrotation", 3), ("Xrotation", 1), ("Yrotation", 2)]
    assert [channel for channel in channels if channel[1]] == moved
    assert count == "Frames: 2" and float(step.split()[-1]) == pytest.approx(1001 / 30000, abs=1e-9)


@pytest.mark.parametrize(
    ("source", "codec"), [("pcm_s16le", "pcm_s16le"), ("pcm_s24be", "pcm_s24le"), ("pcm_f32le", "pcm_f32le")]
)
def test_the_speech_keeps_every_bit(tmp_path, source, codec):
    stereo = write_wav(tmp_path / "in.wav", np.column_stack([tone(0.2, 44_100), tone(0.2, 44_100, 300) / 99]), 44_100)
    ffmpeg("-i", stereo, "-c:a", source, tmp_path / "in.caf")
    path = export(tmp_path / "out.wav", SECOND, rig=RIG, sound=open_audio(tmp_path / "in.caf"))
    assert re.search(f"{codec}.*44100 Hz", describe(path))
    assert ffmpeg("-i", path, "-f", "f32le", "-") == ffmpeg("-i", tmp_path / "in.caf", "-f", "f32le", "-")


def test_speech_given_as_samples_is_a_plain_wav_and_has_no_name(tmp_path):
    samples = (tone(0.1, 22_050) * 20_000).astype(np.int16)
    sound = open_audio((22_050, samples))
    with wave.open(str(export(tmp_path / "out.wav", SECOND, rig=RIG, sound=sound))) as file:
        assert (file.getframerate(), file.readframes(10_000)) == (22_050, samples.tobytes())
    path = export(tmp_path / "a.rhubarb.json", SECOND, rig=RIG, sound=sound)
    assert json.loads(path.read_text("utf-8"))["metadata"] == {"soundFile": "", "duration": 1}


def test_the_speech_never_overwrites_its_source(tmp_path):
    source = write_wav(tmp_path / "line.wav", tone(0.1))
    with pytest.raises(InputError, match="overwrite an input"):
        export(source, SECOND, rig=RIG, sound=open_audio(source))


def test_every_phoneme_has_a_mouth_shape():
    assert set(rhubarb.MOUTHS) == set(PHONEMES) - {"SIL"}


def test_phonemes_become_shapes_with_inbetweens_and_visible_closures(tmp_path):
    phonemes = [(0.2, 0.22, "M"), (0.22, 0.5, "ay1"), (0.55, 0.62, "V"), (0.62, 0.8, "UW")]
    expected = [(0, "X"), (0.17, "A"), (0.22, "C"), (0.27, "D"), (0.34, "C"), (0.39, "B"), (0.55, "G"), (0.62, "F")]
    assert mouth_cues(tmp_path, Motion(25, SECOND.curves, phonemes)) == [*expected, (0.8, "X"), (1, "X")]


def test_a_take_without_phonemes_gets_its_shapes_from_the_lips(tmp_path):
    jaw, pucker = np.repeat([[0, 0.1, 0, 0.3, 0.7, 0.1, 0.1, 0], [0, 0, 0, 0, 0, 0, 0.7, 0]], 5, 1)
    cues = mouth_cues(tmp_path, Motion(25, {"jawOpen": jaw, "mouthPucker": pucker}))
    held = [[shape for time, shape in cues if time <= 0.2 * step + 0.09][-1] for step in range(8)]
    assert "".join(held) == "XBACDBFX"


@given(st.lists(st.tuples(st.floats(0, 2), st.floats(0, 0.3), st.sampled_from([*PHONEMES, "?"]))), st.integers(1, 50))
def test_mouth_cues_cover_the_take_without_gaps(tmp_path_factory, sounds, frames):
    folder = tmp_path_factory.getbasetemp()
    phonemes = [(start, start + length, label) for start, length, label in sounds]
    motion = Motion(30, {"jawOpen": np.linspace(0, 1, frames)}, phonemes)
    cues = mouth_cues(folder, motion)
    assert cues[0][0] == 0 and cues[-1] == (frames * 100 // 30 / 100, "X")
    assert all(earlier[0] < later[0] for earlier, later in pairwise(cues))
    assert all(earlier[1] != later[1] for earlier, later in pairwise(cues[:-1]))
    listed = json.loads(export(folder / "take.rhubarb.json", motion, rig=RIG).read_text("utf-8"))["mouthCues"]
    assert listed == [{"start": start, "end": end, "value": shape} for (start, shape), (end, _) in pairwise(cues)]


def test_captions_break_at_sentences_clauses_and_pauses(tmp_path):
    text = "Dr. Watt is in. When the rain had stopped at last, "
    text += "we walked down to the harbour, and saw that the boats were gone"
    assert captions(tmp_path, [*spoken(text), Word(10, 10.2, "again")]) == [
        (0, 1.2, "Dr. Watt is in."),
        (1.2, 3.3, "When the rain had stopped at last,"),
        (3.3, 7.2, r"we walked down to the harbour,\Nand saw that the boats were gone"),
        (10, 11, "again"),
    ]


def test_words_that_look_like_markup_stay_text(tmp_path):
    text = r"<b>a</b> {\an8} \N --> 00:00:09,000"
    [(_, _, shown)] = captions(tmp_path, [*spoken(text), Word(1.5, 1.6, "\n\n2\n")])
    assert shown.replace("\u2060", "").replace("\\{", "{") == f"{text} 2"
    assert r"\N" not in shown and r"\an8" not in shown


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.text("aa.,é字", min_size=1, max_size=14)), max_size=40))
def test_captions_keep_every_word_in_two_short_lines_and_never_overlap(tmp_path_factory, steps):
    starts = np.cumsum([gap for gap, _, _ in steps])
    words = [Word(start, start + length, text) for start, (_, length, text) in zip(starts, steps, strict=True)]
    path = export(tmp_path_factory.getbasetemp() / "take.srt", SECOND, rig=RIG, words=words)
    blocks = [block.split("\n") for block in path.read_text(encoding="utf-8").split("\n\n")[:-1]]
    assert "".join(line.replace(" ", "") for block in blocks for line in block[2:]) == "".join(w.text for w in words)
    assert all(len(block) <= 4 and max(map(len, block)) <= 42 for block in blocks)
    times = [block[1].split(" --> ") for block in blocks]
    assert all(start < end for start, end in times) and all(a[1] <= b[0] for a, b in pairwise(times))
