"""Each parser as a function of bytes, which raises InputError or checks what was read. `run.py` fuzzes them."""

import functools
import io
import json
import re
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pillow_heif
from PIL import Image

from talkinghead import InputError, Motion
from talkinghead.apps.batch.job import read_inputs, read_job
from talkinghead.apps.batch.joblist import read_rows
from talkinghead.apps.server.live import protocol
from talkinghead.core.directing import cuefile, tags
from talkinghead.core.files import text
from talkinghead.core.models import weights
from talkinghead.core.options import FLAGS, Options
from talkinghead.core.take.mannerisms import COLUMNS, Mannerisms
from talkinghead.face import markfile, store
from talkinghead.face.rig import Rig
from talkinghead.formats import bvh, livelink, rhubarb, srt, timecode
from talkinghead.media import container
from talkinghead.media.image import read_portrait
from talkinghead.motion.direct.describe import describe
from talkinghead.motion.direct.wording.director import direction_cues

pillow_heif.register_heif_opener()  # to write them

ROOT = Path(__file__).parents[2]
AVATAR = (ROOT / "tests" / "samples" / "version1.avatar").read_bytes()
SEEDS, TARGETS = {}, {}
FOLDER = tempfile.TemporaryDirectory(prefix="talkinghead-fuzz-")


def check(name, data):
    """Lets through every fault but a refusal in one short line. Tells whether the data was accepted."""
    try:
        TARGETS[name](data)
    except InputError as error:
        assert len(str(error).splitlines()) == 1 and len(str(error)) < 1000, repr(str(error))
        return False
    return True


def target(*seeds):
    def register(function):
        TARGETS[function.__name__] = function
        SEEDS[function.__name__] = [seed.encode() if isinstance(seed, str) else seed for seed in seeds]
        return function

    return register


def saved(data, name="input"):
    (path := Path(FOLDER.name, name)).write_bytes(data)
    return path


def typed(data):
    """As a command line gives it."""
    return data.decode(errors="surrogateescape")


@functools.cache
def rig():
    return Rig.load(weights.packaged() / "rig")


@target(*("a\r\né“字\r".encode(name) for name in ("utf-8", "utf-8-sig", "utf-16")))
def decoding(data):
    read = text.read_text(saved(data), max_bytes=10_000, what="file")
    assert not re.search("[\r\0]", read)
    assert "".join(text.as_text([read.encode("utf-8-sig")], "file")) == read


TAKE = {
    "format": "talkinghead.motion",
    "version": 1,
    "fps": "30000/1001",
    "phonemes": [[0, 0.04, "M"], [0.04, 1, "AY"]],
}


@target(json.dumps(TAKE | {"curves": {"jawOpen": [0, 0.5, 1e-3], "headYaw": [-9, 0, 9], "tail": [1, 2, 3]}}))
def take(data):
    motion, output = Motion.load(saved(data)), saved(b"", "output")
    motion.save(output)
    again = Motion.load(output)
    assert (again.fps, again.phonemes, again.notices) == (motion.fps, motion.phonemes, motion.notices)
    assert np.array_equal(again.matrix(motion.curves), motion.matrix(motion.curves))
    describe(motion)
    rhubarb.write_json(output, motion, rig(), "")
    assert json.loads(output.read_bytes())["mouthCues"][0]["start"] == 0
    bvh.write(output, motion)
    assert not re.search(b"nan|inf", output.read_bytes())
    livelink.write(output, motion)
    assert abs(livelink.read(output, []).seconds - motion.seconds) < 0.05


def _members():
    with zipfile.ZipFile(io.BytesIO(AVATAR)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _opened_and_saved(path):
    opened = store.read_avatar(path)
    opened.save(path)
    assert np.array_equal(store.read_avatar(path).points, opened.points)


@target(AVATAR)
def avatar(data):
    store.read_avatar(saved(data))


MEMBERS = _members()
MANIFEST = json.loads(MEMBERS["avatar.json"])


@target(
    json.dumps(
        {"version": 1, "alpha": True, "head_outline": [[9, 9], [80, 9], [40, 90]], **{"defaults": MANIFEST["defaults"]}}
    )
)
def manifest(data):
    """Behind the archive's checksums, which would turn away nearly every change."""
    with suppress(ValueError, TypeError, RecursionError):
        data = json.dumps(MANIFEST | json.loads(data)).encode()
    with zipfile.ZipFile(path := saved(b"", "input.avatar"), "w") as archive:
        for name, content in (MEMBERS | {"avatar.json": data}).items():
            archive.writestr(name, content)
    _opened_and_saved(path)


@target(Mannerisms(np.ones((100, len(COLUMNS)), "f4")).to_bytes())
def mannerisms(data):
    assert np.isfinite(Mannerisms.from_bytes(data).curves).all()


def _picture(kind, mode):
    exif, file = Image.Exif(), io.BytesIO()
    exif[0x0112] = 6
    Image.linear_gradient("L").resize((6, 4)).convert(mode).save(file, kind, exif=exif.tobytes())
    return file.getvalue()


PICTURES = "PNG RGBA,PNG P,PNG I;16,JPEG CMYK,GIF P,TIFF RGB,TIFF LA,WEBP RGBA,BMP RGB,PPM L,AVIF RGB,HEIF RGB"


@target(*(_picture(*pair.split()) for pair in PICTURES.split(",")))
def picture(data):
    # Asking FFmpeg what else the file might be would take most of the time.
    with mock.patch.object(container, "probe", lambda path: container.Contents()):
        pixels, alpha = read_portrait(saved(data))
    assert pixels.shape[2] == 3 and (alpha is None or alpha.shape == pixels.shape[:2])


@target(
    (ROOT / "examples" / "cues.yaml").read_bytes(),
    '{"version": 1, "cues": [{"at": 1e-1, "until": 2, "pose": {"headYaw": "8 deg"}}]}',
    "- &a {at: 0:03, do: nod, strength: 50%}\n- {<<: *a, at: 1,5 s}",
)
def cues(data):
    read = cuefile.read_cues(saved(data))
    assert len(cuefile.read_cues([*read])) == len(read)


SIXTY_EIGHT = [[60, 95]] * 36 + [[40, 40]] * 6 + [[80, 40]] * 6 + [[45, 75]] * 6 + [[75, 75]] * 14


@target((ROOT / "examples" / "drawing.json").read_bytes(), json.dumps(SIXTY_EIGHT))
def landmarks(data):
    assert all(np.isfinite(marks.five).all() for marks in markfile.read_marks(saved(data), (512, 512)))


@target("[happy:0.5] Hi [nod]. [[a]] [pause 300ms]\n\n你好。[smile for 2s] <b>Dr. X</b> --> {\\an8}")
def script(data):
    read = tags.parse_script(typed(data))
    words = [srt.Word(n / 3, (n + 1) / 3, word) for n, word in enumerate(read.words)]
    assert len(tags.tag_cues(read, words)) == sum(tag.name != tags.PAUSE for tag in read.tags)
    srt.write(output := saved(b""), words, len(words) / 3)
    for number, block in enumerate(output.read_text(encoding="utf-8").split("\n\n")[:-1], 1):
        assert re.fullmatch(rf"{number}\n[\d:,]+ --> [\d:,]+(\n.+){{1,2}}", block), block


@target(
    "smile warmly, nod at 2s, then look away",
    "don't blink or wink from 1 to 0:03; sad until the end. Nod twice every 2.5 s for 9 s",
    "after two and a half seconds, stop frowning while looking up and left, but keep smiling in the last 500 ms",
)
def direction(data):
    assert all(0 <= cue.at < 60 for cue in direction_cues(typed(data), 60, []))


@target(
    "Timecode,BlendShapeCount,JawOpen,HeadYaw\n23:59:59:58.5,61,0.5,0.1\n23:59:59:59.5,0\n00:00:00:00.5,61,0,-0.1\n",
    '"timecode";"jaw open"\r\n"1:00,00";"0,5"\r\n"1:00,04";"5%"\r\n"1:00,08";"0"\r\n',
)
def capture(data):
    assert livelink.read(saved(data), []).frames


@target("13:05:21:07.500\n13:05:21:08.500", "0.04\n0.08\n0.12", "2024-01-01 1:05:21.00 PM\n1:05:21.04\n1:05:21.08")
def timecodes(data):
    cells = typed(data).split("\n")
    times, rate = timecode.parse(cells, range(len(cells)), [])
    assert rate in timecode.RATES and np.isfinite(times).all() and (np.diff(times) >= 0).all()


@target(
    "fps=30000/1001\0size=64x96\0aspect=2:3",
    "background=hsl(9,5%,50%)\0emotion=sad:50%\0lips=.5\0idle=2s",
    "background=#00b140\0watermark=é\0voice=john\0drive_parts=head+eyes\0loop=no\0seed=7\0fit=pad",
)
def options(data):
    read = Options.parse(**dict(pair.partition("=")[::2] for pair in typed(data).split("\0")[:30] if pair[:3] != "cls"))
    assert Options.parse(**{name: getattr(read, name) for name in FLAGS}).fps == read.fps


@target(
    'Text;Seed;export;lips;note\r\n"Hi; [nod]";1,0;a.json|b.csv;0,5;=1\r\n',
    "image,audio,output,fps\nface.png,line.wav,a/b.mp4,29.97\n",
    '{"idle": 2, "export": ["a.json"], "cues": "cues.yaml", "loop": true}\n',
)
def jobs(data):
    for row in read_rows(saved(data)):
        assert read_job(row, {}, read_inputs(row, {}, ROOT / "examples")).outputs


@target(
    '{"type": "start", "version": 1, "rate": 48000, "output": "curves", "options": {"fps": 30, "size": [64, 64]}}',
    '{"type": "start", "version": 1, "name": "aaaaaaaaaaaaaaaaaaaaaa", "options": {"background": [1, 2, 3]}}',
    '{"type": "cue", "cues": [{"at": 0, "until": 1, "pose": {"headYaw": 8}}, {"emotion": "sad", "strength": 0.5}]}',
)
def messages(data):
    message = protocol.parse_text(data.decode(errors="replace"), "start", "cue")
    if message["type"] == "start":
        protocol.check_version(message)
        protocol.Start.parse(message)
    elif not isinstance(message.get("cues"), str):
        cuefile.read_cues(message.get("cues"))
