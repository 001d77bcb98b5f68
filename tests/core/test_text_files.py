import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.files.jsonfile import parse_json
from talkinghead.core.files.text import read_text

MARKED = [("", "utf-8"), *(("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be"))]


def read(folder, data, max_bytes=10_000):
    (folder / "typed.txt").write_bytes(data)
    return read_text(folder / "typed.txt", max_bytes=max_bytes, what="cue file")


@given(st.lists(st.text("aZ9 é“字😀", max_size=5)), st.sampled_from(MARKED), st.sampled_from(["\n", "\r\n", "\r"]))
def test_utf_8_and_marked_utf_16_read_alike_with_any_line_ending(tmp_path_factory, lines, form, ending):
    lines, (mark, encoding) = ["cues:", *(f"  - {line}" for line in lines), ""], form
    assert read(tmp_path_factory.getbasetemp(), (mark + ending.join(lines)).encode(encoding)) == "\n".join(lines)


@pytest.mark.parametrize(
    ("words", "encoding"),
    [("Привет", "cp1251"), ("Dzień", "cp1250"), ("“café”", "cp1252"), ("你好", "gbk"), ("Hello", "utf-16-le")],
)
def test_an_encoding_that_would_be_a_guess_is_refused_with_the_way_to_save_it(tmp_path, words, encoding):
    with pytest.raises(InputError, match=r"typed\.txt: not UTF-8 text.*Save As.*CSV UTF-8"):
        read(tmp_path, f"text: {words}".encode(encoding))


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n", b"PK\x03\x04", b"a\0b", b"\xff\xfea\0b", b"caf\xc3"])
def test_a_binary_or_cut_file_is_refused(tmp_path, data):
    with pytest.raises(InputError, match="Save the cue file as plain text"):
        read(tmp_path, data)


def test_a_line_separator_in_a_json_string_is_kept(tmp_path):
    assert parse_json(read(tmp_path, '["a\u2028b"]'.encode()), "take") == ["a\u2028b"]


def test_the_limit_is_exact(tmp_path):
    assert len(read(tmp_path, b"a" * 2000, max_bytes=2000)) == 2000
    with pytest.raises(InputError, match="limit of 2 kB"):
        read(tmp_path, b"a" * 2001, max_bytes=2000)
