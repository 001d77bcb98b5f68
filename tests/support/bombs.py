"""Small files that claim or hold far too much."""

import io
import json
import struct
import zipfile
import zlib

from helpers import ROOT, ffmpeg
from PIL import Image

PICTURE_KINDS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_MIRRORED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))
_OPUS_SILENCE = {120: b"\xfb\x06", 20: b"\xf8\xff\xfe"}  # a packet of so many milliseconds


def claiming(kind, width, height):
    """A picture of 66x66 pixels whose header states another size."""
    file = io.BytesIO()
    Image.new("RGBA" if kind == "WEBP" else "RGB", (66, 66)).save(file, kind)
    data = bytearray(file.getvalue())

    def put(place, form, *values):
        struct.pack_into(form, data, place, *values)

    match kind:
        case "PNG":
            put(16, ">II", width, height)
            put(29, ">I", zlib.crc32(data[12:29]))
        case "JPEG":
            put(data.index(b"\xff\xc0") + 5, ">HH", height, width)
        case "WEBP":  # a still picture must fill its canvas, but an animation's frames need not
            frames = [Image.new("RGB", (66, 66), colour) for colour in ("red", "blue")]
            frames[0].save(file := io.BytesIO(), kind, save_all=True, append_images=frames[1:])
            data = bytearray(file.getvalue())
            data[24:30] = (width - 1).to_bytes(3, "little") + (height - 1).to_bytes(3, "little")
        case "GIF":
            put(6, "<HH", width, height)
        case "TIFF":
            put(data.index(b"\x00\x01\x04\x00\x01\0\0\0") + 8, "<I", width)
            put(data.index(b"\x01\x01\x04\x00\x01\0\0\0") + 8, "<I", height)
        case "BMP":
            put(18, "<II", width, height)
        case "AVIF" | "HEIF":
            put(data.index(b"ispe") + 8, ">II", width, height)
    return bytes(data)


def avatar_with(path, members):
    with zipfile.ZipFile(ROOT / "tests" / "samples" / "version1.avatar") as sample:
        contents = {name: sample.read(name) for name in sample.namelist()}
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in (contents | members).items():
            archive.writestr(name, data)
    return path


def _ogg_page(packets, position, number, flags, serial):
    head = struct.pack("<4sBBqIIIB", b"OggS", 0, flags, position, serial, number, 0, len(packets))
    page = head + bytes(map(len, packets)) + b"".join(packets)
    # Ogg's checksum is zlib's, with the bits in the other order and nothing inverted.
    mirrored = zlib.crc32(page.translate(_MIRRORED), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return page[:22] + mirrored.to_bytes(4, "big").translate(_MIRRORED) + page[26:]


def opus(hours, lie=None, milliseconds=120, serial=1):
    """Silence. With a `lie`, the "last" page or "every" page says that a few seconds have passed."""
    header = b"OpusHead" + struct.pack("<BBHIhB", 1, 1, 0, 48_000, 0, 0)
    pages = [_ogg_page([header], 0, 0, 2, serial), _ogg_page([b"OpusTags" + bytes(8)], 0, 1, 0, serial)]
    count, step = round(hours * 3_600_000 / milliseconds / 250), 250 * 48 * milliseconds
    for number in range(1, count + 1):
        lies = lie == "every" or (lie == "last" and number == count)
        position = step + number if lies else step * number
        pages.append(
            _ogg_page([_OPUS_SILENCE[milliseconds]] * 250, position, number + 1, 4 * (number == count), serial)
        )
    return b"".join(pages)


def with_gap(path, seconds):
    """A second of sound that states no length, with a jump in its timestamps."""
    jump = rf"asetpts=PTS+gte(N\,20000)*{seconds}/TB"
    ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-af", jump, "-c:a", "libopus", "-live", 1, path)
    return path


def take(fps, frames, curves=1):
    return json.dumps({"fps": fps, "curves": {f"curve{number}": [0] * frames for number in range(curves)}})


def write_all(folder, milliseconds=120):
    """The flags that give each file to `talk`, and a few words of its refusal."""
    cases = []

    def add(name, content, words, *flags):
        if content is not None:
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        cases.extend((flag, folder / name, words) for flag in flags)

    for kind in PICTURE_KINDS:
        # Pillow has limits of its own, at 89 and at 179 megapixels.
        for side in (12_000, 32_000):
            add(f"{side}.{kind.lower()}", claiming(kind, side, side), "128 megapixels", "--image", "--background")
    add("thin.png", claiming("PNG", 1, 100_000_000), "pixels a side", "--image")
    cases += [(flag, folder / "32000.png", "picture") for flag in ("--audio", "--drive")]
    for member in ("portrait", "alpha", "background"):
        avatar_with(folder / f"{member}.avatar", {f"{member}.png": claiming("PNG", 32_000, 32_000)})
        add(f"{member}.avatar", None, "128 megapixels", "--image")
    for name, members, words in (
        ("zeros", {"portrait.png": bytes(30_000_000)}, "would unpack"),
        ("crowd", dict.fromkeys(map(str, range(25_000)), b""), "too many files"),
        ("deep", {"avatar.json": "[" * 1_000_000}, "nested too deeply"),
    ):
        add(avatar_with(folder / f"{name}.avatar", members).name, None, words, "--image")

    for lie in (None, "last", "every"):
        add(f"{lie}.opus", opus(100, lie, milliseconds), "limit of 4 hours", "--audio")
    add("joined.opus", b"".join(opus(1, None, milliseconds, n) for n in range(100)), "limit of 4 hours", "--audio")
    cases += [(flag, folder / "last.opus", "no picture") for flag in ("--drive", "--mannerisms")]
    add(with_gap(folder / "jump.webm", 20_000).name, None, "limit of 4 hours", "--audio")
    add(with_gap(folder / "gap.webm", 13_000).name, None, "limit of 30 minutes", "--audio")
    ffmpeg("-f", "lavfi", "-i", "color=s=16x16:r=1/3600:d=36000", "-c:v", "mjpeg", "-live", 1, folder / "slow.mkv")
    add("slow.mkv", None, "limit of 2 hours", "--drive")
    add("wide.y4m", "YUV4MPEG2 W12000 H12000 F25:1 Cmono\nFRAME\n", "40 megapixels", "--drive", "--mannerisms")

    for name, content, words in (
        ("fast", take(1e9, 2), "fps must be"),
        ("slow", take(1e-9, 2), "fps must be"),
        ("long", take(1, 20_000), "limit of 4 hours"),
        ("broad", take(25, 1, curves=1001), "1,000 curves"),
        ("bulky", take(1, 14_000, curves=80), "300 hours"),
        ("deep", '{"curves": ' + "[" * 1_000_000, "nested too deeply"),
        ("empty", '{"curves": [' + "[]," * 3_000_000, "2,000,000 values"),
    ):
        add(f"{name}.json", content, words, "--drive", "--mannerisms")
    rows = (f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}:00.000,0\n" for second in range(20_000))
    add("long.csv", "Timecode,JawOpen\n" + "".join(rows), "limit of 4 hours", "--drive")
    add("blank.csv", "Timecode,JawOpen" + "\n" * 3_000_000, "2,000,000 lines", "--drive")
    add("wide.csv", "Timecode,JawOpen\n" + "," * 3_000_000, "20,000 characters", "--drive")

    laughs = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(30))
    add("laughs.yaml", "a0: &a0 [x]\n" + laughs, "200,000 values", "--cues")
    add("deep.yaml", "[" * 900_000, "depth|deep", "--cues")
    add("many.yaml", "- {at: 0, do: nod}\n" * 5001, "limit of 5,000", "--cues")
    add("large.yaml", " " * 1_000_001, "limit of 1 MB", "--cues", "--landmarks")
    add("marks.json", "[" * 900_000, "nested too deeply", "--landmarks")
    return [*cases, ("--text", "a " * 10_001, "limit is 20,000"), ("--direction", "nod " * 501, "2,000 characters")]


def arguments(flag, value, folder):
    """A whole command line in which only that flag is at fault."""
    usual = {"--image": ROOT / "examples" / "face.png", "--output": folder / "out.mp4"}
    usual |= {} if flag in ("--drive", "--text") else {"--audio": ROOT / "examples" / "line.wav"}
    return [str(word) for pair in (usual | {flag: value}).items() for word in pair]
