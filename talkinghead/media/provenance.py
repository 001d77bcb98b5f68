"""The IPTC label for generated media, in the place where each format keeps it."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO

SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
XMP = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">'
    f"<Iptc4xmpExt:DigitalSourceType>{SOURCE_TYPE}</Iptc4xmpExt:DigitalSourceType>"
    '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
)
PNG_KEYWORD = "XML:com.adobe.xmp"
# WebM has no place for XMP, so the property is a Matroska tag, to which exiftool gives the same name.
WEBM_TAGS = {"DIGITAL_SOURCE_TYPE": SOURCE_TYPE}
# The packet is not cut into GIF's blocks. Wherever a reader lands in the falling ramp, it is led to the end.
GIF_EXTENSION = b"\x21\xff\x0bXMP DataXMP" + XMP.encode() + b"\x01" + bytes(range(255, -1, -1)) + b"\x00"

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def label_mp4(path: Path) -> None:
    """The box goes last, so that the index stays first and its offsets stay true."""
    with path.open("ab") as file:
        file.write(_box(b"uuid", _XMP_UUID + XMP.encode()))


def label_mov(path: Path) -> None:
    """QuickTime keeps XMP in the index's user data, which FFmpeg writes at the very end of the file."""
    label = _box(b"XMP_", XMP.encode())
    with path.open("rb+") as file:
        start, end = 0, file.seek(0, os.SEEK_END)
        for wanted in (b"moov", b"udta"):
            *_, (kind, start) = _boxes(file, start, end)
            if kind != wanted:
                raise OSError("this FFmpeg lays out a MOV in a way that cannot be labelled. Write .webm or .mp4.")
            file.seek(start)
            file.write(struct.pack(">I", end - start + len(label)))
            start += 8
        file.seek(end)
        file.write(label)


def _box(kind: bytes, content: bytes) -> bytes:
    return struct.pack(">I4s", 8 + len(content), kind) + content


def _boxes(file: IO[bytes], start: int, end: int) -> Iterator[tuple[bytes, int]]:
    while start < end:
        file.seek(start)
        size, kind = struct.unpack(">I4s", file.read(8))
        if size == 1:  # past 4 GB
            (size,) = struct.unpack(">Q", file.read(8))
        yield kind, start
        start += size or end
