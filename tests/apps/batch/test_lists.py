import csv
import io
import json
import zipfile
from fractions import Fraction

import pytest
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.apps.batch import joblist
from talkinghead.apps.batch.columns import COLUMNS, as_typed, notices_on
from talkinghead.apps.batch.job import read_inputs, read_job
from talkinghead.apps.batch.joblist import read_rows
from talkinghead.apps.cli import batch, speak
from talkinghead.core.options import Options


@pytest.fixture(scope="module")
def rows_of(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lists")

    def read(content, name="jobs.csv"):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rows(folder / name)

    return read


def job_of(row, **defaults):
    return read_job(row, defaults, read_inputs(row, defaults, ROOT / "examples"))


words = st.text('ab é漢,;|"\t\n=1', min_size=1, max_size=12).map(str.strip).filter(bool)


@given(
    table=st.lists(st.tuples(words, words, words | st.just("")), min_size=1, max_size=4),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    spell=st.sampled_from(
        [str, str.upper, str.title, " {} ".format, "--{}".format, lambda name: name.replace("-", " ")]
    ),
    title=st.sampled_from([[], [["Spring, 2026; text"]], [["Text", "", ""], []], [["two\nlines"], ["", "", ""]]]),
    gap=st.sampled_from([[], [[]], [["", " ", ""], []]]),
    stated=st.booleans(),
    padding=st.integers(0, 2),
)
def test_a_sheet_reads_the_same_however_it_was_saved(
    rows_of, table, delimiter, encoding, ending, quoting, spell, title, gap, stated, padding
):
    records, numbers = [*title, [spell("text"), spell("drive-parts"), "Note"]], []
    for row in table:
        records += [*gap, list(row)]
        numbers.append(len(records))
    text = io.StringIO()
    text.write(f"sep={delimiter}\n" * stated)
    writer = csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator="\n")
    writer.writerows(record + [""] * padding for record in records)

    rows = rows_of(text.getvalue().replace("\n", ending).encode(encoding))
    assert [(row.cells["text"], row.cells["drive_parts"], row.others.get("Note", "")) for row in rows] == table
    assert [(row.number, row.fault) for row in rows] == [(number, None) for number in numbers]


@given(st.sampled_from(["", "image,text,seed,export\n", '{"idle": ']), st.text('{}[]",;:\n\\/. 01eu\x00é', max_size=40))
def test_any_list_gives_jobs_or_a_message(rows_of, start, rest):
    try:
        for row in rows_of(start + rest):
            assert job_of(row).outputs
    except InputError as error:
        assert str(error).endswith((".", "?"))


@pytest.mark.parametrize(
    ("name", "cell", "value"),
    [
        ("lips", "0,5", 0.5),
        ("head", "1,500", 1.5),
        ("fps", "25.0", 25),
        ("fps", "23,976", Fraction(24000, 1001)),
        ("seed", "7.0", 7),
        ("seed", "10,00", 10),
        ("seed", "1,234,567", 1234567),
        ("size", "1.080", 1080),
        ("idle", "2,5 s", 2.5),
        ("emotion", "happy:0,7", "happy:0.7"),
        ("loop", "TRUE", True),
        ("loop", "FALSCH", False),
        ("loop", "1.0", True),
        ("aspect", "09:16:00", Fraction(9, 16)),
        ("aspect", "9:16:00 AM", Fraction(9, 16)),
        ("aspect", "4:09:00 PM", Fraction(16, 9)),
        ("aspect", "0,5625", Fraction(9, 16)),
        ("aspect", "2,35:1", Fraction(47, 20)),
        ("text", "1,50", "1,50"),
        ("text", "It costs 1,50.", "It costs 1,50."),
        ("watermark", "2.0", "2.0"),
        ("drive_parts", "lips,head", ("lips", "head")),
    ],
)
def test_a_value_survives_a_spreadsheet(name, cell, value):
    assert getattr(Options.parse(**{name: as_typed(name, cell)}), name) == value


@given(st.integers(0, 3000), st.sampled_from(["{:.3f}", "{:g}", "{:.6f}"]))
def test_a_decimal_comma_is_a_decimal_point(thousandths, style):
    typed = style.format(thousandths / 1000)
    assert float(as_typed("head", typed.replace(".", ","))) == float(typed)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("idle;export\n1,200;a.json", "1.2 or 1200"),
        ("idle,seed,export\n1,1.000,a.json", "1 or 1000"),
        ("image,idle,aspect\nface.png,1,0.386111111", "9x16"),
        ("image,text\nface.png,#NAME?", "spreadsheet's error"),
        ("image,idle,lips\nface.png,1,0,5", "cell 4"),
        ("image,idle,lips,,\nface.png,1,0,5,", "cell 4"),
        ("image,output,text,note\nface.png,a.mp4,Thanks, your refund is on its way,", "'Thanks' may be cut short"),
        ("image,output,text,note\nface.png,a.mp4,Thanks, your refund is on its way", "'Thanks' may be cut short"),
        ("image, text, note\nface.png, Thanks, and goodbye, ", "'Thanks' may be cut short"),
        ("image;text;note;;\nface.png;Wait;then go;;;", "'Wait' may be cut short"),
        ("image,text,note\nface.png,It costs 1,200 dollars,", "'It costs 1' may be cut short"),
        ("image,idle,lips,note\nface.png,1,0,5,", "may be cut short"),
        ("image,customer,text,note\nface.png,Smith, Ada,Hello", "'Smith' may be cut short"),
        ('{"idle": 1, "idle": 2}', "twice"),
        ('{"idle": 1, "Idle": 2}', "twice"),
        ('{"idle": 1, "export": "a\\u0000.json"}', "NUL"),
        ('{"idle": [1]}', "cannot be a list"),
        ('{"idle": 1,}', "not valid JSON"),
        pytest.param('{"a": ' + "[" * 5000 + "]" * 5000 + "}", "plain JSON object", id="deep"),
        ("idle\n1", "needs a portrait"),
    ],
)
def test_an_ambiguous_row_is_refused_with_its_cause(rows_of, content, message):
    [row] = rows_of(content)
    with pytest.raises(InputError, match=message):
        job_of(row)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("face.png,line.wav\n", "no header"),
        ("image,audio\n,\n", "no rows"),
        ("image,Audio,--audio\na,b,c", "2 columns for 'audio'"),
        ('image,text\na,b\na,"Hello\na,b', "row 3: a quote is never closed"),
        ('image,text\na,"Hello\nb,"Goodbye"\n', "row 2: a quote is never closed"),
        ('[{"image": "a"}]', "one object on each line"),
        ('{"format": "talkinghead.jobs", "version": 2}\n{"idle": 1}', "newer"),
        pytest.param("idle\n" + "1\n" * (joblist.MAX_ROWS + 1), "20,000 rows", id="rows"),
        pytest.param("idle\n" + " " * joblist.MAX_BYTES, "10 MB", id="bytes"),
        pytest.param("idle\n" + "\n" * joblist.MAX_LINES, "1,100,000 lines", id="lines"),
        pytest.param("idle" + ",a" * 200 + "\n1", "200 columns", id="columns"),
    ],
)
def test_a_list_that_cannot_be_read_is_refused(rows_of, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(content)


def test_a_workbook_is_refused_with_the_cure(rows_of):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as workbook:
        workbook.writestr("xl/workbook.xml", "<workbook/>")
    with pytest.raises(InputError, match="Save the sheet as CSV"):
        rows_of(data.getvalue(), "jobs.xlsx")


def test_short_rows_repeated_headers_and_repeated_columns_lose_nothing(rows_of):
    header = ",idle,export,export,note,note\n"
    first, second = rows_of(f"{header}0,1,a.json,a.bvh,x,y\n{header}1,2\n")
    assert first.cells == {"idle": "1", "export": "a.json|a.bvh"}
    assert first.others == {"(column 1)": "0", "note": "x", "note (column 6)": "y"}
    assert (second.number, second.cells) == (4, {"idle": "2"})


@pytest.mark.parametrize(
    "content",
    [
        'image,text,note\nface.png,"Thanks, Ada",,',
        'image,text,note\nface.png,"Thanks, Ada", sent',
        'image,text,emotion\nface.png,"Thanks, Ada",happy,',
        'image,text,note\nface.png, "Thanks, Ada", sent',
    ],
)
def test_stray_spaces_and_empty_cells_that_cut_nothing_are_let_be(rows_of, content):
    assert job_of(*rows_of(content)).options.text == "Thanks, Ada"


def test_a_lone_column_keeps_its_commas(rows_of):
    assert [row.cells["text"] for row in rows_of('text\nWell, yes; no\n"A, b"')] == ["Well, yes; no", "A, b"]


def test_json_lines_and_csv_give_the_same_job(rows_of):
    entry = {"Image": "face.png", "idle": 1.5, "seed": 3.0, "loop": True, "size": [64, 96], "lips": None}
    [line] = rows_of("\n" + json.dumps(entry | {"export": ["a.json", ".bvh"], "id": {"n": 7}}))
    [row] = rows_of("image,idle,seed,loop,size,export\nface.png,1.5,3,yes,64x96,a.json | .bvh")
    assert (line.number, line.others) == (2, {"id": {"n": 7}})
    assert vars(job_of(line).options) == vars(job_of(row).options)
    assert job_of(line).outputs == job_of(row).outputs == ("face_idle.mp4", "a.json", "face_idle.bvh")


def test_flags_stand_for_empty_cells_only(rows_of):
    rows = rows_of("image,idle,size,seed\nface.png,,,\nface.png,2,64x64,5")
    plain, own = (job_of(row, audio="my/line.wav", aspect="9:16", seed="1", output=".webm") for row in rows)
    assert (plain.options.seed, plain.options.aspect, plain.output) == (1, Fraction(9, 16), "face_line.webm")
    assert (str(plain.inputs["audio"]), plain.inputs["image"]) == ("my/line.wav", ROOT / "examples" / "face.png")
    assert (own.options.seed, own.options.aspect, "audio" in own.inputs) == (5, None, False)


def test_words_are_not_paths_and_backslashes_are_slashes(rows_of):
    [row] = rows_of("image,background,landmarks,voice\n..\\examples\\face.png,white,face-alignment,john")
    image, *others = read_inputs(row, {}, ROOT / "examples").values()
    assert image.is_file() and others == ["white", "face-alignment", "john"]


def test_only_a_column_that_looks_like_a_flag_gets_a_notice():
    misspelt, other_word, of_batch = notices_on(["emtion", "customer", "id", "note", "Photo", "device", "emtion"])
    assert "'emotion'" in misspelt and "'image'" in other_word and "--device" in of_batch


def test_every_flag_of_a_job_is_a_column_and_a_flag_of_the_batch():
    of_the_run = {"device", "threads", "checkpoints", "encoder", "sign", "json", "quiet"}
    assert vars(speak.parser().parse([])).keys() - of_the_run == set(COLUMNS)
    assert vars(batch.parser().parse([])).keys() >= set(COLUMNS)
