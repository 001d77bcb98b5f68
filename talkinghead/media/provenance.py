"""The labels for generated media, in words and by IPTC's code, in the place where each format keeps them."""

import os
import struct
from pathlib import Path

LABEL = "AI-generated video, made with talkinghead"
SOUND_LABEL = "AI-generated speech, made with talkinghead"
SOURCE_TYPE = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"
XMP = (
    '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/">'
    f"<Iptc4xmpExt:DigitalSourceType>{SOURCE_TYPE}</Iptc4xmpExt:DigitalSourceType>"
    '</rdf:Description></rdf:RDF></x:xmpmeta><?xpacket end="r"?>'
)
PNG_KEYWORD = "XML:com.adobe.xmp"
# By FFmpeg's name for the format. WebM has no place for XMP, so there the property is a Matroska tag, to which
# exiftool gives the same name.
TAGS = {"mp4": {}, "mov": {"xmp": XMP}, "webm": {"DIGITAL_SOURCE_TYPE": SOURCE_TYPE}}

_XMP_UUID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


def label_mp4(path: Path) -> None:
    """The box goes last, so that the index stays first and its offsets stay true."""
    content = _XMP_UUID + XMP.encode()
    with path.open("ab") as file:
        file.write(struct.pack(">I4s", 8 + len(content), b"uuid") + content)


def label_gif(path: Path) -> None:
    """Puts a comment and XMP before the trailer, which is the last byte. FFmpeg writes no tags in a GIF."""
    with path.open("rb+") as file:
        file.seek(-1, os.SEEK_END)
        file.write(b"\x21\xfe" + bytes([len(LABEL)]) + LABEL.encode() + b"\x00")
        # The packet is not cut into GIF's blocks. Wherever a reader lands in the falling ramp, it is led to the end.
        file.write(b"\x21\xff\x0bXMP DataXMP" + XMP.encode() + b"\x01" + bytes(range(255, -1, -1)) + b"\x00\x3b")


def label_wav(path: Path) -> None:
    """For synthesised speech. The chunks go last, so that the samples stay where naive readers expect them."""
    with path.open("rb+") as file:
        file.write(bytes(file.seek(0, os.SEEK_END) % 2))
        file.write(_chunk(b"LIST", b"INFO" + _chunk(b"ICMT", SOUND_LABEL.encode() + b"\0")))
        file.write(_chunk(b"_PMX", XMP.encode()))
        size = file.tell() - 8
        file.seek(4)
        file.write(struct.pack("<I", size))


def _chunk(name: bytes, content: bytes) -> bytes:
    return struct.pack("<4sI", name, len(content)) + content + bytes(len(content) % 2)
