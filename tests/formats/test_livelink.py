import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from talkinghead import InputError, Motion
from talkinghead.core.take.curves import SHAPES
from talkinghead.formats import livelink
from talkinghead.motion.reflexes import looks

HEADER = list(livelink.HEADER)
NAMES = (*SHAPES, "headYaw", "headPitch", "headRoll")
RELEASED = Path(__file__).parents[1] / "samples" / "formats1" / "export.csv"


def recorded(rows=90, step=2, start=13 * 3600 + 5.4):
    """Cells as a phone writes them: the time of day, a resting face above zero, and one wide yawn at row 30."""
    table = [HEADER]
    for row in range(rows):
        seconds, frames = divmod(start * 60 + 0.867 + step * row, 60)
        seconds = int(seconds) % 86_400
        values = dict.fromkeys(HEADER[2:], 0.03) | {"BrowDownLeft": 0.3, "EyeLookUpLeft": 0.4, "HeadPitch": 0.2}
        values |= {"JawOpen": 1.0, "HeadYaw": 0.2045} if row == 30 else {}
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}:{frames:06.3f}"
        table.append([clock, "61", *(f"{value:.10f}" for value in values.values())])
    return table


def read(folder, table, delimiter=",", encoding="utf-8", before="", notices=None, **dialect):
    with (folder / "take.csv").open("w", encoding=encoding, newline="") as file:
        file.write(before)
        csv.writer(file, delimiter=delimiter, **dialect).writerows(table)
    return livelink.read(folder / "take.csv", [] if notices is None else notices)


def exported(folder, motion):
    livelink.write(folder / "out.csv", motion)
    return list(csv.reader((folder / "out.csv").read_text("utf-8").splitlines()))


def assert_same(motion, other):
    assert motion.fps == other.fps
    np.testing.assert_allclose(motion.matrix(NAMES), other.matrix(NAMES), atol=1e-3)


def test_an_export_has_the_apps_columns_rate_and_radians(tmp_path):
    still = {"jawRight": 0.5, "mouthLeft": 3, "headYaw": 30, "headPitch": -10, "headRoll": 5, "eyeLookInLeft": 0.5}
    header, *rows = exported(tmp_path, Motion(25, {name: np.full(30, value) for name, value in still.items()}))
    assert len(header) == 63 and header[17:20] == ["JawRight", "JawLeft", "JawOpen"]
    assert len(rows) == 72 and rows[61][:2] == ["00:00:01:01.000", "61"]
    moved = {name: float(cell) for name, cell in zip(header[2:], rows[0][2:], strict=True) if float(cell)}
    angles = {"HeadYaw": 0.5236, "HeadPitch": 0.1745, "HeadRoll": 0.0873, "RightEyeYaw": 0.3}
    mark = {"LeftEyeRoll": 0.01, "RightEyeRoll": -0.01}
    assert moved == pytest.approx({"JawLeft": 0.5, "MouthRight": 1, "EyeLookInLeft": 0.5} | angles | mark, abs=1e-4)


def test_eyes_that_hold_the_camera_rise_and_fall_with_the_head_as_in_the_apps_captures(tmp_path):
    head = np.random.default_rng(0).normal(0, 5, (60, 2))
    curves = looks(0 * head, head) | {"headYaw": head[:, 0], "headPitch": head[:, 1]}
    header, *rows = exported(tmp_path, Motion(60, curves))
    columns = dict(zip(header[2:], np.array([row[2:] for row in rows], float).T, strict=True))
    for angle in ("LeftEyeYaw", "RightEyeYaw", "LeftEyePitch", "RightEyePitch"):
        assert np.corrcoef(columns[angle], columns["Head" + angle.partition("Eye")[2]])[0, 1] > 0.99


def test_a_capture_moves_the_mouth_and_jaw_to_the_side_that_stretches(tmp_path):
    table = recorded()
    for column in ("MouthLeft", "JawLeft", "MouthStretchRight"):  # as they go together in the app's files
        table[11][HEADER.index(column)] = "1"
    moved = {name for name, curve in read(tmp_path, table).curves.items() if curve[10] > 0.5}
    assert moved == {"mouthRight", "jawRight", "mouthStretchRight"}


def test_the_first_releases_export_reads_as_it_was_meant():
    notices = []
    held = {name: curve[0] for name, curve in livelink.read(RELEASED, notices).curves.items() if curve[0]}
    meant = {"headYaw": 10, "headPitch": -6, "headRoll": 4, "mouthLeft": 0.5, "jawRight": 0.25, "mouthSmileLeft": 0.6}
    assert held == pytest.approx(meant | {"eyeLookInLeft": 0.3, "eyeLookOutRight": 0.2, "browDownRight": 0.3}, abs=1e-3)
    assert not notices


@pytest.mark.parametrize(
    "clock", [lambda row: f"01:00:{row // 60:02}:{row % 60:02}", lambda row: f"{9 + row / 60:.1f}"]
)
def test_our_export_is_known_after_a_spreadsheet_rounded_and_trimmed_it(tmp_path, clock):
    held = {"mouthLeft": 0.2, "browDownLeft": 0.3, "headYaw": np.degrees(0.1)}
    header, *rows = exported(tmp_path, Motion(60, {name: np.full(200, value) for name, value in held.items()}))
    rows = [[clock(n), *(f"{float(cell):.2f}".replace(".", ",") for cell in row[1:])] for n, row in enumerate(rows)]
    curves = read(tmp_path, [row[:-1] for row in (header, *rows[7:])], ";").curves
    assert {name: curve[0] for name, curve in curves.items() if curve[0]} == pytest.approx(held)


@pytest.mark.parametrize(
    ("name", "value"),
    [("mouthSmileLeft", 0.3), ("mouthSmileRight", 0.8), ("cheekSquintLeft", 0.3), ("mouthPucker", 0.6)],
)
def test_an_expression_that_is_held_through_a_capture_is_kept(tmp_path, name, value):
    table = recorded()
    for row in table[1:]:
        row[2 + SHAPES.index(name)] = str(value)
    curves = read(tmp_path, table).curves
    assert curves[name] == pytest.approx(value) and not curves["browDownLeft"].any()


@settings(max_examples=20)
@given(st.integers(0, 1000), st.integers(1, 70), st.sampled_from([24, 25, "30000/1001", 60]))
def test_our_export_reads_back_with_its_held_expression(tmp_path_factory, seed, frames, fps):
    random, notices = np.random.default_rng(seed), []
    motion = Motion(fps, {name: random.uniform(0.4, 0.6, frames) for name in NAMES})
    folder = tmp_path_factory.getbasetemp()
    assert_same(read(folder, exported(folder, motion), notices=notices), motion.resample(60))
    assert not notices


@pytest.mark.parametrize(("step", "fps"), [(1, 60), (2, 30)])
def test_a_performers_rest_is_subtracted_and_extremes_are_kept(tmp_path, step, fps):
    notices = []
    motion = read(tmp_path, recorded(step=step), notices=notices)
    assert (motion.fps, motion.frames) == (fps, 90)
    assert np.abs(np.delete(motion.matrix(NAMES), 30, 0)).max() < 1e-3
    assert motion.curves["jawOpen"][30] == pytest.approx(1, abs=1e-3)
    assert motion.curves["headYaw"][30] == pytest.approx(10, abs=0.01)
    assert "resting face" in notices[0]


def test_lost_rows_keep_the_time(tmp_path):
    table, notices = recorded(), []
    clean = read(tmp_path, table)
    table[1], table[12], table[14] = [table[1][0], "0"], [table[12][0], "0", *[""] * 61], table[14][:20]
    del table[5:9]
    assert_same(read(tmp_path, [*table, ["13:00:08:2"]], notices=notices), clean)
    assert "3 of 86 rows" in notices[-1]


def test_a_take_runs_on_over_midnight(tmp_path):
    assert_same(read(tmp_path, recorded(start=86_399.5)), read(tmp_path, recorded()))


@settings(max_examples=20)
@given(
    st.sampled_from([",", ";", "\t"]),
    st.sampled_from([".", ","]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([str.lower, str.upper, " {} ".format]),
    st.sampled_from(["", "sep=;\r\n", "My take\r\n\r\n"]),
    st.randoms(use_true_random=True),
)
def test_any_spreadsheets_dialect_reads_alike(
    tmp_path_factory, delimiter, point, encoding, quoting, case, before, random
):
    folder, table = tmp_path_factory.getbasetemp(), recorded(40)
    table[9] = [table[9][0], "0", *[""] * 61]
    order = random.sample(range(63), 63)
    saved = [list(map(case, table[0])), *([cell.replace(".", point) for cell in row] for row in table[1:])]
    saved = [[row[place] for place in order] for row in saved] + [[""] * 63]
    assert_same(read(folder, saved, delimiter, encoding, before, quoting=quoting), read(folder, table))


def test_lines_that_were_saved_as_single_cells_are_unpacked(tmp_path):
    assert_same(read(tmp_path, [[",".join(row)] for row in recorded()]), read(tmp_path, recorded()))


@pytest.mark.parametrize(
    "spell",
    [
        lambda row: f'="1:2:{row // 30}:{row % 30 * 2}.5"',
        lambda row: f"01:02:{row // 30:02}:{row % 30:02}",
        lambda row: f"{(59 + (59 + row / 30) // 60) % 60:02.0f}:{(59 + row / 30) % 60:04.1f}",
        lambda row: f"1:02:{row // 30:02} PM",
        lambda row: f"{0.54 + row / 30 / 86_400:.9f}",
        lambda row: f"{row / 30:.3f}",
    ],
)
def test_mangled_timecodes_still_give_the_rate(tmp_path, spell):
    header, *rows = recorded()
    mangled = [[spell(number), *row[1:]] for number, row in enumerate(rows)]
    assert_same(read(tmp_path, [header, *mangled]), read(tmp_path, [header, *rows]))


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("JawOpen", "NaN", "line 8: JawOpen is NaN"),
        ("HeadYaw", "-inf", "line 8: HeadYaw is NaN or infinite"),
        ("JawOpen", "", "line 8: JawOpen is empty"),
        ("JawOpen", "#DIV/0!", "line 8: JawOpen is '#DIV/0!'"),
        ("JawOpen", "491091609", "line 8: JawOpen .* decimal points"),
        ("Timecode", "########", "line 8: '########' is not a timecode"),
        ("Timecode", "13:00:04:00.000", "line 8: the timecode goes back"),
        ("Timecode", "16:00:04:00.000", "line 8: the timecode jumps"),
    ],
)
def test_a_bad_cell_is_named_with_its_line(tmp_path, column, cell, message):
    table = recorded()
    table[7][HEADER.index(column)] = cell
    with pytest.raises(InputError, match=f"take.csv: {message}"):
        read(tmp_path, table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([["image", "audio"], ["a.png", "a.wav"]], "no Timecode column"),
        ([["Timecode", "CTRL_jaw"], ["00:00:00:00", "1"]], "ARKit mode"),
        ([["Timecode", "JawOpen", "jaw_open"]], "given twice"),
        ([HEADER, ["13:00:00:00.1", "0"]], "no row has a face"),
        ([HEADER, recorded(1)[1][:-1]], "line 2: RightEyeRoll is empty"),
        ([["Timecode", "JawOpen"], ["00:00:00:00", "0", "5"]], "line 2: 3 cells"),
        ([["Timecode", "JawOpen"], *([row, 0] for row in range(9))], "how many rows make a second"),
    ],
)
def test_an_unusable_table_is_refused_with_its_cause(tmp_path, table, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, table)
