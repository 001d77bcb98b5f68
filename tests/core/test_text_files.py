import pytest
from hypothesis import given
from hypothesis import strategies as st

from talkinghead import InputError
from talkinghead.core.files.text import read_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]


def read(folder, data, max_bytes=10_000):
    (folder / "typed.txt").write_bytes(data)
    return read_text(folder / "typed.txt", max_bytes=max_bytes, what="cue file")


@given(st.lists(st.text("aZ9 é“字😀", max_size=5)), st.sampled_from(UNICODE), st.sampled_from(["\n", "\r\n", "\r"]))
def test_any_encoding_and_line_ending_reads_alike(tmp_path_factory, lines, encoding, ending):
    lines = ["cues:", *(f"  - {line}" for line in lines)]
    assert read(tmp_path_factory.getbasetemp(), ending.join(lines).encode(encoding)) == "\n".join(lines)


def test_windows_1252_keeps_its_quotes_and_dots(tmp_path):
    assert read(tmp_path, "“café…”".encode("cp1252")) == "“café…”"


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", b"PK\x03\x04\x14\0", bytes(64), b"\xff\xfea\0b"])
def test_a_binary_or_cut_file_is_refused(tmp_path, data):
    with pytest.raises(InputError, match="Save the cue file as plain text"):
        read(tmp_path, data)


@pytest.mark.parametrize("place", [0, 7, 8, 60])
def test_a_stray_zero_is_damage_and_no_sign_of_utf_16(tmp_path, place):
    text = b"image,audio,output\nface.png,line.wav,one.mp4\nface.png,b.wav,c.mp4"
    with pytest.raises(InputError, match="damaged"):
        read(tmp_path, text[:place] + b"\0" + text[place:])


def test_the_limit_is_exact(tmp_path):
    assert len(read(tmp_path, b"a" * 2000, max_bytes=2000)) == 2000
    with pytest.raises(InputError, match="limit of 2 kB"):
        read(tmp_path, b"a" * 2001, max_bytes=2000)
